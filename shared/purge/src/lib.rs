//! Deletes what has outlived its retention, a bounded batch in each transaction.

mod sweep;

use ledger::purge::{self, Receipt, Retention};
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

/// Inside a command, it leaves alone whatever `serve` made or may need.
pub async fn run(ledger: &Ledger, store: &Store, retention: Retention) -> Result<Receipt, PurgeError> {
    let mut receipt = Receipt::default();
    let in_process = ledger.owner().is_some();
    let takes_shared = !in_process || !ledger.transact(purge::is_served).await?;
    loop {
        let purging = ledger.transact(async |db| {
            Ok::<_, PurgeError>(
                purge::staging(db, retention, in_process, &mut receipt).await?
                    || purge::imports(db, retention, in_process, &mut receipt).await?
                    || takes_shared && purge::events(db, retention, &mut receipt).await?
                    || files(db, store, in_process, &mut receipt).await?,
            )
        });
        let found_some = purging.await?;
        if !found_some {
            ledger.transact(throughput::forget_old).await?;
            if takes_shared {
                receipt.files += sweep::run(ledger).await?;
            }
            return Ok(receipt);
        }
    }
}

async fn files(
    connection: &mut PgConnection,
    store: &Store,
    only_in_process: bool,
    receipt: &mut Receipt,
) -> Result<bool, PurgeError> {
    let expired = uploads::take_expired(connection, 20, only_in_process).await?;
    for &file in &expired {
        if !purge::is_in_use(connection, file).await? {
            store.delete(file).await?;
            parts::forget(connection, file).await?;
            receipt.files += 1;
        }
    }
    Ok(!expired.is_empty())
}
