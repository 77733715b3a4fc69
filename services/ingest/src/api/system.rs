//! The state of the whole service, for its operator.

use axum::Json;
use jiff::Timestamp;
use ledger::backlog::{self, Backlog};
use ledger::fleet::{self, Seen};
use ledger::outbox::{self, Lag};
use ledger::throughput::{self, Throughput};
use ledger::webhooks::Webhook;
use serde::Serialize;
use utoipa::ToSchema;
use uuid::Uuid;

use super::extract::{Admin, NoQuery};
use crate::refusal::Answer;
use crate::state::Ingest;

#[derive(Serialize, ToSchema)]
pub struct System {
    /// By the database's clock, as are the other times.
    #[schema(value_type = String, format = DateTime)]
    now: Timestamp,
    processes: Vec<Process>,
    backlog: Backlog,
    outbox: Lag,
    webhooks: Vec<Webhook>,
    throughput: Throughput,
}

/// A live process of `serve`.
#[derive(Serialize, ToSchema)]
struct Process {
    id: Uuid,
    host: String,
    version: String,
    /// Any of `ingest`, `consumer` and `coordinator`.
    roles: Vec<&'static str>,
    consumer_slots: u32,
    broker_up: bool,
    #[schema(value_type = String, format = DateTime)]
    started_at: Timestamp,
    #[schema(value_type = String, format = DateTime)]
    seen_at: Timestamp,
}

impl From<Seen> for Process {
    fn from(Seen { id, report, started_at, seen_at }: Seen) -> Self {
        let roles = fleet::ROLES.iter().filter(|(_, has)| has(&report)).map(|(role, _)| *role).collect();
        let fleet::Process { consumer_slots, broker_up, host, version, .. } = report;
        Self { id, host, version, roles, consumer_slots, broker_up, started_at, seen_at }
    }
}

/// Read the live processes, the backlog and the recent throughput
#[utoipa::path(get, path = "/v1/system", operation_id = "get_system", tag = "admin",
    responses((status = 200, description = "The system", body = System), (status = 403))
)]
pub async fn get(ingest: Ingest, _: Admin, _: NoQuery) -> Answer<Json<System>> {
    let reading = ingest.ledger.transact(async |db| {
        let system = System {
            processes: fleet::seen(db).await?.into_iter().map(Process::from).collect(),
            backlog: backlog::read(db).await?,
            outbox: outbox::lag(db).await?,
            webhooks: super::webhooks::all(db, None).await?,
            throughput: throughput::read(db).await?,
            now: fleet::clock(db).await?,
        };
        Ok(Json(system))
    });
    reading.await
}
