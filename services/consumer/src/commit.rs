//! Committing a chunk: its claim, its rows, its rejects and its counts, in one transaction.

use std::time::Instant;

use ledger::{Entry, chunks, rejects, results};
use lifecycle::failpoint;
use model::tally::Tally;
use model::{ImportId, Status};
use sqlx::PgConnection;
use tables::write::Rest;
use telemetry::metrics::{self, Phase};

use crate::Consumer;
use crate::error::Error;
use crate::job::{Job, Loaded, load, store};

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
    let Some(job) = Job::enter(connection, import, Status::Committing).await? else { return Ok(None) };
    if !chunks::claim_commit(connection, import, number).await? {
        return Ok(None);
    }
    let writer = job.writer(is_last_try);
    let Loaded { batch, records, mut tally, rejects } = load(connection, writer, number).await?;
    let mut written = writer.write(connection, &batch, records, Rest::None).await?;
    written.rejects.extend(rejects);
    tables::catalog::ensure_unchanged(connection, &job.plan).await?;
    written.rejects.extend(written.orphans.into_iter().map(|(_, reject)| reject));
    rejects::add(connection, import, &written.rejects).await?;
    results::add(connection, import, &written.results).await?;
    tally += written.tally;
    store(connection, import, written.pages, &mut tally).await?;
    tally.counts.rejected = written.rejects.len() as u64;
    chunks::leave_tally(connection, import, &tally).await?;
    failpoint("commit.before_commit");
    Ok(Some((job.entry, tally)))
}
