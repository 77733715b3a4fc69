//! The rows that an attempt has for one table, and what statements report of them.

mod input;

use std::borrow::Cow;

use model::catalog::Kind;
use model::cells::{Cell, Cells};
use model::plan::{Fill, Node, Plan};
use sqlx::postgres::PgRow;

pub use self::input::Input;
use super::writer::Writer;
use crate::sql::{self, Wire};

/// Rows with their final values: names looked up, and links to their parents filled in.
pub struct Frame<'a> {
    pub writer: Writer<'a>,
    pub node: usize,
    /// Each row's place in the batch.
    pub rows: Vec<usize>,
    /// By the node's slots.
    pub columns: Vec<Cow<'a, Cells>>,
    /// Each row's place among its siblings, where that is how it is matched.
    pub positions: Vec<i32>,
}

impl<'a> Frame<'a> {
    pub fn empty(writer: Writer<'a>, node: usize) -> Self {
        let columns = vec![Cow::default(); writer.plan.nodes[node].slot_count()];
        Self { writer, node, rows: Vec::new(), columns, positions: Vec::new() }
    }

    pub fn node(&self) -> &'a Node {
        &self.writer.plan.nodes[self.node]
    }

    /// The binary form of a column that has one value in all rows, for the kinds that params usually have.
    pub fn constant(&self, column: usize) -> Option<Vec<u8>> {
        let kind = &self.node().table.columns[column].value_type.kind;
        let is_usual = kind.is_integer() || matches!(kind, Kind::Uuid | Kind::Text { .. });
        match &self.node().fills[column] {
            Fill::Constant(text) if is_usual => records::staged_form(text, kind),
            Fill::ImportId if is_usual => records::staged_form(&self.writer.import.to_string(), kind),
            _ => None,
        }
    }

    /// A cell as an update takes it: a stand-in is absent.
    #[inline]
    pub fn for_update(&self, row: usize, column: usize) -> Cell<'_> {
        match self.node().stand_in_slot(column) {
            Some(marks) if self.columns[marks].get(row) != Cell::Absent => Cell::Absent,
            _ => self.columns[column].get(row),
        }
    }

    /// Likewise, a whole column.
    pub fn all_for_update(&self, column: usize) -> Cow<'_, Cells> {
        let cells = &*self.columns[column];
        match self.node().stand_in_slot(column) {
            Some(_) => Cow::Owned((0..cells.len()).map(|row| self.for_update(row, column)).collect()),
            None => Cow::Borrowed(cells),
        }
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
    sql::stored(&node.table.columns[column])
}
