//! What `doctor` asks about the server and the ledger. Nothing here writes, or needs a grant on the catalog.

use std::time::Duration;

use model::import::Waiting;
use model::{ImportId, Status};
use serde::Deserialize;
use sqlx::PgConnection;
use sqlx::types::Json;

use crate::json::readable;

/// The server, as this login finds it.
#[derive(Clone, Debug, Default, Deserialize)]
pub struct Server {
    pub major_version: u32,
    pub login: String,
    pub database: String,
    pub is_replica: bool,
    pub is_read_only: bool,
    pub commits_early: bool,
    /// Whether `pg_stat_replication` shows the login how far replicas have come.
    pub sees_replicas: bool,
    /// The server's settings that are off, and without which a crash can damage data.
    pub unsafe_settings: Vec<Setting>,
    /// The schemas in which a name without one is looked for.
    pub search_path: Vec<String>,
    pub connections: Connections,
    /// Those that take in `longshore.staging`.
    pub publications: Vec<Publication>,
    /// All but the system's and Longshore's.
    pub user_schemas: Vec<String>,
}

#[derive(Clone, Debug, Deserialize)]
pub struct Setting {
    pub name: String,
    /// Then `ALTER SYSTEM` does not override it.
    pub is_on_command_line: bool,
}

#[derive(Clone, Debug, Default, Deserialize)]
pub struct Connections {
    pub most: u32,
    pub reserved: u32,
    /// Open now, and not Longshore's.
    pub others: u32,
    pub login_limit: Option<u32>,
    pub database_limit: Option<u32>,
}

#[derive(Clone, Debug, Deserialize)]
pub struct Publication {
    pub name: String,
    pub reach: Reach,
    /// As in its option `publish`.
    pub operations: String,
    pub via_root: bool,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reach {
    AllTables,
    Schema,
    Table,
}

/// What this login may do in schema `longshore`.
#[derive(Debug, Deserialize)]
pub struct Access {
    /// `None` if there is no such schema.
    pub owner: Option<String>,
    pub has_tables: bool,
    pub may_migrate: bool,
    pub lacks_usage: bool,
    /// The tables that it cannot both read and write.
    pub closed_tables: Vec<String>,
    pub lacks_execute: bool,
    /// Whether it could use a table that the owner's next migration adds.
    pub gets_new_tables: bool,
}

#[derive(Debug, Deserialize)]
pub struct Stuck {
    pub id: ImportId,
    pub target: String,
    pub status: Status,
    pub waiting: Option<Waiting>,
    pub seconds: i64,
}

pub async fn server(connection: &mut PgConnection) -> sqlx::Result<Server> {
    sqlx::query_scalar(include_str!("server.sql")).fetch_one(connection).await.map(|Json(server)| server)
}

pub async fn access(connection: &mut PgConnection) -> sqlx::Result<Access> {
    sqlx::query_scalar(include_str!("access.sql")).fetch_one(connection).await.map(|Json(access)| access)
}

/// The imports of `serve` that have not ended.
pub async fn open_imports(connection: &mut PgConnection) -> sqlx::Result<i64> {
    let sql = "select count(*) from longshore.imports where finished_at is null and owner is null";
    sqlx::query_scalar(sql).fetch_one(connection).await
}

/// The oldest of those that have made no progress for this long, other than by a pause or by waiting their turn.
pub async fn stuck(connection: &mut PgConnection, at_least: Duration, most: i64) -> sqlx::Result<Vec<Stuck>> {
    let query = sqlx::query_scalar(
        "select jsonb_build_object('id', id, 'target', target, 'status', status, 'waiting', coalesce(hold, waiting),
                                   'seconds', extract(epoch from now() - updated_at)::bigint)::text
         from longshore.imports
         where finished_at is null and owner is null and updated_at <= now() - make_interval(secs => $1)
           and coalesce(coalesce(hold, waiting) ->> 'reason', '') not in ('earlier_import', 'paused')
         order by created_at, id limit $2",
    );
    query.bind(at_least.as_secs_f64()).bind(most).fetch_all(connection).await.map(readable)
}
