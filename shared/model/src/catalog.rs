//! What PostgreSQL's catalog says of a user's table. Columns are referred to by their place in `columns`.

use std::fmt;

use serde::{Deserialize, Serialize};

/// An unquoted name in a schema.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Name {
    pub schema: String,
    pub name: String,
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.schema, self.name)
    }
}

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

/// The last value that a sequence can give.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SequenceEnd {
    UpTo(i64),
    DownTo(i64),
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct ValueType {
    /// The type as SQL, with its modifiers.
    pub sql: String,
    /// For a domain, the kind of its base type.
    pub kind: Kind,
    pub is_domain: bool,
    /// The type itself, or a domain's base type.
    pub base: Name,
    /// Where the base type's comparisons live, which need not be on the search path.
    pub operator_schema: String,
    /// A collation under which different strings can be equal, as SQL.
    pub loose_collation: Option<String>,
    /// Where equal values can print differently: SQL that gives one text for them all, from the text `v`.
    pub canonical: Option<String>,
}

/// How a value is read and staged.
///
/// Kinds up to `Uuid` are checked in Rust and staged in PostgreSQL's binary format. The rest are staged as
/// the text that PostgreSQL's input function takes, and the server checks them.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Bool,
    Int2,
    Int4,
    Int8,
    Float4,
    Float8,
    /// With its precision and scale, if it has them. Staged values are already rounded.
    Numeric(Option<(u16, i16)>),
    /// `text`, `varchar(limit)`, or `char(limit)` if `padded`. Staged without padding.
    Text {
        limit: Option<u32>,
        padded: bool,
    },
    Date,
    /// With its digits after the second, if limited. Staged values are already rounded.
    Timestamp(Option<u8>),
    TimestampTz(Option<u8>),
    Uuid,
    /// `json` or `jsonb`.
    Json,
    Array(Box<Kind>),
    /// With the kind of its bounds.
    Range(Box<Kind>),
    Multirange(Box<Kind>),
    /// With the kinds of its fields.
    Composite(Vec<Kind>),
    Time,
    TimeTz,
    Money,
    /// With PostgreSQL's mask of the fields that it keeps, as in `interval day to hour`.
    Interval(u16),
    /// `bytea`.
    Bytes,
    /// `name` or `"char"`, which hold this many bytes.
    ShortText(u32),
    /// A string type of an extension, such as `citext`: spaces count, and `""` is a value.
    OtherText,
    #[default]
    Other,
}

impl Kind {
    pub fn is_read_by_server(&self) -> bool {
        use Kind::*;
        matches!(self, Json | Array(_) | Range(_) | Multirange(_) | Composite(_))
            || matches!(self, Time | TimeTz | Money | Interval(_) | Bytes | ShortText(_) | OtherText | Other)
    }

    /// Whether the test holds for any of the single values that a value of this kind is made of.
    pub fn holds(&self, test: fn(&Self) -> bool) -> bool {
        match self {
            Self::Array(part) | Self::Range(part) | Self::Multirange(part) => part.holds(test),
            Self::Composite(fields) => fields.iter().any(|field| field.holds(test)),
            single => test(single),
        }
    }

    /// Whether PostgreSQL, given the file's own text, might guess at it or drop a part of it.
    pub fn can_be_misread(&self) -> bool {
        use Kind::*;
        self.holds(|kind| {
            matches!(kind, Date | Timestamp(_) | TimestampTz(_) | Time | TimeTz | Money | ShortText(_))
                || matches!(kind, Interval(_) | Bytes)
        })
    }

    pub fn is_text(&self) -> bool {
        matches!(self, Self::Text { .. } | Self::ShortText(_) | Self::OtherText)
    }

    pub fn is_integer(&self) -> bool {
        matches!(self, Self::Int2 | Self::Int4 | Self::Int8)
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Index {
    pub name: String,
    /// Empty for an index with an expression in it.
    pub columns: Vec<usize>,
    /// The first column or expression, as SQL.
    pub leading: String,
    pub unique: bool,
    pub primary: bool,
    /// The condition of a partial index, as SQL.
    pub predicate: Option<String>,
    /// A B-tree in its columns' own order, which `ORDER BY` can use.
    pub sorted: bool,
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
    /// It does not just look for equal values of one type: it has a `PERIOD`, or compares as another type does.
    #[serde(default)]
    pub is_inexact: bool,
}
