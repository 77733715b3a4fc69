//! Deleting the objects that no row points to and no running import has claimed.
//!
//! A discarded key is never given out again, so its deletion needs no transaction and cannot come too late.

use std::collections::BTreeMap;

use futures::{StreamExt, TryStreamExt, stream};
use lifecycle::causes;
use model::attachments::Holder;
use sqlx::AssertSqlSafe;
use store::{Store, StoreError};

use crate::Ledger;
use crate::json::from_text;

const DISCARDS_AT_ONCE: i64 = 500;
const DELETES_AT_ONCE: usize = 8;

#[derive(sqlx::FromRow)]
struct Shelf {
    id: Vec<u8>,
    target: String,
    store: String,
    holders: String,
    /// As text, only to tell whether an import has ended since.
    due_at: String,
}

/// Gives the number of objects deleted. A shelf or a store that fails is left for later, and holds up no other.
pub async fn sweep(ledger: &Ledger) -> sqlx::Result<u64> {
    let mut swept = Vec::new();
    while let Some(shelf) = take_shelf(ledger, &swept).await? {
        if let Err(error) = discard_unheld(ledger, &shelf).await {
            tracing::warn!(
                target = shelf.target,
                error = causes(&error),
                "unused attachments are kept, as not every row of their tables can be read"
            );
        }
        swept.push(shelf.id);
    }
    let mut deleted = 0;
    while let Some(some) = delete_discarded(ledger).await? {
        deleted += some;
    }
    Ok(deleted)
}

/// The shelf falls due again if this sweep does not finish.
async fn take_shelf(ledger: &Ledger, except: &[Vec<u8>]) -> sqlx::Result<Option<Shelf>> {
    let query = sqlx::query_as(
        "update longshore.shelves set due_at = now() + interval '15 minutes' where id = (
             select id from longshore.shelves where due_at <= now() and id <> all ($1)
             order by due_at limit 1 for no key update skip locked
         ) returning id, target, store, holders::text, extract(epoch from due_at)::text as due_at",
    );
    ledger.transact(async |db| query.bind(except).fetch_optional(db).await).await
}

async fn discard_unheld(ledger: &Ledger, shelf: &Shelf) -> sqlx::Result<()> {
    let holders: Vec<Holder> = from_text(&shelf.holders)?;
    // One snapshot shows both that the claimants have ended and all that they wrote. A later claim changes
    // claimed_by, which spares the object.
    let discard = format!(
        "with unheld as materialized (
             select digest, claimed_by from longshore.objects o where shelf = $1 and {}
                 and not claimed_by && array(select id from longshore.imports where finished_at is null)
         ), locked as materialized (
             select digest from longshore.objects o join unheld u using (digest) where o.claimed_by = u.claimed_by
             order by digest for update of o
         ), gone as (
             delete from longshore.objects where digest in (select digest from locked) returning key
         )
         insert into longshore.discards (store, key, due_at) select $2, key, now() from gone",
        tables::attachments::is_unheld(&holders, "o.key")
    );
    let discard = sqlx::query(AssertSqlSafe(discard)).persistent(false);
    let discarding = ledger.transact(async |db| {
        sqlx::raw_sql(tables::attachments::SEE_EVERY_ROW).execute(&mut *db).await?;
        discard.bind(&shelf.id).bind(&shelf.store).execute(db).await
    });
    discarding.await?;

    // Daily, for the rows that something other than an import deletes.
    let query = sqlx::query(
        "update longshore.shelves set due_at = now() + interval '1 day'
         where id = $1 and extract(epoch from due_at)::text = $2",
    );
    ledger.transact(async |db| query.bind(&shelf.id).bind(&shelf.due_at).execute(db).await).await.map(drop)
}

/// None if nothing is due. Each is deleted again after an hour, in case an abandoned upload has landed since.
async fn delete_discarded(ledger: &Ledger) -> sqlx::Result<Option<u64>> {
    let query = sqlx::query_as(
        "update longshore.discards set due_at = now() + interval '15 minutes' where key = any (array(
             select key from longshore.discards where due_at <= now() order by due_at limit $1 for update skip locked
         )) returning store, key",
    );
    let due: Vec<(String, String)> =
        ledger.transact(async |db| query.bind(DISCARDS_AT_ONCE).fetch_all(db).await).await?;
    if due.is_empty() {
        return Ok(None);
    }
    let mut stores = BTreeMap::<_, Vec<_>>::new();
    due.into_iter().for_each(|(store, key)| stores.entry(store).or_default().push(key));
    let mut deleted = Vec::new();
    for (store, keys) in stores {
        match delete(&store, keys.clone()).await {
            Ok(()) => deleted.extend(keys),
            Err(error) => {
                tracing::warn!(store, error = causes(&error), "could not delete unused attachments")
            }
        }
    }
    let query = sqlx::query(
        "with done as (delete from longshore.discards where key = any ($1) and deleted_once)
         update longshore.discards set deleted_once = true, due_at = now() + interval '1 hour'
         where key = any ($1) and not deleted_once",
    );
    let first_times = ledger.transact(async |db| query.bind(deleted).execute(db).await).await?;
    Ok(Some(first_times.rows_affected()))
}

async fn delete(url: &str, keys: Vec<String>) -> Result<(), StoreError> {
    let store = &Store::open(url)?;
    let deletes = stream::iter(keys).map(|key| async move { store.delete_object(&key).await });
    deletes.buffer_unordered(DELETES_AT_ONCE).try_collect().await
}
