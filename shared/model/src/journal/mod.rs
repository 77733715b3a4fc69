//! What an import changed: enough to show it, and to take it back.
//!
//! A journal is a run of pages. A page has steps, one for each statement that wrote, in the order in which they ran. A
//! step has a part for each table that it changed. Taking the steps back in reverse passes only through states that the
//! tables have been in.

mod keys;
mod page;
mod shape;
mod summary;

use serde::{Deserialize, Serialize};

pub use self::keys::OldKey;
pub use self::page::{Packed, Page, PageError, Record};
pub use self::shape::Shape;
pub use self::summary::{ColumnSummary, Summary, TableSummary};
use crate::cells::{Cell, Cells};

/// Its parts are in an order in which their rows could be inserted, as far as there is one.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Step {
    pub parts: Vec<Part>,
}

/// Rows of one table that one statement changed in one way.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Part {
    /// A place in the page's `shapes`.
    pub shape: usize,
    pub action: Action,
    /// For each row, a place in the page's `records`.
    pub records: Vec<u32>,
    pub columns: Vec<Values>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Action {
    /// `new` has the columns that were filled, and the identity.
    Insert,
    /// `old` has the cells that changed. `new` has those, and the identity, the key and the scope.
    Update,
    /// An update that stands for a delete, under `soft_delete`. `new` has the whole row.
    Mark,
    /// `old` has the whole row.
    Delete,
    /// Only rows below it were written. `new` has its identity, key and scope, so that an undo can prove them.
    Keep,
}

/// One column of a part's rows, in the form in which a batch holds it. Absent cells were not journaled.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Values {
    /// A place in the table's `columns`.
    pub column: usize,
    pub old: Cells,
    pub new: Cells,
    /// For each row, whether only `now`, a default or a trigger set the cell, so that a later change to it is no edit
    /// of what the import wrote. Empty if that is so in none.
    pub incidental: Vec<bool>,
}

impl Part {
    pub fn len(&self) -> usize {
        self.records.len()
    }

    pub fn is_empty(&self) -> bool {
        self.records.is_empty()
    }

    pub fn values(&self, column: usize) -> Option<&Values> {
        self.columns.iter().find(|values| values.column == column)
    }

    /// Adds the rows of a part with the same shape, action and columns.
    pub fn extend(&mut self, more: &Self) {
        for (ours, theirs) in self.columns.iter_mut().zip(&more.columns) {
            for (cells, more) in [(&mut ours.old, &theirs.old), (&mut ours.new, &theirs.new)] {
                more.iter().enumerate().for_each(|(row, cell)| cells.put(self.records.len() + row, cell));
            }
        }
        self.records.extend(&more.records);
    }

    /// The bytes that its values take.
    pub fn size(&self) -> usize {
        self.columns.iter().map(|values| values.old.as_bytes().len() + values.new.as_bytes().len()).sum()
    }
}

impl Values {
    /// For an update.
    pub fn is_changed(&self, row: usize) -> bool {
        self.old.get(row) != Cell::Absent
    }

    /// Whether an update changed the cell, and not incidentally.
    pub fn is_meant(&self, row: usize) -> bool {
        self.is_changed(row) && !self.is_incidental(row)
    }

    pub fn is_incidental(&self, row: usize) -> bool {
        self.incidental.get(row) == Some(&true)
    }

    /// For an update: marks as incidental the cells that it changed in these rows.
    pub fn incidental_where(mut self, test: impl Fn(usize) -> bool) -> Self {
        self.incidental = (0..self.old.len()).map(|row| self.is_changed(row) && test(row)).collect();
        if !self.incidental.contains(&true) {
            self.incidental = Vec::new();
        }
        self
    }

    /// What the cell held before the step, as far as the journal knows. Not for an insert.
    pub fn before(&self, row: usize) -> Cell<'_> {
        match self.old.get(row) {
            Cell::Absent => self.new.get(row),
            old => old,
        }
    }

    /// What it held last: after the step or, in a deleted row, before it.
    pub fn last(&self, row: usize) -> Cell<'_> {
        match self.new.get(row) {
            Cell::Absent => self.old.get(row),
            new => new,
        }
    }
}
