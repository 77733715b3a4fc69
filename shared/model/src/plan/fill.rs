//! Where a column's value comes from.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::catalog::ValueType;
use crate::options::Blank;
use crate::target::{Now, Update};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Fill {
    Field(Field),
    /// The result of `sql`, worked out at staging.
    Computed(Computed),
    /// The position among its siblings, from 1. For the root, the record's index.
    Ordinal,
    /// The record's place among those of its file that have the rest of its key, from 1.
    Occurrence,
    /// A param or a `value`, which scopes the table.
    Constant(String),
    ImportId,
    /// The time of the write.
    Now(Now),
    /// The `soft_delete` column, which marks a row in place of its deletion.
    SoftDelete,
    /// The value of this column of the parent's row.
    Parent(usize),
    /// The database computes it, and a field of its name is ignored.
    Generated,
    /// Not `writable`.
    Closed,
}

impl Fill {
    /// Whether each record has its own value for it, in the batch that is written.
    pub fn is_staged(&self) -> bool {
        matches!(self, Self::Field(_) | Self::Computed(_) | Self::Ordinal | Self::Occurrence)
    }

    /// Whether every match, update and delete includes this column.
    pub fn is_scope(&self) -> bool {
        matches!(self, Self::Constant(_) | Self::Parent(_))
    }

    /// Whether a record may have a value for it that only a new row takes.
    pub fn can_stand_in(&self) -> bool {
        matches!(self, Self::Computed(_) | Self::Field(Field { default: Some(_), .. }))
    }

    pub fn lookup(&self) -> Option<usize> {
        match self {
            Self::Field(Field { lookup, .. }) | Self::Computed(Computed { lookup, .. }) => *lookup,
            _ => None,
        }
    }

    /// Whether each record stages the very value that is written.
    pub fn is_as_staged(&self) -> bool {
        self.is_staged() && self.lookup().is_none()
    }

    pub fn update(&self) -> Update {
        match self {
            Self::Field(Field { update, .. }) | Self::Computed(Computed { update, .. }) => *update,
            _ => Update::Always,
        }
    }
}

/// How a field is found and read.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Field {
    /// A field's name, a JSON pointer or `.`. With none, the column's own name is matched.
    pub from: Option<String>,
    pub truncate_bytes: Option<u32>,
    /// A place in the plan's `lookups`.
    pub lookup: Option<usize>,
    /// With none, the option decides.
    pub trim: Option<bool>,
    /// With none, the option decides.
    pub blank: Option<Blank>,
    /// The replacement for each whole field.
    pub values: BTreeMap<String, String>,
    pub split: Option<String>,
    /// For a lookup, a name.
    pub default: Option<String>,
    pub update: Update,
    /// What people call it.
    pub label: Option<String>,
    pub description: Option<String>,
    /// `from` is that of a `map` option.
    pub is_mapped: bool,
}

impl Field {
    /// A further name by which a file may give it.
    pub fn alias(&self) -> Option<&str> {
        let is_whole = self.from.as_deref().is_none_or(|from| !from.starts_with('/') && from != ".");
        self.label.as_deref().filter(|_| is_whole && !self.is_mapped)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Computed {
    pub expression: Expression,
    /// Its result is a string, which is read as a field would be.
    pub gives_text: bool,
    pub lookup: Option<usize>,
    pub update: Update,
}

/// The admin's SQL.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Expression {
    pub sql: String,
    /// The slots of the inputs that it uses.
    pub inputs: Vec<usize>,
}

/// A field that is read for staging to use, and is not itself written.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Input {
    pub purpose: Purpose,
    /// Its name in `[fields]`, or else the name of its lookup's column.
    pub name: String,
    pub value_type: ValueType,
    /// Its `from` is always given.
    pub field: Field,
    /// For one of the `[fields]` of a node above: that node, and the slot whose value a row that lacks the field takes.
    pub inherited: Option<(usize, usize)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Purpose {
    /// One of `[fields]`. The file's field still fills a column that it matches.
    Expression,
    /// A later part of the name that this column looks up. The first is in the column's own slot.
    NamePart(usize),
}
