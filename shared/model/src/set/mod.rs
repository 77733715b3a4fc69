//! Sets: several files as one import.
//!
//! The files that share a target are a **run**. A **unit** is a run or, where tables refer to each other, all the runs
//! of that cycle. Files, runs and chunks are all numbered in the order in which they commit.

mod file;
mod links;
pub mod names;
mod order;

pub use self::file::{File, FileReading, too_many_rejects};
pub use self::order::{Indirect, Placed, arrange};
