//! Staging a chunk: its typed rows, its keys and its rejects, in one transaction.

use std::sync::Arc;
use std::time::{Duration, Instant};

use ledger::chunks::{self, Claim, Place};
use ledger::{Entry, prescans, rejects};
use lifecycle::failpoint;
use model::ImportId;
use model::batch::State;
use model::message::Work;
use model::tally::Tally;
use records::Parsed;
use sqlx::PgConnection;
use tables::write::{Writer, prescan};
use telemetry::metrics::{self, Phase};

use crate::Consumer;
use crate::error::Error;
use crate::job::Job;

pub async fn stage(consumer: &Consumer, import: ImportId, work: Arc<Work>) -> Result<(), Error> {
    let started = Instant::now();
    let staging = consumer.ledger.transact(async |db| store(db, import, work).await);
    let Some((entry, tally, parse_time)) = staging.await? else { return Ok(()) };
    failpoint("stage.after_commit");
    metrics::records(&tally.counts, &entry.options);
    metrics::spent(Phase::Parse, parse_time);
    metrics::spent(Phase::Stage, started.elapsed().saturating_sub(parse_time));
    tracing::info!(records = tally.staged, rejected = tally.counts.rejected, "staged");
    Ok(())
}

/// Also gives the time that parsing took. None if there was nothing left to do.
async fn store(
    connection: &mut PgConnection,
    import: ImportId,
    work: Arc<Work>,
) -> Result<Option<(Entry, Tally, Duration)>, Error> {
    let Work::Stage(_, chunk) = &*work else { return Ok(None) };
    let (number, bytes, started) = (chunk.number, chunk.bytes.len(), Instant::now());
    let Some(Job { entry, plan, layout }) = Job::enter(connection, import, Entry::takes_chunks).await? else {
        return Ok(None);
    };
    let place = if plan.can_restage() { Place::Cache } else { Place::Logged };
    let claim = chunks::claim_staging(connection, import, number).await?;
    match (claim, place) {
        (Claim::Nothing, _) => return Ok(None),
        (Claim::Restage, Place::Logged) => {
            return Err(postgres::unreadable("a staged chunk is missing").into());
        }
        _ => {}
    }
    let (plan, options) = (Arc::new(plan), entry.options.clone());
    let parsing = tokio::task::spawn_blocking({
        let plan = plan.clone();
        move || match (&*work, layout) {
            (Work::Stage(_, chunk), Some(layout)) => Ok(records::parse(chunk, &plan, &layout, &options)?),
            _ => Err(Error::Internal("the import has no layout".into())),
        }
    });
    let mut parsed = parsing.await.map_err(|panic| Error::Internal(panic.into()))??;
    let parse_time = started.elapsed();

    let started = Instant::now();
    tables::staging::check_characters(connection, &plan, &mut parsed).await?;
    if let Some(attachments) = &plan.attachments {
        let names = attachments.named_in(&parsed.batch);
        let keys = ledger::objects::keys(connection, &entry, &plan, &names).await?;
        attachments.attach(&plan, &keys, &mut parsed.batch, &mut parsed.rejects);
    }
    let keys = tables::staging::check(connection, &plan, &entry.options, &mut parsed).await?;
    let ranks = tables::staging::ranks(&plan, &mut parsed);
    let mut tally = Tally::default();
    if claim == Claim::Restage {
        keep_earlier_rejects(connection, import, &mut parsed).await?;
    } else {
        crate::occurrences::note(connection, import, number, &plan, &parsed, &keys).await?;
        tally = first_tally(&mut parsed, bytes);
        tables::sequences::note_ids(&plan, entry.options.mode(), &parsed.batch, &mut tally);
    }
    chunks::stage(connection, import, number, place, &keys, ranks.as_ref(), &parsed.batch.encode()?).await?;
    let writer = Writer { plan: &plan, options: &entry.options, import, is_last_try: false };
    if let Some(digests) = prescan::digests(writer, &parsed.batch) {
        prescans::add(connection, import, number, &digests).await?;
    }
    rejects::add(connection, import, &parsed.rejects).await?;
    tally.counts.rejected = parsed.rejects.len() as u64;
    tally.spend("parse", parse_time);
    tally.spend("stage", started.elapsed());
    chunks::leave_tally(connection, import, &tally).await?;
    failpoint("stage.before_commit");
    Ok(Some((entry, tally, parse_time)))
}

/// What is counted once, however often a chunk is staged.
fn first_tally(parsed: &mut Parsed, bytes: usize) -> Tally {
    let records = &parsed.batch.records;
    let mut tally = Tally { chunks_staged: 1, staged: records.len() as u64, ..Tally::default() };
    tally.bytes_staged = bytes as u64;
    tally.filtered = records.iter().filter(|record| record.state == State::Skipped).count() as u64;
    tally.counts.skipped = tally.filtered;
    tally.decimals = parsed.decimals();
    tally.truncated = std::mem::take(&mut parsed.truncated);
    tally
}

/// A type may have changed its mind since the first staging. What was rejected then stays so, and only new rejects are left.
async fn keep_earlier_rejects(
    connection: &mut PgConnection,
    import: ImportId,
    parsed: &mut Parsed,
) -> sqlx::Result<()> {
    let records = &mut parsed.batch.records;
    let first = records.first().map_or(0, |record| record.index);
    let earlier = rejects::among(connection, import, first..first + records.len() as u64).await?;
    for index in &earlier {
        records[(index - first) as usize].reject();
    }
    parsed.rejects.retain(|reject| earlier.binary_search(&reject.index).is_err());
    Ok(())
}
