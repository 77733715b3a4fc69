//! What a search for stored rows gives.

use model::cells::Cells;

use super::places::Places;
use crate::write::rules::Verdict;

#[derive(Default)]
pub struct Found {
    /// The frame's rows that have a stored row, in rising order.
    pub rows: Vec<usize>,
    /// For each of `rows`.
    pub verdicts: Vec<Verdict>,
    /// For each of `rows`.
    pub outputs: Vec<Cells>,
    pub places: Places,
}

impl Found {
    pub fn rows_with(&self, verdict: Verdict) -> Vec<usize> {
        self.rows
            .iter()
            .zip(&self.verdicts)
            .filter(|(_, own)| **own == verdict)
            .map(|(&row, _)| row)
            .collect()
    }
}
