//! Other services' requests for imports, and what is sent about them.

use model::problem::Problem;

/// A message from `PREFIX.requests`, unchecked. It has no `Debug`, as it holds a token.
pub struct Request {
    pub authorization: Option<String>,
    pub message_id: Option<String>,
    pub correlation_id: Option<String>,
    pub reply_to: Option<String>,
    pub body: Vec<u8>,
}

/// A message for someone other than Longshore.
#[derive(Clone, Copy)]
pub enum Outgoing<'a> {
    /// A structured CloudEvent, for the events exchange.
    Event { routing_key: &'a str, id: &'a str, body: &'a [u8] },
    /// The ended import, or else a problem. The broker drops it if there is no such queue.
    Reply { queue: &'a str, correlation_id: Option<&'a str>, is_problem: bool, body: &'a [u8] },
    /// For `PREFIX.requests.refused`. None of the request's headers goes with it.
    Refused { request: &'a Request, problem: &'a Problem },
}
