//! How a file is laid out: settled once, from its start, so that no two chunks read differently.

use serde::{Deserialize, Serialize};

use crate::options::{DecimalMark, Format};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Layout {
    Csv(Sheet),
    Ndjson,
    Json,
}

impl Layout {
    pub fn format(&self) -> Format {
        match self {
            Self::Csv(sheet) if sheet.is_workbook() => Format::Xlsx,
            Self::Csv(_) => Format::Csv,
            Self::Ndjson => Format::Ndjson,
            Self::Json => Format::Json,
        }
    }
}

/// What the `record` of each line holds, in a file of rejects that were downloaded as NDJSON.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Download {
    Json,
    /// The rows of this sheet.
    Rows(Sheet),
}

impl Download {
    pub fn sheet(&self) -> Option<&Sheet> {
        if let Self::Rows(sheet) = self { Some(sheet) } else { None }
    }
}

/// Rows of fields under a header. Fields are referred to by their place in `header`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Sheet {
    /// An ASCII character.
    pub delimiter: u8,
    /// The physical line on which the header starts. Records start below it.
    pub header_line: u64,
    /// The names, without the spaces around them.
    pub header: Vec<String>,
    /// Records end with a delimiter that the header lacks.
    pub spare_delimiter: bool,
    /// Nameless fields, in which a value would be lost.
    pub must_be_empty: Vec<usize>,
    /// In a sheet of rejects, whose values are escaped: where `_line` and `_error` stand.
    pub reject_fields: Option<[usize; 2]>,
    /// It has at least one of those two, so it holds only some of an original's records.
    #[serde(default)]
    pub is_partial: bool,
    /// Where its `_index` stands: the record's place in the original.
    #[serde(default)]
    pub index_field: Option<usize>,
    /// Where its `_row` stands: the row's place in its group.
    #[serde(default)]
    pub row_field: Option<usize>,
    /// A row that was read with one of these marks, or with doubt for `None`, cannot go by the file's `decimal`.
    #[serde(default)]
    pub unsure_decimals: Vec<Option<DecimalMark>>,
    /// One for each node of the plan.
    pub nodes: Vec<Draw>,
}

impl Sheet {
    /// The delimiter between a workbook's cells. No option can name it, so no text file has it.
    pub const CELLS: u8 = 0;

    pub fn is_workbook(&self) -> bool {
        self.delimiter == Self::CELLS
    }

    /// How many fields a row should have.
    pub fn row_width(&self) -> usize {
        self.header.len() + usize::from(self.spare_delimiter)
    }

    /// The fields that a sheet of rejects has beyond its original's.
    pub fn added_fields(&self) -> impl Iterator<Item = usize> + use<> {
        self.reject_fields.into_iter().flatten().chain(self.index_field).chain(self.row_field)
    }

    /// The fields whose values make consecutive rows one record.
    pub fn group_by(&self) -> &[usize] {
        self.nodes.first().map_or(&[], |root| &root.group_by)
    }
}

/// What one node of the plan draws from a sheet.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Draw {
    pub bindings: Vec<Binding>,
    pub group_by: Vec<usize>,
    /// A row makes a child only if one of these has a value. With none, the file does not give this child.
    pub evidence: Vec<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Binding {
    pub field: usize,
    pub column: usize,
}
