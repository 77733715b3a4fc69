//! What has become of each of a table's rows, in one attempt.

use model::cells::{Cell, Cells};

use crate::write::statement::frame::Frame;
use crate::write::statement::places::Places;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    Inserted,
    Updated,
    Unchanged,
    Skipped,
}

/// One table's part in an attempt.
#[derive(Default)]
pub struct Level {
    pub frame: Frame,
    pub places: Places,
    /// For each row, its record's place in the attempt.
    pub records: Vec<usize>,
    /// For each row of a child, its parent's row in the level above.
    pub parents: Vec<usize>,
    pub outcomes: Vec<Outcome>,
    /// For each row, whether this attempt has written or locked it.
    pub is_held: Vec<bool>,
    /// What the statements reported, and for each row which report has it and where.
    reports: Vec<Vec<Cells>>,
    reported: Vec<(usize, usize)>,
}

impl Level {
    pub fn new(frame: Frame, records: Vec<usize>) -> Self {
        let (outcomes, reported) = (vec![Outcome::Skipped; records.len()], vec![(0, 0); records.len()]);
        Self { frame, is_held: vec![false; records.len()], records, outcomes, reported, ..Self::default() }
    }

    pub fn note(&mut self, rows: &[usize], outcome: Outcome, outputs: Vec<Cells>) {
        for (at, &row) in rows.iter().enumerate() {
            self.outcomes[row] = outcome;
            self.is_held[row] = outcome != Outcome::Unchanged;
            self.reported[row] = (self.reports.len(), at);
        }
        self.reports.push(outputs);
    }

    pub fn output(&self, row: usize, output: usize) -> Cell<'_> {
        let (report, at) = self.reported[row];
        self.reports[report][output].get(at)
    }
}
