//! Rejects as NDJSON. Each line has the `record` to fix, and an [`Origin`] that says how to read it again.

mod read;
mod recognise;
mod rows;
mod write;

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::{ADDED, Note};
use crate::json::syntax::text_of;
pub use read::parse;
pub use recognise::{Found, find, sheet_of};
pub use rows::{Converter, pieces};
pub use write::RejectLines;

pub const RECORD: &str = "record";
/// The field that holds the [`Origin`].
pub const ORIGIN: &str = "_reject_origin";

/// What `record` does not show. Downloads outlive a release, so a new field needs a default.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Origin {
    pub table: String,
    /// The record is a sheet's row, or an array of them, and not JSON.
    pub rows: bool,
    /// In the first file, however many rounds ago that was.
    pub index: Option<u64>,
    pub read_with: String,
    /// The fields that were a workbook's numbers or booleans.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub exact: BTreeSet<String>,
    /// Values that are text, though they look like the `null` option or an exact number.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub literal: Vec<Checksum>,
    /// Values that must change before they can be read.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub faulty: Vec<Checksum>,
    /// A workbook's cell beyond the header, whose value the record lacks.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stray: Option<String>,
    /// The fields that a sheet of rejects had added.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub added: Vec<String>,
}

/// Of a field's name and value. What is said of them then lapses once the value has been fixed.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Checksum(u32);

impl Checksum {
    fn of(name: &str, text: &str) -> Self {
        let mut crc = flate2::Crc::new();
        [name, "\0", text].iter().for_each(|part| crc.update(part.as_bytes()));
        Self(crc.sum())
    }
}

/// A line that has come back.
#[derive(Default, Deserialize)]
pub struct Line<'a> {
    #[serde(borrow)]
    pub record: Option<&'a RawValue>,
    #[serde(rename = "_reject_origin")]
    pub origin: Option<Origin>,
}

impl<'a> Line<'a> {
    /// What can be had from any text.
    pub fn lenient(text: &'a str) -> Self {
        serde_json::from_str(text).unwrap_or_default()
    }

    pub fn note(&self) -> Note {
        Note::parse(self.origin.as_ref().map_or("", |origin| &origin.read_with))
    }

    /// The record and its origin, or else why they cannot be read. `rows` is what the file's lines hold.
    pub fn open(text: &'a str, rows: bool) -> Result<(&'a str, Origin), String> {
        let line: Self = serde_json::from_str(text).map_err(|error| {
            format!("The line is not a whole reject: {}. Restore it.", crate::json::syntax::cause(&error))
        })?;
        let Some(mut origin) = line.origin else {
            return Err(format!(
                "The file holds rejects, but this line has no {ORIGIN}. Restore that, or import the record apart."
            ));
        };
        let Some(record) = line.record.map(RawValue::get) else {
            return Err(format!("The reject has no {RECORD}. Copy it from the original."));
        };
        if origin.rows != rows {
            return Err("The reject is from another kind of file than the first one. Import it apart.".into());
        }
        origin.added.truncate(ADDED.len());
        origin.literal.sort_unstable();
        origin.faulty.sort_unstable();
        if record.starts_with('"') && text_of(record).is_some_and(|text| origin.is_faulty("", &text)) {
            return Err(format!(
                "The {RECORD} is still the text of a line that was not JSON. Make it an object."
            ));
        }
        Ok((record, origin))
    }
}

impl Origin {
    fn is_faulty(&self, name: &str, text: &str) -> bool {
        !self.faulty.is_empty() && self.faulty.binary_search(&Checksum::of(name, text)).is_ok()
    }

    fn is_literal(&self, name: &str, text: &str) -> bool {
        !self.literal.is_empty() && self.literal.binary_search(&Checksum::of(name, text)).is_ok()
    }
}
