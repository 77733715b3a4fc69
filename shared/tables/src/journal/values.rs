//! A column's part of a page, from what its rows held before and after.

use model::catalog::Kind;
use model::cells::{Cell, Cells};
use model::journal::Values;

/// These rows' cells, one after the other.
pub fn picked(cells: &Cells, rows: &[usize]) -> Cells {
    cells.pick(rows.iter().copied().map(Some))
}

/// A column of a part's rows, which are these rows of the cells.
#[derive(Clone, Copy)]
pub struct Side<'a>(pub &'a Cells, pub &'a [usize]);

impl<'a> Side<'a> {
    #[inline]
    pub fn get(self, row: usize) -> Cell<'a> {
        self.0.get(self.1[row])
    }

    fn only(self, wanted: &[bool]) -> Cells {
        self.0.pick(self.1.iter().zip(wanted).map(|(&row, is_wanted)| is_wanted.then_some(row)))
    }
}

/// For an update. A cell that is absent `after` is unchanged. An unchanged cell is left out, unless `is_label`.
pub fn changed(column: usize, kind: &Kind, is_label: bool, before: Side<'_>, after: Side<'_>) -> Values {
    let differs = |row| match after.get(row) {
        Cell::Absent => false,
        after => !is_same(before.get(row), after, kind),
    };
    let differing: Vec<_> = (0..before.1.len()).map(differs).collect();
    let new = match is_label {
        false => after.only(&differing),
        true if !differing.contains(&true) => picked(before.0, before.1),
        true => (0..differing.len())
            .map(|row| if differing[row] { after.get(row) } else { before.get(row) })
            .collect(),
    };
    Values { column, old: before.only(&differing), new, incidental: Vec::new() }
}

#[inline]
pub fn is_same(before: Cell<'_>, after: Cell<'_>, kind: &Kind) -> bool {
    match (kind, before, after) {
        // NaN and the infinities, whose other bytes mean nothing.
        (
            Kind::Numeric(_),
            Cell::Value([_, _, _, _, old @ 0xc0..=0xff, ..]),
            Cell::Value([_, _, _, _, new, ..]),
        ) => old == new,
        _ => before.equals(after),
    }
}
