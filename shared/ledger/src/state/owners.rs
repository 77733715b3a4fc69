//! Commands that run imports in their own process, and ending the imports of those that have died.
//!
//! A command is alive while it holds its advisory lock. The lock belongs to an open transaction, so it works through
//! a pooler and goes the moment that the process is killed. That transaction has no snapshot to hold back a vacuum.

use std::time::Duration;

use lifecycle::Backoff;
use model::{Code, ImportId, Notice};
use sqlx::{AssertSqlSafe, Connection, PgConnection};
use uuid::Uuid;

use crate::deadline::unless_silent;
use crate::pool::{LONGEST_SILENCE, begin_unlimited};
use crate::{Entry, Ledger, gate, imports, lanes, transitions};

const PING_EVERY: Duration = Duration::from_millis(500);
const TRIES_AT_THE_GATE: u32 = 40;

fn key(owner: Uuid) -> i64 {
    owner.as_u64_pair().1 as i64
}

/// A command's sign of life.
pub struct Presence {
    owner: Uuid,
    connection: PgConnection,
}

impl Presence {
    pub async fn take(mut connection: PgConnection, owner: Uuid) -> sqlx::Result<Self> {
        let take = format!("{}; select pg_advisory_xact_lock({})", begin_unlimited(), key(owner));
        unless_silent(LONGEST_SILENCE, sqlx::raw_sql(AssertSqlSafe(take)).execute(&mut connection)).await??;
        Ok(Self { owner, connection })
    }

    /// Keeps it up, through outages too, until this future is dropped.
    pub async fn keep(&mut self, ledger: &Ledger) {
        loop {
            tokio::time::sleep(PING_EVERY).await;
            let ping =
                tokio::time::timeout(LONGEST_SILENCE, sqlx::raw_sql("select").execute(&mut self.connection));
            if !matches!(ping.await, Ok(Ok(_))) {
                *self = Self::regain(ledger, self.owner).await;
            }
        }
    }

    async fn regain(ledger: &Ledger, owner: Uuid) -> Self {
        let mut backoff = Backoff::default();
        loop {
            if let Ok(connection) = ledger.connect().await
                && let Ok(presence) = Self::take(connection, owner).await
            {
                return presence;
            }
            backoff.pause().await;
        }
    }

    pub async fn leave(mut self) -> sqlx::Result<()> {
        sqlx::raw_sql("ROLLBACK").execute(&mut self.connection).await?;
        self.connection.close().await
    }
}

/// Whether the import is open and its owner has died. After a restart of PostgreSQL, an owner has time to return.
pub async fn is_abandoned(connection: &mut PgConnection, entry: &Entry) -> sqlx::Result<bool> {
    let Some(owner) = entry.owner.id().filter(|_| !entry.status.has_ended()) else { return Ok(false) };
    let query = sqlx::query_scalar(
        "select (started < $2::text::timestamptz or started < now() - interval '10 seconds')
                and pg_try_advisory_xact_lock_shared($1)
         from pg_postmaster_start_time() started",
    );
    query.bind(key(owner)).bind(entry.created_at.to_string()).fetch_one(connection).await
}

/// Fails the import if its owner has died. True if that has ended it.
pub async fn end_if_abandoned(connection: &mut PgConnection, entry: &Entry) -> sqlx::Result<bool> {
    let message = "The command that ran this import was killed, or lost the database. \
                   The counts say what had landed. Import the file again.";
    Ok(is_abandoned(connection, entry).await?
        && end(connection, entry.id, Some(&Notice::new(Code::ProcessDied, message))).await?)
}

/// The import that this one must wait for, if any. One whose owner has died is failed instead.
pub async fn ahead_of(connection: &mut PgConnection, entry: &Entry) -> sqlx::Result<Option<ImportId>> {
    while let Some(head) = lanes::heads(connection, entry).await?.into_iter().find(|&head| head != entry.id) {
        match &imports::get(connection, head).await? {
            Some(first) if end_if_abandoned(connection, first).await? => {}
            _ => return Ok(Some(head)),
        }
    }
    Ok(None)
}

/// Fails the imports of every other owner that has died.
pub async fn end_abandoned(ledger: &Ledger) -> sqlx::Result<()> {
    for entry in open(ledger).await?.iter().filter(|entry| entry.owner != ledger.owner) {
        ledger.transact(async |db| end_if_abandoned(db, entry).await).await?;
    }
    Ok(())
}

/// Cancels whatever this owner would otherwise leave open.
pub async fn end_own(ledger: &Ledger) -> sqlx::Result<()> {
    for entry in open(ledger).await?.iter().filter(|entry| entry.owner == ledger.owner) {
        ledger.transact(async |db| end(db, entry.id, None).await).await?;
    }
    Ok(())
}

/// The open imports that commands own.
async fn open(ledger: &Ledger) -> sqlx::Result<Vec<Entry>> {
    let sql = "select to_jsonb(i) from longshore.imports i where finished_at is null and owner is not null";
    ledger.transact(async |db| imports::all(db, sqlx::query_scalar(sql)).await).await
}

/// Ends an import that no coordinator will, with exact counts. False while a worker is still inside its gate.
async fn end(connection: &mut PgConnection, id: ImportId, error: Option<&Notice>) -> sqlx::Result<bool> {
    let entry = imports::lock(connection, id).await?;
    let Some(entry) = entry.filter(|entry| !entry.status.has_ended()) else { return Ok(true) };
    let entry = transitions::request_stop(connection, id, error).await?.unwrap_or(entry);
    if !close_gate(connection, id).await? {
        return Ok(false);
    }
    transitions::add_tallies(connection, &entry).await?;
    if entry.has_committed {
        transitions::complete(connection, id).await?;
    } else {
        transitions::stop(connection, id).await?;
    }
    Ok(true)
}

/// PostgreSQL goes on with a statement whose client has been killed.
async fn close_gate(connection: &mut PgConnection, id: ImportId) -> sqlx::Result<bool> {
    for _ in 0..TRIES_AT_THE_GATE {
        if gate::try_close(connection, id).await? {
            return Ok(true);
        }
        // It is refused if the statement is another role's, which must then end by itself.
        let mut savepoint = connection.begin().await?;
        let interrupted = gate::interrupt(&mut savepoint, id).await;
        savepoint.rollback().await?;
        if interrupted.is_err() {
            break;
        }
        tokio::time::sleep(Duration::from_millis(25)).await;
    }
    Ok(false)
}
