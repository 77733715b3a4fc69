//! Rows that travel as one array for each column, and become the relation `i` of a statement.

use std::collections::BTreeMap;

use model::cells::Cells;

use crate::sql::{self, Statement, Wire};

pub enum Presence {
    Never,
    /// Where this condition holds.
    Sometimes(String),
    Always,
}

pub struct Relation<'a> {
    pub picks: &'a [usize],
    /// Each alias, and what gives its values.
    columns: BTreeMap<String, String>,
}

impl<'a> Relation<'a> {
    pub fn new(picks: &'a [usize]) -> Self {
        Self { picks, columns: BTreeMap::new() }
    }

    /// Adds a column, unless there is one of this alias. `bind` gives its array.
    pub fn column(&mut self, alias: String, bind: impl FnOnce(&[usize]) -> String) -> String {
        let column = format!("i.{alias}");
        self.columns.entry(alias).or_insert_with(|| format!("unnest({})", bind(self.picks)));
        column
    }

    /// Adds a column that has this value in every row.
    pub fn constant(&mut self, alias: String, value: String) -> String {
        let column = format!("i.{alias}");
        self.columns.insert(alias, value);
        column
    }

    /// Adds the picks of some cells as a column.
    pub fn cells(&mut self, statement: &mut Statement, alias: String, wire: Wire, cells: &Cells) -> String {
        self.column(alias, |picks| statement.array(wire, cells, picks))
    }

    /// In which of the picks something holds.
    pub fn presence(
        &mut self,
        statement: &mut Statement,
        alias: String,
        has: impl Fn(usize) -> bool,
    ) -> Presence {
        let picks = self.picks;
        let flags = || picks.iter().map(|&row| has(row));
        if !flags().any(|flag| flag) {
            Presence::Never
        } else if flags().all(|flag| flag) {
            Presence::Always
        } else {
            Presence::Sometimes(self.column(alias, |_| statement.bind(flags().collect::<Vec<_>>())))
        }
    }

    /// For the FROM clause, once every value has been asked for. `i.n` is the place in the picks.
    ///
    /// In a select list, `unnest` streams. In FROM it would first copy each array into a tuplestore.
    pub fn numbered(&self) -> String {
        self.select(Some(format!("generate_series(0, {} - 1) AS n", self.picks.len())))
    }

    /// Without `i.n`, which the server would compute even if nothing used it.
    pub fn unnumbered(&self) -> String {
        self.select(None)
    }

    fn select(&self, number: Option<String>) -> String {
        let columns = self.columns.iter().map(|(alias, values)| format!("{values} AS {alias}"));
        format!("(SELECT {}) i", sql::join(number.into_iter().chain(columns), ", ", ""))
    }
}

impl Presence {
    /// `then` where it holds, and `otherwise` elsewhere. None if it holds nowhere.
    pub fn choose(self, then: impl FnOnce() -> String, otherwise: &str) -> Option<String> {
        match self {
            Self::Never => None,
            Self::Always => Some(then()),
            Self::Sometimes(has) => Some(format!("CASE WHEN {has} THEN {} ELSE {otherwise} END", then())),
        }
    }
}
