//! What keeps work from committing after its import has ended.
//!
//! Workers hold an import's gate shared, for one transaction. Ending the import takes it exclusively.

use model::ImportId;
use sqlx::PgConnection;

use crate::pool::LONGEST_SILENCE;
use crate::{Entry, imports};

/// The random half of the id, as an advisory lock's key.
fn key(id: ImportId) -> i64 {
    id.as_u64_pair().1 as i64
}

/// Gives the import, which cannot end before this transaction does.
pub async fn enter(connection: &mut PgConnection, id: ImportId) -> sqlx::Result<Option<Entry>> {
    sqlx::query("select pg_advisory_xact_lock_shared($1)").bind(key(id)).execute(&mut *connection).await?;
    // A statement of its own, so that its snapshot is taken after the lock.
    imports::get(connection, id).await
}

/// Before [`enter`], for work that only one may do at a time: others wait here, then find it done.
pub async fn exclude_others(connection: &mut PgConnection, id: ImportId) -> sqlx::Result<()> {
    sqlx::query("select pg_advisory_xact_lock($1)").bind(!key(id)).execute(connection).await.map(drop)
}

/// Whether work that [`exclude_others`] guards has begun. If not, none can before this transaction ends.
pub async fn is_taken(connection: &mut PgConnection, id: ImportId) -> sqlx::Result<bool> {
    sqlx::query_scalar("select not pg_try_advisory_xact_lock($1)").bind(!key(id)).fetch_one(connection).await
}

/// False while any worker is inside.
pub async fn try_close(connection: &mut PgConnection, id: ImportId) -> sqlx::Result<bool> {
    sqlx::query_scalar("select pg_try_advisory_xact_lock($1)").bind(key(id)).fetch_one(connection).await
}

macro_rules! inside {
    ($select:literal) => {
        concat!(
            $select,
            " from pg_locks where locktype = 'advisory' and objsubid = 1 and mode = 'ShareLock' and granted
              and (classid::bigint << 32 | objid::bigint) = $1 and pid <> pg_backend_pid()"
        )
    };
}

/// Cancels the statements that workers are running, blocked ones too.
pub async fn interrupt(connection: &mut PgConnection, id: ImportId) -> sqlx::Result<()> {
    sqlx::query(inside!("select pg_cancel_backend(pid)")).bind(key(id)).execute(connection).await.map(drop)
}

/// Ends the sessions of workers that froze in the middle of a COPY, where no timeout or cancel reaches them.
pub async fn evict_frozen(connection: &mut PgConnection, id: ImportId) -> sqlx::Result<()> {
    let query = sqlx::query(concat!(
        inside!("select pg_terminate_backend(pid) from pg_stat_activity where pid in (select pid"),
        ") and state = 'active' and wait_event = 'ClientRead' and query like 'COPY %'
           and query_start < now() - make_interval(secs => $2)"
    ));
    query.bind(key(id)).bind(LONGEST_SILENCE.as_secs_f64()).execute(connection).await.map(drop)
}

/// For each worker inside, the server processes that it waits for.
pub async fn workers(connection: &mut PgConnection, id: ImportId) -> sqlx::Result<Vec<Vec<i32>>> {
    sqlx::query_scalar(inside!("select pg_blocking_pids(pid)")).bind(key(id)).fetch_all(connection).await
}
