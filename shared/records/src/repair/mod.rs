//! The repair loop: rejects written as a sheet or as lines of NDJSON to fix, and such a file read again.

mod cell;
mod escape;
mod excerpt;
mod json;
pub mod lines;
pub mod marks;
mod note;
mod pick;
mod read;
mod rows;
mod write;

pub use excerpt::{Excerpt, excerpts};
pub use json::Members;
pub use note::Note;
use pick::pick;
pub use read::{is_empty, lacks_places, number, put, recognise, refuse_misfit, refuse_part, refuse_unsure};
pub use write::RejectSheet;

/// The columns that a sheet of rejects adds.
pub const LINE: &str = "_line";
pub const ERROR: &str = "_error";
/// Those that follow them where the target needs them.
pub const INDEX: &str = "_index";
pub const ROW: &str = "_row";
const ADDED: [&str; 4] = [LINE, ERROR, INDEX, ROW];
