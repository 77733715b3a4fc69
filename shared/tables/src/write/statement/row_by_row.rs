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

#[derive(Deserialize)]
struct Caught {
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

/// Gives the frame's rows that are refused through their own fault. The caller rolls the others back.
pub async fn write(
    connection: &mut PgConnection,
    frame: &Frame<'_>,
    changes: &[Change],
    places: &Places,
) -> sqlx::Result<Vec<(usize, Refusal)>> {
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
    let Json::<Vec<Caught>>(caught) =
        sqlx::query_scalar("SELECT current_setting('longshore.caught')::json").fetch_one(connection).await?;
    Ok(caught.into_iter().filter_map(|caught| Some((picks[caught.n], caught.into_refusal()?))).collect())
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

impl Caught {
    /// None where only the error itself, which says where in the server it arose, would tell whose fault it is.
    fn into_refusal(self) -> Option<Refusal> {
        let Self { sqlstate, message, detail, table, column, constraint, origin, .. } = self;
        let is_nested = !origin.contains(MARK);
        let is_at_raise = is_nested && origin.contains("RAISE");
        // Working out the arguments of a RAISE can fail too, and may then quote another row.
        let is_raised = is_at_raise
            && (sqlstate == "P0001" || origin.ends_with(" at RAISE"))
            && !["21", "22", "42"].iter().any(|class| sqlstate.starts_with(class));
        let is_records = is_raised || !is_at_raise && is_about_data(&sqlstate);
        is_records.then_some(Refusal {
            sqlstate,
            message,
            detail,
            table,
            column,
            constraint,
            is_raised,
            is_nested,
        })
    }
}
