//! Staging a chunk: its typed rows, its keys and its rejects, in one transaction.

use std::sync::Arc;
use std::time::{Duration, Instant};

use ledger::chunks::{self, Claim, Place};
use ledger::files::{self, Recorded};
use ledger::{Entry, prescans, rejects};
use lifecycle::failpoint;
use model::ImportId;
use model::batch::State;
use model::message::Work;
use model::tally::Tally;
use postgres::encoding::Lacking;
use records::Parsed;
use sqlx::PgConnection;
use tables::write::{Writer, prescan};
use telemetry::metrics::{self, Phase};

use crate::error::Error;
use crate::{Consumer, job, parents};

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
    let Some(entry) = job::enter(connection, import, Entry::takes_chunks).await? else { return Ok(None) };
    let recorded = files::recorded(connection, &entry, chunk.file).await?;
    let Recorded { plan, layout, options, in_set } =
        recorded.ok_or_else(|| Error::Internal("the import has no layout".into()))?;
    let file = in_set.as_ref().map(|own| own.number);
    let place = if plan.can_restage() { Place::Cache } else { Place::Logged };
    let claim = chunks::claim_staging(connection, import, number, file).await?;
    match (claim, place) {
        (Claim::Nothing, _) => return Ok(None),
        (Claim::Restage, Place::Logged) => {
            return Err(postgres::unreadable("a staged chunk is missing").into());
        }
        _ => {}
    }
    let (plan, options) = (Arc::new(plan), Arc::new(options));
    let parsing = tokio::task::spawn_blocking({
        let (plan, options) = (plan.clone(), options.clone());
        move || match &*work {
            Work::Stage(_, chunk) => Some(records::parse(chunk, &plan, &layout, &options)),
            Work::Commit(..) => None,
        }
    });
    let Some(parsed) = parsing.await.map_err(|panic| Error::Internal(panic.into()))? else { return Ok(None) };
    let mut parsed =
        parsed.map_err(|notice| in_set.iter().fold(notice, |notice, own| notice.in_file(&own.name)))?;
    let parse_time = started.elapsed();

    let started = Instant::now();
    tables::staging::check_characters(connection, &plan, &mut parsed).await?;
    if let Some(attachments) = &plan.attachments {
        let names = attachments.named_in(&parsed.batch);
        let keys = ledger::objects::keys(connection, &entry, &plan, &names).await?;
        attachments.attach(&plan, &keys, &mut parsed.batch, &mut parsed.rejects);
    }
    let keys = tables::staging::check(connection, &plan, &options, &mut parsed).await?;
    let ranks = tables::staging::ranks(&plan, &mut parsed);
    parsed.batch.records.iter_mut().for_each(|record| record.file = file);
    parsed.rejects.iter_mut().for_each(|reject| reject.file_number = file);
    let mut tally = Tally::default();
    if claim == Claim::Restage {
        keep_earlier_rejects(connection, import, file, &mut parsed).await?;
    } else {
        crate::occurrences::note(connection, import, number, &plan, &parsed, &keys).await?;
        tally = first_tally(&mut parsed, bytes);
        tally.assign_to(file);
        tally.dropped =
            dropped_fields(connection, &parsed, file.map(|_| &plan.root().table.name.name)).await?;
        tables::sequences::note_ids(&plan, options.mode(), &parsed.batch, &mut tally);
    }
    chunks::stage(connection, import, number, place, &keys, ranks.as_ref(), &parsed.batch.encode()?).await?;
    let writer = Writer { plan: &plan, options: &options, import, is_last_try: false, deferral: None };
    if let Some(digests) = prescan::digests(writer, &parsed.batch) {
        prescans::add(connection, import, number, &digests).await?;
    }
    rejects::add(connection, import, &parsed.rejects).await?;
    parents::note(connection, writer, &parsed.batch, &parsed.rejects).await?;
    tally.count_rejects(&parsed.rejects);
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

/// In a set, each is named with its table.
async fn dropped_fields(
    connection: &mut PgConnection,
    parsed: &Parsed,
    table: Option<&String>,
) -> sqlx::Result<Vec<String>> {
    let names: Vec<_> = parsed.dropped.iter().map(String::as_str).collect();
    let (lacking, table) = (
        Lacking::among(connection, &names).await?,
        table.map(|table| format!("{table}: ")).unwrap_or_default(),
    );
    Ok(names.iter().map(|name| format!("{table}{}", lacking.spell_out(name))).collect())
}

/// A type may have changed its mind since the first staging. What was rejected then stays so, and only new rejects are left.
async fn keep_earlier_rejects(
    connection: &mut PgConnection,
    import: ImportId,
    file: Option<u32>,
    parsed: &mut Parsed,
) -> sqlx::Result<()> {
    let records = &mut parsed.batch.records;
    let first = records.first().map_or(0, |record| record.index);
    let earlier = rejects::among(connection, import, file, first..first + records.len() as u64).await?;
    for index in &earlier {
        records[(index - first) as usize].reject();
    }
    parsed.rejects.retain(|reject| earlier.binary_search(&reject.index).is_err());
    Ok(())
}
