//! What each kind of import does inside its single transaction.

use std::time::Instant;

use ledger::imports;
use ledger::runs::{self as recorded, Run};
use model::kind::Task;
use sqlx::PgConnection;
use tables::journal::Pages;
use tables::write::Writer;

use super::runs;
use super::undo::undo;
use super::writing::Writing;
use crate::error::Error;

pub async fn perform(connection: &mut PgConnection, writing: &mut Writing<'_>) -> Result<(), Error> {
    let (entry, is_last_try, started) = (writing.entry, writing.is_last_try, Instant::now());
    let plan = &imports::plan(connection, entry.id).await?.0;
    match entry.kind().task {
        Task::Load { .. } | Task::Mirror { .. } => {
            let all = recorded::all(connection, entry, None).await?;
            runs::write(connection, writing, &all).await?;
        }
        Task::Undo { import } => {
            undo(connection, writing, plan, import).await?;
            writing.tally.spend("undo", started.elapsed());
        }
        Task::Remove { import } => {
            let writer =
                Writer { plan, options: &entry.options, import: entry.id, is_last_try, deferral: None };
            let mut pages = Pages::default();
            tables::write::remove(connection, writer, import, (&mut writing.tally, &mut pages)).await?;
            writing.keep(connection, pages).await?;
            writing.tally.spend("delete", started.elapsed());
        }
    }
    tables::catalog::ensure_unchanged(connection, plan).await?;
    let started = Instant::now();
    tables::finalize::call(connection, plan, entry.id, &entry.params, is_last_try).await?;
    if !plan.finalizers().is_empty() {
        writing.tally.spend("finalize", started.elapsed());
    }
    Ok(())
}

/// For one unit of a set that otherwise commits chunk by chunk.
pub async fn write_unit(
    connection: &mut PgConnection,
    writing: &mut Writing<'_>,
    unit: &[Run],
) -> Result<(), Error> {
    runs::write(connection, writing, unit).await?;
    for run in unit {
        tables::catalog::ensure_unchanged(connection, &run.plan).await?;
    }
    Ok(())
}
