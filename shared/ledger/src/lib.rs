//! The SQL for Longshore's own tables.
//!
//! Functions take a connection inside a transaction from [`Ledger::begin`], so that callers choose what commits
//! together. Nothing here outlives a transaction, which is what lets a pooler stand in between.

pub mod attempts;
pub mod backlog;
pub mod causes;
pub mod checkup;
pub mod chunks;
pub mod claims;
pub mod cutting;
mod entry;
pub mod events;
pub mod fleet;
pub mod gate;
pub mod history;
pub mod imports;
pub mod objects;
pub mod outbox;
pub mod owners;
pub mod parked;
pub mod parts;
mod pool;
pub mod purge;
pub mod rejects;
pub mod results;
pub mod schema;
mod sweep;
pub mod targets;
pub mod throughput;
pub mod tokens;
pub mod transitions;
pub mod uploads;

pub use entry::{Entry, Request};
pub use pool::{Ledger, Transaction, Usage};
