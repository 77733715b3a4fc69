//! What `returning` reports of a record.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct RecordResult {
    pub index: u64,
    /// `inserted`, `updated` or `unchanged`.
    pub outcome: String,
    /// A JSON object on one line. It stays text, so that no number passes through a float.
    pub values: String,
}
