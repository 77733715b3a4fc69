//! A frame's way into a statement.

use model::catalog::ValueType;
use model::cells::{Cell, Cells};
use model::plan::{Fill, Node};

use super::Frame;
use crate::relation::{Presence, Relation};
use crate::sql::{self, Statement, Wire};

/// Some rows of a frame as the relation `i`, with only the columns that the statement asks for.
pub struct Input<'a> {
    pub statement: Statement,
    pub node: &'a Node,
    frame: &'a Frame<'a>,
    rows: Relation<'a>,
    /// The relation is all that the statement will be given.
    lacks_parameters: bool,
}

impl<'a> Input<'a> {
    pub fn new(frame: &'a Frame<'a>, picks: &'a [usize]) -> Self {
        let (statement, rows) = (Statement::default(), Relation::new(picks));
        Self { statement, node: frame.node(), frame, rows, lacks_parameters: false }
    }

    /// For statements that can take no parameter, and read `i` from a cursor.
    pub fn for_cursor(frame: &'a Frame<'a>, picks: &'a [usize]) -> Self {
        Self { lacks_parameters: true, ..Self::new(frame, picks) }
    }

    pub fn value_type(&self, column: usize) -> &'a ValueType {
        &self.node.table.columns[column].value_type
    }

    pub fn value(&mut self, column: usize) -> String {
        let value_type = self.value_type(column);
        match &self.node.fills[column] {
            Fill::Constant(text) => self.constant(column, text),
            Fill::ImportId => self.constant(column, &self.frame.writer.import.to_string()),
            // The rows of one statement have one time.
            Fill::Now(_) if !self.lacks_parameters => {
                let (cells, first) =
                    (&self.frame.columns[column], self.rows.picks.get(..1).unwrap_or_default());
                format!("({})[1]", self.statement.array(Wire::of(value_type), cells, first))
            }
            _ => {
                let cells = &self.frame.columns[column];
                sql::typed(&self.array(format!("c{column}"), Wire::of(value_type), cells), value_type)
            }
        }
    }

    fn constant(&mut self, column: usize, text: &str) -> String {
        let value = self.statement.constant(text, self.value_type(column));
        if self.lacks_parameters { self.rows.constant(format!("c{column}"), value) } else { value }
    }

    fn presence(&mut self, column: usize) -> Presence {
        if matches!(self.node.fills[column], Fill::Constant(_) | Fill::ImportId) {
            return Presence::Always;
        }
        self.presence_of(format!("p{column}"), &self.frame.columns[column])
    }

    pub fn presence_for_update(&mut self, column: usize) -> Presence {
        let cells = self.frame.all_for_update(column);
        self.presence_of(format!("u{column}"), &cells)
    }

    fn presence_of(&mut self, alias: String, cells: &Cells) -> Presence {
        self.holds(alias, |row| cells.get(row) != Cell::Absent)
    }

    /// In which of the frame's rows something holds.
    pub fn holds(&mut self, alias: String, test: impl Fn(usize) -> bool) -> Presence {
        self.rows.presence(&mut self.statement, alias, test)
    }

    /// The column's value, or `otherwise` in rows that lack it. None if they all do.
    pub fn value_or(&mut self, column: usize, otherwise: &str) -> Option<String> {
        self.presence(column).choose(|| self.value(column), otherwise)
    }

    pub fn position(&mut self) -> String {
        let positions =
            |picks: &[usize]| picks.iter().map(|&row| self.frame.positions[row]).collect::<Vec<_>>();
        self.rows.column("position".to_owned(), |picks| self.statement.bind(positions(picks)))
    }

    /// As [`Self::array`] for an `oid` or an `xid`, but a constant if every row picked has the same one.
    pub fn number(&mut self, alias: &str, wire: Wire, cells: &Cells) -> String {
        let mut picked = self.rows.picks.iter().map(|&row| cells.get(row));
        match picked.next().filter(|first| picked.all(|other| other == *first)).and_then(sql::integer) {
            Some(only) => format!("'{}'::{}", only as u32, wire.name),
            None => self.array(alias.to_owned(), wire, cells),
        }
    }

    /// Adds cells that go by the frame's rows, as a column of `i`.
    pub fn array(&mut self, alias: String, wire: Wire, cells: &Cells) -> String {
        self.rows.cells(&mut self.statement, alias, wire, cells)
    }

    /// For the FROM clause, once every value has been asked for. `i.n` is the place in the picks.
    pub fn relation(&self) -> String {
        self.rows.numbered()
    }

    pub fn unnumbered_relation(&self) -> String {
        self.rows.unnumbered()
    }
}
