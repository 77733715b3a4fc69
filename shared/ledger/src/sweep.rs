//! Which locations of attachments are due for a sweep, and which of their objects are to be deleted.
//!
//! The schema calls a location a shelf.

use model::attachments::Holder;
use model::tally::Tally;
use sqlx::{AssertSqlSafe, PgConnection};

use crate::json::from_text;

const DISCARDS_AT_ONCE: i64 = 500;

/// One target's store and attachment columns.
#[derive(sqlx::FromRow)]
pub struct Location {
    pub id: Vec<u8>,
    pub target: String,
    store: String,
    holders: String,
    /// As text, only to tell whether an import has ended since.
    due_at: String,
}

/// An import that has ended may have left objects unused, or have changed rows that pointed to some.
pub(crate) async fn make_due(connection: &mut PgConnection, target: &str, tally: &Tally) -> sqlx::Result<()> {
    let query = sqlx::query(
        "update longshore.shelves set due_at = now() where id = any (array(
             select id from longshore.shelves where target = $1 or tables && $2 order by id for no key update
         ))",
    );
    let tables: Vec<_> = tally.tables.keys().map(String::as_str).collect();
    query.bind(target).bind(tables).execute(connection).await.map(drop)
}

/// The location falls due again if this sweep does not finish.
pub async fn take_due(connection: &mut PgConnection, except: &[Vec<u8>]) -> sqlx::Result<Option<Location>> {
    let query = sqlx::query_as(
        "update longshore.shelves set due_at = now() + interval '15 minutes' where id = (
             select id from longshore.shelves where due_at <= now() and id <> all ($1)
             order by due_at limit 1 for no key update skip locked
         ) returning id, target, store, holders::text, extract(epoch from due_at)::text as due_at",
    );
    query.bind(except).fetch_optional(connection).await
}

/// `is_unheld` writes the condition that none of these columns holds the value of an expression.
pub async fn discard(
    connection: &mut PgConnection,
    location: &Location,
    is_unheld: fn(&[Holder], &str) -> String,
) -> sqlx::Result<()> {
    // One snapshot shows both that the claimants have ended and all that they wrote, journals included. A later
    // claim changes claimed_by, which spares the object.
    let sql = format!(
        "with unheld as materialized (
             select digest, claimed_by from longshore.objects o where shelf = $1 and {}
                 and not claimed_by && array(select id from longshore.imports where finished_at is null)
                 and not exists (select from longshore.journal_objects j where j.key = o.key)
         ), locked as materialized (
             select digest from longshore.objects o join unheld u using (digest) where o.claimed_by = u.claimed_by
             order by digest for update of o
         ), gone as (
             delete from longshore.objects where digest in (select digest from locked) returning key
         )
         insert into longshore.discards (store, key, due_at) select $2, key, now() from gone",
        is_unheld(&from_text::<Vec<Holder>>(&location.holders)?, "o.key")
    );
    let query = sqlx::query(AssertSqlSafe(sql)).persistent(false);
    query.bind(&location.id).bind(&location.store).execute(connection).await.map(drop)
}

/// It is swept daily, for the rows that something other than an import deletes.
pub async fn note_swept(connection: &mut PgConnection, location: &Location) -> sqlx::Result<()> {
    let query = sqlx::query(
        "update longshore.shelves set due_at = now() + interval '1 day'
         where id = $1 and extract(epoch from due_at)::text = $2",
    );
    query.bind(&location.id).bind(&location.due_at).execute(connection).await.map(drop)
}

/// The store and the key of some objects that are due for deletion.
pub async fn take_discarded(connection: &mut PgConnection) -> sqlx::Result<Vec<(String, String)>> {
    let query = sqlx::query_as(
        "update longshore.discards set due_at = now() + interval '15 minutes' where key = any (array(
             select key from longshore.discards where due_at <= now() order by due_at limit $1 for update skip locked
         )) returning store, key",
    );
    query.bind(DISCARDS_AT_ONCE).fetch_all(connection).await
}

/// Counts the first deletions. Each is repeated after an hour, in case an abandoned upload has landed since.
pub async fn note_deleted(connection: &mut PgConnection, keys: &[String]) -> sqlx::Result<u64> {
    let query = sqlx::query(
        "with done as (delete from longshore.discards where key = any ($1) and deleted_once)
         update longshore.discards set deleted_once = true, due_at = now() + interval '1 hour'
         where key = any ($1) and not deleted_once",
    );
    Ok(query.bind(keys).execute(connection).await?.rows_affected())
}
