//! The rows that an attempt has for one table, and their way into a statement.

use std::collections::BTreeMap;

use model::catalog::ValueType;
use model::cells::{Cell, Cells};
use model::plan::{Fill, Node, Plan};
use sqlx::postgres::PgRow;

use super::writer::Writer;
use crate::sql::{self, Statement, Wire, quote};

/// Rows with their final values: names looked up, and links to their parents filled in.
pub struct Frame<'a> {
    pub writer: Writer<'a>,
    pub node: usize,
    /// Each row's place in the batch.
    pub rows: Vec<usize>,
    pub columns: Vec<Cells>,
    /// Each row's place among its siblings, where that is how it is matched.
    pub positions: Vec<i32>,
}

impl<'a> Frame<'a> {
    pub fn empty(writer: Writer<'a>, node: usize) -> Self {
        let columns = vec![Cells::default(); writer.plan.nodes[node].fills.len()];
        Self { writer, node, rows: Vec::new(), columns, positions: Vec::new() }
    }

    pub fn node(&self) -> &'a Node {
        &self.writer.plan.nodes[self.node]
    }
}

/// A column of a parent's row that a child's column takes its value from.
pub struct Link {
    pub child: usize,
    pub column: usize,
    pub parent_column: usize,
}

pub fn links(plan: &Plan, parent: usize) -> Vec<Link> {
    let of_child = |child: usize| {
        plan.nodes[child].fills.iter().enumerate().filter_map(move |(column, fill)| match *fill {
            Fill::Parent(parent_column) => Some(Link { child, column, parent_column }),
            _ => None,
        })
    };
    plan.children(parent).flat_map(of_child).collect()
}

/// What a statement reports of each row `t` that it finds or writes: the values for its children's links,
/// and then, for a root with `returning`, those columns as JSON.
pub struct Outputs(Vec<String>);

impl Outputs {
    pub fn of(frame: &Frame<'_>) -> Self {
        let (plan, node) = (frame.writer.plan, frame.node);
        let link = |link: Link| {
            let wire = Wire::of(&plan.nodes[link.child].table.columns[link.column].value_type);
            format!("{}::{}", stored(&plan.nodes[node], link.parent_column), wire.name)
        };
        let mut outputs: Vec<_> = links(plan, node).into_iter().map(link).collect();
        if node == 0 && !plan.returning.is_empty() {
            let columns: Vec<_> = plan.returning.iter().map(|&column| stored(plan.root(), column)).collect();
            outputs.push(format!("(SELECT row_to_json(r.*)::text FROM (SELECT {}) r)", columns.join(", ")));
        }
        Self(outputs)
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// To follow other items of a select list.
    pub fn selected(&self) -> String {
        self.0.iter().enumerate().map(|(n, output)| format!(", {output} AS o{n}")).collect()
    }

    /// To follow other items of a select list, over rows `s`.
    pub fn aggregated(&self) -> String {
        (0..self.0.len()).map(|n| format!(", array_agg(s.o{n})")).collect()
    }

    pub fn read(&self, row: &PgRow, first: usize) -> sqlx::Result<Vec<Cells>> {
        (0..self.0.len()).map(|n| sql::cells(row, first + n)).collect()
    }
}

/// A column of the stored row `t`.
pub fn stored(node: &Node, column: usize) -> String {
    format!("t.{}", quote(&node.table.columns[column].name))
}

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
            _ => {
                let cells = &self.frame.columns[column];
                sql::typed(&self.array(format!("c{column}"), Wire::of(value_type), cells), value_type)
            }
        }
    }

    pub fn presence(&mut self, column: usize) -> Presence {
        if matches!(self.node.fills[column], Fill::Constant(_) | Fill::ImportId) {
            return Presence::Always;
        }
        let (cells, alias) = (&self.frame.columns[column], format!("p{column}"));
        let has = |&row: &usize| cells.get(row) != Cell::Absent;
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
