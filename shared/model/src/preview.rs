//! How a file would be read and matched, shown before it is imported.

use std::collections::BTreeMap;

use serde::Serialize;
use utoipa::ToSchema;

use crate::Notice;
use crate::options::Options;

#[derive(Debug, Default, Serialize, ToSchema)]
pub struct Preview {
    /// Those given or worked out, as far as the file could be read.
    #[schema(value_type = Object)]
    pub options: Options,
    /// Those of a workbook that are visible and not empty.
    pub sheets: Vec<String>,
    /// The columns of each unique index.
    pub keys: Vec<Vec<String>>,
    /// Those of the first thousand records, in the file's order.
    pub fields: Vec<PreviewField>,
    /// All that `map.COLUMN` can name, in the table's order.
    pub columns: Vec<PreviewColumn>,
    pub rows: Vec<PreviewRow>,
    /// `map.COLUMN` and `drop.FIELD` options to add, as on a query string.
    pub suggested: BTreeMap<String, String>,
    /// They are those of the client's last import with these fields, and no guesses.
    pub remembered: bool,
    pub warnings: Vec<Notice>,
    /// What an import with these options would fail with.
    pub error: Option<Notice>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum FieldUse {
    /// It fills a column, by its name or by `map`.
    Mapped,
    /// The target says what it is for.
    Fixed,
    Dropped,
    /// It must be mapped or dropped.
    #[default]
    Unknown,
}

#[derive(Debug, Default, Serialize, ToSchema)]
pub struct PreviewField {
    /// Empty if the header gives it none.
    pub name: String,
    /// Its first different values that are not blank.
    pub samples: Vec<String>,
    pub r#use: FieldUse,
    /// Those that it fills. A child's is written as in `lines.sku`.
    pub columns: Vec<String>,
    /// Why it does not fill the column of its name.
    pub reason: Option<String>,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct PreviewColumn {
    pub name: String,
    /// As SQL.
    pub r#type: String,
    /// Without a field for it, the import fails or its new rows are rejected.
    pub required: bool,
    pub filled: bool,
}

/// One that a target takes.
#[derive(Debug, Serialize, ToSchema)]
pub struct TargetField {
    /// As a file should have it.
    pub name: String,
    /// The one that it fills. A child's is written as in `lines[].sku`.
    pub column: String,
    pub label: Option<String>,
    pub description: Option<String>,
    pub required: bool,
    /// A spreadsheet must not take it for a number or a date.
    #[serde(skip)]
    pub is_text: bool,
}

#[derive(Debug, Default, Serialize, ToSchema)]
pub struct PreviewRow {
    pub line: Option<u64>,
    /// The text of each of the `fields`, or null where the row has none.
    pub values: Vec<Option<String>>,
    /// The numbers, dates, times and booleans that they were read as, by column.
    pub read: BTreeMap<String, String>,
    /// Why its record would be rejected, if that shows before it is written.
    pub reject: Option<String>,
}
