//! Delimited text: rows of fields under a header.

mod bind;
mod group;
mod header;
mod locate;
mod rows;
pub mod syntax;

pub use bind::{bind, bind_names, known_names};
pub use group::{Grouper, Groups};
pub use header::{read_header, settle_header_row};
pub use locate::{Evidence, locate};
pub use rows::{fits, parse, parse_record};
