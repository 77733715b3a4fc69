//! Updating the stored rows that a frame would change.

use model::cells::Cells;
use sqlx::PgConnection;

use super::frame::{Frame, Input, Outputs, Places, stored};
use super::matching::{equals, stored_row, table, updatable};
use crate::sql::{self, all_of, quote};
use crate::write::Writer;

pub struct Updated {
    /// The frame's rows that were written.
    pub rows: Vec<usize>,
    /// For each of `rows`.
    pub outputs: Vec<Cells>,
}

/// Goes straight to `places` if given, and passes over rows that have moved since. Else finds each row again.
pub async fn update(
    connection: &mut PgConnection,
    writer: Writer<'_>,
    frame: &Frame,
    picks: &[usize],
    places: Option<&Places>,
) -> sqlx::Result<Updated> {
    let mut input = Input::new(writer, frame, picks);
    let node = input.node;
    let assignments: Vec<_> = (updatable(node).into_iter())
        .filter_map(|column| {
            let value = input.value_or(column, &stored(node, column))?;
            Some(format!("{} = {value}", quote(&node.table.columns[column].name)))
        })
        .collect();
    // Joining on the row's address alone leaves the planner one plan, whatever it believes of the table.
    let (mut conditions, found_again) = match places {
        Some(places) => (vec![input.at(places)], String::new()),
        None => (
            vec!["t.ctid = f.tid AND t.tableoid = f.partition".to_owned()],
            format!(
                "CROSS JOIN LATERAL (SELECT t.ctid AS tid, t.tableoid AS partition {}) f",
                stored_row(&mut input)
            ),
        ),
    };
    if node.table.partitioned {
        // The key holds the partition's columns, so only one partition is searched.
        conditions.extend(node.matching.columns().iter().map(|&column| equals(&mut input, column)));
    }
    let outputs = Outputs::of(writer.plan, frame.node);
    let only_counts = outputs.is_empty() && places.is_some();
    let update = format!(
        "UPDATE {} t SET {} FROM {} {found_again} WHERE {}",
        table(node),
        assignments.join(", "),
        if only_counts { input.unnumbered_relation() } else { input.relation() },
        all_of(conditions)
    );
    if only_counts {
        // Which rows were missed does not matter here: any miss means another attempt.
        let count = input.statement.execute(connection, update).await?;
        return Ok(Updated { rows: picks.iter().copied().take(count).collect(), outputs: Vec::new() });
    }
    let sql = format!(
        "WITH s AS ({update} RETURNING i.n{}) SELECT array_agg(s.n){} FROM s",
        outputs.selected(),
        outputs.aggregated()
    );
    let result = input.statement.fetch(connection, sql).await?;
    let rows = sql::numbers(&result, 0)?.into_iter().map(|n| picks[n]).collect();
    Ok(Updated { rows, outputs: outputs.read(&result, 1)? })
}
