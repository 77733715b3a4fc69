//! Delimited text: rows of fields under a header.

mod group;
mod header;
mod locate;
mod rows;
pub mod syntax;

pub use group::{Grouper, Groups};
pub use header::{bind, known_names, read_header};
pub use locate::{Evidence, locate};
pub use rows::{fits, parse};
