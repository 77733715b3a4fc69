//! Reads the catalog and writes the user's tables.

mod actor;
pub mod attachments;
pub mod catalog;
pub mod deferral;
mod error;
mod expression;
pub mod finalize;
mod index_part;
pub mod journal;
pub mod links;
pub mod locks;
mod lookup;
mod queue;
mod range;
mod refusal;
mod relation;
pub mod resolve;
mod scans;
mod scope;
pub mod sequences;
mod sql;
pub mod staging;
pub mod undo;
mod unmarked;
pub mod write;

pub use error::Error;
pub use sql::bare;
pub use unmarked::leaves_out_marked;
