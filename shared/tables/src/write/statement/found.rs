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
    /// Some columns of the rows that may differ, by the frame's rows. The places then have versions.
    pub stored: Vec<(usize, Cells)>,
}

impl Found {
    pub fn rows_with(&self, test: impl Fn(Verdict) -> bool) -> Vec<usize> {
        self.rows.iter().zip(&self.verdicts).filter(|(_, own)| test(**own)).map(|(&row, _)| row).collect()
    }

    /// Takes the verdicts of a later search for some of the same rows.
    pub fn revise(&mut self, later: &Self) {
        for (row, verdict) in self.rows.iter().zip(&mut self.verdicts) {
            *verdict = later.rows.binary_search(row).map_or(*verdict, |at| later.verdicts[at]);
        }
    }
}
