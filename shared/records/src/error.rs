//! Why a file could not be read.

use model::limits::Limits;
use model::options::suggested;
use model::{Code, Notice};

/// Up to this size any ratio is harmless, and a sheet's empty rows reach a high one.
const ANY_RATIO_BYTES: u64 = 64 << 20;

#[derive(Debug, thiserror::Error)]
pub enum ReadError {
    /// The file's fault, which fails the import.
    #[error(transparent)]
    File(#[from] Notice),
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

impl ReadError {
    pub(crate) fn file(code: Code, message: impl Into<String>) -> Self {
        Self::File(Notice::new(code, message))
    }

    /// Names the file of a set that is at fault.
    pub fn in_file(self, name: &str) -> Self {
        if let Self::File(notice) = self { Self::File(notice.in_file(name)) } else { self }
    }

    /// Fails if `packed` bytes expand to too many.
    pub fn unless_within(bytes: u64, packed: u64, limits: &Limits) -> Result<(), Self> {
        if bytes > limits.decompressed_bytes {
            Err(Self::decompressed_too_large(limits))
        } else if bytes > ANY_RATIO_BYTES.max(packed.saturating_mul(limits.compression_ratio)) {
            Err(Self::expands_too_far(limits))
        } else {
            Ok(())
        }
    }

    pub(crate) fn too_many_files(limits: &Limits) -> Self {
        let message = format!(
            "The set is past the limit of {} files. Split it, or raise LONGSHORE_MAX_FILES.",
            limits.files
        );
        Self::file(Code::TooManyFiles, message)
    }

    pub(crate) fn no_files() -> Self {
        Self::file(
            Code::EmptyFile,
            "There is no file or sheet in it, but for hidden or empty ones. Check the export.",
        )
    }

    pub fn decompressed_too_large(limits: &Limits) -> Self {
        let message = format!(
            "Decompressed, the file is past the limit of {} bytes. \
             Split it, or raise LONGSHORE_MAX_DECOMPRESSED_BYTES.",
            limits.decompressed_bytes
        );
        Self::file(Code::DecompressedTooLarge, message)
    }

    fn expands_too_far(limits: &Limits) -> Self {
        let message = format!(
            "Decompressed, the file is past the limit of {} times its own size. \
             Send it uncompressed, a workbook as CSV, or raise LONGSHORE_MAX_COMPRESSION_RATIO.",
            limits.compression_ratio
        );
        Self::file(Code::DecompressedTooLarge, message)
    }

    pub(crate) fn undecodable(line: u64, encoding: &str) -> Self {
        let message = format!(
            "Line {line} has bytes that are not {encoding}, and an encoding is never guessed. Name the \
             file's own with the option encoding, such as encoding=windows-1252, or save it again as UTF-8."
        );
        let others = suggested("encoding").iter().filter(|label| !label.eq_ignore_ascii_case(encoding));
        Notice::new(Code::InvalidEncoding, message).offer("encoding", others).into()
    }

    pub(crate) fn record_too_large(line: u64, limits: &Limits) -> Self {
        let message = format!(
            "The record that starts on line {line} is past the limit of {} bytes. Look there for a quote \
             that is never closed, make the record smaller, or raise LONGSHORE_MAX_RECORD_BYTES.",
            limits.record_bytes
        );
        Self::file(Code::RecordTooLarge, message)
    }

    pub(crate) fn too_many_columns(line: u64, limits: &Limits) -> Self {
        let message = format!(
            "Line {line} is past the limit of {} columns. Remove some, or raise LONGSHORE_MAX_COLUMNS.",
            limits.columns
        );
        Self::file(Code::TooManyColumns, message)
    }
}

/// A library's error, which may quote the file, as a message can hold it.
pub(crate) fn quotable(cause: impl std::fmt::Display) -> String {
    cause.to_string().chars().filter(|c| !c.is_control()).take(200).collect()
}
