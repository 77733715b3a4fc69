//! The fields that a download of rejects adds to its original's.

/// In a sheet of rejects.
pub const LINE: &str = "_line";
pub const ERROR: &str = "_error";
/// Those that follow them where the target needs them.
pub const INDEX: &str = "_index";
pub const ROW: &str = "_row";
pub const ADDED: [&str; 4] = [LINE, ERROR, INDEX, ROW];

/// In a line of NDJSON: the record to fix, and how to read it again.
pub const RECORD: &str = "record";
pub const ORIGIN: &str = "_reject_origin";
