//! Updates that a table's foreign key to itself would carry on to other rows of the same attempt.

use model::catalog::ForeignKey;
use model::cells::Cell;
use sqlx::PgConnection;

use super::stop::Stop;
use crate::sql::{self, all_of};
use crate::write::changes::{ChangeSet, Changes};
use crate::write::frame::{Input, stored};
use crate::write::rules::{Change, Rule, rule};
use crate::write::statement::probe;

/// The server acts on such a key after the whole statement, and so would overwrite what later records give.
pub async fn keep_apart(connection: &mut PgConnection, set: &ChangeSet<'_>, node: usize) -> Result<(), Stop> {
    let (table, own) = (&set.tables[node], &set.writer.plan.nodes[node].table);
    if set.tables[0].frame.rows.len() == 1 || !table.changes.contains(&Change::Update) {
        return Ok(());
    }
    let mut records = Vec::new();
    for key in own.foreign_keys.iter().filter(|key| key.acts_on_update && key.references == own.name) {
        let rows = renamed_and_named(connection, table, key).await?;
        records.extend(rows.into_iter().map(|row| set.tables[0].frame.rows[table.records[row]]));
    }
    if records.is_empty() { Ok(()) } else { Err(Stop::Apart(records)) }
}

/// The rows whose update changes a value of the key that some row of the frame refers to.
async fn renamed_and_named(
    connection: &mut PgConnection,
    table: &Changes<'_>,
    key: &ForeignKey,
) -> sqlx::Result<Vec<usize>> {
    let (frame, node) = (&table.frame, table.frame.node());
    let referenced: Vec<_> =
        key.referenced_columns.iter().filter_map(|name| node.table.position(name)).collect();
    let is_written =
        |column: &&usize| rule(node, **column) != Rule::Leave && !frame.columns[**column].is_empty();
    let all: Vec<_> = (0..table.changes.len()).collect();
    let mut input = Input::new(frame, &all);
    let stays = |&column: &usize| {
        let value_type = &node.table.columns[column].value_type;
        format!("NOT ({})", sql::differs(&stored(node, column), &input.value(column), value_type))
    };
    let staying: Vec<_> = referenced.iter().filter(is_written).map(stays).collect();
    // A part of the reference that the file lacks may be any value.
    let given = key.columns.iter().zip(&referenced).filter(|(own, _)| !frame.columns[**own].is_empty());
    let (names, olds): (Vec<_>, Vec<_>) =
        given.map(|(&own, &theirs)| (input.value(own), stored(node, theirs))).unzip();
    if staying.is_empty() || names.is_empty() {
        return Ok(Vec::new());
    }
    let selected = format!(
        "SELECT NOT ({}) AND ({}) IN (SELECT {} FROM {}) AS is_named",
        all_of(staying),
        olds.join(", "),
        names.join(", "),
        input.unnumbered_relation()
    );
    let result = probe::search(connection, frame, input, (&selected, "array_agg(s.is_named)"), "").await?;
    let (found, flags) = (sql::numbers(&result, 0)?, sql::cells(&result, 1)?);
    let named = found.into_iter().zip(flags.iter()).filter(|(_, flag)| *flag == Cell::Value(&[1]));
    Ok(named.map(|(row, _)| row).filter(|&row| table.changes[row] == Change::Update).collect())
}
