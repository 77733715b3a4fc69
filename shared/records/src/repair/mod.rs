//! The repair loop: rejects shown with their records or written as a sheet to fix, and such a sheet read again.

mod escape;
mod excerpt;
mod json;
mod note;
mod pick;
mod read;
mod rows;
mod write;

pub use excerpt::{Excerpt, excerpts};
pub use note::Note;
use pick::pick;
pub use read::{is_empty, put, recognise, refuse_misfit};
pub use write::RejectSheet;

/// The columns that a sheet of rejects adds.
pub const LINE: &str = "_line";
pub const ERROR: &str = "_error";
