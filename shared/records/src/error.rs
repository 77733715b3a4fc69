//! Why a file could not be read.

use model::Notice;
use model::limits::Limits;
use model::options::suggested;

#[derive(Debug, thiserror::Error)]
pub enum ReadError {
    /// The file's fault, which fails the import.
    #[error("{0}")]
    File(Notice),
    /// The store's fault, which may pass.
    #[error("the file could not be read: {0}")]
    Io(#[source] std::io::Error),
}

/// A reader that finds fault with the file can only say so inside an I/O error.
impl From<std::io::Error> for ReadError {
    fn from(error: std::io::Error) -> Self {
        error.downcast().unwrap_or_else(Self::Io)
    }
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

    pub(crate) fn broken_gzip(cause: &std::io::Error) -> Self {
        let message =
            format!("The gzip file is cut off or damaged ({cause}). Compress it and send it again.");
        Self::file("invalid_gzip", message)
    }

    pub(crate) fn decompressed_too_large(limits: &Limits) -> Self {
        let message = format!(
            "Decompressed, the file is past the limit of {} bytes. \
             Split it, or raise LONGSHORE_MAX_DECOMPRESSED_BYTES.",
            limits.decompressed_bytes
        );
        Self::file("decompressed_too_large", message)
    }

    pub(crate) fn expands_too_far(limits: &Limits) -> Self {
        let message = format!(
            "Decompressed, the file is past the limit of {} times its own size. \
             Send it uncompressed, a workbook as CSV, or raise LONGSHORE_MAX_COMPRESSION_RATIO.",
            limits.compression_ratio
        );
        Self::file("decompressed_too_large", message)
    }

    pub(crate) fn undecodable(line: u64, encoding: &str) -> Self {
        let message = format!(
            "Line {line} has bytes that are not {encoding}, and an encoding is never guessed. Name the \
             file's own with the option encoding, such as encoding=windows-1252, or save it again as UTF-8."
        );
        let others = suggested("encoding").iter().filter(|label| !label.eq_ignore_ascii_case(encoding));
        Notice::new("invalid_encoding", message).offer("encoding", others).into()
    }

    pub(crate) fn ambiguous_header(first: u64, second: u64) -> Self {
        let message = format!(
            "The header could be on line {first} or on line {second}. Say which with header_row={first} or \
             header_row={second}."
        );
        Notice::new("ambiguous_header", message).offer("header_row", [first, second]).into()
    }

    pub(crate) fn no_header_on(line: u64) -> Self {
        let message = format!(
            "There is no header on line {line}: it is empty, or past the end of the file. \
             Correct header_row, which counts every line from 1."
        );
        Notice::new("missing_header", message).ask_for("header_row").into()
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
        Notice::new("invalid_json", message).offer("format", ["ndjson"]).into()
    }
}
