//! Builds a batch one record at a time, whatever the file's format.

mod children;
mod clues;
mod dropped;
mod faults;
mod rules;

use model::Notice;
use model::batch::{Record, State};
use model::catalog::Kind;
use model::cells::Cell;
use model::chunk::Chunk;
use model::layout::Layout;
use model::names::shown;
use model::occurrence::Place;
use model::options::Options;
use model::plan::Plan;
use model::reject::{Code, Reject};

use self::rules::{Rules, StandIn};
use super::Parsed;
use super::slots::{filtered_slots, is_for_expressions};
use crate::value::{Bad, Given, Seen, Values};

/// A row of one node.
#[derive(Clone, Copy)]
pub struct At {
    pub node: usize,
    pub row: usize,
}

pub struct Stage<'p> {
    pub plan: &'p Plan,
    /// The line of the row being read, where a record has several.
    pub row_line: Option<u64>,
    pub occurrence: Option<usize>,
    rules: Vec<Rules<'p>>,
    /// For each node, the columns that have a cell.
    widths: Vec<usize>,
    values: Values,
    parsed: Parsed,
    first_index: u64,
    has_lines: bool,
    /// The present record's first fault.
    reject: Option<Reject>,
    /// It has a fault that the other `decimal` would not mend.
    is_faulty: bool,
    /// Its fields may not all have been found.
    is_unplaced: bool,
    /// The columns in which the present record's values were cut.
    cut: Vec<&'p str>,
    /// How many of the clues came before the present record.
    earlier_clues: usize,
    /// The root's slots that the filter uses, and what they have held in the present record.
    filtered: Vec<usize>,
    seen_by_filter: Seen,
}

impl<'p> Stage<'p> {
    pub fn new(plan: &'p Plan, layout: &Layout, options: &Options, first_index: u64) -> Result<Self, Notice> {
        let mut values = Values::new(options, layout.presumes_point())?;
        values.conventions.is_watching = plan.presumes_decimal;
        Ok(Self {
            plan,
            row_line: None,
            occurrence: plan.occurrence(),
            rules: (0..plan.nodes.len())
                .map(|node| Rules::new(plan, node, options))
                .collect::<Result<_, _>>()?,
            widths: vec![0; plan.nodes.len()],
            values,
            parsed: Parsed::new(plan),
            first_index,
            has_lines: layout.has_lines(),
            reject: None,
            is_faulty: false,
            is_unplaced: false,
            cut: Vec::new(),
            earlier_clues: 0,
            filtered: filtered_slots(plan, 0),
            seen_by_filter: Seen::default(),
        })
    }

    /// Every record of the chunk has a row of the root, rejected or not.
    pub fn finish(self, chunk: &Chunk) -> Result<Parsed, Notice> {
        if self.parsed.batch.records.len() == chunk.records as usize {
            return Ok(self.parsed);
        }
        let message = format!("Chunk {} is not as it was cut. Import the file again.", chunk.number);
        Err(Notice::new(model::Code::DamagedChunk, message))
    }

    pub fn begin_record(&mut self, line: u64) -> At {
        let at = self.begin_unnumbered(line);
        self.number(at, self.index(at));
        at
    }

    /// For a record whose place in this file is not its ordinal.
    pub fn begin_unnumbered(&mut self, line: u64) -> At {
        let at = At { node: 0, row: self.parsed.batch.records.len() };
        let index = self.index(at);
        self.parsed.batch.records.push(Record::new(index, self.has_lines.then_some(line), State::Sound));
        self.row_line = None;
        self.earlier_clues = self.parsed.clues.len();
        if let Some(column) = self.occurrence {
            self.put(at, column, Given::Exact("1"));
        }
        at
    }

    pub fn note_place(&mut self, at: At, place: Option<Place>) {
        self.parsed.places.resize(at.row, None);
        self.parsed.places.push(place);
    }

    /// A record's place in this file, from 1.
    pub fn index(&self, at: At) -> u64 {
        self.first_index + at.row as u64
    }

    pub fn end_record(&mut self, at: At) {
        self.end_row(at);
        if self.values.conventions.is_watching {
            self.watch_decimals(at);
        }
        if let Some(reject) = self.reject.take() {
            self.parsed.batch.records[at.row].state = State::Rejected;
            self.parsed.rejects.push(reject);
            self.cut.clear();
            self.is_unplaced = false;
            // Its values may have shifted, or been mistyped, so they prove nothing.
            self.parsed.clues[self.earlier_clues..].iter_mut().for_each(|clue| clue.is_sound = false);
        }
        for column in self.cut.drain(..) {
            *self.parsed.truncated.entry(column.to_owned()).or_default() += 1;
        }
    }

