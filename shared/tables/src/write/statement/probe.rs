//! Finding the stored row for each row of a frame, by an index.

use model::catalog::Kind;
use model::cells::Cell;
use sqlx::postgres::PgRow;
use sqlx::{PgConnection, Row};

use super::found::Found;
use super::matching::{joined_row, scope, sorted_column, stored_row, table};
use super::places::Places;
use crate::scans;
use crate::sql::{self, all_of, compare};
use crate::write::frame::{Frame, Input, Outputs, stored};
use crate::write::rules::{read_verdict, verdict};

/// The way that suits any key: the server takes the values, and looks for each row in turn.
pub async fn probe(
    connection: &mut PgConnection,
    frame: &Frame<'_>,
    picks: &[usize],
    lock: bool,
) -> sqlx::Result<Found> {
    let mut input = Input::new(frame, picks);
    let outputs = Outputs::of(frame);
    let (verdict, lock) = (verdict(&mut input), if lock { "FOR NO KEY UPDATE" } else { "" });
    let selected = format!("SELECT {verdict} AS verdict, {}{}", Places::SELECTED, outputs.selected());
    let aggregated = format!("array_agg(s.verdict), {}{}", Places::AGGREGATED, outputs.aggregated());
    let result = search(connection, frame, input, (&selected, &aggregated), lock).await?;
    let mut found = Found { outputs: outputs.read(&result, 5)?, ..Found::default() };
    let (verdicts, places) = (sql::cells(&result, 1)?, Places::read(&result, 2)?);
    for (at, n) in sql::numbers(&result, 0)?.into_iter().enumerate() {
        found.rows.push(picks[n]);
        found.places.put(picks[n], places.get(at));
        found.verdicts.push(read_verdict(verdicts.get(at)));
    }
    Ok(found)
}

/// The picks whose stored row has NULL in a column.
pub async fn with_null(
    connection: &mut PgConnection,
    frame: &Frame<'_>,
    picks: &[usize],
    column: usize,
) -> sqlx::Result<Vec<usize>> {
    if picks.is_empty() {
        return Ok(Vec::new());
    }
    let selected = format!("SELECT {} IS NOT DISTINCT FROM NULL AS is_null", stored(frame.node(), column));
    let result =
        search(connection, frame, Input::new(frame, picks), (&selected, "array_agg(s.is_null)"), "").await?;
    let (found, nulls) = (sql::numbers(&result, 0)?, sql::cells(&result, 1)?);
    Ok(found
        .into_iter()
        .zip(nulls.iter())
        .filter(|(_, null)| *null == Cell::Value(&[1]))
        .map(|(n, _)| picks[n])
        .collect())
}

/// Gives the places of the picks that have a stored row `t`, and then aggregates over `s`, a SELECT from that row.
pub async fn search(
    connection: &mut PgConnection,
    frame: &Frame<'_>,
    mut input: Input<'_>,
    (selected, aggregated): (&str, &str),
    lock: &str,
) -> sqlx::Result<PgRow> {
    if is_index_barred(connection, frame).await? {
        let (source, of) = (joined_row(&mut input), if lock.is_empty() { "" } else { "OF s" });
        let sql = format!(
            "SELECT array_agg(s.n), {aggregated}
             FROM (SELECT i.n, s.* FROM {} CROSS JOIN LATERAL ({selected} {source}) s ORDER BY i.n {lock} {of}) s",
            input.relation()
        );
        scans::fetch_without_loops(connection, input.statement, sql).await
    } else {
        let source = stored_row(&mut input);
        let sql = format!(
            "SELECT array_agg(i.n), {aggregated} FROM {} CROSS JOIN LATERAL ({selected} {source} {lock}) s",
            input.relation()
        );
        input.statement.fetch(connection, sql).await
    }
}

/// Under a policy, PostgreSQL searches no index by an expression that might leak a hidden row, as `lower` might. The
/// scope is then read once for all the records, rather than once for each. A child's link narrows its own search.
async fn is_index_barred(connection: &mut PgConnection, frame: &Frame<'_>) -> sqlx::Result<bool> {
    let node = frame.node();
    if node.expression_index().is_none() || !node.table.has_rules_or_policies || node.parent.is_some() {
        return Ok(false);
    }
    sqlx::query_scalar("SELECT row_security_active($1::text)").bind(table(node)).fetch_one(connection).await
}

/// One look at the index spares a look per row when nothing is stored between the lowest key and the highest.
pub async fn is_all_new(
    connection: &mut PgConnection,
    frame: &Frame<'_>,
    picks: &[usize],
) -> sqlx::Result<bool> {
    const WORTH_ASKING: usize = 200;
    let node = frame.node();
    let (Some(column), &[only]) = (sorted_column(node), node.staged_key().as_slice()) else {
        return Ok(false);
    };
    if node.parent.is_some() || only != column || picks.len() < WORTH_ASKING {
        return Ok(false);
    }
    let value_type = &node.table.columns[column].value_type;
    let mut ends = picks.to_vec();
    if value_type.kind.is_integer() {
        let key = |&row: &usize| sql::integer(frame.columns[column].get(row));
        ends = picks
            .iter()
            .copied()
            .min_by_key(key)
            .into_iter()
            .chain(picks.iter().copied().max_by_key(key))
            .collect();
    } else if !matches!(value_type.kind, Kind::Text { .. }) || value_type.loose_collation.is_some() {
        return Ok(false);
    }
    let mut input = Input::new(frame, &ends);
    let (value, key) = (input.value(column), stored(node, column));
    // The column's collation decides which is lowest, so the ends take their type from it.
    let keys = format!(
        "(SELECT {key} AS k FROM {} t WHERE false UNION ALL SELECT {value} FROM {}) u",
        table(node),
        input.relation()
    );
    let mut conditions = scope(&mut input);
    conditions.extend([compare(&key, ">=", "e.low", value_type), compare(&key, "<=", "e.high", value_type)]);
    let sql = format!(
        "SELECT (SELECT true FROM {} t WHERE {} ORDER BY {key} LIMIT 1) IS NULL
         FROM (SELECT min(k) AS low, max(k) AS high FROM {keys}) e",
        table(node),
        all_of(conditions),
    );
    input.statement.fetch(connection, sql).await?.try_get(0)
}

/// Locks the rows that were found at these places. False if any has changed since.
pub async fn lock(
    connection: &mut PgConnection,
    frame: &Frame<'_>,
    picks: &[usize],
    places: &Places,
) -> sqlx::Result<bool> {
    let mut input = Input::new(frame, picks);
    let found = places.with_key(&mut input);
    let sql = format!(
        "SELECT count(*) FROM {} CROSS JOIN LATERAL (SELECT FROM {} t WHERE {found} FOR NO KEY UPDATE) s",
        input.unnumbered_relation(),
        table(input.node)
    );
    Ok(input.statement.fetch(connection, sql).await?.try_get::<i64, _>(0)? as usize == picks.len())
}
