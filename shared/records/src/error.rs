//! Why a file could not be read.

use model::Notice;
use model::limits::Limits;

#[derive(Debug, thiserror::Error)]
pub enum ReadError {
    /// The file's fault, which fails the import.
    #[error("{0}")]
    File(Notice),
    /// The store's fault, which may pass.
    #[error("the file could not be read: {0}")]
    Io(#[from] std::io::Error),
}

impl From<Notice> for ReadError {
    fn from(notice: Notice) -> Self {
        Self::File(notice)
    }
}

impl ReadError {
    pub(crate) fn file(code: &str, message: impl Into<String>) -> Self {
        Self::File(Notice::new(code, message))
    }

    pub(crate) fn record_too_large(line: u64, limits: &Limits) -> Self {
        let message = format!(
            "The record that starts on line {line} is past the limit of {} bytes. Look there for a quote \
             that is never closed, make the record smaller, or raise LONGSHORE_MAX_RECORD_BYTES.",
            limits.record_bytes
        );
        Self::file("record_too_large", message)
    }

    pub(crate) fn too_many_columns(line: u64, limits: &Limits) -> Self {
        let message = format!(
            "Line {line} is past the limit of {} columns. Remove some, or raise LONGSHORE_MAX_COLUMNS.",
            limits.columns
        );
        Self::file("too_many_columns", message)
    }

    pub(crate) fn too_deep(line: u64, limits: &Limits) -> Self {
        let message = format!(
            "The record that starts on line {line} is past the limit of {} levels of nesting. \
             Flatten it, or raise LONGSHORE_MAX_NESTING.",
            limits.nesting
        );
        Self::file("nesting_too_deep", message)
    }

    pub(crate) fn unclosed_quote(line: u64) -> Self {
        let message = format!(
            "The record that starts on line {line} opens a quote that is never closed. Close it, and \
             double any quote inside a quoted field. If the file was cut off, send it again."
        );
        Self::file("unclosed_quote", message)
    }

    pub(crate) fn broken_array(line: u64, why: &str) -> Self {
        let message = format!(
            "The JSON array is broken on line {line}: {why}. Fix it, or send the file again if it was cut \
             off. For one record on each line, give format=ndjson."
        );
        Self::file("invalid_json", message)
    }
}
