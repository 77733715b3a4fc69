//! What a file may not exceed.

use serde::{Deserialize, Serialize};

/// A chunk ends at the first record boundary past this size.
pub const CHUNK_BYTES: usize = 2 << 20;
/// Likewise the sample that a file's conventions are settled by, and a chunk whose plan records no size.
pub const SAMPLE_BYTES: usize = 3 << 19;

/// A chunk also ends once it has this many rows. A column takes memory in each row, whether or not that gives it,
/// so in a wide table a few bytes can stand for many cells.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ChunkRows {
    pub most: usize,
    /// Every JSON object may be a row, and not just every record.
    pub is_nested: bool,
}

impl ChunkRows {
    const CELLS: usize = 1 << 19;
    const FEWEST: usize = 1000;

    /// `widths` has the number of columns that a file can fill in each table.
    pub fn of(widths: impl ExactSizeIterator<Item = usize>) -> Self {
        let is_nested = widths.len() > 1;
        Self { most: (Self::CELLS / widths.fold(1, usize::max)).max(Self::FEWEST), is_nested }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Limits {
    /// `LONGSHORE_MAX_UPLOAD_BYTES`.
    pub upload_bytes: u64,
    /// `LONGSHORE_MAX_DECOMPRESSED_BYTES`.
    pub decompressed_bytes: u64,
    /// `LONGSHORE_MAX_COMPRESSION_RATIO`: decompressed bytes for each compressed one.
    pub compression_ratio: u64,
    /// `LONGSHORE_MAX_SHARED_STRINGS_BYTES`, for the parts of a workbook that are held in memory.
    pub shared_strings_bytes: u64,
    /// `LONGSHORE_MAX_RECORD_BYTES`, for a record or a group of rows.
    pub record_bytes: usize,
    /// `LONGSHORE_MAX_COLUMNS`.
    pub columns: usize,
    /// `LONGSHORE_MAX_NESTING`, in levels of JSON.
    pub nesting: usize,
    /// `LONGSHORE_MAX_FILES`, in one set.
    pub files: usize,
    /// `LONGSHORE_MAX_ATTACHMENTS`, in one request.
    pub attachments: usize,
    /// `LONGSHORE_MAX_ATTACHMENT_BYTES`, for each.
    pub attachment_bytes: u64,
    /// No settings, but the plan's.
    pub chunk_bytes: Option<usize>,
    pub chunk_rows: Option<ChunkRows>,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            upload_bytes: 50 << 30,
            decompressed_bytes: 50 << 30,
            compression_ratio: 250,
            shared_strings_bytes: 128 << 20,
            record_bytes: 8 << 20,
            columns: 4096,
            nesting: 100,
            files: 5000,
            attachments: 10_000,
            attachment_bytes: 100 << 20,
            chunk_bytes: None,
            chunk_rows: None,
        }
    }
}
