//! How a file is laid out: detected once, from its start, so that no two chunks read differently.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::options::{DecimalMark, Format};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "Stored", rename_all = "snake_case")]
pub enum Layout {
    Csv(Sheet),
    #[serde(rename = "csv")]
    Workbook(Sheet),
    Ndjson,
    Json,
    Parquet(Parquet),
}

impl Layout {
    pub fn format(&self) -> Format {
        match self {
            Self::Workbook(_) => Format::Xlsx,
            Self::Csv(_) => Format::Csv,
            Self::Ndjson => Format::Ndjson,
            Self::Json => Format::Json,
            Self::Parquet(_) => Format::Parquet,
        }
    }

    pub fn sheet(&self) -> Option<&Sheet> {
        if let Self::Csv(sheet) | Self::Workbook(sheet) = self { Some(sheet) } else { None }
    }

    pub fn sheet_mut(&mut self) -> Option<&mut Sheet> {
        if let Self::Csv(sheet) | Self::Workbook(sheet) = self { Some(sheet) } else { None }
    }

    /// Whether all of the file must be copied, and much of it held, before its first record can be read.
    pub fn is_costly_to_open(&self) -> bool {
        matches!(self, Self::Workbook(_) | Self::Parquet(_))
    }

    pub fn has_lines(&self) -> bool {
        !matches!(self, Self::Parquet(_))
    }

    /// Whether `1.500` has a decimal point unless the file proves otherwise.
    pub fn presumes_point(&self) -> bool {
        self.sheet().is_none_or(|sheet| sheet.delimiter == b',')
    }
}

/// A layout as every release has it in the ledger, where a workbook is CSV with [`Sheet::CELLS`] as its delimiter.
#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Stored {
    Csv(Sheet),
    Ndjson,
    Json,
    Parquet(Parquet),
}

impl From<Stored> for Layout {
    fn from(stored: Stored) -> Self {
        match stored {
            Stored::Csv(sheet) if sheet.delimiter == Sheet::CELLS => Self::Workbook(sheet),
            Stored::Csv(sheet) => Self::Csv(sheet),
            Stored::Ndjson => Self::Ndjson,
            Stored::Json => Self::Json,
            Stored::Parquet(parquet) => Self::Parquet(parquet),
        }
    }
}

/// A Parquet file's fields, and how its values are to be written down.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Parquet {
    /// Those of a record itself, in order.
    pub fields: Vec<String>,
    /// One for each of the file's own columns, which are the leaves of its schema.
    pub uses: Vec<LeafUse>,
}

/// What a leaf's values are for. Bytes and text mean what their column makes of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum LeafUse {
    /// Nothing takes them, so none can be at fault.
    None,
    Value,
    Bytea,
    Json,
}

/// What the `record` of each line holds, in a file of rejects that were downloaded as NDJSON.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Download {
    Json,
    /// The rows of this sheet, whose cells have types as a workbook's do.
    Rows(Sheet),
}

impl Download {
    pub fn sheet(&self) -> Option<&Sheet> {
        if let Self::Rows(sheet) = self { Some(sheet) } else { None }
    }

    pub fn sheet_mut(&mut self) -> Option<&mut Sheet> {
        if let Self::Rows(sheet) = self { Some(sheet) } else { None }
    }
}

/// Rows of fields under a header. Fields are referred to by their place in `header`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Sheet {
    /// An ASCII character.
    pub delimiter: u8,
    /// The physical line on which the header starts, or with none, the one above the first row. Records start below it.
    pub header_line: u64,
    /// The names, without the spaces around them.
    pub header: Vec<String>,
    /// They are from `field_names`, so a field with none is meant to be dropped.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub has_given_names: bool,
    /// Under `short_rows=absent`.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub takes_short_rows: bool,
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
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub group_rules: Vec<GroupRule>,
    /// One for each node of the plan.
    pub nodes: Vec<Draw>,
}

impl Sheet {
    /// The delimiter between a workbook's cells. No option can name it, so no text file has it.
    pub const CELLS: u8 = 0;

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

/// What the target makes of a field that groups rows. A cutter has no plan to tell it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct GroupRule {
    pub field: usize,
    pub trims: bool,
    pub values: BTreeMap<String, String>,
}

impl GroupRule {
    pub fn apply<'a>(&'a self, text: &'a str) -> &'a str {
        let text = if self.trims { text.trim() } else { text };
        self.values.get(text).map_or(text, String::as_str)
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

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn stored(delimiter: u8) -> Value {
        json!({"csv": {
            "delimiter": delimiter, "header_line": 1, "header": ["id"], "spare_delimiter": false,
            "must_be_empty": [], "reject_fields": null, "is_partial": false, "index_field": null,
            "row_field": null, "unsure_decimals": [], "nodes": [],
        }})
    }

    #[test]
    fn a_layout_is_stored_as_earlier_builds_stored_it() {
        for (json, format) in [
            (stored(0), Format::Xlsx),
            (stored(b';'), Format::Csv),
            (json!("ndjson"), Format::Ndjson),
            (json!("json"), Format::Json),
        ] {
            let layout: Layout = serde_json::from_value(json.clone()).unwrap();
            assert_eq!(layout.format(), format);
            assert_eq!(serde_json::to_value(layout).unwrap(), json);
        }
    }
}
