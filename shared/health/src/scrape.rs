//! `/metrics`: what has been counted, and how this process and the backlog stand.

use std::sync::Arc;

use axum::extract::State;
use axum::http::header;
use axum::response::IntoResponse;
use axum::routing::{MethodRouter, get};
use ledger::Ledger;
use ledger::webhooks::Webhook;
use telemetry::catalog::{self as names, NO_LABELS};
use telemetry::scrape::Registry;

use crate::backlog::{Reader, Reading};
use crate::heartbeat::{Health, Pools};

struct Scrape {
    health: Arc<Health>,
    registry: Registry,
    reader: Option<Reader>,
}

pub fn route(health: Arc<Health>, registry: Registry) -> MethodRouter {
    // Never the heartbeat's connection, nor a consumer's: consumers are many, and would all say the same.
    let reader = health.pools.coordinator.as_ref().or(health.pools.ingest.as_ref()).map(Reader::new);
    get(answer).with_state(Arc::new(Scrape { health, registry, reader }))
}

async fn answer(State(scrape): State<Arc<Scrape>>) -> impl IntoResponse {
    let Scrape { health, registry, reader } = &*scrape;
    let reading = match reader {
        Some(reader) if health.reaches_database() => reader.read().await,
        _ => None,
    };
    let text = registry.render(|| {
        set_standing(health);
        if reader.is_some() {
            names::BACKLOG_UP.gauge(NO_LABELS).set(u8::from(reading.is_some()));
        }
        reading.iter().for_each(set_backlog);
    });
    ([(header::CONTENT_TYPE, "text/plain; version=0.0.4; charset=utf-8")], text)
}

fn set_standing(health: &Health) {
    let Pools { ingest, consumer, coordinator, consumer_slots } = &health.pools;
    names::BUILD_INFO.gauge(&[("version", env!("CARGO_PKG_VERSION"))]).set(1);
    names::CONSUMER_SLOTS.gauge(NO_LABELS).set(*consumer_slots);
    names::BROKER_UP.gauge(NO_LABELS).set(u8::from(health.broker.is_up()));
    names::DATABASE_UP.gauge(NO_LABELS).set(u8::from(health.reaches_database()));
    for (role, pool) in [("ingest", ingest), ("consumer", consumer), ("coordinator", coordinator)] {
        names::ROLE.gauge(&[("role", role)]).set(u8::from(pool.is_some()));
        let Some(usage) = pool.as_ref().map(Ledger::usage) else { continue };
        names::POOL_CONNECTIONS.gauge(&[("pool", role), ("state", "in_use")]).set(usage.in_use);
        names::POOL_CONNECTIONS.gauge(&[("pool", role), ("state", "idle")]).set(usage.idle);
        names::POOL_MAX_CONNECTIONS.gauge(&[("pool", role)]).set(usage.most);
    }
}

fn set_backlog((backlog, outbox, webhooks): &Reading) {
    webhooks.iter().for_each(set_webhook);
    let open = backlog.imports;
    for (status, imports) in [
        ("queued", open.queued),
        ("staging", open.staging),
        ("committing", open.committing),
        ("finishing", open.finishing),
    ] {
        names::BACKLOG_IMPORTS.gauge(&[("status", status)]).set(imports as f64);
    }
    let held = backlog.held;
    for (reason, imports) in [
        ("paused", held.paused),
        ("max_rate", held.max_rate),
        ("replica_lag", held.replica_lag),
        ("throttled", held.throttled),
    ] {
        names::BACKLOG_HELD.gauge(&[("reason", reason)]).set(imports as f64);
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

fn set_webhook(Webhook { name, standing, .. }: &Webhook) {
    for (state, count) in
        [("pending", standing.pending), ("failing", standing.failing), ("given_up", standing.given_up)]
    {
        names::WEBHOOK_DELIVERIES
            .gauge(&[("webhook", name.clone()), ("state", state.to_owned())])
            .set(count as f64);
    }
    names::WEBHOOK_LAG.gauge(&[("webhook", name.clone())]).set(standing.lag_seconds);
}
