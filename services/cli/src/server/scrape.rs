//! `/metrics`: what has been counted, and how this process and the backlog stand.

use std::sync::Arc;

use axum::Router;
use axum::extract::State;
use axum::http::header;
use axum::response::IntoResponse;
use axum::routing::get;
use broker::Broker;
use ledger::Ledger;
use telemetry::catalog::{self as names, NO_LABELS};
use telemetry::scrape::Registry;

use super::backlog::{Reader, Reading};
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
        // Never the heartbeat's connection, nor a consumer's: consumers are many, and would all say the same.
        let reader = self.pools.coordinator.as_ref().or(self.pools.ingest.as_ref()).map(Reader::new);
        Router::new().route("/metrics", get(answer)).with_state(Arc::new((self, reader)))
    }

    fn set_standing(&self) {
        names::BUILD_INFO.gauge(&[("version", env!("CARGO_PKG_VERSION"))]).set(1);
        names::CONSUMER_SLOTS.gauge(NO_LABELS).set(self.consumer_slots);
        names::BROKER_UP.gauge(NO_LABELS).set(u8::from(self.broker.is_up()));
        names::DATABASE_UP.gauge(NO_LABELS).set(u8::from(self.health.reaches_database()));
        let Pools { ingest, consumer, coordinator } = &self.pools;
        for (role, pool) in [("ingest", ingest), ("consumer", consumer), ("coordinator", coordinator)] {
            names::ROLE.gauge(&[("role", role)]).set(u8::from(pool.is_some()));
            let Some(usage) = pool.as_ref().map(Ledger::usage) else { continue };
            names::POOL_CONNECTIONS.gauge(&[("pool", role), ("state", "in_use")]).set(usage.in_use);
            names::POOL_CONNECTIONS.gauge(&[("pool", role), ("state", "idle")]).set(usage.idle);
            names::POOL_MAX_CONNECTIONS.gauge(&[("pool", role)]).set(usage.most);
        }
    }
}

async fn answer(State(state): State<Arc<(Scrape, Option<Reader>)>>) -> impl IntoResponse {
    let (scrape, reader) = &*state;
    let reading = match reader {
        Some(reader) if scrape.health.reaches_database() => reader.read().await,
        _ => None,
    };
    let text = scrape.registry.render(|| {
        scrape.set_standing();
        if reader.is_some() {
            names::BACKLOG_UP.gauge(NO_LABELS).set(u8::from(reading.is_some()));
        }
        reading.iter().for_each(set_backlog);
    });
    ([(header::CONTENT_TYPE, "text/plain; version=0.0.4; charset=utf-8")], text)
}

fn set_backlog((backlog, outbox): &Reading) {
    let open = backlog.imports;
    for (status, imports) in [
        ("queued", open.queued),
        ("staging", open.staging),
        ("committing", open.committing),
        ("finishing", open.finishing),
    ] {
        names::BACKLOG_IMPORTS.gauge(&[("status", status)]).set(imports as f64);
    }
    for (metric, value) in [
        (names::BACKLOG_CHUNKS, backlog.chunks as f64),
        (names::BACKLOG_RECORDS, backlog.records as f64),
        (names::BACKLOG_SLOTS_WANTED, backlog.slots_wanted as f64),
        (names::BACKLOG_OLDEST, backlog.oldest_waiting_seconds),
        (names::BACKLOG_PARKED, backlog.parked_requests as f64),
        (names::OUTBOX_MESSAGES, outbox.messages as f64),
        (names::OUTBOX_LAG, outbox.lag_seconds),
    ] {
        metric.gauge(NO_LABELS).set(value);
    }
}
