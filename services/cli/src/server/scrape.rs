//! `/metrics`. It needs no token, so nothing that a caller does may add to the database's load.

use std::sync::Arc;

use axum::Router;
use axum::extract::State;
use axum::http::header;
use axum::response::IntoResponse;
use axum::routing::get;
use broker::Broker;
use ledger::Ledger;
use telemetry::scrape::{Pool, Registry, Standing};

use super::health::Health;

/// The pool of each role that this process runs.
pub struct Pools {
    pub ingest: Option<Ledger>,
    pub consumer: Option<Ledger>,
    pub coordinator: Option<Ledger>,
}

pub struct Scrape {
    pub registry: Registry,
    pub health: Health,
    pub broker: Broker,
    pub pools: Pools,
    pub consumer_slots: u32,
}

impl Scrape {
    pub fn router(self) -> Router {
        Router::new().route("/metrics", get(answer)).with_state(Arc::new(self))
    }

    fn standing(&self) -> Standing {
        let Pools { ingest, consumer, coordinator } = &self.pools;
        let roles = [("ingest", ingest), ("consumer", consumer), ("coordinator", coordinator)];
        let pools = roles.into_iter().filter_map(|(name, ledger)| {
            let ledger::Usage { in_use, idle, most } = ledger.as_ref()?.usage();
            Some(Pool { name, in_use, idle, most })
        });
        Standing {
            roles: roles.map(|(name, ledger)| (name, ledger.is_some())),
            consumer_slots: self.consumer_slots,
            broker_up: self.broker.is_up(),
            database_up: self.health.reaches_database(),
            pools: pools.collect(),
        }
    }
}

async fn answer(State(scrape): State<Arc<Scrape>>) -> impl IntoResponse {
    let text = scrape.registry.render(&scrape.standing());
    ([(header::CONTENT_TYPE, "text/plain; version=0.0.4; charset=utf-8")], text)
}
