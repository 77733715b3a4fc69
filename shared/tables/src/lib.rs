//! Reads the catalog and writes the user's tables.

mod actor;
pub mod attachments;
pub mod catalog;
pub mod draft;
pub mod encoding;
mod fault;
pub mod finalize;
pub mod locks;
mod lookup;
pub mod resolve;
mod scans;
pub mod sequences;
mod sql;
pub mod staging;
pub mod write;

pub use fault::{Error, Fault, describe, is_misconfigured, is_out_of_connections, lost_session, unreadable};
pub use sql::quote;
