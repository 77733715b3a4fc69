//! From a file's bytes to its text: out of gzip, told from what cannot be imported, and decoded.

pub mod sniff;
pub mod source;
pub mod unpack;
