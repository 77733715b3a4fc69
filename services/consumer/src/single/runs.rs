//! Writing runs one after another, with the deletes of those that are mirrors around them.
//!
//! Rows go children first, and as early as they can, as that frees their unique values for the files' records.

use std::time::Instant;

use ledger::runs::Run;
use model::options::Mode;
use sqlx::PgConnection;
use tables::journal::Pages;
use tables::write::{Mirror, Writer};

use super::chunks::Chunks;
use super::cycle;
use super::writing::Writing;
use crate::error::Error;
use crate::job;

pub async fn write(
    connection: &mut PgConnection,
    writing: &mut Writing<'_>,
    runs: &[Run],
) -> Result<(), Error> {
    let writers: Vec<_> =
        runs.iter().map(|run| job::writer(writing.entry.id, run, writing.is_last_try)).collect();
    let mut mirrors = Vec::from_iter(runs.iter().map(|_| None));
    for place in (0..runs.len()).rev() {
        if !runs[place].plan.has_names_in_key() {
            mirrors[place] =
                begin_mirror(connection, writing, &runs[place], (writers[place], &writers)).await?;
        }
    }
    let mut first = 0;
    for unit in runs.chunk_by(|one, other| one.unit == other.unit).collect::<Vec<_>>() {
        // The names may be those of rows that the set has just written.
        for place in first..first + unit.len() {
            if runs[place].plan.has_names_in_key() {
                mirrors[place] =
                    begin_mirror(connection, writing, &runs[place], (writers[place], &writers)).await?;
            }
        }
        match unit {
            [run] => {
                Chunks { writing, writer: writers[first], numbers: run.chunks.clone(), fates: None }
                    .write(connection)
                    .await?
            }
            _ => cycle::write(connection, writing, unit).await?,
        }
        first += unit.len();
    }
    // Across a cycle, the rows that one mirror deletes may free another's.
    let mut may_free = runs.windows(2).any(|pair| pair[0].unit == pair[1].unit);
    while std::mem::take(&mut may_free) {
        for place in (0..mirrors.len()).rev() {
            let (Some(mirror), mut pages) = (&mut mirrors[place], Pages::default()) else { continue };
            may_free |= mirror.delete_freed(connection, (&mut writing.tally, &mut pages)).await?;
            writing.keep(connection, pages).await?;
        }
    }
    while let Some(mirror) = mirrors.pop() {
        let Some(mut mirror) = mirror else { continue };
        let (started, mut pages) = (Instant::now(), Pages::default());
        mirror.delete_rest(connection, (&mut writing.tally, &mut pages)).await?;
        writing.keep(connection, pages).await?;
        mirror.confirm(connection).await?;
        writing.tally.spend("delete", started.elapsed());
    }
    Ok(())
}

/// None unless the run is a mirror.
async fn begin_mirror<'a>(
    connection: &mut PgConnection,
    writing: &mut Writing<'_>,
    run: &Run,
    (writer, set): (Writer<'a>, &[Writer<'a>]),
) -> Result<Option<Mirror<'a>>, Error> {
    if run.options.mode() != Mode::Mirror {
        return Ok(None);
    }
    let (started, mut pages) = (Instant::now(), Pages::default());
    let mut mirror = Mirror::begin(connection, writer, set).await?;
    for number in run.chunks.clone() {
        let batch = writing.load(connection, writer, number).await?.batch;
        mirror.keep(connection, &batch).await.map_err(|error| writing.in_file_of(number, error.into()))?;
        writing.report().await?;
    }
    mirror.guard(connection).await?;
    mirror.delete_first(connection, (&mut writing.tally, &mut pages)).await?;
    writing.keep(connection, pages).await?;
    writing.tally.spend("delete", started.elapsed());
    Ok(Some(mirror))
}
