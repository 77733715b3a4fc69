//! Writes rejects with their records, as a sheet or as lines of NDJSON.

mod bare;
mod lines;
mod sheet;

pub use bare::BareRejects;
pub use lines::RejectLines;
pub use sheet::{RejectSheet, write_row};
