//! The runs of an import: what each writes with, and which chunks are its own.

use std::ops::Range;

use model::ImportId;
use model::options::{Allowance, Options};
use model::plan::{Matching, Plan};
use model::set::{FileReading, Placed};
use sqlx::PgConnection;
use sqlx::types::Json;

use super::files;
use crate::json::{exactly_from_text, to_ascii, to_text};
use crate::{Entry, imports};

pub struct Run {
    pub plan: Plan,
    pub options: Options,
    pub chunks: Range<u32>,
    pub unit: u32,
    /// Its unit commits in one transaction, though its set commits chunk by chunk.
    pub is_whole: bool,
}

pub struct NewRun {
    pub target: String,
    pub placed: Placed,
    pub plan: Plan,
    pub options: Options,
    pub max_rejects: Option<Allowance>,
    /// Each with its name.
    pub files: Vec<(String, FileReading)>,
}

type Row = (String, String, i32, i32, i32, bool);

pub(crate) async fn add(connection: &mut PgConnection, id: ImportId, runs: &[NewRun]) -> sqlx::Result<()> {
    let mut first_file = 0;
    for (number, run) in (0..).zip(runs) {
        let query = sqlx::query(
"insert into longshore.runs (import_id, number, target, unit, is_whole, after, appends, max_rejects, options, plan)
             values ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)",
);
        let after: Vec<_> = run.placed.after.iter().map(|&run| run as i32).collect();
        let query = query
            .bind(id)
            .bind(number)
            .bind(&run.target)
            .bind(run.placed.unit as i32)
            .bind(run.placed.is_whole)
            .bind(after);
        let query = query.bind(run.plan.root().matching == Matching::Append).bind(run.max_rejects.map(Json));
        query.bind(to_ascii(&run.options)?).bind(to_text(&run.plan)?).execute(&mut *connection).await?;
        files::add(connection, id, (number, first_file), &run.files).await?;
        first_file += run.files.len() as i32;
    }
    Ok(())
}

/// In the order in which they commit: all, or those of one unit.
pub async fn all(connection: &mut PgConnection, entry: &Entry, unit: Option<u32>) -> sqlx::Result<Vec<Run>> {
    if !entry.is_set() {
        return Ok(vec![only(connection, entry).await?]);
    }
    let query = sqlx::query_as(
        "select plan, options, first_chunk, chunks, unit, is_whole from longshore.runs
         where import_id = $1 and unit = coalesce($2, unit) order by number",
    );
    query
        .bind(entry.id)
        .bind(unit.map(|unit| unit as i32))
        .fetch_all(connection)
        .await?
        .into_iter()
        .map(read)
        .collect()
}

pub async fn of_chunk(connection: &mut PgConnection, entry: &Entry, number: u32) -> sqlx::Result<Run> {
    if !entry.is_set() {
        return only(connection, entry).await;
    }
    let query = sqlx::query_as(
        "select plan, options, first_chunk, chunks, unit, is_whole from longshore.runs
         where import_id = $1 and $2 - first_chunk between 0 and chunks - 1",
    );
    read(query.bind(entry.id).bind(number as i32).fetch_one(connection).await?)
}

/// Whether it has inserted rows with no key to find them by.
pub async fn has_appended(connection: &mut PgConnection, entry: &Entry) -> sqlx::Result<bool> {
    if entry.tally.counts.inserted == 0 {
        return Ok(false);
    } else if !entry.is_set() {
        return Ok(only(connection, entry).await?.plan.root().matching == Matching::Append);
    }
    let query = sqlx::query_scalar(
"select exists (
             select from longshore.runs r join longshore.files f on (f.import_id, f.run) = (r.import_id, r.number)
             where r.import_id = $1 and appends and tally #> '{counts,inserted}' > '0')",
);
    query.bind(entry.id).fetch_one(connection).await
}

async fn only(connection: &mut PgConnection, entry: &Entry) -> sqlx::Result<Run> {
    let (plan, _) = imports::plan(connection, entry.id).await?;
    Ok(Run {
        plan,
        options: entry.options.clone(),
        chunks: 0..entry.chunks.unwrap_or_default(),
        unit: 0,
        is_whole: false,
    })
}

fn read((plan, options, first, count, unit, is_whole): Row) -> sqlx::Result<Run> {
    let (chunks, unit) = (first.unsigned_abs()..(first + count).unsigned_abs(), unit.unsigned_abs());
    Ok(Run { plan: exactly_from_text(&plan)?, options: exactly_from_text(&options)?, chunks, unit, is_whole })
}