    pub fn end_row(&mut self, at: At) {
        if at.node > 0 && self.overflows(at) {
            return;
        }
        self.put_defaults(at);
        let cells = &self.parsed.batch.nodes[at.node].columns;
        let key = &self.rules[at.node].key;
        let is_null =
            |slots: &&Vec<usize>| slots.iter().all(|&slot| cells[slot].get(at.row).value().is_none());
        if let Some(column) = key.iter().find(is_null).map(|slots| slots[0]) {
            let name = &self.plan.nodes[at.node].table.columns[column].name;
            self.reject_value(at, column, Code::NullKey, || {
                format!("The key column {} has no value. Give it one.", shown(name))
            });
        }
    }

    #[inline]
    fn put_defaults(&mut self, at: At) {
        // A field that could not be found is not absent, and a default would give the record another's key.
        if self.is_unplaced {
            return;
        }
        let (rules, cells) = (&self.rules[at.node], &mut self.parsed.batch.nodes[at.node].columns);
        for StandIn { column, value, mark } in &rules.stand_ins {
            if cells[*column].get(at.row) == Cell::Absent {
                cells[*column].put(at.row, Cell::Value(value));
                mark.iter().for_each(|&mark| cells[mark].put(at.row, Cell::Null));
            }
        }
    }

    pub fn number(&mut self, at: At, ordinal: u64) {
        for place in 0..self.rules[at.node].ordinals.len() {
            let mut digits = itoa::Buffer::new();
            self.put(at, self.rules[at.node].ordinals[place], Given::Exact(digits.format(ordinal)));
        }
    }

    /// Of the slot's value, or of each piece if it is split.
    #[inline]
    pub fn kind(&self, node: usize, column: usize) -> &'p Kind {
        self.rules[node].single_kinds[column]
    }

    /// Whether any slot has a rule.
    pub fn has_rules(&self) -> bool {
        self.rules.iter().any(|rules| rules.by_slot.iter().any(Option::is_some))
    }

    /// Whether a slot's rule makes a blank of this text.
    pub fn blanks(&self, node: usize, column: usize, text: &str) -> bool {
        self.rules[node].by_slot[column].as_ref().is_some_and(|rule| rule.is_blank(text))
    }

    /// Whether a slot's `values` list this text.
    pub fn replaces(&self, node: usize, column: usize, text: &str) -> bool {
        self.rules[node].by_slot[column].as_ref().is_some_and(|rule| rule.replaces(text))
    }

    pub fn is_filled(&self, at: At, column: usize) -> bool {
        self.parsed.batch.nodes[at.node].columns[column].len() > at.row
    }

    /// Whether a slot of the root takes a value of its own type as it is, with no rule to apply.
    pub fn takes_as_is(&self, slot: usize) -> bool {
        let rules = &self.rules[0];
        rules.by_slot[slot].is_none()
            && rules.truncate_bytes[slot].is_none()
            && !self.filtered.contains(&slot)
    }

    /// For such a slot, a value in the form in which it is staged.
    #[inline]
    pub fn put_staged(&mut self, at: At, slot: usize, bytes: &[u8]) {
        self.parsed.batch.nodes[0].columns[slot].put(at.row, Cell::Value(bytes));
    }

    /// A value that cannot be read rejects the record and leaves NULL.
    #[inline(always)]
    pub fn put(&mut self, at: At, column: usize, given: Given<'_>) {
        if !self.filtered.is_empty() && at.node == 0 && self.filtered.contains(&column) {
            return self.put_for_filter(at, column, given);
        }
        self.put_value(at, column, given);
    }

    #[inline(always)]
    fn put_value(&mut self, at: At, column: usize, given: Given<'_>) {
        if at.node > 0 {
            if self.overflows(at) {
                return;
            }
            self.widths[at.node] += usize::from(self.parsed.batch.nodes[at.node].columns[column].is_empty());
        }
        let rules = &self.rules[at.node];
        let cells = &mut self.parsed.batch.nodes[at.node].columns[column];
        let (kind, truncate_bytes) = (rules.kinds[column], rules.truncate_bytes[column]);
        let outcome = match &rules.by_slot[column] {
            None => self.values.put(given, kind, truncate_bytes, cells, at.row),
            Some(rule) => {
                self.parsed.has_ruled_field[at.node][column] = true;
                self.values.put_by(rule, given, kind, truncate_bytes, cells, at.row)
            }
        };
        match outcome {
            Ok(false) => {}
            Ok(true) => self.cut.push(self.plan.nodes[at.node].slot_name(column)),
            Err(bad) => self.reject_bad(at, column, given, bad),
        }
        if self.values.conventions.clues.is_some() {
            self.keep_clues();
        }
    }

    #[cold]
    fn reject_bad(&mut self, at: At, column: usize, given: Given<'_>, bad: Bad) {
        self.parsed.batch.nodes[at.node].columns[column].put(at.row, Cell::Null);
        self.is_faulty |= bad.remedy() != Some("decimal");
        let kind = self.rules[at.node].kinds[column];
        let is_input = is_for_expressions(&self.plan.nodes[at.node], column);
        let message = || match is_input {
            true => bad.input_message(given.text(), kind),
            false => bad.message(given.text(), kind),
        };
        self.offering(bad.remedy(), |stage| stage.reject_value(at, column, bad.code(), message));
    }
}
