//! From text to chunks: the scanner finds each record, and the cutter frames runs of them.

mod cutter;
pub mod framing;
pub mod scanner;

pub use cutter::Cutter;
