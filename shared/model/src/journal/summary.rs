//! What a journal holds, in counts. It is a part of the tally, so it commits with the pages.

use std::collections::BTreeMap;
use std::ops::AddAssign;

use serde::{Deserialize, Serialize};

use super::{Action, Page};
use crate::catalog::Name;
use crate::cells::Cell;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Summary {
    /// The root rows, which are an undo's records.
    pub records: u64,
    pub tables: BTreeMap<String, TableSummary>,
    /// Why something was written that could not be journaled. The import then has no journal.
    pub gap: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct TableSummary {
    pub name: Name,
    /// The table's, when its rows were written.
    pub signature: String,
    pub inserted: u64,
    pub updated: u64,
    pub deleted: u64,
    /// By `soft_delete`. They are not among `deleted`.
    pub marked: u64,
    /// Those that updates changed.
    pub columns: BTreeMap<String, ColumnSummary>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, utoipa::ToSchema)]
#[serde(default)]
pub struct ColumnSummary {
    /// The rows in which an update changed it.
    pub changed: u64,
    /// Those of them in which it became NULL.
    pub cleared: u64,
}

impl Summary {
    pub fn of(page: &Page) -> Self {
        let mut summary = Self { records: page.root_count(), ..Self::default() };
        for part in page.parts() {
            let (table, rows) = (&page.shapes[part.shape].table, part.len() as u64);
            let own = summary.tables.entry(table.name.to_string()).or_default();
            (own.name, own.signature) = (table.name.clone(), table.signature.clone());
            match part.action {
                Action::Insert => own.inserted += rows,
                Action::Update => own.updated += rows,
                Action::Mark => own.marked += rows,
                Action::Delete => own.deleted += rows,
                Action::Keep => {}
            }
            for values in part.columns.iter().filter(|_| part.action == Action::Update) {
                let mut counts = ColumnSummary::default();
                for row in (0..values.old.len()).filter(|&row| values.is_changed(row)) {
                    counts.changed += 1;
                    counts.cleared += u64::from(values.new.get(row) == Cell::Null);
                }
                if counts.changed > 0 {
                    *own.columns.entry(table.columns[values.column].name.clone()).or_default() += counts;
                }
            }
        }
        summary
    }
}

impl AddAssign for Summary {
    fn add_assign(&mut self, other: Self) {
        self.records += other.records;
        self.gap = self.gap.take().or(other.gap);
        for (name, theirs) in other.tables {
            let ours = self.tables.entry(name.clone()).or_default();
            if !ours.signature.is_empty() && ours.signature != theirs.signature {
                self.gap.get_or_insert(format!("table {name} was altered while it ran"));
            }
            (ours.name, ours.signature) = (theirs.name, theirs.signature);
            ours.inserted += theirs.inserted;
            ours.updated += theirs.updated;
            ours.deleted += theirs.deleted;
            ours.marked += theirs.marked;
            for (column, counts) in theirs.columns {
                *ours.columns.entry(column).or_default() += counts;
            }
        }
    }
}

impl AddAssign for ColumnSummary {
    fn add_assign(&mut self, other: Self) {
        self.changed += other.changed;
        self.cleared += other.cleared;
    }
}
