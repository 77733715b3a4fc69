//! Reads files. A record takes these steps, none of which knows a format:
//!
//! 1. `open` unpacks the file, and gives its text, or its bytes in a file that can seek.
//! 2. `layout` finds the format, the header and the conventions from the first records: [`detect`].
//! 3. `cut` puts records into chunks: [`Cutter`].
//! 4. `fields` matches each field with its columns, and builds a chunk's rows: [`parse`].
//! 5. `value` makes of each field what PostgreSQL would store.
//! 6. `rejects` writes those that failed, with the marks in `repair`, so that they can be fixed and sent again.
//!
//! To add a format, give it a folder in `formats` that implements `reader::FormatReader`, and name it in
//! `formats/mod.rs`. What must be recorded of its files is a variant of `model::layout::Layout`, and
//! `open/sniff.rs` must stop refusing them.

mod chunks;
mod contents;
mod cut;
mod error;
mod excerpt;
mod fields;
mod formats;
mod layout;
mod open;
mod preview;
mod reader;
mod rejects;
mod repair;
mod results;
pub mod template;
mod value;

pub use chunks::{Cutter, note_supplied, parse};
pub use contents::Contents;
pub use error::ReadError;
pub use excerpt::Excerpt;
pub use fields::Parsed;
pub use layout::{Unsettled, detect, first_records, options_for_rejects, outline, sheets};
pub use open::Input;
pub use preview::{FirstRecords, fields_by_column, match_fields, suggest};
pub use reader::{Detected, Outline};
pub use rejects::{BareRejects, RejectLines, RejectSheet, write_row};
pub use repair::escape;
pub use results::ResultReader;
pub use value::{OwnTexts, staged_form, unmistakable};
