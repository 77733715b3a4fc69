//! Other services' requests for imports.

/// A message from `PREFIX.requests`, unchecked. It has no `Debug`, as it holds a token.
pub struct Request {
    pub authorization: Option<String>,
    pub message_id: Option<String>,
    pub correlation_id: Option<String>,
    pub reply_to: Option<String>,
    pub body: Vec<u8>,
}
