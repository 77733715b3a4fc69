//! What a process says of itself: to the other processes, to probes and to Prometheus.

mod backlog;
mod heartbeat;
mod scrape;

use std::sync::Arc;

use axum::Router;
use axum::extract::State;
use axum::http::StatusCode;
use axum::routing::get;
use telemetry::scrape::Registry;

pub use heartbeat::{Health, Pools};

pub fn router(health: Arc<Health>, registry: Registry) -> Router {
    Router::new()
        .route("/healthz", get("ok\n"))
        .route("/readyz", get(ready).with_state(health.clone()))
        .route("/metrics", scrape::route(health, registry))
}

async fn ready(State(health): State<Arc<Health>>) -> (StatusCode, &'static str) {
    let obstacle = match () {
        () if health.shutdown.is_cancelled() => "shutting down\n",
        () if !health.reaches_database() => "the database is out of reach\n",
        // Ingest accepts imports while the broker is down.
        () if health.pools.ingest.is_none() && !health.broker.is_up() => "the broker is out of reach\n",
        () => return (StatusCode::OK, "ready\n"),
    };
    (StatusCode::SERVICE_UNAVAILABLE, obstacle)
}
