//! Writes rejects with their records, as a sheet or as lines of NDJSON.

mod lines;
mod sheet;

pub use lines::RejectLines;
pub use sheet::RejectSheet;
