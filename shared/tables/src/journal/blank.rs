//! Whether an import can keep a journal, and the page that its records start from.

use model::catalog::{Name, Table};
use model::cells::Cell;
use model::journal::{Page, Shape, Summary, Values};
use model::plan::{Followed, Node, Plan};

use super::given::ROOM;

/// A page with a shape for each node, in the plan's order. None if no journal is kept: if one was wanted, the summary
/// then has a gap.
pub fn blank_page(plan: &Plan, summary: &mut Summary) -> Option<Page> {
    let journaling = plan.journal.as_ref().filter(|_| summary.gap.is_none())?;
    let shape = |node: &Node| Shape::of_node(node).ok_or_else(|| keyless(&node.table.name));
    let shapes = journaling.obstacle.clone().map_or_else(|| plan.nodes.iter().map(shape).collect(), Err);
    let shapes = shapes.map_err(|reason| summary.gap = Some(reason)).ok()?;
    Some(Page { shapes, ..Page::default() })
}

pub fn keyless(table: &Name) -> String {
    format!("table {table} has no unique key")
}

/// Why a row cannot be journaled.
#[derive(Debug)]
pub enum Gap {
    /// With fewer records at a time, it may be.
    TooLarge,
    Because(String),
}

impl Gap {
    pub fn reason(self) -> String {
        match self {
            Self::TooLarge => format!("rows that had to be written together held over {} MiB", ROOM >> 20),
            Self::Because(reason) => reason,
        }
    }
}

/// Fails if an undo could not find one of the page's rows again.
pub fn ensure_identified(page: &Page) -> Result<(), Gap> {
    for part in page.parts() {
        let shape = &page.shapes[part.shape];
        for column in shape.identity().into_iter().filter(|&column| !shape.table.columns[column].not_null) {
            let has_value =
                |row| part.values(column).is_some_and(|values| values.last(row).value().is_some());
            if !(0..part.len()).all(has_value) {
                return Err(unidentified(shape));
            }
        }
    }
    Ok(())
}

pub fn unidentified(shape: &Shape) -> Gap {
    Gap::Because(format!("a row of table {} has a NULL in its unique key", shape.table.name))
}

/// Fails if foreign keys have carried an update on to other rows, in a way that taking it back would not mend.
pub fn ensure_none_cleared(followed: &Followed, table: &Table, values: &Values) -> Result<(), Gap> {
    let (name, column) = (&table.name, &table.columns[values.column].name);
    let clears =
        |row| values.is_changed(row) && followed.clears_others(column, values.new.get(row) == Cell::Null);
    match !followed.is_empty() && (0..values.old.len()).any(clears) {
        true => Err(Gap::Because(format!("a foreign key clears other rows when {column} of {name} changes"))),
        false => Ok(()),
    }
}
