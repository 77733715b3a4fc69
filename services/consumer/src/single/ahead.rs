//! Fetching the next chunk through another connection, while the single transaction writes this one.

use std::time::Duration;

use ledger::Ledger;
use model::ImportId;
use sqlx::PgConnection;
use tokio_util::task::AbortOnDropHandle;

use crate::error::Error;
use crate::load::{self, Fetched};

const PATIENCE: Duration = Duration::from_millis(100);

pub struct ReadAhead {
    ledger: Ledger,
    import: ImportId,
    chunks: u32,
    next: Option<(u32, AbortOnDropHandle<Result<Fetched, Error>>)>,
}

impl ReadAhead {
    pub fn new(ledger: &Ledger, import: ImportId, chunks: u32) -> Self {
        Self { ledger: ledger.clone(), import, chunks, next: None }
    }

    /// Where no other connection is to be had in good time, the transaction's own serves.
    pub async fn fetch(&mut self, connection: &mut PgConnection, number: u32) -> Result<Fetched, Error> {
        let ready = self.next.take().filter(|(own, _)| *own == number);
        let (ledger, import, next) = (self.ledger.clone(), self.import, number + 1);
        if next < self.chunks {
            let fetching =
                async move { ledger.transact(async |db| load::fetch(db, import, next).await).await };
            self.next = Some((next, AbortOnDropHandle::new(tokio::spawn(fetching))));
        }
        if let Some((_, task)) = ready
            && let Ok(Ok(Ok(fetched))) = tokio::time::timeout(PATIENCE, task).await
        {
            return Ok(fetched);
        }
        load::fetch(connection, import, number).await
    }
}
