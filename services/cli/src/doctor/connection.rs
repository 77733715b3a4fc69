//! Asking the database, with a limit on each wait.

use std::time::Duration;

use ledger::Ledger;
use lifecycle::causes;
use sqlx::{Connection, PgConnection};
use url::Url;

use super::finding::{Check, Code, Finding, Fix, no_answer};

/// The error is the finding of a check that could not finish.
pub type Asked<T> = Result<T, Finding>;

pub fn found(check: Asked<Vec<Finding>>) -> Vec<Finding> {
    check.unwrap_or_else(|unfinished| vec![unfinished])
}

pub struct Database {
    pub ledger: Ledger,
    /// With `PASSWORD` for its password.
    pub url: Url,
    pub patience: Duration,
    /// It has stopped answering, so nothing more is asked of it.
    pub is_silent: bool,
}

impl Database {
    /// Asks in a transaction of its own, which is rolled back.
    pub async fn ask<T>(
        &mut self,
        check: Check,
        question: impl AsyncFnOnce(&mut PgConnection) -> sqlx::Result<T>,
    ) -> Asked<T> {
        if self.is_silent {
            return Err(check.skipped("The database has stopped answering."));
        }
        let asking = self.ledger.transact(async |db| {
            let mut savepoint = db.begin().await?;
            let answer = question(&mut savepoint).await?;
            savepoint.rollback().await.map(|()| answer)
        });
        // The server's own timeouts come first, and leave the connection fit for the next check.
        let cause = match tokio::time::timeout(self.patience + Duration::from_secs(1), asking).await {
            Ok(Ok(answer)) => return Ok(answer),
            Ok(Err(error)) => {
                self.is_silent = matches!(error, sqlx::Error::PoolTimedOut);
                error
                    .as_database_error()
                    .map_or_else(|| causes(&error), |refusal| refusal.message().to_owned())
            }
            Err(_) => {
                self.is_silent = true;
                no_answer(self.patience)
            }
        };
        let again = format!("longshore doctor --timeout {}s", (self.patience.as_secs() * 6).clamp(10, 3600));
        let fix = Fix::shell("Clear that cause, or wait longer for a busy server", [again]);
        Err(check.broken(Code::Unchecked, format!("The check did not finish: {cause}."), fix))
    }
}
