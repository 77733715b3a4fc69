//! Committing all of an import, or a unit of a set, in a single transaction.
//!
//! Each chunk is loaded and written just as it would be alone.

mod ahead;
mod chunks;
mod cycle;
mod fates;
mod runs;
mod spool;
mod tasks;
mod undo;
mod writing;

use std::time::Instant;

use ledger::runs::Run;
use ledger::{Entry, files, gate, rejects, results, transitions};
use lifecycle::failpoint;
use model::ImportId;
use model::message::Item;
use model::tally::Tally;
use postgres::Fault;
use sqlx::PgConnection;
use telemetry::metrics::{self, Phase};

use self::writing::Writing;
use crate::Consumer;
use crate::error::Error;
use crate::job::{self, store};

#[derive(Clone, Copy)]
pub enum Extent {
    Import,
    /// With the chunk whose work item it came as.
    Unit {
        unit: u32,
        chunk: u32,
    },
}

pub async fn commit(
    consumer: &Consumer,
    import: ImportId,
    extent: Extent,
    is_last_try: bool,
) -> Result<(), Error> {
    let started = Instant::now();
    let committing =
        consumer.ledger.transact(async |db| write(consumer, db, import, extent, is_last_try).await);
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
    extent: Extent,
    is_last_try: bool,
) -> Result<Option<(Entry, Tally)>, Error> {
    let Some((mut entry, unit)) = claim(connection, import, extent).await? else { return Ok(None) };
    files::attach(connection, &mut entry).await?;
    let mut writing = Writing::new(consumer, &entry, is_last_try);
    sqlx::raw_sql("SAVEPOINT task").execute(&mut *connection).await?;
    let outcome = match &unit {
        Some(unit) => tasks::write_unit(connection, &mut writing, unit).await,
        None => tasks::perform(connection, &mut writing).await,
    };
    let failure = match outcome {
        Ok(()) => None,
        Err(error) => match error.fault() {
            Fault::Import(notice) => Some(notice),
            _ => return Err(error),
        },
    };
    if failure.is_some() || !entry.kind().is_kept() {
        let undone = sqlx::raw_sql("ROLLBACK TO task").execute(&mut *connection).await;
        // A failure that cost the session is still the import's, and no outage to wait out.
        undone.map_err(|error| failure.clone().map_or(Error::from(error), Error::from))?;
    }

    let Writing { mut tally, rejects: spool, results: reported, pages, .. } = writing;
    if failure.is_some() {
        // Nothing was written, but the rejects may be the explanation.
        tally = tally.only_rejects();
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
        None if unit.is_some() => Some(entry),
        None => transitions::note_committed(connection, import).await?,
        Some(notice) => transitions::request_stop(connection, import, Some(notice)).await?,
    };
    let moved = moved.ok_or_else(Error::stopped)?;
    failpoint("single.before_commit");
    Ok(Some((moved, tally)))
}

/// Gives the import, and for a unit its runs. Whoever else has the work item waits here, and then finds it done.
async fn claim(
    connection: &mut PgConnection,
    import: ImportId,
    extent: Extent,
) -> Result<Option<(Entry, Option<Vec<Run>>)>, Error> {
    let Extent::Unit { unit, chunk } = extent else {
        gate::exclude_others(connection, import).await?;
        return Ok(job::enter_to_commit(connection, import, Item::SingleTransaction)
            .await?
            .map(|entry| (entry, None)));
    };
    let Some(entry) = job::enter_to_commit(connection, import, Item::Chunk(chunk)).await? else {
        return Ok(None);
    };
    let runs = ledger::runs::all(connection, &entry, Some(unit)).await?;
    let chunks =
        runs.first().zip(runs.last()).map_or(0..0, |(first, last)| first.chunks.start..last.chunks.end);
    let is_claimed =
        chunk == chunks.start && ledger::chunks::claim_commit(connection, import, chunks).await?;
    Ok(is_claimed.then_some((entry, Some(runs))))
}
