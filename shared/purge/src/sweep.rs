//! Deleting the objects that no row or journal points to and no running import has claimed.
//!
//! A discarded key is never given out again, so its deletion needs no transaction and cannot come too late.

use std::collections::BTreeMap;

use futures::{StreamExt, TryStreamExt, stream};
use ledger::Ledger;
use ledger::sweep::{self, Location};
use lifecycle::causes;
use store::{Store, StoreError};
use tables::attachments::{SEE_EVERY_ROW, is_unheld};

const DELETES_AT_ONCE: usize = 8;

/// Gives the number of objects deleted. A location or a store that fails is left for later, and holds up no other.
pub async fn run(ledger: &Ledger) -> sqlx::Result<u64> {
    let mut swept = Vec::new();
    while let Some(location) = ledger.transact(async |db| sweep::take_due(db, &swept).await).await? {
        if let Err(error) = discard_unheld(ledger, &location).await {
            tracing::warn!(
                target = location.target,
                error = causes(&error),
                "unused attachments are kept, as not every row of their tables can be read"
            );
        }
        swept.push(location.id);
    }
    let mut deleted = 0;
    loop {
        let due = ledger.transact(sweep::take_discarded).await?;
        if due.is_empty() {
            return Ok(deleted);
        }
        let keys = delete(due).await;
        deleted += ledger.transact(async |db| sweep::note_deleted(db, &keys).await).await?;
    }
}

async fn discard_unheld(ledger: &Ledger, location: &Location) -> sqlx::Result<()> {
    let discarding = ledger.transact(async |db| {
        sqlx::raw_sql(SEE_EVERY_ROW).execute(&mut *db).await?;
        sweep::discard(db, location, is_unheld).await
    });
    discarding.await?;
    ledger.transact(async |db| sweep::note_swept(db, location).await).await
}

/// Gives the keys of those that are gone.
async fn delete(objects: Vec<(String, String)>) -> Vec<String> {
    let mut stores = BTreeMap::<_, Vec<_>>::new();
    objects.into_iter().for_each(|(store, key)| stores.entry(store).or_default().push(key));
    let mut deleted = Vec::new();
    for (store, keys) in stores {
        match delete_from(&store, keys.clone()).await {
            Ok(()) => deleted.extend(keys),
            Err(error) => {
                tracing::warn!(store, error = causes(&error), "could not delete unused attachments")
            }
        }
    }
    deleted
}

async fn delete_from(url: &str, keys: Vec<String>) -> Result<(), StoreError> {
    let store = &Store::open(url)?;
    let deletes = stream::iter(keys).map(|key| async move { store.delete_object(&key).await });
    deletes.buffer_unordered(DELETES_AT_ONCE).try_collect().await
}
