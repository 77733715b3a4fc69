//! Updating the stored rows that a frame would change.

use model::cells::Cells;
use sqlx::PgConnection;

use super::matching::{stored_row, table};
use super::places::{Places, key_and_scope};
use crate::sql;
use crate::write::frame::{Frame, Input, Outputs};
use crate::write::rules::set_list;

#[derive(Default)]
pub struct Updated {
    /// The frame's rows that were written.
    pub rows: Vec<usize>,
    /// For each of `rows`.
    pub outputs: Vec<Cells>,
}

/// Passes over the rows that have left their places, unless they are locked: then one of this transaction's own
/// triggers has moved them, and they are looked for again.
pub async fn update(
    connection: &mut PgConnection,
    frame: &Frame<'_>,
    picks: &[usize],
    places: &Places,
    are_locked: bool,
) -> sqlx::Result<Updated> {
    let mut input = Input::new(frame, picks);
    let (node, assignments) = (input.node, set_list(&mut input));
    if assignments.is_empty() {
        // The rows went before they could be compared.
        return Ok(Updated::default());
    }
    let mut condition = places.with_key(&mut input);
    let mut found_again = String::new();
    if are_locked {
        let (table, moved) = (table(node), stored_row(&mut input));
        found_again = format!(
            "CROSS JOIN LATERAL (SELECT t.ctid AS tid, t.tableoid AS partition FROM {table} t WHERE {condition}
                                 UNION ALL (SELECT t.ctid, t.tableoid {moved}) LIMIT 1) f"
        );
        let mut proof = key_and_scope(&mut input);
        if node.expression_index().is_some() && !node.table.partitioned {
            // Under a policy, the planner might otherwise work the expressions out for each pair of `t` and `i`.
            proof = format!("CASE WHEN t.ctid = f.tid THEN {proof} END");
        }
        condition = format!("t.ctid = f.tid AND t.tableoid = f.partition AND {proof}");
    }
    let outputs = Outputs::of(frame);
    let only_counts = outputs.is_empty() && !are_locked;
    let update = format!(
        "UPDATE {} t SET {assignments} FROM {} {found_again} WHERE {condition}",
        table(node),
        if only_counts { input.unnumbered_relation() } else { input.relation() },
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
