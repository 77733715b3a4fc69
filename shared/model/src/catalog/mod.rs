//! What PostgreSQL's catalog says of a user's table. Columns are referred to by their place in `columns`.

mod index;
mod name;
mod value_type;

use serde::{Deserialize, Serialize};

pub use self::index::{Index, IndexPart};
pub use self::name::Name;
pub use self::value_type::{Kind, ValueType};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Table {
    pub name: Name,
    pub columns: Vec<Column>,
    /// The primary key first, then the others from oldest to newest.
    pub indexes: Vec<Index>,
    pub checks: Vec<Check>,
    pub foreign_keys: Vec<ForeignKey>,
    pub partitioned: bool,
    /// A trigger may change a row before its constraints are checked.
    pub has_before_trigger: bool,
    /// No trigger of its users' fires on an update.
    #[serde(default)]
    pub lacks_update_triggers: bool,
    /// Nor on anything else, and it has no rule.
    #[serde(default)]
    pub lacks_triggers: bool,
    /// COPY passes over rules, and is refused under row-level security.
    pub has_rules_or_policies: bool,
    /// A check, of the table or of a domain, calls a function that can see the statement's earlier rows.
    pub has_volatile_check: bool,
    /// Changes when the columns or the unique indexes do, or when rules or row-level security come in.
    pub signature: String,
}

impl Table {
    pub fn position(&self, column: &str) -> Option<usize> {
        self.columns.iter().position(|c| c.name == column)
    }

    /// The column that a person means by `name`: letter for letter, or else as SQL would fold it.
    pub fn find(&self, name: &str) -> Option<usize> {
        self.position(name).or_else(|| self.position(&name.to_ascii_lowercase()))
    }

    pub fn column_names(&self) -> impl Iterator<Item = &str> {
        self.columns.iter().map(|c| c.name.as_str())
    }

    pub fn names_of(&self, columns: &[usize]) -> Vec<String> {
        columns.iter().map(|&c| self.columns[c].name.clone()).collect()
    }

    /// Those that can hold a key, each with its place in `indexes`.
    pub fn unique_indexes(&self) -> impl Iterator<Item = (usize, &Index)> {
        self.indexes.iter().enumerate().filter(|(_, index)| index.unique && !index.columns.is_empty())
    }

    /// The unique indexes on expressions, each with its place in `indexes`. They hold a key only if it is named.
    pub fn unique_expression_indexes(&self) -> impl Iterator<Item = (usize, &Index)> {
        let uses_columns = |index: &Index| index.parts.iter().any(|part| !part.columns.is_empty());
        self.indexes.iter().enumerate().filter(move |(_, index)| index.unique && uses_columns(index))
    }

    /// Those on columns, and then those on expressions.
    pub fn all_unique_indexes(&self) -> impl Iterator<Item = (usize, &Index)> {
        self.unique_indexes().chain(self.unique_expression_indexes())
    }

    pub fn refers_to_itself(&self) -> bool {
        self.foreign_keys.iter().any(|key| key.references == self.name)
    }

    pub fn cascades_to_itself(&self) -> bool {
        self.foreign_keys.iter().any(|key| key.cascades && key.references == self.name)
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Column {
    pub name: String,
    pub value_type: ValueType,
    pub not_null: bool,
    /// As SQL, if it is not the type's own.
    #[serde(default)]
    pub collation: Option<String>,
    /// As an SQL expression.
    pub default: Option<String>,
    pub generated: bool,
    pub is_identity: bool,
    pub identity_always: bool,
    /// The sequence behind a serial or identity column, as SQL.
    pub sequence: Option<String>,
    /// Where that sequence is heading.
    pub sequence_end: Option<SequenceEnd>,
}

impl Column {
    /// Whether a new row must be given a value for it.
    pub fn is_required(&self) -> bool {
        self.not_null && self.default.is_none()
    }
}

/// The last value that a sequence can give.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SequenceEnd {
    UpTo(i64),
    DownTo(i64),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Check {
    pub name: String,
    pub columns: Vec<usize>,
    pub expression: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ForeignKey {
    pub name: String,
    pub columns: Vec<usize>,
    pub references: Name,
    pub referenced_columns: Vec<String>,
    /// `ON DELETE CASCADE`.
    #[serde(default)]
    pub cascades: bool,
    /// Any `ON DELETE` but `NO ACTION`. None of those can be deferred.
    #[serde(default)]
    pub acts_on_delete: bool,
    /// `ON UPDATE CASCADE`, `SET NULL` or `SET DEFAULT`.
    #[serde(default)]
    pub acts_on_update: bool,
    /// It does not just look for equal values of one type: it has a `PERIOD`, or compares as another type does.
    #[serde(default)]
    pub is_inexact: bool,
    #[serde(default)]
    pub is_deferrable: bool,
}
