//! Noting what the present record's values show of `decimal` and `date_order`.

use std::mem::take;

use super::{At, Stage};
use crate::fields::parsed::{Parsed, RecordClue, Watched};
use crate::value::Given;

impl Stage<'_> {
    /// From now on, a value that has two readings leaves a clue, and what is staged for it is of no use.
    pub fn gather_clues(&mut self) {
        self.values.conventions.gather_clues();
    }

    /// Unlike a chunk, a sample is cut before it is known how rows are grouped, so its count is not checked.
    pub fn into_sample(self) -> Parsed {
        self.parsed
    }

    #[cold]
    pub(super) fn keep_clues(&mut self) {
        let Some(last) = self.parsed.batch.records.last() else { return };
        let (record, line) =
            (self.parsed.batch.records.len() - 1, self.row_line.or(last.line).unwrap_or(last.index));
        let clues = self.values.conventions.clues.iter_mut().flat_map(take);
        self.parsed.clues.extend(clues.map(|clue| RecordClue {
            record,
            line,
            is_sound: true,
            for_filter: false,
            clue,
        }));
    }

    /// What the filter's own fields show is kept apart, as it counts even in a record that they skip.
    pub(super) fn put_for_filter(&mut self, at: At, column: usize, given: Given<'_>) {
        let (others, first) = (take(&mut self.values.conventions.seen), self.parsed.clues.len());
        self.put_value(at, column, given);
        self.parsed.clues[first..].iter_mut().for_each(|clue| clue.for_filter = true);
        self.seen_by_filter |= self.values.conventions.seen;
        self.values.conventions.seen |= others;
    }

    /// As in the first records, one that has another fault proves nothing.
    pub(super) fn watch_decimals(&mut self, at: At) {
        let (mut seen, by_filter) = (take(&mut self.values.conventions.seen), take(&mut self.seen_by_filter));
        let is_faulty = take(&mut self.is_faulty);
        if is_faulty || self.reject.as_ref().is_some_and(|reject| reject.remedy.as_deref() != Some("decimal"))
        {
            seen = Default::default();
        }
        seen.doubt &= self.reject.is_none();
        if seen.shows_any() || by_filter.shows_any() {
            self.parsed.watched.push(Watched { record: at.row, seen, by_filter });
        }
    }
}
