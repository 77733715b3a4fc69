//! What each kind of import does inside its single transaction.

use std::time::Instant;

use model::kind::Task;
use sqlx::PgConnection;
use tables::journal::Pages;
use tables::write::Mirror;

use super::chunks::write_chunks;
use super::run::Run;
use super::undo::undo;
use crate::error::Error;

pub async fn perform(connection: &mut PgConnection, run: &mut Run<'_>) -> Result<(), Error> {
    let (plan, import) = (run.writer.plan, run.entry.id);
    match run.entry.kind().task {
        Task::Load { .. } => write_chunks(connection, run).await?,
        Task::Mirror { .. } => mirror(connection, run).await?,
        Task::Undo { import } => {
            let started = Instant::now();
            undo(connection, run, import).await?;
            run.tally.spend("undo", started.elapsed());
        }
        Task::Remove { import } => {
            let (started, mut pages) = (Instant::now(), Pages::default());
            tables::write::remove(connection, run.writer, import, (&mut run.tally, &mut pages)).await?;
            run.keep(connection, pages).await?;
            run.tally.spend("delete", started.elapsed());
        }
    }
    tables::catalog::ensure_unchanged(connection, plan).await?;
    let started = Instant::now();
    tables::finalize::call(connection, plan, import, &run.entry.params, run.writer.is_last_try).await?;
    if plan.finalize.is_some() {
        run.tally.spend("finalize", started.elapsed());
    }
    Ok(())
}

async fn mirror(connection: &mut PgConnection, run: &mut Run<'_>) -> Result<(), Error> {
    let started = Instant::now();
    let mut mirror = Mirror::begin(connection, run.writer).await?;
    for number in 0..run.entry.chunks.unwrap_or_default() {
        let batch = run.load(connection, number).await?.batch;
        mirror.keep(connection, &batch).await?;
        run.report().await?;
    }
    mirror.guard(connection).await?;
    run.tally.spend("delete", started.elapsed());
    if mirror.deletes_last() {
        write_chunks(connection, run).await?;
    }
    let (started, mut pages) = (Instant::now(), Pages::default());
    mirror.delete(connection, (&mut run.tally, &mut pages)).await?;
    run.keep(connection, pages).await?;
    run.tally.spend("delete", started.elapsed());
    if !mirror.deletes_last() {
        write_chunks(connection, run).await?;
    }
    Ok(mirror.confirm(connection).await?)
}
