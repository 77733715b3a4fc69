//! How a name becomes an id.

use serde::{Deserialize, Serialize};

use crate::catalog::{Name, ValueType};
use crate::target::Missing;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Lookup {
    pub name: String,
    pub source: NameSource,
    pub synonyms: Option<NameSource>,
    /// Where a name has several parts, the type of the first.
    pub name_type: ValueType,
    #[serde(default)]
    pub later_parts: Vec<Part>,
    pub ignore_case: bool,
    /// The target's `where`.
    pub scope: Vec<Constant>,
    /// Those of them that are params, if no column of the root takes one.
    #[serde(default)]
    pub root_scope: Vec<Constant>,
    /// The rest of its `where`.
    #[serde(default)]
    pub null_tests: Vec<NullTest>,
    pub missing: Missing,
    pub create: Vec<Constant>,
    /// The rest of its `create`: the columns that take the time of the write.
    #[serde(default)]
    pub stamps: Vec<Part>,
    /// The tables that it searches, those behind its views too.
    #[serde(default)]
    pub reads: Vec<Name>,
}

impl Lookup {
    /// The column and the type of each part of a name.
    pub fn parts(&self) -> Vec<(&str, &ValueType)> {
        let later = self.later_parts.iter().map(|part| (part.column.as_str(), &part.value_type));
        [(self.source.name_column.as_str(), &self.name_type)].into_iter().chain(later).collect()
    }

    /// Those of its `where`.
    pub fn tested_columns(&self) -> Vec<&str> {
        let constants = self.scope.iter().map(|constant| constant.column.as_str());
        constants.chain(self.null_tests.iter().map(|test| test.column.as_str())).collect()
    }
}

/// A column of `match` or `create`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Part {
    pub column: String,
    pub value_type: ValueType,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct NullTest {
    pub column: String,
    pub value_type: ValueType,
    pub is_null: bool,
}

/// A table with a column of names and a column of the ids that they stand for.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct NameSource {
    pub table: Name,
    pub name_column: String,
    pub id_column: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Constant {
    pub column: String,
    pub value_type: ValueType,
    pub text: String,
}
