//! What a process says of itself: to probes, and to the other processes through the ledger.

use std::time::Instant;

use axum::Router;
use axum::extract::State;
use axum::http::StatusCode;
use axum::routing::get;
use broker::Broker;
use ledger::Ledger;
use ledger::fleet::{self, Process};
use lifecycle::Shutdown;
use tokio::sync::watch;
use uuid::Uuid;

#[derive(Clone)]
pub struct Health {
    id: Uuid,
    ledger: Ledger,
    broker: Broker,
    process: Process,
    shutdown: Shutdown,
    /// When the last report reached the database, if it did.
    reported: watch::Sender<Option<Instant>>,
}

impl Health {
    pub fn new(ledger: Ledger, broker: Broker, process: Process, shutdown: Shutdown) -> Self {
        Self { id: Uuid::now_v7(), ledger, broker, process, shutdown, reported: watch::Sender::default() }
    }

    pub fn router(&self) -> Router {
        Router::new().route("/healthz", get("ok\n")).route("/readyz", get(ready)).with_state(self.clone())
    }

    pub fn reaches_database(&self) -> bool {
        // A report that hangs says nothing, so the one before it runs out.
        self.reported.borrow().is_some_and(|at| at.elapsed() < fleet::GONE_AFTER)
    }

    /// Reports until the shutdown, then takes the report back.
    pub async fn report(self) {
        let mut epochs = self.broker.epochs();
        let reporting = async {
            loop {
                self.reported.send_replace(self.report_once().await.ok().map(|()| Instant::now()));
                let _ = tokio::time::timeout(fleet::HEARTBEAT, epochs.changed()).await;
            }
        };
        self.shutdown.run_until_cancelled(reporting).await;
        let _ = self.ledger.transact(async |db| fleet::leave(db, self.id).await).await;
    }

    async fn report_once(&self) -> sqlx::Result<()> {
        let process = Process { broker_up: self.broker.is_up(), ..self.process.clone() };
        self.ledger.transact(async |db| fleet::report(db, self.id, &process).await).await
    }
}

async fn ready(State(health): State<Health>) -> (StatusCode, &'static str) {
    let obstacle = match () {
        () if health.shutdown.is_cancelled() => "shutting down\n",
        () if !health.reaches_database() => "the database is out of reach\n",
        // Ingest accepts imports while the broker is down.
        () if !health.process.ingest && !health.broker.is_up() => "the broker is out of reach\n",
        () => return (StatusCode::OK, "ready\n"),
    };
    (StatusCode::SERVICE_UNAVAILABLE, obstacle)
}
