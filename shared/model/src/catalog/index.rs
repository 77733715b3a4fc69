//! A table's indexes.

use serde::{Deserialize, Serialize};

use super::value_type::ValueType;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Index {
    pub name: String,
    /// Empty for an index with an expression in it.
    pub columns: Vec<usize>,
    /// Only for an index with an expression in it, unless that takes the whole row.
    #[serde(default)]
    pub parts: Vec<IndexPart>,
    /// The first column or expression, as SQL.
    pub leading: String,
    pub unique: bool,
    pub primary: bool,
    /// The condition of a partial index, as SQL.
    pub predicate: Option<String>,
    /// A B-tree in its columns' own order, which `ORDER BY` can use.
    pub sorted: bool,
}

impl Index {
    /// The columns that it is made of, inside expressions too, each once.
    pub fn used_columns(&self) -> Vec<usize> {
        let mut used = Vec::new();
        for column in self.columns.iter().chain(self.parts.iter().flat_map(|part| &part.columns)) {
            if !used.contains(column) {
                used.push(*column);
            }
        }
        used
    }

    /// Its columns up to the first expression.
    pub fn leading_columns(&self) -> impl Iterator<Item = usize> {
        let plain = self.parts.iter().take_while(|part| part.is_column).flat_map(|part| &part.columns);
        self.columns.iter().chain(plain).copied()
    }

    /// Its parts for a message, such as `tenant_id, lower(email)`.
    pub fn parts_text(&self) -> String {
        self.parts.iter().map(|part| part.sql.as_str()).collect::<Vec<_>>().join(", ")
    }
}

/// One of the values that an index compares.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct IndexPart {
    /// Over the bare names of `columns`.
    pub sql: String,
    pub columns: Vec<usize>,
    /// It is just a column, under that column's own collation.
    pub is_column: bool,
    /// The one that the index compares it under, as SQL.
    pub collation: Option<String>,
    pub value_type: ValueType,
}
