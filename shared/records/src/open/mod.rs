//! From a file's bytes to its text: out of gzip, told from what cannot be imported, and decoded.

mod sniff;
mod text;
mod unpack;

pub use sniff::refuse_markup;
pub use text::{TextWindow, is_break, line_breaks};
pub use unpack::{ANY_RATIO_BYTES, Input};
