//! Accepts imports and cuts them into chunks.

mod accept;
mod api;
mod ask;
mod body;
mod caller;
mod cors;
mod cut;
mod dashboard;
mod digest;
mod json_texts;
mod refusal;
mod requests;
mod state;
mod target_file;
mod ticket;
mod turns;
mod waits;
mod watchers;

pub use self::cors::Origin;
pub use self::state::{Ingest, Settings};

impl Ingest {
    pub fn router(&self) -> axum::Router {
        api::router(self.clone()).merge(dashboard::router(&self.cors_origins))
    }

    /// Cuts imports and relays their changes until the shutdown.
    pub async fn run(self) {
        tokio::join!(
            cut::run(&self),
            self.shutdown.run_until_cancelled(waits::time_want_of_coordinator(&self.ledger)),
            self.shutdown.run_until_cancelled(self.watchers.relay(&self.ledger, &self.broker, self.poll))
        );
    }

    /// Takes requests from RabbitMQ, and those that are parked, until the shutdown.
    pub async fn take_requests(self) {
        requests::run(&self).await;
    }
}
