//! Giving a child the `[fields]` of the records above it.

use model::batch::Batch;
use model::cells::Cell;
use model::plan::Plan;

/// Fills an inherited input in the rows that have no such field of their own.
pub fn inherit(plan: &Plan, batch: &mut Batch, (node, slot): (usize, usize)) {
    let Some((above, source)) = plan.nodes[node].input(slot).and_then(|input| input.inherited) else {
        return;
    };
    let cell = |row: usize| match batch.nodes[node].columns[slot].get(row) {
        Cell::Absent => batch.nodes[above].columns[source].get(batch.row_above(plan, node, row, above)),
        own => own,
    };
    batch.nodes[node].columns[slot] = (0..batch.row_count(node)).map(cell).collect();
}
