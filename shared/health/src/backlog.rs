//! The backlog for `/metrics`. That needs no token, so no number of scrapes may load the database.

use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use futures::FutureExt;
use futures::future::{BoxFuture, Shared};
use ledger::Ledger;
use ledger::backlog::{self, Backlog};
use ledger::outbox::{self, Lag};
use ledger::webhooks::{self, Webhook};
use lifecycle::causes;

/// How long a reading may take, and how long scrapes share it. So one runs at a time, and none is older.
const LIFE: Duration = Duration::from_secs(2);

pub type Reading = (Backlog, Lag, Vec<Webhook>);

struct Attempt {
    begun: Instant,
    outcome: Shared<BoxFuture<'static, Option<Reading>>>,
}

pub struct Reader {
    ledger: Ledger,
    latest: Mutex<Option<Attempt>>,
}

impl Reader {
    pub fn new(ledger: &Ledger) -> Self {
        Self { ledger: ledger.with_timeout(LIFE), latest: Mutex::default() }
    }

    pub fn read(&self) -> impl Future<Output = Option<Reading>> + use<> {
        let mut latest = self.latest.lock().unwrap_or_else(PoisonError::into_inner);
        latest.take_if(|attempt| attempt.begun.elapsed() > LIFE);
        let attempt = latest.get_or_insert_with(|| {
            // In a task of its own, so that a scraper who hangs up leaves no transaction open.
            let task = tokio::spawn(attempt(self.ledger.clone()));
            let outcome = task.map(|ended| ended.ok().flatten()).boxed().shared();
            Attempt { begun: Instant::now(), outcome }
        });
        attempt.outcome.clone()
    }
}

async fn attempt(ledger: Ledger) -> Option<Reading> {
    let reading = ledger.transact(async |db| {
        Ok::<_, sqlx::Error>((
            backlog::read(db).await?,
            outbox::lag(db).await?,
            webhooks::list(db, None).await?,
        ))
    });
    let error = match tokio::time::timeout(LIFE, reading).await {
        Ok(Ok(reading)) => return Some(reading),
        Ok(Err(error)) => causes(&error),
        Err(late) => causes(&late),
    };
    tracing::warn!(error, "could not read the backlog");
    None
}
