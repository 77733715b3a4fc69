//! What reading a chunk comes to.

use std::collections::{BTreeMap, BTreeSet};

use model::batch::{Batch, Record, State};
use model::cells::Cell;
use model::key::Supplied;
use model::occurrence::Place;
use model::plan::{Field, Node, Plan};
use model::reject::Reject;
use model::tally::Decimals;

use crate::value::{Clue, Seen};

#[derive(Debug, Default)]
pub struct Parsed {
    pub batch: Batch,
    /// At most one for each record, in file order.
    pub rejects: Vec<Reject>,
    /// How many values `truncate_bytes` cut, by the column's name.
    pub truncated: BTreeMap<String, u64>,
    /// The fields that filled no column. One of a child is written as in `lines[].note`.
    pub dropped: Vec<String>,
    /// The root's values that could not be read or found, each as a record's place in the batch and a slot.
    pub unread: BTreeSet<(usize, usize)>,
    /// Under `occurrence`, in a file of rejects: where each record first stood. Otherwise empty.
    pub places: Vec<Option<Place>>,
    /// For each node's slots that have a rule, whether a record had the field. A kept blank leaves no cell to show
    /// it, and a default leaves one without it.
    pub(super) has_ruled_field: Vec<Vec<bool>>,
    pub(super) clues: Vec<RecordClue>,
    pub(super) watched: Vec<Watched>,
}

/// What a value in a file's first records shows of its conventions.
#[derive(Debug)]
pub(super) struct RecordClue {
    /// The record's place in the batch.
    pub record: usize,
    pub line: u64,
    /// The record has no fault.
    pub is_sound: bool,
    /// The value is one that the filter uses.
    pub for_filter: bool,
    pub clue: Clue,
}

/// What a record's numbers show of a point that was presumed: all of them, and those that the filter uses.
#[derive(Debug)]
pub(super) struct Watched {
    pub record: usize,
    pub seen: Seen,
    pub by_filter: Seen,
}

impl Parsed {
    pub(super) fn new(plan: &Plan) -> Self {
        let has_ruled_field = plan.nodes.iter().map(|node| vec![false; node.input_slots().end]).collect();
        Self { batch: Batch::new(plan), has_ruled_field, ..Self::default() }
    }

    /// Whether the filter could take away a clue.
    pub(crate) fn has_clue_to_filter(&self) -> bool {
        self.clues.iter().any(|clue| clue.is_sound && !clue.for_filter)
    }

    /// The clues that count, each with its line.
    pub(crate) fn clues(&self) -> Vec<(u64, &Clue)> {
        // The filter was given a stand-in for such a value, so its verdict is of no use.
        let doubts = self.clues.iter().filter(|clue| clue.for_filter && clue.clue.shows.is_doubt());
        let unjudged: BTreeSet<_> = doubts.map(|clue| clue.record).collect();
        let counts = |&&RecordClue { record, is_sound, for_filter, .. }: &&RecordClue| {
            if self.is_skipped(record) && !unjudged.contains(&record) { for_filter } else { is_sound }
        };
        self.clues.iter().filter(counts).map(|clue| (clue.line, &clue.clue)).collect()
    }

    /// What its numbers show of a point that was presumed, once the filter has run.
    pub fn decimals(&self) -> Decimals {
        let mut decimals = Decimals::default();
        for &Watched { record, seen, by_filter } in &self.watched {
            let Record { line, index, .. } = self.batch.records[record];
            let (seen, line) = (if self.is_skipped(record) { by_filter } else { seen }, line.or(Some(index)));
            decimals.doubts.count(seen.doubt, line);
            decimals.points.count(seen.point, line);
            decimals.commas.count(seen.comma, line);
        }
        decimals
    }

    fn is_skipped(&self, record: usize) -> bool {
        self.batch.records[record].state == State::Skipped
    }

    /// The slots for which some record had a field.
    pub fn supplied(&self, plan: &Plan) -> Supplied {
        let given = |(place, node): (usize, &Node)| {
            let has_cell =
                |slot: usize| self.batch.nodes[place].columns[slot].iter().any(|cell| cell != Cell::Absent);
            let is_given = |&(slot, field): &(usize, &Field)| {
                self.has_ruled_field[place][slot] || field.default.is_none() && has_cell(slot)
            };
            node.field_slots().filter(is_given).map(|(slot, _)| slot).collect()
        };
        plan.nodes.iter().enumerate().map(given).collect()
    }
}
