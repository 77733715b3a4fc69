//! Rejects as NDJSON. Each line has the `record` to fix, and an [`Origin`] that says how to read it again.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::note::Note;

/// A line, but for its reason.
pub struct RejectLine {
    pub record: Option<Box<RawValue>>,
    pub origin: Origin,
    /// The note that it came with, if it has been rejected before.
    pub own: Note,
}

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
    pub fn of(name: &str, text: &str) -> Self {
        let mut crc = flate2::Crc::new();
        [name, "\0", text].iter().for_each(|part| crc.update(part.as_bytes()));
        Self(crc.sum())
    }
}

impl Origin {
    pub fn is_faulty(&self, name: &str, text: &str) -> bool {
        !self.faulty.is_empty() && self.faulty.binary_search(&Checksum::of(name, text)).is_ok()
    }

    pub fn is_literal(&self, name: &str, text: &str) -> bool {
        !self.literal.is_empty() && self.literal.binary_search(&Checksum::of(name, text)).is_ok()
    }
}
