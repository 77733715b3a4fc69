//! Rejecting records for what an index's expressions make of their keys.

use std::collections::{HashMap, HashSet};

use model::batch::Batch;
use model::cells::Cell;
use model::plan::Plan;
use model::reject::{Code, Reject};
use records::Parsed;

use super::expression::Unfit;
use crate::staging::refuse::{note_keyless, refuse};

/// Their values go, so that nothing later works the expression out for them.
pub fn reject_unfit(plan: &Plan, parsed: &mut Parsed, node: usize, unfit: Vec<Unfit>) {
    let mut spoilt = HashMap::<_, HashSet<_>>::new();
    for Unfit { row, column, code, message } in unfit {
        refuse(plan, parsed, (node, row, column), code, |place| format!("{place}: {message}."));
        spoilt.entry(column).or_default().insert(row);
    }
    for (column, rows) in spoilt {
        let cells = &mut parsed.batch.nodes[node].columns[column];
        let kept =
            cells.iter().enumerate().map(|(row, cell)| if rows.contains(&row) { Cell::Absent } else { cell });
        *cells = kept.collect();
    }
    note_keyless(plan, parsed);
}

/// Of children under one parent. `digests` has 16 bytes for each row.
pub fn reject_repeats(plan: &Plan, Parsed { batch, rejects, .. }: &mut Parsed, node: usize, digests: &[u8]) {
    let key = plan.nodes[node].expression_index().map(|index| index.parts_text()).unwrap_or_default();
    let mut seen = HashMap::new();
    for (row, digest) in
        digests.as_chunks::<16>().0.iter().enumerate().filter(|(_, digest)| **digest != [0; 16])
    {
        let Some(first) = seen.insert((batch.nodes[node].parents[row], digest), row) else { continue };
        let record = batch.record_of(plan, node, row);
        if batch.records[record].reject() {
            rejects.push(repeated_child(plan, batch, node, [first, row], &key));
        }
    }
}

/// The reject of the record in which `row` repeats the key of its sibling `first`.
pub fn repeated_child(
    plan: &Plan,
    batch: &Batch,
    node: usize,
    [first, row]: [usize; 2],
    key: &str,
) -> Reject {
    let (first, place) = (batch.path(plan, node, first), batch.path(plan, node, row));
    let message = format!("{place}: it has the same key ({key}) as {first}. Remove one of them.");
    Reject::new(&batch.records[batch.record_of(plan, node, row)], Code::DuplicateChild, Some(place), message)
}
