//! Committing a chunk: its claim, its rows, its rejects and its counts, in one transaction.

use std::time::Instant;

use ledger::{chunks, gate, imports, rejects, results};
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

pub async fn chunk(consumer: &Consumer, import: ImportId, number: u32) -> Result<(), Error> {
    let started = Instant::now();
    let mut transaction = consumer.ledger.begin().await?;
    let Some(entry) = gate::enter(&mut transaction, import, Status::Committing).await? else { return Ok(()) };
    if !chunks::claim_commit(&mut transaction, import, number).await? {
        return Ok(());
    }
    let (plan, _) = imports::plan(&mut transaction, import).await?;
    let Loaded { batch, records, mut tally } = load(&mut transaction, import, number).await?;
    let writer = Writer { plan: &plan, options: &entry.options, import };
    let mut written = writer.write(&mut transaction, &batch, records).await?;
    tables::catalog::ensure_unchanged(&mut transaction, &plan).await?;
    written.rejects.extend(written.orphans.into_iter().map(|(_, reject)| reject));
    rejects::add(&mut transaction, import, &written.rejects).await?;
    results::add(&mut transaction, import, &written.results).await?;
    tally += written.tally;
    tally.counts.rejected = written.rejects.len() as u64;
    chunks::leave_tally(&mut transaction, import, &tally).await?;
    failpoint("commit.before_commit");
    transaction.commit().await?;
    failpoint("commit.after_commit");
    metrics::records(&tally.counts, &entry.options);
    metrics::spent(Phase::Commit, started.elapsed());
    tracing::info!(records = tally.committed, rejected = tally.counts.rejected, "committed");
    Ok(())
}
