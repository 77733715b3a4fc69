//! From a file's bytes to its text: out of a zip, gzip or zstd, told from what cannot be imported, and decoded.

mod archive;
mod piped;
mod sniff;
mod spooled;
mod text;
mod unpack;

pub use archive::{Archive, ZIP, Zip, nested};
pub use piped::{Blocks, piped};
pub use sniff::refuse_markup;
pub use spooled::{Input, Spooled, peek, spool};
pub use text::{TextWindow, is_break, line_breaks};
