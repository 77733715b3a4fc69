//! A column's part of a page, from what its rows held before and after.

use model::catalog::Kind;
use model::cells::{Cell, Cells};
use model::journal::Values;

/// These rows' cells, one after the other.
pub fn picked(cells: &Cells, rows: &[usize]) -> Cells {
    match rows.iter().copied().eq(0..cells.len()) {
        true => cells.clone(),
        false => rows.iter().map(|&row| cells.get(row)).collect(),
    }
}

/// For an update. `rows` gives each row's cell before and after, where an absent one after means the same.
///
/// An unchanged cell is left out, unless `is_label`.
pub fn changed<'a>(
    column: usize,
    kind: &Kind,
    is_label: bool,
    rows: impl Iterator<Item = (Cell<'a>, Cell<'a>)>,
) -> Values {
    let mut values = Values { column, ..Values::default() };
    for (row, (before, after)) in rows.enumerate() {
        if after != Cell::Absent && !is_same(before, after, kind) {
            values.old.put(row, before);
            values.new.put(row, after);
        } else if is_label {
            values.new.put(row, before);
        }
    }
    values
}

fn is_same(before: Cell<'_>, after: Cell<'_>, kind: &Kind) -> bool {
    match (kind, before, after) {
        // NaN and the infinities, whose other bytes mean nothing.
        (
            Kind::Numeric(_),
            Cell::Value([_, _, _, _, old @ 0xc0..=0xff, ..]),
            Cell::Value([_, _, _, _, new, ..]),
        ) => old == new,
        _ => before == after,
    }
}
