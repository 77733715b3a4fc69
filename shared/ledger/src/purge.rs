//! Deleting the rows that have outlived their retention.

use std::time::Duration;

use model::ImportId;
use serde::Serialize;
use sqlx::{AssertSqlSafe, PgConnection};
use uuid::Uuid;

use crate::webhooks::deliveries;
use crate::{Ledger, journal, tickets};

const IMPORTS_AT_ONCE: i64 = 100;
/// A staged chunk takes a megabyte or two.
const CHUNKS_AT_ONCE: i64 = 100;
const ROWS_AT_ONCE: i64 = 10_000;

#[derive(Clone, Copy, Debug)]
pub struct Retention {
    /// For the staging of failed and cancelled imports. That of completed ones goes at the next purge.
    pub staging: Duration,
    /// For an import's journal, which never outlives its row.
    pub journal: Duration,
    /// For an import's row, rejects and original.
    pub imports: Duration,
}

#[derive(Debug, Default, PartialEq, Serialize, utoipa::ToSchema)]
pub struct Receipt {
    pub staged_chunks: u64,
    pub journal_pages: u64,
    pub imports: u64,
    pub rejects: u64,
    pub events: u64,
    /// Originals, abandoned uploads, and attachments that no row points to.
    pub files: u64,
}

/// Inside a command, it leaves alone whatever `serve` made or may need.
pub struct Purge {
    retention: Retention,
    pub in_process: bool,
    /// Whether it takes events and attachments too, which have no owner.
    pub takes_shared: bool,
    pub receipt: Receipt,
}

impl Purge {
    pub async fn begin(ledger: &Ledger, retention: Retention) -> sqlx::Result<Self> {
        let is_served = sqlx::query_scalar::<_, bool>(
            "select exists (select from longshore.processes) or exists (select from longshore.imports where owner is null)",
        );
        let in_process = ledger.owner.id().is_some();
        let takes_shared = !in_process || !ledger.transact(async |db| is_served.fetch_one(db).await).await?;
        Ok(Self { retention, in_process, takes_shared, receipt: Receipt::default() })
    }

    /// Deletes one batch. False if none was due.
    pub async fn rows(&mut self, connection: &mut PgConnection) -> sqlx::Result<bool> {
        Ok(self.staging(connection).await?
            || self.journals(connection).await?
            || self.pages(connection).await?
            || self.imports(connection).await?
            || self.takes_shared && self.events(connection).await?
            || tickets::purge(connection).await?
            || deliveries::purge(connection).await?)
    }

    async fn staging(&mut self, connection: &mut PgConnection) -> sqlx::Result<bool> {
        let due: Vec<ImportId> = sqlx::query_scalar(
            "select i.id from (values ('completed', 0), ('failed', $1), ('cancelled', $1)) kept (status, seconds),
             lateral (
                 select id from longshore.imports
                 where staging_kept and status = kept.status and finished_at <= now() - make_interval(secs => kept.seconds)
                   and (owner is not null or not $3)
                 order by finished_at limit $2 for no key update skip locked
             ) i",
        )
        .bind(self.retention.staging.as_secs_f64())
        .bind(IMPORTS_AT_ONCE)
        .bind(self.in_process)
        .fetch_all(&mut *connection)
        .await?;
        if due.is_empty() {
            return Ok(false);
        }
        let staged = delete_some(connection, "staging", &due, CHUNKS_AT_ONCE).await?
            + delete_some(connection, "staging_cache", &due, CHUNKS_AT_ONCE).await?;
        let prescans = delete_some(connection, "prescans", &due, CHUNKS_AT_ONCE).await?;
        let keys = delete_some(connection, "rejected_keys", &due, ROWS_AT_ONCE).await?;
        let chunks = delete_some(connection, "chunks", &due, ROWS_AT_ONCE).await?;
        self.receipt.staged_chunks += staged;
        if staged + prescans + keys + chunks == 0 {
            let query = sqlx::query("delete from longshore.attempts where import_id = any ($1)");
            query.bind(&due).execute(&mut *connection).await?;
            let query = sqlx::query("update longshore.imports set staging_kept = false where id = any ($1)");
            query.bind(&due).execute(connection).await?;
        }
        Ok(true)
    }

