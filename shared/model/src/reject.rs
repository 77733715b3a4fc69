//! A record refused alone.

use serde::{Deserialize, Serialize};

use crate::batch::Record;
use crate::names::storable;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Reject {
    pub index: u64,
    pub line: Option<u64>,
    pub code: String,
    /// The column, or the place in a nested record.
    pub column: Option<String>,
    pub message: String,
    /// The one that the database named in refusing it.
    pub constraint: Option<String>,
    /// The option that the message names.
    pub remedy: Option<String>,
}

impl Reject {
    pub fn new(record: &Record, code: Code, column: Option<String>, message: impl Into<String>) -> Self {
        Self {
            index: record.index,
            line: record.line,
            code: code.as_str().to_owned(),
            column: column.map(storable),
            message: storable(message.into()),
            constraint: None,
            remedy: None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Code {
    FieldCount,
    InvalidJson,
    UnknownField,
    DuplicateField,
    WrongShape,
    NulByte,
    InvalidValue,
    TooLong,
    NullKey,
    DuplicateChild,
    UnknownName,
    AmbiguousName,
    MissingAttachment,
    NotNull,
    Check,
    ForeignKey,
    Unique,
    Exclusion,
    OutsideIndex,
    NoPartition,
    TooLarge,
    Policy,
    Trigger,
}

impl Code {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::FieldCount => "field_count",
            Self::InvalidJson => "invalid_json",
            Self::UnknownField => "unknown_field",
            Self::DuplicateField => "duplicate_field",
            Self::WrongShape => "wrong_shape",
            Self::NulByte => "nul_byte",
            Self::InvalidValue => "invalid_value",
            Self::TooLong => "too_long",
            Self::NullKey => "null_key",
            Self::DuplicateChild => "duplicate_child",
            Self::UnknownName => "unknown_name",
            Self::AmbiguousName => "ambiguous_name",
            Self::MissingAttachment => "missing_attachment",
            Self::NotNull => "not_null",
            Self::Check => "check",
            Self::ForeignKey => "foreign_key",
            Self::Unique => "unique",
            Self::Exclusion => "exclusion",
            Self::OutsideIndex => "outside_index",
            Self::NoPartition => "no_partition",
            Self::TooLarge => "too_large",
            Self::Policy => "policy",
            Self::Trigger => "trigger",
        }
    }
}
