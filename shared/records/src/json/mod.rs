//! JSON records, from NDJSON or an array.

mod names;
mod pointer;
pub mod shape;
pub mod syntax;
mod walk;

pub use walk::{Walker, parse};
