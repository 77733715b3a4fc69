//! Committing a chunk: its claim, its rows, its rejects and its counts, in one transaction.

use std::time::Instant;

use ledger::{Entry, chunks, gate, imports, rejects, results};
use lifecycle::failpoint;
use model::batch::Batch;
use model::tally::Tally;
use model::{ImportId, Status};
use sqlx::PgConnection;
use tables::Error;
use tables::write::Writer;
use telemetry::metrics::{self, Phase};

use crate::{Consumer, internal};

/// A staged chunk, read back.
pub struct Loaded {
    pub batch: Batch,
    /// The records to write: those neither rejected nor superseded.
    pub records: Vec<usize>,
    /// Counts the chunk, and its superseded records.
    pub tally: Tally,
}

pub async fn load(connection: &mut PgConnection, import: ImportId, number: u32) -> Result<Loaded, Error> {
    let started = Instant::now();
    let staged = chunks::load(connection, import, number).await?;
    let batch = Batch::decode(&staged.batch).map_err(internal)?;
    let good = (0..batch.records.len()).filter(|&record| !batch.records[record].rejected);
    let (superseded, records): (Vec<_>, Vec<_>) =
        good.partition(|&record| staged.superseded.binary_search(&(record as i32)).is_ok());
    let mut tally = Tally { chunks_committed: 1, committed: batch.records.len() as u64, ..Tally::default() };
    tally.counts.superseded = superseded.len() as u64;
    tally.spend("load", started.elapsed());
    Ok(Loaded { batch, records, tally })
}

pub async fn chunk(
    consumer: &Consumer,
    import: ImportId,
    number: u32,
    is_last_try: bool,
) -> Result<(), Error> {
    let started = Instant::now();
    let committing = consumer.ledger.transact(async |db| write(db, import, number, is_last_try).await);
    let Some((entry, tally)) = committing.await? else { return Ok(()) };
    failpoint("commit.after_commit");
    metrics::records(&tally.counts, &entry.options);
    metrics::spent(Phase::Commit, started.elapsed());
    tracing::info!(records = tally.committed, rejected = tally.counts.rejected, "committed");
    Ok(())
}

/// None if there was nothing left to do.
async fn write(
    connection: &mut PgConnection,
    import: ImportId,
    number: u32,
    is_last_try: bool,
) -> Result<Option<(Entry, Tally)>, Error> {
    let Some(entry) = gate::enter(connection, import, Status::Committing).await? else { return Ok(None) };
    if !chunks::claim_commit(connection, import, number).await? {
        return Ok(None);
    }
    let (plan, _) = imports::plan(connection, import).await?;
    let Loaded { batch, records, mut tally } = load(connection, import, number).await?;
    let writer = Writer { plan: &plan, options: &entry.options, import, is_last_try };
    let mut written = writer.write(connection, &batch, records).await?;
    tables::catalog::ensure_unchanged(connection, &plan).await?;
    written.rejects.extend(written.orphans.into_iter().map(|(_, reject)| reject));
    rejects::add(connection, import, &written.rejects).await?;
    results::add(connection, import, &written.results).await?;
    tally += written.tally;
    tally.counts.rejected = written.rejects.len() as u64;
    chunks::leave_tally(connection, import, &tally).await?;
    failpoint("commit.before_commit");
    Ok(Some((entry, tally)))
}
