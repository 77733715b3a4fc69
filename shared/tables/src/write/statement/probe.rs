//! Finding the stored row for each row of a frame, by an index.

use model::catalog::Kind;
use sqlx::{PgConnection, Row};

use super::found::Found;
use super::matching::{scope, sorted_column, stored_row, table};
use super::places::Places;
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
    let (verdict, source) = (verdict(&mut input), stored_row(&mut input));
    let sql = format!(
        "SELECT array_agg(i.n), array_agg(s.verdict), {}{}
         FROM {} CROSS JOIN LATERAL (SELECT {verdict} AS verdict, {}{} {source} {}) s",
        Places::AGGREGATED,
        outputs.aggregated(),
        input.relation(),
        Places::SELECTED,
        outputs.selected(),
        if lock { "FOR NO KEY UPDATE" } else { "" },
    );
    let result = input.statement.fetch(connection, sql).await?;
    let mut found = Found { outputs: outputs.read(&result, 5)?, ..Found::default() };
    let (verdicts, places) = (sql::cells(&result, 1)?, Places::read(&result, 2)?);
    for (at, n) in sql::numbers(&result, 0)?.into_iter().enumerate() {
        found.rows.push(picks[n]);
        found.places.put(picks[n], places.get(at));
        found.verdicts.push(read_verdict(verdicts.get(at)));
    }
    Ok(found)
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
