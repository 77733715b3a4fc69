//! JSON records, from NDJSON or an array.

mod names;
mod pointer;
mod shape;
pub mod syntax;
mod walk;

pub use shape::refuse_table;
pub use walk::parse;
