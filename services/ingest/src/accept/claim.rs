//! Holding a request's claim for as long as it uploads, and no longer.

use ledger::{Ledger, claims};
use model::ImportId;

use crate::refusal::Answer;

/// A claim that the ledger has. Dropping it releases it, as when a client hangs up.
pub struct Claim {
    ledger: Ledger,
    import: ImportId,
    is_held: bool,
}

impl Claim {
    pub fn new(ledger: Ledger, import: ImportId) -> Self {
        Self { ledger, import, is_held: true }
    }

    pub async fn renew_during<T>(&self, work: impl Future<Output = T>) -> T {
        let renewing = async {
            loop {
                tokio::time::sleep(claims::LEASE / 4).await;
                // If it lapses, admission still lets only one request with the key in.
                let _ = self.ledger.transact(async |db| claims::renew(db, self.import).await).await;
            }
        };
        tokio::select! {
            outcome = work => outcome,
            never = renewing => never,
        }
    }

    /// Admission has released the claim. After a refusal this does, so that the key is free by the answer.
    pub async fn end<T>(mut self, admitted: Answer<T>) -> Answer<T> {
        if admitted.is_err() {
            release(self.ledger.clone(), self.import).await;
        }
        self.is_held = false;
        admitted
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        if self.is_held {
            tokio::spawn(release(self.ledger.clone(), self.import));
        }
    }
}

/// If this fails, the claim lapses.
async fn release(ledger: Ledger, import: ImportId) {
    let _ = ledger.transact(async |db| claims::release(db, import).await).await;
}
