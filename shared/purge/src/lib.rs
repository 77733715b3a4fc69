//! Deletes what has outlived its retention, a bounded batch in each transaction.

mod sweep;

use ledger::purge::{Purge, Receipt, Retention, is_in_use};
use ledger::{Ledger, parts, throughput, uploads};
use sqlx::PgConnection;
use store::{Store, StoreError};

#[derive(Debug, thiserror::Error)]
pub enum PurgeError {
    #[error(transparent)]
    Database(#[from] sqlx::Error),
    #[error(transparent)]
    Store(#[from] StoreError),
}

pub async fn run(ledger: &Ledger, store: &Store, retention: Retention) -> Result<Receipt, PurgeError> {
    let mut purge = Purge::begin(ledger, retention).await?;
    while ledger.transact(async |db| batch(db, store, &mut purge).await).await? {}
    ledger.transact(throughput::forget_old).await?;
    if purge.takes_shared {
        purge.receipt.files += sweep::run(ledger).await?;
    }
    Ok(purge.receipt)
}

/// Of rows, or else of originals. False if none was due.
async fn batch(connection: &mut PgConnection, store: &Store, purge: &mut Purge) -> Result<bool, PurgeError> {
    if purge.rows(connection).await? {
        return Ok(true);
    }
    let expired = uploads::take_expired(connection, 20, purge.in_process).await?;
    for &file in &expired {
        if !is_in_use(connection, file).await? {
            store.delete(file).await?;
            parts::forget(connection, file).await?;
            purge.receipt.files += 1;
        }
    }
    Ok(!expired.is_empty())
}
