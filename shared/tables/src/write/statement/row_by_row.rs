//! A loop on the server that writes a frame's rows one at a time, and tells which of them are refused.
//!
//! It is a DO block, as the target's role may not see Longshore's schema. A cursor brings it the rows.

use postgres::fault::is_about_data;
use postgres::literal;
use serde::Deserialize;
use sqlx::types::Json;
use sqlx::{AssertSqlSafe, PgConnection};

use super::insert;
use super::matching::table;
use super::places::Places;
use crate::refusal::Refusal;
use crate::relation::Presence;
use crate::write::frame::{Frame, Input};
use crate::write::rules::{Change, set_list};

/// Tells the loop's own statements from those of triggers, in an error's context.
const MARK: &str = "/* longshore */";

/// An error that the loop caught.
#[derive(Debug)]
pub struct Caught {
    /// Of the frame.
    pub row: usize,
    pub refusal: Refusal,
    /// PL/pgSQL does not say where in the server an error arose, which some need to show that the row is at fault.
    pub is_rows_fault: bool,
}

#[derive(Deserialize)]
struct Report {
    /// The place in the picks.
    n: usize,
    sqlstate: String,
    message: String,
    detail: Option<String>,
    table: Option<String>,
    column: Option<String>,
    constraint: Option<String>,
    /// The first line of its context.
    origin: String,
}

/// The caller rolls back the rows that were not refused.
pub async fn write(
    connection: &mut PgConnection,
    frame: &Frame<'_>,
    changes: &[Change],
    places: &Places,
) -> sqlx::Result<Vec<Caught>> {
    let is_written = |&row: &usize| matches!(changes[row], Change::Insert | Change::Update);
    let picks: Vec<_> = (0..changes.len()).filter(is_written).collect();
    if picks.is_empty() {
        return Ok(Vec::new());
    }
    let mut input = Input::for_cursor(frame, &picks);
    let write = match input.holds("is_new".to_owned(), |row| changes[row] == Change::Insert) {
        Presence::Always => insertion(&mut input),
        Presence::Never => update(&mut input, places),
        Presence::Sometimes(is_new) => {
            format!("IF {is_new} THEN {} ELSE {} END IF;", insertion(&mut input), update(&mut input, places))
        }
    };
    let declaration =
        format!("DECLARE longshore_rows NO SCROLL CURSOR FOR SELECT * FROM {}", input.relation());
    input.statement.execute(connection, declaration).await?;
    let block = literal(&format!(include_str!("row_by_row.sql"), write = write));
    sqlx::raw_sql(AssertSqlSafe(format!("DO {block}"))).execute(&mut *connection).await?;
    let Json::<Vec<Report>>(reports) =
        sqlx::query_scalar("SELECT current_setting('longshore.caught')::json").fetch_one(connection).await?;
    Ok(reports.into_iter().map(|report| report.into_caught(&picks)).collect())
}

/// A count that rises whenever the table is searched, if it has AFTER triggers. None if the server does not count.
pub async fn searches_by_triggers(
    connection: &mut PgConnection,
    frame: &Frame<'_>,
) -> sqlx::Result<Option<i64>> {
    let query = sqlx::query_scalar(
        "WITH tables (oid) AS (SELECT $1::text::regclass UNION SELECT relid FROM pg_partition_tree($1::text::regclass))
         SELECT CASE WHEN NOT EXISTS (SELECT FROM pg_trigger WHERE tgrelid IN (TABLE tables) AND tgtype & 2 = 0
                                                               AND NOT tgisinternal AND NOT tgdeferrable) THEN 0
                     WHEN current_setting('track_counts')::bool THEN (
                         SELECT sum(pg_stat_get_xact_numscans(oid))::int8
                         FROM (TABLE tables UNION SELECT indexrelid FROM pg_index WHERE indrelid IN (TABLE tables)) r
                     ) END",
    );
    query.bind(table(frame.node())).fetch_one(connection).await
}

fn insertion(input: &mut Input<'_>) -> String {
    format!("INSERT {MARK} {};", insert::into(input))
}

fn update(input: &mut Input<'_>, places: &Places) -> String {
    match set_list(input, &[]) {
        assignments if assignments.is_empty() => "NULL;".to_owned(),
        assignments => format!(
            "UPDATE {MARK} {} t SET {assignments} WHERE {};",
            table(input.node),
            places.with_key(input)
        ),
    }
}

impl Report {
    fn into_caught(self, picks: &[usize]) -> Caught {
        let Self { n, sqlstate, message, detail, table, column, constraint, origin } = self;
        let origin = Some(origin).filter(|origin| !origin.contains(MARK));
        let at_raise = origin.as_ref().filter(|origin| origin.contains("RAISE"));
        // Working out the arguments of a RAISE can fail too, and may then quote another row.
        let is_raised = at_raise.is_some_and(|origin| sqlstate == "P0001" || origin.ends_with(" at RAISE"))
            && !["21", "22", "42"].iter().any(|class| sqlstate.starts_with(class));
        let is_rows_fault = is_raised || at_raise.is_none() && is_about_data(&sqlstate);
        let refusal = Refusal { sqlstate, message, detail, table, column, constraint, is_raised, origin };
        Caught { row: picks[n], refusal, is_rows_fault }
    }
}
