//! What cutting, staging and committing leave behind.

pub mod attempts;
pub mod chunks;
pub mod cutting;
pub mod objects;
pub mod occurrences;
pub mod prescans;
pub mod rejected_keys;
pub mod rejects;
pub mod results;