    /// A journal expires before its first page goes, so that nobody takes a part of it for the whole.
    async fn journals(&mut self, connection: &mut PgConnection) -> sqlx::Result<bool> {
        let due: Vec<ImportId> = sqlx::query_scalar(
            "select id from longshore.imports i
             where journal = 'kept' and finished_at <= now() - make_interval(secs => $1) and (owner is not null or not $3)
               and not exists (select from longshore.imports where finished_at is null and undo_of = i.id)
             order by finished_at limit $2 for no key update skip locked",
        )
        .bind(self.retention.journal.min(self.retention.imports).as_secs_f64())
        .bind(IMPORTS_AT_ONCE)
        .bind(self.in_process)
        .fetch_all(&mut *connection)
        .await?;
        // It looks for undos again, as one may have been admitted just before the lock.
        Ok(!due.is_empty() && journal::expire(connection, &due).await? > 0)
    }

    async fn pages(&mut self, connection: &mut PgConnection) -> sqlx::Result<bool> {
        let due: Vec<ImportId> = sqlx::query_scalar(
            "select id from longshore.imports where journal <> 'kept' and pages_kept and (owner is not null or not $2)
             order by finished_at limit $1 for no key update skip locked",
        )
        .bind(IMPORTS_AT_ONCE)
        .bind(self.in_process)
        .fetch_all(&mut *connection)
        .await?;
        if !due.is_empty() {
            self.receipt.journal_pages += journal::delete_some(connection, &due).await?;
        }
        Ok(!due.is_empty())
    }

    async fn events(&mut self, connection: &mut PgConnection) -> sqlx::Result<bool> {
        let query = sqlx::query(
            "delete from longshore.events where ctid = any (array(
                 select ctid from longshore.events where created_at <= now() - make_interval(secs => $1)
                 order by created_at limit $2 for update skip locked
             ))",
        );
        let deleted =
            query.bind(self.retention.imports.as_secs_f64()).bind(ROWS_AT_ONCE).execute(connection).await?;
        self.receipt.events += deleted.rows_affected();
        Ok(deleted.rows_affected() > 0)
    }

    /// An import that holds a `once` key stays, or a second would be let in.
    async fn imports(&mut self, connection: &mut PgConnection) -> sqlx::Result<bool> {
        let due: Vec<ImportId> = sqlx::query_scalar(
            "select id from longshore.imports
             where not staging_kept and once_key is null and finished_at <= now() - make_interval(secs => $1)
               and not pages_kept and (owner is not null or not $3)
             order by finished_at limit $2 for update skip locked",
        )
        .bind(self.retention.imports.as_secs_f64())
        .bind(IMPORTS_AT_ONCE)
        .bind(self.in_process)
        .fetch_all(&mut *connection)
        .await?;
        if due.is_empty() {
            return Ok(false);
        }
        let rejects = delete_some(connection, "rejects", &due, ROWS_AT_ONCE).await?;
        self.receipt.rejects += rejects;
        let results = delete_some(connection, "results", &due, ROWS_AT_ONCE).await?;
        let numbered = delete_some(connection, "occurrences", &due, CHUNKS_AT_ONCE).await?;
        let of_sets = delete_some(connection, "files", &due, ROWS_AT_ONCE).await?
            + delete_some(connection, "runs", &due, ROWS_AT_ONCE).await?;
        if results + rejects + numbered + of_sets == 0 {
            let query = sqlx::query(
                "with plans as (delete from longshore.plans where import_id = any ($1)),
                      gone as (delete from longshore.imports where id = any ($1) returning original, owner)
                 insert into longshore.uploads (id, in_process, expires_at)
                 select original, bool_and(owner is not null), now() from gone where original is not null group by original
                 on conflict do nothing",
            );
            query.bind(&due).execute(connection).await?;
            self.receipt.imports += due.len() as u64;
        }
        Ok(true)
    }
}

/// Deletes up to `most` rows that belong to these imports, and says how many.
async fn delete_some(
    connection: &mut PgConnection,
    table: &'static str,
    imports: &[ImportId],
    most: i64,
) -> sqlx::Result<u64> {
    let sql = format!(
        "delete from longshore.{table}
         where ctid = any (array(select ctid from longshore.{table} where import_id = any ($1) limit $2))"
    );
    Ok(sqlx::query(AssertSqlSafe(sql)).bind(imports).bind(most).execute(connection).await?.rows_affected())
}

/// A retry shares the original of the import that it repeats.
pub async fn is_in_use(connection: &mut PgConnection, original: Uuid) -> sqlx::Result<bool> {
    let query = sqlx::query_scalar("select exists (select from longshore.imports where original = $1)");
    query.bind(original).fetch_one(connection).await
}
