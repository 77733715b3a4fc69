//! A cycle that lets a row lose its slot to another between an import's finding it and writing it.
//!
//! That takes a transaction older than the import's to change the row, all older ones to end, a vacuum, and a new row
//! in just that slot. Left to chance, these seldom meet. So for a part of each cycle the proxies hold the imports'
//! writes, and just before they go on, the application vacuums and fills the free slots.

use std::time::{Duration, SystemTime};

const LENGTH: u64 = 3500;
/// Each is in milliseconds from the start of a cycle.
pub const FILL: u64 = 1100;
const RELEASE: u64 = 1500;
pub const EMPTY: u64 = 1800;

/// How long until the next such moment.
pub fn until(moment: u64) -> Duration {
    let now = SystemTime::UNIX_EPOCH.elapsed().unwrap().as_millis() as u64;
    Duration::from_millis((LENGTH + moment - now % LENGTH) % LENGTH)
}

/// How long a statement is held on its way to the database.
pub fn delay(statement: &[u8]) -> Duration {
    let text = String::from_utf8_lossy(&statement[..statement.len().min(1000)]);
    let has_any = |words: &[&str]| words.iter().any(|word| text.contains(word));
    let is_write = has_any(&["UPDATE ", "DELETE "]) && has_any(&[r#""stock""#, r#""orders""#, r#""lines""#]);
    Some(until(RELEASE))
        .filter(|wait| is_write && *wait <= Duration::from_millis(RELEASE))
        .unwrap_or_default()
}
