//! Saying who is in the way.

use model::target::Target;
use model::{Code, Notice};
use sqlx::PgConnection;

use crate::resolve::table_spellings;

/// Of these server processes and those that they wait for in turn, the one that waits for nobody, in words.
///
/// The nearest in the queue may be one of Longshore's own workers, and to end that one would free nothing.
pub async fn first_blocker(connection: &mut PgConnection, blockers: &[i32]) -> sqlx::Result<Option<String>> {
    if blockers.is_empty() {
        return Ok(None);
    }
    let query = sqlx::query_scalar(
        "with recursive chain (pid) as (select unnest($1::int[]) union select unnest(pg_blocking_pids(pid)) from chain)
         select pid from chain left join pg_stat_activity using (pid)
         order by cardinality(pg_blocking_pids(pid)) > 0, application_name like 'longshore %' nulls first, pid limit 1",
    );
    Ok(Some(match query.bind(blockers).fetch_one(connection).await? {
        0 => "a prepared transaction. See pg_prepared_xacts.".to_owned(),
        pid => format!("PostgreSQL process {pid}. See pg_stat_activity."),
    }))
}

/// The lock, held or asked for, that keeps one of a target's tables, or a partition of it, from even being described.
pub async fn on_tables_of(connection: &mut PgConnection, target: &Target) -> sqlx::Result<Option<Notice>> {
    let query = sqlx::query_as(
        "with recursive tables (id) as (
             select to_regclass(s)::oid from unnest($1::text[]) s
             union select inhrelid from pg_inherits join tables on inhparent = id
         )
         select relation::regclass::text, array_agg(coalesce(pid, 0)) from pg_locks
         where mode = 'AccessExclusiveLock' and relation in (select id from tables)
           and database = (select oid from pg_database where datname = current_database())
         group by 1 order by 1 limit 1",
    );
    let locked: Option<(String, Vec<i32>)> =
        query.bind(table_spellings(target)).fetch_optional(&mut *connection).await?;
    let Some((table, lockers)) = locked else { return Ok(None) };
    Ok(first_blocker(connection, &lockers).await?.map(|blocker| {
        let message =
            format!("Table {table} is behind a lock held by {blocker} Ask again once it is released.");
        Notice::new(Code::TableLocked, message)
    }))
}
