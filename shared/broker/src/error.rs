#[derive(Debug, thiserror::Error)]
pub enum BrokerError {
    #[error("LONGSHORE_AMQP_URL must look like amqp://user:password@host:5672/vhost: {0}")]
    Url(String),
    #[error("cannot read LONGSHORE_AMQP_URL's cacertfile, {path}; give the path of a PEM file")]
    Authority { path: String, source: std::io::Error },
    #[error(
        "LONGSHORE_AMQP_PREFIX must be 1 to 200 bytes, without control characters, and neither amq nor amq.*"
    )]
    Prefix,
    #[error("the broker is down: {0}")]
    Down(String),
    #[error("the broker has blocked publishing; clear its memory or disk alarm")]
    Blocked,
    #[error("the broker did not answer in time")]
    TimedOut,
    #[error("the broker had no queue for a message; the queues are being declared again")]
    Unroutable,
    #[error("the broker refused a message; check its log and the queue's policies")]
    Refused,
    #[error("the node that holds the queue is down; start it")]
    NodeDown,
    #[error("the queue holds LONGSHORE_MAX_REFUSED_REQUESTS; read or purge it")]
    Full,
    #[error("a message's {0} is longer than AMQP's limit of 255 bytes")]
    TooLong(&'static str),
    #[error("a message could not be written")]
    Encode(#[from] serde_json::Error),
    #[error(transparent)]
    Transport(Box<dyn std::error::Error + Send + Sync>),
}
