//! Committing a chunk: its claim, its rows, its rejects and its counts, in one transaction.

use std::time::Instant;

use ledger::{Entry, chunks, gate, rejects, results};
use lifecycle::failpoint;
use model::ImportId;
use model::batch::Standing;
use model::message::Item;
use model::tally::Tally;
use sqlx::PgConnection;
use tables::write::Rest;
use telemetry::metrics::{self, Phase};

use crate::error::Error;
use crate::job::{Job, store};
use crate::load::{Loaded, load};
use crate::{Consumer, prescan};

enum Outcome {
    Committed(Box<(Entry, Tally)>),
    NeedsPrescan,
    NothingToDo,
}

/// What to do if the chunk's prescan has yet to be made.
#[derive(Clone, Copy, PartialEq)]
enum Unscanned {
    Stop,
    Proceed,
}

pub async fn chunk(
    consumer: &Consumer,
    import: ImportId,
    number: u32,
    is_last_try: bool,
) -> Result<(), Error> {
    let started = Instant::now();
    let commit = |unscanned| {
        consumer.ledger.transact(async move |db| attempt(db, import, number, is_last_try, unscanned).await)
    };
    let mut outcome = commit(Unscanned::Stop).await?;
    if let Outcome::NeedsPrescan = outcome {
        consumer.ledger.transact(async |db| make_prescan(db, import, number).await).await?;
        outcome = commit(Unscanned::Proceed).await?;
    }
    let Outcome::Committed(committed) = outcome else { return Ok(()) };
    let (entry, tally) = *committed;
    failpoint("commit.after_commit");
    metrics::records(&tally.counts, &entry.options);
    metrics::spent(Phase::Commit, started.elapsed());
    tracing::info!(records = tally.committed, rejected = tally.counts.rejected, "committed");
    Ok(())
}

/// In a transaction of its own, so that the consumers of other chunks wait for no write.
async fn make_prescan(connection: &mut PgConnection, import: ImportId, number: u32) -> Result<(), Error> {
    gate::exclude_others(connection, import).await?;
    let Some(job) = Job::enter_to_commit(connection, import, Item::Chunk(number)).await? else {
        return Ok(());
    };
    if prescan::standings(connection, job.writer(false), number).await?.is_none() {
        let tally = prescan::make(connection, job.writer(false)).await?;
        chunks::leave_tally(connection, import, &tally).await?;
    }
    Ok(())
}

async fn attempt(
    connection: &mut PgConnection,
    import: ImportId,
    number: u32,
    is_last_try: bool,
    unscanned: Unscanned,
) -> Result<Outcome, Error> {
    let Some(job) = Job::enter_to_commit(connection, import, Item::Chunk(number)).await? else {
        return Ok(Outcome::NothingToDo);
    };
    let standings = prescan::standings(connection, job.writer(is_last_try), number).await?;
    if standings.is_none() && unscanned == Unscanned::Stop {
        return Ok(Outcome::NeedsPrescan);
    }
    if !chunks::claim_commit(connection, import, number).await? {
        return Ok(Outcome::NothingToDo);
    }
    let tally = write(connection, &job, number, &standings.unwrap_or_default(), is_last_try).await?;
    failpoint("commit.before_commit");
    Ok(Outcome::Committed(Box::new((job.entry, tally))))
}

async fn write(
    connection: &mut PgConnection,
    job: &Job,
    number: u32,
    standings: &[Standing],
    is_last_try: bool,
) -> Result<Tally, Error> {
    let (import, writer) = (job.entry.id, job.writer(is_last_try));
    let Loaded { batch, records, mut tally, rejects } = load(connection, writer, number, standings).await?;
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
    Ok(tally)
}
