//! Calling the target's function, in the transaction that marks the import completed, so that it takes effect once.

use std::time::Instant;

use ledger::{Entry, chunks, gate, imports, transitions};
use lifecycle::failpoint;
use model::tally::Tally;
use model::{ImportId, Status};
use sqlx::PgConnection;
use telemetry::metrics::{self, Phase};

use crate::Consumer;
use crate::error::Error;
use crate::job;

pub async fn finalize(consumer: &Consumer, import: ImportId, is_last_try: bool) -> Result<(), Error> {
    let started = Instant::now();
    if let Some(ended) = consumer.ledger.transact(async |db| complete(db, import, is_last_try).await).await? {
        failpoint("finalize.after_commit");
        tracing::info!("finalized");
        metrics::spent(Phase::Finalize, started.elapsed());
        telemetry::ended(&ended.import(), ended.traceparent.as_deref());
    }
    Ok(())
}

async fn complete(
    connection: &mut PgConnection,
    import: ImportId,
    is_last_try: bool,
) -> Result<Option<Entry>, Error> {
    gate::exclude_others(connection, import).await?;
    let Some(entry) = job::enter(connection, import, |entry| entry.is_in(Status::Finishing)).await? else {
        return Ok(None);
    };
    let (plan, _) = imports::plan(connection, import).await?;
    let (mut tally, called) = (Tally::default(), Instant::now());
    tables::finalize::call(connection, &plan, import, &entry.params, is_last_try).await?;
    tally.spend("finalize", called.elapsed());
    // No coordinator adds up tallies after the end.
    chunks::leave_tally(connection, import, &tally).await?;
    if let Some(entry) = imports::lock(connection, import).await? {
        transitions::add_tallies(connection, &entry).await?;
    }
    let ended = transitions::complete(connection, import).await?.ok_or_else(Error::stopped)?;
    failpoint("finalize.before_commit");
    Ok(Some(ended))
}
