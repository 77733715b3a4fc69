//! What a consumer works with.

use std::time::Duration;

use broker::Broker;
use ledger::Ledger;

#[derive(Clone)]
pub struct Consumer {
    /// With [`Consumer::connections`] connections.
    pub ledger: Ledger,
    pub broker: Broker,
    pub concurrency: u16,
    /// A longer commit is acked while it runs. The database's lock guards it from then on.
    pub ack_after: Duration,
}
