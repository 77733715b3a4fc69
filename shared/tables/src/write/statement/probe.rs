//! Finding the stored row for each row of a frame, and whether writing would change it.

use model::catalog::Kind;
use model::cells::{Cell, Cells};
use model::key::Matching;
use sqlx::{PgConnection, Row};

use super::fetch;
use super::frame::{Frame, Input, Outputs, Presence, stored};
use super::matching::{scope, sorted_column, stored_row, table, updatable};
use super::places::Places;
use crate::sql::{self, all_of, compare, join};
use crate::write::Writer;

#[derive(Default)]
pub struct Found {
    /// The frame's rows that have a stored row, in rising order.
    pub rows: Vec<usize>,
    /// Those among them that differ from it.
    pub changed: Vec<usize>,
    pub places: Places,
    /// For each of `rows`.
    pub outputs: Vec<Cells>,
}

pub async fn probe(
    connection: &mut PgConnection,
    writer: Writer<'_>,
    frame: &Frame,
    picks: &[usize],
    lock: bool,
) -> sqlx::Result<Found> {
    let is_keyless = writer.plan.nodes[frame.node].matching == Matching::Append;
    if picks.is_empty() || is_keyless || is_all_new(connection, writer, frame, picks).await? {
        return Ok(Found::default());
    }
    let Some(key) = fetch::key_column(writer, frame).filter(|_| !lock) else {
        return probe_each(connection, writer, frame, picks, lock).await;
    };
    let (mut found, doubtful) = fetch::fetch(connection, writer, frame, picks, key).await?;
    if !doubtful.is_empty() {
        // Only a row that is seen to be the same is left alone. One that has gone since makes its update miss.
        let again = probe_each(connection, writer, frame, &doubtful, false).await?;
        let has_gone = |row: &usize| again.rows.binary_search(row).is_err();
        found.changed.extend(doubtful.into_iter().filter(has_gone).chain(again.changed.iter().copied()));
        found.changed.sort_unstable();
    }
    Ok(found)
}

/// The way that suits any key: the server takes the values, and looks for each row in turn.
async fn probe_each(
    connection: &mut PgConnection,
    writer: Writer<'_>,
    frame: &Frame,
    picks: &[usize],
    lock: bool,
) -> sqlx::Result<Found> {
    let mut input = Input::new(writer, frame, picks);
    let outputs = Outputs::of(writer.plan, frame.node);
    let (differs, source) = (differs(&mut input), stored_row(&mut input));
    let sql = format!(
        "SELECT array_agg(i.n), array_agg(s.differs), {}{}
         FROM {} CROSS JOIN LATERAL (SELECT {differs} AS differs, {}{} {source} {}) s",
        Places::AGGREGATED,
        outputs.aggregated(),
        input.relation(),
        Places::SELECTED,
        outputs.selected(),
        if lock { "FOR NO KEY UPDATE" } else { "" },
    );
    let result = input.statement.fetch(connection, sql).await?;
    let mut found = Found { outputs: outputs.read(&result, 5)?, ..Found::default() };
    let (differs, places) = (sql::cells(&result, 1)?, Places::read(&result, 2)?);
    for (at, n) in sql::numbers(&result, 0)?.into_iter().enumerate() {
        found.rows.push(picks[n]);
        found.places.put(picks[n], places.get(at));
        if differs.get(at) == Cell::Value(&[1]) {
            found.changed.push(picks[n]);
        }
    }
    Ok(found)
}

/// One look at the index spares a look per row when nothing is stored between the lowest key and the highest.
async fn is_all_new(
    connection: &mut PgConnection,
    writer: Writer<'_>,
    frame: &Frame,
    picks: &[usize],
) -> sqlx::Result<bool> {
    const WORTH_ASKING: usize = 200;
    let node = &writer.plan.nodes[frame.node];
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
    let mut input = Input::new(writer, frame, &ends);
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

/// Whether writing `i` would change what `t` stores.
fn differs(input: &mut Input<'_>) -> String {
    let differences = updatable(input.node).into_iter().filter_map(|column| {
        let has = match input.presence(column) {
            Presence::Never => return None,
            Presence::Sometimes(has) => has,
            Presence::Always => "true".to_owned(),
        };
        let (old, new, value_type) =
            (stored(input.node, column), input.value(column), input.value_type(column));
        let differs = match value_type.kind {
            Kind::Text { padded: false, .. } => format!("{old} COLLATE \"C\" IS DISTINCT FROM {new}"),
            Kind::Bool | Kind::Int2 | Kind::Int4 | Kind::Int8 | Kind::Numeric(Some(_)) | Kind::Uuid => {
                format!("{old} IS DISTINCT FROM {new}")
            }
            Kind::Date | Kind::Timestamp(_) | Kind::TimestampTz(_) => format!("{old} IS DISTINCT FROM {new}"),
            // These have no equality, or one that overlooks differences that are stored, such as 1.5 and 1.50.
            _ => format!("record_image_ne(ROW({old}), ROW({new}::{}))", value_type.sql),
        };
        Some(format!("CASE WHEN {has} THEN {differs} ELSE false END"))
    });
    format!("({})", join(differences, " OR ", "false"))
}

/// Locks the rows that were found at these places. False if any has changed since.
pub async fn lock(
    connection: &mut PgConnection,
    writer: Writer<'_>,
    frame: &Frame,
    picks: &[usize],
    places: &Places,
) -> sqlx::Result<bool> {
    let mut input = Input::new(writer, frame, picks);
    let found = places.with_key(&mut input);
    let sql = format!(
        "SELECT count(*) FROM {} CROSS JOIN LATERAL (SELECT FROM {} t WHERE {found} FOR NO KEY UPDATE) s",
        input.unnumbered_relation(),
        table(input.node)
    );
    Ok(input.statement.fetch(connection, sql).await?.try_get::<i64, _>(0)? as usize == picks.len())
}
