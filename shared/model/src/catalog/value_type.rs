//! A type, and how its values are read.

use serde::{Deserialize, Serialize};

use super::name::Name;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct ValueType {
    /// The type as SQL, with its modifiers.
    pub sql: String,
    /// For a domain, the kind of its base type.
    pub kind: Kind,
    pub is_domain: bool,
    /// It is an enum, or a domain over one.
    #[serde(default)]
    pub is_enum: bool,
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
    /// `text`, `varchar(limit)`, or `char(limit)` if `padded`. Staged without the padding that a limit gives.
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

    /// A date, or a timestamp with or without a zone.
    pub fn is_moment(&self) -> bool {
        matches!(self, Self::Date | Self::Timestamp(_) | Self::TimestampTz(_))
    }

    #[inline]
    pub fn is_text(&self) -> bool {
        matches!(self, Self::Text { .. } | Self::ShortText(_) | Self::OtherText)
    }

    #[inline]
    pub fn is_integer(&self) -> bool {
        matches!(self, Self::Int2 | Self::Int4 | Self::Int8)
    }
}
