//! The values of a reject, before they are written as a sheet's cells.

use super::note::Note;

pub enum Entry {
    /// An empty cell.
    Null,
    Absent,
    /// As a person may have typed it.
    Text(String),
    /// A JSON number or a workbook's, whose point is a decimal point under any convention.
    Exact(String),
    /// Text that would pass for a blank or the `null` option, were it not guarded.
    Literal(String),
    /// A mark, or the `null` option's text, which a guard would make a value.
    Verbatim(String),
    /// With what could not be placed.
    Misfit(String),
}

/// A row of a sheet of rejects, but for its reason.
#[derive(Default)]
pub struct RejectRow {
    pub entries: Vec<Entry>,
    pub line: Option<u64>,
    pub index: Option<u64>,
    pub place: String,
    /// The note that it came with, if it has been rejected before.
    pub own: Note,
}

impl Entry {
    /// A row for a record of which nothing could be placed.
    pub fn misfit(record: &str, columns: usize) -> Vec<Self> {
        let rest = std::iter::repeat_with(|| Self::Absent);
        std::iter::once(Self::Misfit(record.to_owned())).chain(rest).take(columns).collect()
    }
}
