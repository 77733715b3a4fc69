//! An import's row: reading it, moving it, and announcing its moves.

pub(crate) mod entry;
pub mod events;
pub mod files;
pub mod gate;
pub mod holds;
pub mod imports;
pub mod lanes;
pub mod once;
pub mod outbox;
pub mod owners;
pub mod progress;
pub mod runs;
pub(crate) mod salvage;
pub mod transitions;
pub mod undo;
