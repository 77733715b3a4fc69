//! How a file is laid out: settled once, from its start, so that no two chunks read differently.

use serde::{Deserialize, Serialize};

use crate::options::Format;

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
