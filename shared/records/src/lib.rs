//! Reads files, in the order of an import's steps.
//!
//! - `open` makes text of the bytes.
//! - [`survey()`] settles the layout from a file's start.
//! - A [`Cutter`] cuts it on record boundaries.
//! - [`parse`] stages any one chunk as typed rows, reading each field through `value`.
//! - `repair` gives the rejects back, and reads them again.
//!
//! What depends on the format is in `sheet`, `workbook` and `json`.

mod cut;
mod error;
mod json;
mod open;
mod repair;
mod sheet;
mod stage;
mod survey;
mod value;
mod workbook;

pub use cut::Cutter;
pub use error::ReadError;
pub use repair::lines::RejectLines;
pub use repair::{Excerpt, RejectSheet, excerpts};
pub use stage::{Parsed, parse};
pub use survey::{Outline, Survey, note_supplied, options_for_rejects, outline, survey};
pub use value::{staged_form, unmistakable};

pub type Input = Box<dyn std::io::Read + Send>;
