//! Digests of the values at the ends of a link, which are equal where one record names another.

use model::batch::Batch;
use model::catalog::Kind;
use model::cells::Cell;
use model::plan::{LinkEnd, Plan};
use xxhash_rust::xxh3::xxh3_128;

use crate::lookup::unpack;
use crate::sql::integer;
use crate::staging::push_key_part;

/// One for each row that a record has at this end, unless the row lacks a value.
pub fn digests(plan: &Plan, batch: &Batch, end: &LinkEnd, record: usize) -> Vec<u128> {
    let (fills, cells) = (&plan.nodes[end.node].fills, &batch.nodes[end.node].columns);
    let of_row = |row: usize| {
        let cell = |column: usize| cells[column].get(row);
        if let [column] = end.columns[..]
            && let Some(lookup) = fills[column].lookup().map(|place| &plan.lookups[place])
        {
            let parts = unpack(lookup, cell(column).value()?);
            return digest(end, parts.iter().zip(lookup.parts().into_iter().map(|(_, part)| &part.kind)));
        }
        digest(
            end,
            end.columns.iter().map(|&column| (cell(column), &plan.staged_type(end.node, column).kind)),
        )
    };
    rows(plan, batch, end.node, record).into_iter().filter_map(of_row).collect()
}

/// The two ends may have integers of different widths.
pub(crate) fn digest<'a>(end: &LinkEnd, values: impl Iterator<Item = (Cell<'a>, &'a Kind)>) -> Option<u128> {
    let mut bytes = end.link.to_be_bytes().to_vec();
    for (cell, kind) in values {
        let value = cell.value()?;
        if kind.is_integer() {
            bytes.extend(integer(cell)?.to_be_bytes());
        } else if end.ignores_case && kind.is_text() {
            push_key_part(&mut bytes, String::from_utf8_lossy(value).to_lowercase().as_bytes(), kind);
        } else {
            push_key_part(&mut bytes, value, kind);
        }
    }
    Some(xxh3_128(&bytes))
}

fn rows(plan: &Plan, batch: &Batch, node: usize, record: usize) -> Vec<usize> {
    match plan.nodes[node].parent {
        Some(parent) => rows(plan, batch, parent, record)
            .into_iter()
            .flat_map(|row| batch.nodes[node].under(row))
            .collect(),
        None => vec![record],
    }
}
