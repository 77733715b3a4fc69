//! Moves imports through their states and publishes their events.
//!
//! Every step starts from the ledger and is guarded there, so any number of coordinators can run with no leader.

mod agenda;
mod brakes;
mod context;
mod error;
mod events;
mod step;
mod webhooks;

use ledger::purge::Receipt;
use lifecycle::{Shutdown, causes};

pub use brakes::Brakes;
pub use context::{Coordinator, Housekeeping};

impl Coordinator {
    /// One for each import being stepped, the outbox, the safety net, and the purge and webhooks.
    pub const CONNECTIONS: u32 = agenda::AT_ONCE as u32 + 3;

    pub async fn run(self, shutdown: Shutdown) {
        let events = events::Events::default();
        let duties = async {
            if let Some(housekeeping) = &self.housekeeping {
                let webhooks = webhooks::send_for_ever(&self.ledger, &events.ended, self.poll);
                tokio::join!(events.deliver_outbox(&self), webhooks, self.purge_regularly(housekeeping));
            }
        };
        tokio::join!(shutdown.run_until_cancelled(duties), agenda::run(&self, &events, &shutdown));
    }

    async fn purge_regularly(&self, Housekeeping { store, retention, every }: &Housekeeping) {
        loop {
            tokio::time::sleep(*every).await;
            match purge::run(&self.ledger, store, *retention).await {
                Ok(receipt) if receipt == Receipt::default() => {}
                Ok(receipt) => tracing::info!(?receipt, "purged"),
                Err(error) => tracing::warn!(error = causes(&error), "could not purge"),
            }
        }
    }
}
