//! What subscribers hear of an import.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{Import, ImportId, Status};

/// A structured CloudEvent.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Event {
    pub specversion: String,
    pub id: String,
    pub source: String,
    pub r#type: String,
    pub subject: ImportId,
    pub time: Timestamp,
    pub datacontenttype: String,
    pub sequence: String,
    pub data: Import,
}

impl Event {
    /// The event for one revision of an import. Its id follows from both, so a repeat has the same one.
    pub fn new(mut import: Import, revision: u64) -> Self {
        // Without its key, which is a secret: subscribers follow it with a token of their own.
        import.events_url.truncate(import.events_url.find('?').unwrap_or(usize::MAX));
        Self {
            specversion: "1.0".into(),
            id: format!("{}-{revision}", import.id),
            source: "/longshore".into(),
            r#type: format!("longshore.import.{}", kind(import.status)),
            subject: import.id,
            time: import.updated_at,
            datacontenttype: "application/json".into(),
            sequence: format!("{revision:020}"),
            data: import,
        }
    }

    pub fn routing_key(&self) -> String {
        format!("import.{}.{}", self.data.target, kind(self.data.status))
    }
}

fn kind(status: Status) -> &'static str {
    if status == Status::Queued || status.has_ended() { status.as_str() } else { "progress" }
}
