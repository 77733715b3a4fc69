//! Reading what rows hold just before their update, for the journal.
//!
//! One scan of all their addresses costs the server less than an update that reads each row for itself.

use std::collections::HashMap;

use model::cells::Cells;
use model::plan::Node;
use sqlx::PgConnection;

use super::matching::table;
use super::places::Places;
use crate::journal::{ROOM, journaled};
use crate::sql::{Statement, Wire};
use crate::write::frame::Frame;

/// Whether this way is open. It rests on the update's proof that each row is still the version that was found.
pub fn can_read(node: &Node, places: &Places) -> bool {
    let table = &node.table;
    // Every partition would be searched for every address.
    !places.versions.is_empty()
        && !table.partitioned
        && !table.has_before_trigger
        && !table.has_rules_or_policies
}

/// Each column, with its cells by the frame's rows. None unless each address has one row, and they fit the room.
pub async fn read(
    connection: &mut PgConnection,
    frame: &Frame<'_>,
    picks: &[usize],
    places: &Places,
    columns: &[usize],
) -> sqlx::Result<Option<Vec<(usize, Cells)>>> {
    let (node, mut statement) = (frame.node(), Statement::default());
    let value = |&column: &usize| format!(", {}", journaled(&node.table.columns[column]));
    let sql = format!(
        "SELECT t.ctid{} FROM {} t WHERE t.ctid = ANY ({})",
        columns.iter().map(value).collect::<String>(),
        table(node),
        statement.array(Wire::TID, &places.tids, picks),
    );
    let result = statement.columns(connection, sql, ROOM).await?.unwrap_or_default();
    let Some((tids, values)) = result.split_first() else { return Ok(None) };
    let by_tid: HashMap<_, _> = tids.iter().map(|tid| tid.value()).zip(0..).collect();
    // An address comes twice if a table has come to inherit from this one.
    if tids.len() != picks.len() || by_tid.len() != picks.len() {
        return Ok(None);
    }
    let mut order = vec![None; frame.rows.len()];
    for &row in picks {
        order[row] = by_tid.get(&places.tids.get(row).value()).copied();
    }
    let by_row = values.iter().map(|cells| cells.pick(order.iter().copied()));
    Ok(Some(columns.iter().copied().zip(by_row).collect()))
}
