//! A table as the journal knows it.

use serde::{Deserialize, Serialize};

use crate::catalog::{Index, Table};
use crate::plan::{Fill, Node};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Shape {
    /// As it was when its rows were written.
    pub table: Table,
    /// The unique index by which an undo finds a row, as a place in the table's `indexes`.
    pub index: usize,
    /// The columns that name a row to people: those that the import matches on, or else the identity.
    pub key: Vec<usize>,
    /// The columns that tie a row to its tenant or its parent.
    pub scope: Vec<usize>,
}

impl Shape {
    /// Of a table that no record fills. None if it has no unique key.
    pub fn of_table(table: &Table) -> Option<Self> {
        total_index(table).or_else(|| full_index(table)).map(|index| Self::new(table, index))
    }

    /// None if its table has no unique key.
    pub fn of_node(node: &Node) -> Option<Self> {
        let table = &node.table;
        // Marking a row may take it out of a partial index.
        let own = node.key_index().filter(|index| index.predicate.is_none() || node.soft_delete().is_none());
        let own = || table.indexes.iter().position(|index| Some(&index.name) == own.map(|own| &own.name));
        let mut shape = Self::new(table, total_index(table).or_else(own).or_else(|| full_index(table))?);
        shape.scope = node.columns_where(Fill::is_scope);
        if !node.matching.columns().is_empty() {
            shape.key = node.matching.columns().to_vec();
        }
        Some(shape)
    }

    fn new(table: &Table, index: usize) -> Self {
        Self { table: table.clone(), index, key: table.indexes[index].used_columns(), scope: Vec::new() }
    }

    pub fn identity_index(&self) -> &Index {
        &self.table.indexes[self.index]
    }

    /// The columns that tell one row from all others.
    pub fn identity(&self) -> Vec<usize> {
        self.identity_index().used_columns()
    }

    /// The identity, the key and the scope, in the table's order.
    pub fn labels(&self) -> Vec<usize> {
        let mut labels = [self.identity(), self.key.clone(), self.scope.clone()].concat();
        labels.sort_unstable();
        labels.dedup();
        labels
    }

    /// The columns of a whole row: all but the generated ones that are no label.
    pub fn row(&self) -> Vec<usize> {
        let (columns, labels) = (&self.table.columns, self.labels());
        (0..columns.len()).filter(|column| !columns[*column].generated || labels.contains(column)).collect()
    }

    pub(super) fn is_same(&self, other: &Self) -> bool {
        (&self.table.name, self.index, &self.key, &self.scope)
            == (&other.table.name, other.index, &other.key, &other.scope)
    }
}

/// The primary key, or another that every row has.
fn total_index(table: &Table) -> Option<usize> {
    let is_total = |index: &Index| {
        index.predicate.is_none() && index.columns.iter().all(|&column| table.columns[column].not_null)
    };
    table.unique_indexes().find(|(_, index)| is_total(index)).map(|(place, _)| place)
}

/// One that a row has unless it holds a NULL.
fn full_index(table: &Table) -> Option<usize> {
    table.all_unique_indexes().find(|(_, index)| index.predicate.is_none()).map(|(place, _)| place)
}
