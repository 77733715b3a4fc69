//! Rows of fields under a header, as delimited text. A format says how its fields read with a [`Dialect`].

mod bind;
mod dialect;
mod group;
mod locate;
mod marks;
mod reader;
mod reject_lines;
mod reject_rows;
mod returned;
mod rows;
mod scan;
pub mod syntax;

pub use bind::{bind_names, supplied};
pub use dialect::Dialect;
pub use group::Grouper;
pub use locate::{locate, record_header_row};
pub use reader::SheetReader;
pub use reject_rows::Fields;
pub use rows::RowReader;
pub use scan::{RowSyntax, read_header};
