//! A record refused alone.

use serde::{Deserialize, Serialize};
use strum::{EnumString, IntoStaticStr, VariantArray};

use crate::AnyCode;
use crate::batch::Record;
use crate::names::storable;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Reject {
    /// In a set.
    #[serde(default)]
    pub file_number: Option<u32>,
    pub index: u64,
    pub line: Option<u64>,
    pub code: AnyCode<Code>,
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
            file_number: record.file,
            index: record.index,
            line: record.line,
            code: AnyCode::Known(code),
            column: column.map(storable),
            message: storable(message.into()),
            constraint: None,
            remedy: None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, EnumString, IntoStaticStr, VariantArray)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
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
    ChangedSince,
    Referenced,
}
