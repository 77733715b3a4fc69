//! Telling apart the records of a file that have the same key.

use crate::ImportId;
use crate::plan::{Fill, Plan};

/// Where a reject that has come back first stood, however many rounds ago that was.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Place {
    pub import: ImportId,
    pub index: u64,
}

impl Plan {
    /// The root's `occurrence` column. It is staged as 1 throughout, so keys differ only by their other columns.
    pub fn occurrence(&self) -> Option<usize> {
        self.root().fills.iter().position(|fill| *fill == Fill::Occurrence)
    }
}
