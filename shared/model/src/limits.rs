//! What a file may not exceed.

use serde::{Deserialize, Serialize};

/// A chunk ends at the first record boundary past this size.
pub const CHUNK_BYTES: usize = 3 << 19;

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
    /// `LONGSHORE_MAX_ATTACHMENTS`, in one request.
    pub attachments: usize,
    /// `LONGSHORE_MAX_ATTACHMENT_BYTES`, for each.
    pub attachment_bytes: u64,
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
            attachments: 10_000,
            attachment_bytes: 100 << 20,
        }
    }
}
