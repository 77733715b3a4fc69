//! Taking back what a journal holds.

pub mod check;
