//! The versions of what one process writes and another reads.
//!
//! Raise one when an older process would misread what is written now, and go on reading the earlier ones. A process
//! leaves anything newer than its own to one that knows it.

/// An import's plan, layout and options, and its kind.
pub const PLAN: u32 = 8;
/// A staged chunk.
pub const BATCH: u8 = 4;
/// A page of a journal.
pub const JOURNAL: u8 = 3;
/// A message between the services.
pub const MESSAGE: u64 = 1;
