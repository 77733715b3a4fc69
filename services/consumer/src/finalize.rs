//! Calling the target's function, in the transaction that marks the import completed, so that it takes effect once.

use std::time::Instant;

use ledger::{chunks, gate, imports, transitions};
use lifecycle::failpoint;
use model::tally::Tally;
use model::{ImportId, Status};
use tables::Error;
use telemetry::metrics::{self, Phase};

use crate::Consumer;

pub async fn finalize(consumer: &Consumer, import: ImportId) -> Result<(), Error> {
    let started = Instant::now();
    let mut transaction = consumer.ledger.begin().await?;
    let Some(entry) = gate::enter_alone(&mut transaction, import, Status::Finishing).await? else {
        return Ok(());
    };
    let (plan, _) = imports::plan(&mut transaction, import).await?;
    let (mut tally, called) = (Tally::default(), Instant::now());
    tables::finalize::call(&mut transaction, &plan, import, &entry.params).await?;
    tally.spend("finalize", called.elapsed());
    // No coordinator adds up tallies after the end.
    chunks::leave_tally(&mut transaction, import, &tally).await?;
    if let Some(entry) = imports::lock(&mut transaction, import).await? {
        transitions::add_tallies(&mut transaction, &entry).await?;
    }
    if let Some(ended) = transitions::complete(&mut transaction, import).await? {
        failpoint("finalize.before_commit");
        transaction.commit().await?;
        failpoint("finalize.after_commit");
        tracing::info!("finalized");
        metrics::spent(Phase::Finalize, started.elapsed());
        telemetry::ended(&ended.import(), ended.traceparent.as_deref());
    }
    Ok(())
}
