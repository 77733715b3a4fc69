//! The files of a set.

use std::collections::BTreeMap;

use model::ImportId;
use model::layout::Layout;
use model::options::Options;
use model::plan::Plan;
use model::set::{File, FileReading};
use model::tally::FileTally;
use sqlx::PgConnection;

use crate::json::{exactly_from_text, from_text, to_ascii, to_text};
use crate::{Entry, imports};

/// All that it takes to read a file's records.
pub struct Recorded {
    pub plan: Plan,
    pub layout: Layout,
    pub options: Options,
    /// None unless the import is a set.
    pub in_set: Option<InSet>,
}

#[derive(Clone)]
pub struct InSet {
    pub number: u32,
    pub name: String,
    /// Among the original's files.
    pub place: usize,
}

/// What a file was cut into.
#[derive(Clone, Copy, Default)]
pub struct Cut {
    pub chunks: u32,
    pub records: u64,
}

impl Cut {
    pub fn sum(cuts: &[Self]) -> Self {
        Self {
            chunks: cuts.iter().map(|cut| cut.chunks).sum(),
            records: cuts.iter().map(|cut| cut.records).sum(),
        }
    }
}

pub(super) async fn add(
    connection: &mut PgConnection,
    id: ImportId,
    (run, first): (i32, i32),
    files: &[(String, FileReading)],
) -> sqlx::Result<()> {
    let names: Vec<_> = files.iter().map(|(name, _)| name.as_str()).collect();
    let readings = files.iter().map(|(_, reading)| to_ascii(reading)).collect::<sqlx::Result<Vec<_>>>()?;
    let query = sqlx::query(
"insert into longshore.files (import_id, number, run, name, reading)
         select $1, $2 + n - 1, $3, name, reading from unnest($4::text[], $5::text[]) with ordinality f (name, reading, n)",
);
    query.bind(id).bind(first).bind(run).bind(names).bind(readings).execute(connection).await.map(drop)
}

/// Fills in a set's `files`. They are read apart from its row, as most of its work needs none but its own.
pub async fn attach(connection: &mut PgConnection, entry: &mut Entry) -> sqlx::Result<()> {
    if !entry.is_set() {
        return Ok(());
    }
    let query = sqlx::query_scalar(
"select coalesce(json_agg(f order by number), '[]')::text from (
             select f.number, name, target, run, unit, is_whole, after, max_rejects, f.first_chunk, f.chunks, records, tally
             from longshore.files f join longshore.runs r on (r.import_id, r.number) = (f.import_id, f.run)
             where f.import_id = $1) f",
);
    let text: String = query.bind(entry.id).fetch_one(connection).await?;
    match from_text::<Vec<File>>(&text) {
        Ok(files) => entry.files = files.into(),
        Err(_) => entry.unreadable.push("files".to_owned()),
    }
    Ok(())
}

/// In the order of their numbers. For an undo, they are those of the set that it goes back to.
pub async fn names(connection: &mut PgConnection, id: ImportId) -> sqlx::Result<Vec<String>> {
    let query = sqlx::query_scalar(
"with recursive chain (id) as (select $1 union select undo_of from chain join longshore.imports using (id))
         select name from longshore.files where import_id = any (array(select id from chain)) order by number",
);
    query.bind(id).fetch_all(connection).await
}

/// None until staging has begun, and for an import with no file.
pub async fn recorded(
    connection: &mut PgConnection,
    entry: &Entry,
    number: u32,
) -> sqlx::Result<Option<Recorded>> {
    if !entry.is_set() {
        let (plan, layout) = imports::plan(connection, entry.id).await?;
        return Ok(layout.map(|layout| Recorded {
            plan,
            layout,
            options: entry.options.clone(),
            in_set: None,
        }));
    }
    let query = sqlx::query_as(
"select name, reading, plan from longshore.files f join longshore.runs r on (r.import_id, r.number) = (f.import_id, f.run)
         where f.import_id = $1 and f.number = $2",
);
    let row: Option<(String, String, String)> =
        query.bind(entry.id).bind(number as i32).fetch_optional(connection).await?;
    let Some((name, reading, plan)) = row else { return Ok(None) };
    let reading: FileReading = exactly_from_text(&reading)?;
    let (plan, in_set) =
        (reading.plan(exactly_from_text(&plan)?), Some(InSet { number, name, place: reading.place }));
    Ok(Some(Recorded { plan, layout: reading.layout, options: reading.options, in_set }))
}

/// Each with its name, in the order of their numbers.
pub async fn readings(
    connection: &mut PgConnection,
    id: ImportId,
) -> sqlx::Result<Vec<(String, FileReading)>> {
    let query =
        sqlx::query_as("select name, reading from longshore.files where import_id = $1 order by number");
    let rows: Vec<(String, String)> = query.bind(id).fetch_all(connection).await?;
    rows.into_iter().map(|(name, reading)| Ok((name, exactly_from_text(&reading)?))).collect()
}

/// `cuts` goes by the files' numbers, and may end before the last files if they are empty.
pub(crate) async fn note_cuts(connection: &mut PgConnection, id: ImportId, cuts: &[Cut]) -> sqlx::Result<()> {
    let (chunks, records): (Vec<_>, Vec<_>) =
        cuts.iter().map(|cut| (cut.chunks as i32, cut.records as i64)).unzip();
    let query = sqlx::query(
"with cuts as (
             select number, run, coalesce(c.chunks, 0) as chunks, coalesce(c.records, 0) as records,
                    coalesce(sum(c.chunks) over (order by number rows unbounded preceding exclude current row), 0) as first
             from longshore.files left join unnest($2::integer[], $3::bigint[]) with ordinality c (chunks, records, n) on n = number + 1
             where import_id = $1
         ), noted as (
             update longshore.files f set (first_chunk, chunks, records) = (c.first, c.chunks, c.records)
             from cuts c where f.import_id = $1 and f.number = c.number
         )
         update longshore.runs r set (first_chunk, chunks) = (c.first, c.chunks)
         from (select run, min(first) as first, sum(chunks) as chunks from cuts group by run) c
         where r.import_id = $1 and r.number = c.run",
);
    query.bind(id).bind(chunks).bind(records).persistent(false).execute(connection).await.map(drop)
}

/// For a locked import. False if a file's own tally cannot be read.
pub(crate) async fn add_tallies(
    connection: &mut PgConnection,
    id: ImportId,
    mut tallies: BTreeMap<u32, FileTally>,
) -> sqlx::Result<bool> {
    if tallies.is_empty() {
        return Ok(true);
    }
    let numbers: Vec<_> = tallies.keys().map(|&number| number as i32).collect();
    let query = sqlx::query_as(
        "select number, tally::text from longshore.files where import_id = $1 and number = any ($2)",
    );
    let stored: Vec<(i32, String)> = query.bind(id).bind(&numbers).fetch_all(&mut *connection).await?;
    for (number, tally) in stored {
        let Ok(tally) = from_text(&tally) else { return Ok(false) };
        *tallies.entry(number.unsigned_abs()).or_default() += tally;
    }
    let sums = tallies.values().map(to_text).collect::<sqlx::Result<Vec<_>>>()?;
    let query = sqlx::query(
        "update longshore.files set tally = ($3::text[])[array_position($2, number)]::jsonb
         where import_id = $1 and number = any ($2)",
    );
    query.bind(id).bind(numbers).bind(sums).execute(connection).await.map(|_| true)
}
