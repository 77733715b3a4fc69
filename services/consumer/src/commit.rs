//! Committing a chunk: its claim, its rows, its rejects and its counts, in one transaction.

use std::time::Instant;

use ledger::{Entry, chunks, gate, rejects, results, runs};
use lifecycle::failpoint;
use model::ImportId;
use model::batch::Standing;
use model::message::Item;
use model::tally::Tally;
use sqlx::PgConnection;
use tables::write::{Rest, Writer};
use telemetry::metrics::{self, Phase};

use crate::error::Error;
use crate::job::{self, store};
use crate::load::{Loaded, load};
use crate::single::{self, Extent};
use crate::{Consumer, parents, prescan};

enum Outcome {
    Committed(Box<(Entry, Tally)>),
    NeedsPrescan,
    /// The chunk stands for this unit of a set.
    Whole(u32),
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
    let (entry, tally) = match outcome {
        Outcome::Committed(committed) => *committed,
        Outcome::Whole(unit) => {
            return single::commit(consumer, import, Extent::Unit { unit, chunk: number }, is_last_try).await;
        }
        Outcome::NeedsPrescan | Outcome::NothingToDo => return Ok(()),
    };
    failpoint("commit.after_commit");
    metrics::records(&tally.counts, &entry.options);
    metrics::spent(Phase::Commit, started.elapsed());
    tracing::info!(records = tally.committed, rejected = tally.counts.rejected, "committed");
    Ok(())
}

/// In a transaction of its own, so that the consumers of other chunks wait for no write.
async fn make_prescan(connection: &mut PgConnection, import: ImportId, number: u32) -> Result<(), Error> {
    gate::exclude_others(connection, import).await?;
    let Some(entry) = job::enter_to_commit(connection, import, Item::Chunk(number)).await? else {
        return Ok(());
    };
    let run = runs::of_chunk(connection, &entry, number).await?;
    let writer = job::writer(import, &run, false);
    if prescan::standings(connection, writer, number).await?.is_none() {
        let tally = prescan::make(connection, writer, run.chunks.clone()).await?;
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
    let Some(entry) = job::enter_to_commit(connection, import, Item::Chunk(number)).await? else {
        return Ok(Outcome::NothingToDo);
    };
    let run = runs::of_chunk(connection, &entry, number).await?;
    if run.is_whole {
        return Ok(Outcome::Whole(run.unit));
    }
    let writer = job::writer(import, &run, is_last_try);
    let standings = prescan::standings(connection, writer, number).await?;
    if standings.is_none() && unscanned == Unscanned::Stop {
        return Ok(Outcome::NeedsPrescan);
    }
    if !chunks::claim_commit(connection, import, number..number + 1).await? {
        return Ok(Outcome::NothingToDo);
    }
    let tally = write(connection, writer, number, &standings.unwrap_or_default()).await?;
    failpoint("commit.before_commit");
    Ok(Outcome::Committed(Box::new((entry, tally))))
}

async fn write(
    connection: &mut PgConnection,
    writer: Writer<'_>,
    number: u32,
    standings: &[Standing],
) -> Result<Tally, Error> {
    let import = writer.import;
    let Loaded { batch, records, mut tally, rejects } = load(connection, writer, number, standings).await?;
    let mut written = writer.write(connection, &batch, records, Rest::None).await?;
    written.rejects.extend(rejects);
    tables::catalog::ensure_unchanged(connection, writer.plan).await?;
    written.rejects.extend(written.orphans.into_iter().map(|(_, reject)| reject));
    parents::explain(connection, writer, &batch, &mut written.rejects).await?;
    rejects::add(connection, import, &written.rejects).await?;
    results::add(connection, import, &written.results).await?;
    tally += written.tally;
    store(connection, import, written.pages, &mut tally).await?;
    tally.count_rejects(&written.rejects);
    chunks::leave_tally(connection, import, &tally).await?;
    Ok(tally)
}
