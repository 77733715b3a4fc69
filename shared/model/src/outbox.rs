//! What Longshore tells other services. The outbox stores it in this form.

use serde::{Deserialize, Serialize};

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum OutboxMessage {
    /// A structured CloudEvent, for the events exchange.
    Event { routing_key: String, id: String, body: String },
    /// The ended import, or else a problem. The broker drops it if there is no such queue.
    Reply { to: ReplyTo, is_problem: bool, body: String },
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ReplyTo {
    pub queue: String,
    pub correlation_id: Option<String>,
}
