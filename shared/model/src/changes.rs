//! An import's changes as clients see them.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString};
use utoipa::ToSchema;

use crate::journal::{Action, ColumnSummary, Summary, TableSummary};

/// What became of a row. Marking it under `soft_delete` is a delete.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema, Display, EnumString)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum ChangeAction {
    Insert,
    Update,
    Delete,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct ChangeSummary {
    /// Those in which a row changed.
    pub tables: BTreeMap<String, TableChanges>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct TableChanges {
    pub inserted: u64,
    pub updated: u64,
    /// With those marked under `soft_delete`.
    pub deleted: u64,
    /// Those that updates changed.
    pub columns: BTreeMap<String, ColumnSummary>,
}

impl ChangeAction {
    /// None for rows that did not change.
    pub fn of(action: Action) -> Option<Self> {
        match action {
            Action::Insert => Some(Self::Insert),
            Action::Update => Some(Self::Update),
            Action::Mark | Action::Delete => Some(Self::Delete),
            Action::Keep => None,
        }
    }
}

impl TableChanges {
    pub fn rows(&self) -> u64 {
        self.inserted + self.updated + self.deleted
    }
}

impl From<Summary> for ChangeSummary {
    fn from(summary: Summary) -> Self {
        let tables = summary.tables.into_iter().map(|(name, table)| {
            let TableSummary { inserted, updated, deleted, marked, columns, .. } = table;
            (name, TableChanges { inserted, updated, deleted: deleted + marked, columns })
        });
        Self { tables: tables.filter(|(_, table)| table.rows() > 0).collect() }
    }
}
