//! Reads the catalog and writes the user's tables.

pub mod catalog;
pub mod draft;
mod fault;
pub mod finalize;
pub mod resolve;
pub mod sequences;
mod sql;
pub mod staging;
pub mod write;

pub use fault::{Error, Fault, is_misconfigured};
