//! A target as its author wrote it. `plan` holds what it means for a given catalog.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::Notice;
use crate::options::Blank;

/// The line between several targets in one file.
pub const SEPARATOR: &str = "---";

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// Declares a part of a target: unknown keys are refused, and what was left out stays out when shown.
macro_rules! section {
    ($(#[$doc:meta])* $name:ident { $($(#[$attribute:meta])* $field:ident: $type:ty,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
        #[serde(default, deny_unknown_fields)]
        pub struct $name {
            $($(#[$attribute])* #[serde(skip_serializing_if = "is_default")] pub $field: $type,)*
        }
    };
}

section! {
    /// Where records go.
    Target {
        name: String,
        table: String,
        /// In place of `table`, for a set: the target for each pattern of a file's name.
        files: IndexMap<String, String>,
        key: Vec<String>,
        params: Vec<String>,
        once: Vec<String>,
        finalize: Option<String>,
        writable: Option<Vec<String>>,
        ignore: Vec<String>,
        group_by: Vec<String>,
        filter: Option<String>,
        newer: Option<String>,
        soft_delete: Option<String>,
        options: IndexMap<String, Value>,
        /// The privileged options that any caller may give.
        allow: Vec<String>,
        role: Option<String>,
        settings: IndexMap<String, Value>,
        fields: IndexMap<String, FieldRule>,
        columns: IndexMap<String, ColumnRule>,
        children: IndexMap<String, Child>,
        lookups: IndexMap<String, LookupRule>,
        attachments: Option<AttachmentRule>,
    }
}

section! {
    /// An array of child records.
    Child {
        table: String,
        key: Vec<String>,
        absent: Absent,
        writable: Option<Vec<String>>,
        ignore: Vec<String>,
        group_by: Vec<String>,
        split: Option<String>,
        soft_delete: Option<String>,
        fields: IndexMap<String, FieldRule>,
        /// The parent's column for each linking column of the child.
        parent: IndexMap<String, String>,
        columns: IndexMap<String, ColumnRule>,
        children: IndexMap<String, Child>,
    }
}

section! {
    /// Where a column's value comes from.
    ColumnRule {
        from: Option<Names>,
        param: Option<String>,
        value: Option<Value>,
        ordinal: bool,
        import_id: bool,
        truncate_bytes: Option<u32>,
        lookup: Option<String>,
        attachment: bool,
        trim: Option<bool>,
        blank: Option<Blank>,
        values: IndexMap<String, Value>,
        split: Option<String>,
        default: Option<Value>,
        update: Update,
        now: Option<Now>,
        sql: Option<String>,
        occurrence: bool,
        label: Option<String>,
        description: Option<String>,
    }
}

section! {
    /// A field that expressions can name.
    FieldRule {
        from: Option<String>,
        r#type: Option<String>,
        label: Option<String>,
        description: Option<String>,
    }
}

section! {
    /// Where attachments go.
    AttachmentRule {
        store: String,
    }
}

section! {
    /// How a name becomes an id.
    LookupRule {
        table: String,
        r#match: Names,
        value: String,
        ignore_case: bool,
        missing: Missing,
        r#where: IndexMap<String, Value>,
        synonyms: Option<SynonymRule>,
        create: IndexMap<String, Value>,
    }
}

section! {
    SynonymRule {
        table: String,
        r#match: String,
        value: String,
    }
}

/// One name, or a list of them. It is shown as it was written.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged, expecting = "give a name, or a list of names")]
pub enum Names {
    One(String),
    Several(Vec<String>),
}

impl Default for Names {
    fn default() -> Self {
        Self::One(String::new())
    }
}

impl Names {
    pub fn all(&self) -> &[String] {
        match self {
            Self::One(name) => std::slice::from_ref(name),
            Self::Several(names) => names,
        }
    }
}

/// When an update writes a column.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Update {
    #[default]
    Always,
    Never,
    IfNull,
}

/// When a column takes the time of the write.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Now {
    Insert,
    /// On insert, and whenever the row changes for another reason.
    Change,
}

/// What becomes of stored children that a record's array lacks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Absent {
    #[default]
    Delete,
    Keep,
}

/// What a lookup does with a name that it does not find.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Missing {
    #[default]
    Reject,
    Null,
    Create,
}

/// What a target's `allow` may list besides options: the uses of an import's journal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr, strum::VariantNames)]
#[strum(serialize_all = "lowercase")]
pub enum Right {
    Changes,
    Undo,
}

impl Target {
    /// The target that `table=` stands for, named after the table's own name.
    pub fn inferred(table: String, bare_name: &str) -> Self {
        let name = bare_name.to_lowercase().chars().map(|c| if is_name_char(c) { c } else { '_' }).collect();
        Self { name, table, ..Self::default() }
    }

    /// A valid name for a target that tells this table from others, whatever its alphabet.
    pub fn name_for(bare_name: &str) -> String {
        let mut name = Self::inferred(String::new(), &deunicode::deunicode(bare_name)).name;
        name.truncate(90);
        name
    }

    pub fn is_set(&self) -> bool {
        !self.files.is_empty()
    }

    pub fn is_valid_name(name: &str) -> bool {
        (1..=100).contains(&name.len()) && name.chars().all(is_name_char)
    }
}

fn is_name_char(c: char) -> bool {
    matches!(c, 'a'..='z' | '0'..='9' | '_' | '-')
}

/// A stored target, as the API gives it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct StoredTarget {
    #[serde(flatten)]
    pub target: Value,
    pub version: i32,
    /// Given by `PUT` alone.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<Notice>,
}
