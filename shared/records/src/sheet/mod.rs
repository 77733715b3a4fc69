//! Delimited text: rows of fields under a header.

mod group;
mod header;
mod rows;
pub mod syntax;

pub use group::{Grouper, Groups};
pub use header::{bind, read_header};
pub use rows::{fits, parse};
