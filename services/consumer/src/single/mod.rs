//! Committing all of an import in a single transaction. Each chunk is loaded and written just as it would be alone.

mod ahead;
mod chunks;
mod run;
mod spool;
mod tasks;
mod undo;

use std::time::Instant;

use ledger::{Entry, gate, rejects, results, transitions};
use lifecycle::failpoint;
use model::ImportId;
use model::message::Item;
use model::tally::Tally;
use postgres::Fault;
use sqlx::PgConnection;
use telemetry::metrics::{self, Phase};

use self::run::Run;
use crate::Consumer;
use crate::error::Error;
use crate::job::{Job, store};

pub async fn commit(consumer: &Consumer, import: ImportId, is_last_try: bool) -> Result<(), Error> {
    let started = Instant::now();
    let committing = consumer.ledger.transact(async |db| write(consumer, db, import, is_last_try).await);
    let Some((entry, tally)) = committing.await? else { return Ok(()) };
    failpoint("single.after_commit");
    metrics::records(&tally.counts, &entry.options);
    metrics::spent(Phase::SingleTransaction, started.elapsed());
    if let Some(notice) = entry.error {
        // Already recorded, with its rejects. The caller reports it as it does any other.
        return Err(notice.into());
    }
    tracing::info!(records = tally.committed, rejected = tally.counts.rejected, "committed");
    Ok(())
}

/// Gives the import as this leaves it: committed, or told to fail. None if there was nothing left to do.
async fn write(
    consumer: &Consumer,
    connection: &mut PgConnection,
    import: ImportId,
    is_last_try: bool,
) -> Result<Option<(Entry, Tally)>, Error> {
    gate::exclude_others(connection, import).await?;
    let Some(job) = Job::enter_to_commit(connection, import, Item::SingleTransaction).await? else {
        return Ok(None);
    };
    let mut run = Run::new(consumer, &job.entry, job.writer(is_last_try));

    sqlx::raw_sql("SAVEPOINT task").execute(&mut *connection).await?;
    let failure = match tasks::perform(connection, &mut run).await {
        Ok(()) => None,
        Err(error) => match error.fault() {
            Fault::Import(notice) => Some(notice),
            _ => return Err(error),
        },
    };
    if failure.is_some() || !job.entry.kind().is_kept() {
        let undone = sqlx::raw_sql("ROLLBACK TO task").execute(&mut *connection).await;
        // A failure that cost the session is still the import's, and no outage to wait out.
        undone.map_err(|error| failure.clone().map_or(Error::from(error), Error::from))?;
    }

    let Run { mut tally, rejects: spool, results: reported, pages, .. } = run;
    if failure.is_some() {
        // Nothing was written, but the rejects may be the explanation.
        let rejected = std::mem::take(&mut tally).counts.rejected;
        tally.counts.rejected = rejected;
    } else {
        for some in reported.drain()? {
            results::add(connection, import, &some?).await?;
        }
        store(connection, import, pages, &mut tally).await?;
    }
    for some in spool.drain()? {
        rejects::add(connection, import, &some?).await?;
    }
    ledger::chunks::leave_tally(connection, import, &tally).await?;
    let moved = match &failure {
        None => transitions::note_committed(connection, import).await?,
        Some(notice) => transitions::request_stop(connection, import, Some(notice)).await?,
    };
    let moved = moved.ok_or_else(Error::stopped)?;
    failpoint("single.before_commit");
    Ok(Some((moved, tally)))
}
