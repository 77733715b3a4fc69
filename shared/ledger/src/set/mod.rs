//! The runs and files of sets. Any other import reads as one run of one file.

pub mod files;
pub mod rejected_keys;
pub mod runs;
