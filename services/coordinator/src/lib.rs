//! Moves imports through their states and publishes their events.
//!
//! Every step starts from the ledger and is guarded there, so any number of coordinators can run with no leader.

mod agenda;
mod duplicates;
mod events;
mod rescue;
mod step;

use std::time::Duration;

use broker::Broker;
use ledger::Ledger;
use ledger::purge::{Receipt, Retention};
use lifecycle::{Shutdown, causes};
use store::Store;

#[derive(Clone)]
pub struct Coordinator {
    /// With [`Coordinator::CONNECTIONS`] connections.
    pub ledger: Ledger,
    pub broker: Broker,
    /// How often the safety net looks for imports that have gone quiet.
    pub poll: Duration,
    /// None inside a command, which purges once, as it ends.
    pub housekeeping: Option<Housekeeping>,
}

#[derive(Clone)]
pub struct Housekeeping {
    pub store: Store,
    pub retention: Retention,
    pub every: Duration,
}

impl Coordinator {
    /// One for each import being stepped, the outbox, the safety net and the purge.
    pub const CONNECTIONS: u32 = agenda::AT_ONCE as u32 + 3;

    pub async fn run(self, shutdown: Shutdown) {
        let events = events::Events::default();
        let duties = async { tokio::join!(events.deliver_outbox(&self), self.purge_regularly()) };
        tokio::join!(shutdown.run_until_cancelled(duties), agenda::run(&self, &events, &shutdown));
    }

    async fn purge_regularly(&self) {
        let Some(Housekeeping { store, retention, every }) = &self.housekeeping else { return };
        loop {
            tokio::time::sleep(*every).await;
            match ledger::purge::purge(&self.ledger, store, *retention).await {
                Ok(receipt) if receipt == Receipt::default() => {}
                Ok(receipt) => tracing::info!(?receipt, "purged"),
                Err(error) => tracing::warn!(error = causes(&error), "could not purge"),
            }
        }
    }
}
