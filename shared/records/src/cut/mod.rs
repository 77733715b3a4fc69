//! From an opened file to chunks. A format of text gives a [`Syntax`], and the [`Scanner`] does the rest.

mod chunks;
mod pieces;
mod scanner;

pub use chunks::Cut;
pub use pieces::{Extent, Piece, pieces};
pub use scanner::{Scanner, Syntax};
