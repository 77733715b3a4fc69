//! A target resolved against the catalog: all that is needed to turn records into rows.
//!
//! An import's plan is recorded once, before its first chunk is cut, so every chunk is read the same way. Later
//! releases read it for as long as the import is kept, so a new field here, in `catalog` or in `layout` needs a default,
//! and a new [`version::PLAN`](crate::version::PLAN).

use serde::{Deserialize, Serialize};

use crate::catalog::{Index, Name, Table, ValueType};
use crate::layout::Download;
use crate::limits::ChunkRows;
use crate::target::{Absent, Missing};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Plan {
    /// The root first, and each parent before its children. A flat table is one node.
    pub nodes: Vec<Node>,
    pub lookups: Vec<Lookup>,
    pub finalize: Option<Name>,
    pub attachments: Option<Attachments>,
    pub actor: Actor,
    /// The root's columns to report for each record.
    pub returning: Vec<usize>,
    /// Recorded with the layout, if the file's lines are rejects.
    #[serde(default)]
    pub download: Option<Download>,
    /// Recorded with the layout, so that every cutter makes the same chunks.
    #[serde(default)]
    pub chunk_rows: Option<ChunkRows>,
    /// Recorded with the layout: the file is read with a decimal point that its first records did not prove.
    #[serde(default)]
    pub presumes_decimal: bool,
}

impl Plan {
    pub fn root(&self) -> &Node {
        &self.nodes[0]
    }

    pub fn children(&self, node: usize) -> impl Iterator<Item = usize> + Send + '_ {
        (0..self.nodes.len()).filter(move |&child| self.nodes[child].parent == Some(node))
    }

    /// The type of a column's staged values: for a lookup, that of the names that it matches.
    pub fn staged_type(&self, node: usize, column: usize) -> &ValueType {
        let node = &self.nodes[node];
        match node.fills[column].lookup() {
            Some(lookup) => &self.lookups[lookup].name_type,
            None => &node.table.columns[column].value_type,
        }
    }

    /// Whether a record may need one from a later chunk, so that chunks cannot commit apart.
    pub fn needs_single_transaction(&self) -> bool {
        self.root().table.refers_to_itself()
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Attachments {
    pub store: String,
    /// Starts every key: the store's path within its bucket.
    pub prefix: String,
    /// Each as a node and one of its columns.
    pub columns: Vec<(usize, usize)>,
}

/// Who reads and writes the user's tables. By default, Longshore's own login.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Actor {
    pub role: Option<String>,
    /// Each name with its value.
    pub settings: Vec<(String, String)>,
}

/// One table of the tree, and how a record fills it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Node {
    /// The parent record's field that holds these records. Empty for the root.
    pub field: String,
    pub parent: Option<usize>,
    pub table: Table,
    /// One for each of the table's columns.
    pub fills: Vec<Fill>,
    /// The key that the target or the request names.
    pub named_key: Option<Vec<usize>>,
    pub matching: Matching,
    /// Fields to drop.
    pub ignore: Vec<String>,
    pub group_by: Vec<String>,
    pub absent: Absent,
}

impl Node {
    /// The columns whose fill passes a test.
    pub fn columns_where(&self, test: impl Fn(&Fill) -> bool) -> Vec<usize> {
        (0..self.fills.len()).filter(|&column| test(&self.fills[column])).collect()
    }

    /// The unique index that the key is under.
    pub fn key_index(&self) -> Option<&Index> {
        let Matching::Key { index: Some(index), .. } = self.matching else { return None };
        self.table.indexes.get(index)
    }

    /// The key's columns whose values come with each record.
    pub fn staged_key(&self) -> Vec<usize> {
        self.matching.columns().iter().copied().filter(|&column| self.fills[column].is_staged()).collect()
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Matching {
    /// Every record is a new row.
    #[default]
    Append,
    /// By these columns, within the scope. `index` is a place in the table's `indexes`.
    Key { columns: Vec<usize>, index: Option<usize> },
    /// Children with no key: the nth in the record is the nth stored.
    Position,
}

impl Matching {
    pub fn columns(&self) -> &[usize] {
        if let Self::Key { columns, .. } = self { columns } else { &[] }
    }
}

/// Where a column's value comes from.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Fill {
    Field(Field),
    /// The position among its siblings, from 1. For the root, the record's index.
    Ordinal,
    /// A param or a `value`, which scopes the table.
    Constant(String),
    ImportId,
    /// The value of this column of the parent's row.
    Parent(usize),
    /// The database computes it, and a field of its name is ignored.
    Generated,
    /// Not `writable`.
    Closed,
}

impl Fill {
    pub fn is_staged(&self) -> bool {
        matches!(self, Self::Field(_) | Self::Ordinal)
    }

    /// Whether every match, update and delete includes this column.
    pub fn is_scope(&self) -> bool {
        matches!(self, Self::Constant(_) | Self::Parent(_))
    }

    pub fn lookup(&self) -> Option<usize> {
        if let Self::Field(field) = self { field.lookup } else { None }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Field {
    /// A field's name, a JSON pointer or `.`. With none, the column's own name is matched.
    pub from: Option<String>,
    pub truncate_bytes: Option<u32>,
    /// A place in the plan's `lookups`.
    pub lookup: Option<usize>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Lookup {
    pub name: String,
    pub source: NameSource,
    pub synonyms: Option<NameSource>,
    pub name_type: ValueType,
    pub ignore_case: bool,
    /// The target's `where`.
    pub scope: Vec<Constant>,
    pub missing: Missing,
    pub create: Vec<Constant>,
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
