//! A frame's way into a statement.

use std::collections::BTreeMap;

use model::catalog::ValueType;
use model::cells::{Cell, Cells};
use model::plan::{Fill, Node};

use super::Frame;
use crate::sql::{self, Statement, Wire};

pub enum Presence {
    Never,
    /// Where this condition holds.
    Sometimes(String),
    Always,
}

/// Some rows of a frame as the relation `i`, with only the columns that the statement asks for.
pub struct Input<'a> {
    pub statement: Statement,
    pub node: &'a Node,
    frame: &'a Frame<'a>,
    picks: &'a [usize],
    /// Each alias, and the array behind it.
    arrays: BTreeMap<String, String>,
}

impl<'a> Input<'a> {
    pub fn new(frame: &'a Frame<'a>, picks: &'a [usize]) -> Self {
        Self { statement: Statement::default(), node: frame.node(), frame, picks, arrays: BTreeMap::new() }
    }

    pub fn value_type(&self, column: usize) -> &'a ValueType {
        &self.node.table.columns[column].value_type
    }

    pub fn value(&mut self, column: usize) -> String {
        let value_type = self.value_type(column);
        match &self.node.fills[column] {
            Fill::Constant(text) => self.statement.constant(text, value_type),
            Fill::ImportId => self.statement.constant(&self.frame.writer.import.to_string(), value_type),
            // The rows of one statement have one time.
            Fill::Now(_) => {
                let (cells, first) = (&self.frame.columns[column], self.picks.get(..1).unwrap_or_default());
                format!("({})[1]", self.statement.array(Wire::of(value_type), cells, first))
            }
            _ => {
                let cells = &self.frame.columns[column];
                sql::typed(&self.array(format!("c{column}"), Wire::of(value_type), cells), value_type)
            }
        }
    }

    fn presence(&mut self, column: usize) -> Presence {
        if matches!(self.node.fills[column], Fill::Constant(_) | Fill::ImportId) {
            return Presence::Always;
        }
        let cells = &self.frame.columns[column];
        self.presence_of(column, |row| cells.get(row))
    }

    pub fn presence_for_update(&mut self, column: usize) -> Presence {
        let frame = self.frame;
        self.presence_of(column, |row| frame.for_update(row, column))
    }

    fn presence_of(&mut self, column: usize, cell: impl Fn(usize) -> Cell<'a>) -> Presence {
        let (has, alias) = (|&row: &usize| cell(row) != Cell::Absent, format!("p{column}"));
        if !self.picks.iter().any(has) {
            Presence::Never
        } else if self.picks.iter().all(has) {
            Presence::Always
        } else {
            let flags = self.statement.bind(self.picks.iter().map(has).collect::<Vec<_>>());
            self.arrays.insert(alias.clone(), flags);
            Presence::Sometimes(format!("i.{alias}"))
        }
    }

    /// The column's value, or `otherwise` in rows that lack it. None if they all do.
    pub fn value_or(&mut self, column: usize, otherwise: &str) -> Option<String> {
        match self.presence(column) {
            Presence::Never => None,
            Presence::Always => Some(self.value(column)),
            Presence::Sometimes(has) => {
                Some(format!("CASE WHEN {has} THEN {} ELSE {otherwise} END", self.value(column)))
            }
        }
    }

    pub fn position(&mut self) -> &'static str {
        let positions: Vec<_> = self.picks.iter().map(|&row| self.frame.positions[row]).collect();
        self.arrays.insert("position".to_owned(), self.statement.bind(positions));
        "i.position"
    }

    /// A column's value, if every row picked has the same one.
    pub fn only<'c>(&self, cells: &'c Cells) -> Option<Cell<'c>> {
        let mut picked = self.picks.iter().map(|&row| cells.get(row));
        picked.next().filter(|first| picked.all(|other| other == *first))
    }

    /// Adds cells that go by the frame's rows, as a column of `i`.
    pub fn array(&mut self, alias: String, wire: Wire, cells: &Cells) -> String {
        let column = format!("i.{alias}");
        self.arrays.entry(alias).or_insert_with(|| self.statement.array(wire, cells, self.picks));
        column
    }

    /// For the FROM clause, once every value has been asked for. `i.n` is the place in the picks.
    ///
    /// In a select list, `unnest` streams. In FROM it would first copy each array into a tuplestore.
    pub fn relation(&self) -> String {
        self.select(Some(format!("generate_series(0, {} - 1) AS n", self.picks.len())))
    }

    /// Without `i.n`, which the server would compute even if nothing used it.
    pub fn unnumbered_relation(&self) -> String {
        self.select(None)
    }

    fn select(&self, number: Option<String>) -> String {
        let arrays = self.arrays.iter().map(|(alias, array)| format!("unnest({array}) AS {alias}"));
        format!("(SELECT {}) i", sql::join(number.into_iter().chain(arrays), ", ", ""))
    }
}
