//! The SQL for Longshore's own tables.
//!
//! Functions take a connection inside a transaction from [`Ledger::begin`], so that callers choose what commits
//! together. Nothing here outlives a transaction, which is what lets a pooler stand in between.

pub mod attempts;
pub mod chunks;
pub mod cutting;
mod entry;
pub mod fleet;
pub mod gate;
pub mod imports;
pub mod outbox;
mod pool;
pub mod purge;
pub mod rejects;
pub mod schema;
pub mod targets;
pub mod transitions;
pub mod uploads;

pub use entry::{Entry, Request};
pub use pool::{Ledger, Transaction};
