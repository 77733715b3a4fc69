//! The SQL for Longshore's own tables.
//!
//! Functions take a connection inside a transaction from [`Ledger::transact`], so that callers choose what commits
//! together. Nothing here outlives a transaction, which is what lets a pooler stand in between.

mod accept;
mod deadline;
pub mod journal;
mod json;
mod owner;
mod pool;
pub mod purge;
mod report;
pub mod schema;

mod state;
pub mod sweep;
pub mod throughput;
pub mod webhooks;
mod work;

pub use accept::{admission, claims, parked, parts, targets, tickets, tokens, uploads};
pub use owner::Owner;
pub use pool::{Ledger, Usage};
pub use report::{backlog, causes, checkup, fleet, history, replicas};

pub use state::entry::{Entry, JournalState, Request};
pub use state::{
    events, files, gate, holds, imports, lanes, once, outbox, owners, progress, runs, transitions, undo,
};
pub use work::{attempts, chunks, cutting, objects, occurrences, prescans, rejected_keys, rejects, results};
