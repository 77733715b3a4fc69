//! The processes of `serve` that are alive, as they report themselves.

use std::time::Duration;

use jiff::Timestamp;
use model::import::{WaitReason, Waiting};
use serde::{Deserialize, Serialize};
use sqlx::PgConnection;
use sqlx::types::Json;
use uuid::Uuid;

use crate::json::readable;
use crate::{Ledger, Owner};

/// How often a process reports.
pub const HEARTBEAT: Duration = Duration::from_secs(2);
/// Three reports have then been missed.
pub const GONE_AFTER: Duration = Duration::from_secs(7);
/// The most chunks that one import commits at once, unless it sets `concurrency`.
pub(crate) const WIDEST: u32 = 32;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Process {
    pub ingest: bool,
    pub coordinator: bool,
    /// The chunks that it works on at once: 0 unless it is a consumer.
    pub consumer_slots: u32,
    pub broker_up: bool,
    pub host: String,
    pub version: String,
}

/// A role's name, and whether a process has it.
pub type Role = (&'static str, fn(&Process) -> bool);

pub const ROLES: [Role; 3] = [
    ("ingest", |process| process.ingest),
    ("consumer", |process| process.consumer_slots > 0),
    ("coordinator", |process| process.coordinator),
];

/// A process's last report.
#[derive(Clone, Debug, Deserialize)]
pub struct Seen {
    pub id: Uuid,
    pub report: Process,
    pub started_at: Timestamp,
    pub seen_at: Timestamp,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Fleet(pub Vec<Process>);

impl Fleet {
    /// The chunks that one import may have in flight: all but one slot, which is left for a small import to pass.
    pub fn window(&self) -> u32 {
        self.slots().saturating_sub(1).clamp(2, WIDEST)
    }

    pub fn slots(&self) -> u32 {
        self.0.iter().map(|process| process.consumer_slots).sum()
    }

    /// What the fleet lacks for any import to move.
    pub fn lack(&self) -> Option<Waiting> {
        let lacks = |role: fn(&Process) -> bool, absent: WaitReason, name: &str| {
            let mut processes = self.0.iter().filter(|process| role(process)).peekable();
            if processes.peek().is_none() {
                return Some(want_of_role(absent, name));
            }
            let message =
                format!("No {name} can use RabbitMQ: it is down, out of reach or blocked by an alarm.");
            (!processes.any(|process| process.broker_up))
                .then(|| Waiting::new(WaitReason::BrokerDown, message))
        };
        lacks(|process| process.consumer_slots > 0, WaitReason::NoConsumer, "consumer")
            .or_else(|| lacks(|process| process.coordinator, WaitReason::NoCoordinator, "coordinator"))
    }

    /// What keeps every import from moving. A process that cannot connect cannot report, and only seems absent.
    pub async fn obstacle(&self, connection: &mut PgConnection) -> sqlx::Result<Option<Waiting>> {
        match self.lack() {
            Some(lack) if lack.reason != WaitReason::BrokerDown => {
                Ok(want_of_connections(connection).await?.or(Some(lack)))
            }
            lack => Ok(lack),
        }
    }
}

pub fn want_of_role(reason: WaitReason, role: &str) -> Waiting {
    Waiting::new(reason, format!("No {role} is running. Start one: longshore serve --role {role}"))
}

impl Ledger {
    /// The processes that work on the same imports as this one.
    pub async fn fleet(&self, connection: &mut PgConnection) -> sqlx::Result<Fleet> {
        let Owner::Command(_) = self.owner else { return alive(connection).await };
        let everything = Process { ingest: true, coordinator: true, broker_up: true, ..Process::default() };
        Ok(Fleet(vec![Process { consumer_slots: self.consumer_slots, ..everything }]))
    }
}

/// The limit that leaves this login no connection to open, if any does.
pub async fn want_of_connections(connection: &mut PgConnection) -> sqlx::Result<Option<Waiting>> {
    let limit: Option<String> =
        sqlx::query_scalar(include_str!("connections.sql")).fetch_optional(connection).await?;
    Ok(limit.map(|limit| {
        let message = format!(
            "PostgreSQL has no connection left for Longshore's workers: {limit} is reached. \
             Close other connections, or raise it."
        );
        Waiting::new(WaitReason::NoConnection, message)
    }))
}

pub async fn report(connection: &mut PgConnection, id: Uuid, process: &Process) -> sqlx::Result<()> {
    let query = sqlx::query(
        "with gone as (
             delete from longshore.processes where id in (
                 select id from longshore.processes where seen_at < now() - interval '1 hour' and id <> $1
                 for update skip locked
             )
         )
         insert into longshore.processes values ($1, $2, now())
         on conflict (id) do update set report = $2, seen_at = now()",
    );
    query.bind(id).bind(Json(process)).execute(connection).await.map(drop)
}

pub async fn leave(connection: &mut PgConnection, id: Uuid) -> sqlx::Result<()> {
    sqlx::query("delete from longshore.processes where id = $1").bind(id).execute(connection).await.map(drop)
}

/// For each consumer's slot that is at or inside an import's gate, the server processes that it waits for.
pub async fn busy_slots(connection: &mut PgConnection) -> sqlx::Result<Vec<Vec<i32>>> {
    let query = sqlx::query_scalar(
        "select pg_blocking_pids(pid) from pg_stat_activity
         where datname = current_database() and application_name = 'longshore consumer'
           and pid in (select pid from pg_locks where locktype = 'advisory')",
    );
    query.fetch_all(connection).await
}

/// The live processes, the oldest first.
pub async fn seen(connection: &mut PgConnection) -> sqlx::Result<Vec<Seen>> {
    let sql = "select to_jsonb(p)::text from longshore.processes p where seen_at > now() - make_interval(secs => $1) order by id";
    sqlx::query_scalar(sql).bind(GONE_AFTER.as_secs_f64()).fetch_all(connection).await.map(readable)
}

pub async fn alive(connection: &mut PgConnection) -> sqlx::Result<Fleet> {
    Ok(Fleet(seen(connection).await?.into_iter().map(|seen| seen.report).collect()))
}

/// The clock that all processes share: the database's.
pub async fn clock(connection: &mut PgConnection) -> sqlx::Result<Timestamp> {
    let Json(now) = sqlx::query_scalar("select to_jsonb(clock_timestamp())").fetch_one(connection).await?;
    Ok(now)
}
