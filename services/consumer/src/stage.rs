//! Staging a chunk: its typed rows, its keys and its rejects, in one transaction.

use std::sync::Arc;
use std::time::Instant;

use ledger::{chunks, gate, imports, rejects};
use lifecycle::failpoint;
use model::message::Work;
use model::tally::Tally;
use model::{ImportId, Status};
use tables::Error;
use telemetry::metrics::{self, Phase};

use crate::{Consumer, internal};

pub async fn stage(consumer: &Consumer, import: ImportId, work: Arc<Work>) -> Result<(), Error> {
    let Work::Stage(_, chunk) = &*work else { return Ok(()) };
    let (number, bytes, started) = (chunk.number, chunk.bytes.len(), Instant::now());
    let mut transaction = consumer.ledger.begin().await?;
    let Some(entry) = gate::enter(&mut transaction, import, Status::Staging).await? else { return Ok(()) };
    if !chunks::claim_staging(&mut transaction, import, number).await? {
        return Ok(());
    }
    let (plan, layout) = imports::plan(&mut transaction, import).await?;
    let (plan, options) = (Arc::new(plan), entry.options.clone());
    let parsing = tokio::task::spawn_blocking({
        let plan = plan.clone();
        move || match (&*work, layout) {
            (Work::Stage(_, chunk), Some(layout)) => records::parse(chunk, &plan, &layout, &options),
            _ => Err(internal("the import has no layout")),
        }
    });
    let mut parsed = parsing.await.map_err(internal)??;
    let mut tally = Tally { chunks_staged: 1, staged: parsed.batch.records.len() as u64, ..Tally::default() };
    let parse_time = started.elapsed();
    tally.bytes_staged = bytes as u64;
    tally.spend("parse", parse_time);

    let started = Instant::now();
    if let Some(attachments) = &plan.attachments {
        let names = attachments.named_in(&parsed.batch);
        let keys = ledger::objects::keys(&mut transaction, &entry, &plan, &names).await?;
        attachments.attach(&plan, &keys, &mut parsed.batch, &mut parsed.rejects);
    }
    let keys = tables::staging::check(
        &mut transaction,
        &plan,
        &entry.options,
        &mut parsed.batch,
        &mut parsed.rejects,
    )
    .await?;
    tables::sequences::note_ids(&plan, entry.options.mode(), &parsed.batch, &mut tally);
    chunks::stage(&mut transaction, import, number, &keys, &parsed.batch.encode().map_err(internal)?).await?;
    rejects::add(&mut transaction, import, &parsed.rejects).await?;
    tally.counts.rejected = parsed.rejects.len() as u64;
    tally.truncated = parsed.truncated;
    tally.spend("stage", started.elapsed());
    chunks::leave_tally(&mut transaction, import, &tally).await?;
    failpoint("stage.before_commit");
    transaction.commit().await?;
    failpoint("stage.after_commit");
    metrics::records(&tally.counts, &entry.options);
    metrics::spent(Phase::Parse, parse_time);
    metrics::spent(Phase::Stage, started.elapsed());
    tracing::info!(records = tally.staged, rejected = tally.counts.rejected, "staged");
    Ok(())
}
