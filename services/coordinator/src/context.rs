//! What a coordinator works with.

use std::time::Duration;

use broker::Broker;
use ledger::Ledger;
use ledger::purge::Retention;
use store::Store;

use crate::brakes::Brakes;

#[derive(Clone)]
pub struct Coordinator {
    /// With [`Coordinator::CONNECTIONS`] connections.
    pub ledger: Ledger,
    pub broker: Broker,
    /// How often the safety net looks for imports that have gone quiet.
    pub poll: Duration,
    pub brakes: Brakes,
    /// None inside a command, which has no RabbitMQ to deliver the outbox to, and purges once, as it ends.
    pub housekeeping: Option<Housekeeping>,
}

#[derive(Clone)]
pub struct Housekeeping {
    pub store: Store,
    pub retention: Retention,
    pub every: Duration,
}
