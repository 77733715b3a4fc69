//! No wait for the broker lasts for ever.

use std::time::Duration;

use lapin::Connection;
use lapin::protocol::constants::REPLY_SUCCESS;

use crate::BrokerError;

/// The longest wait for any answer, bar the confirm of a chunk.
pub const PATIENCE: Duration = Duration::from_secs(10);
/// The longest wait for a goodbye, which a blocked or frozen broker never returns.
pub const PARTING: Duration = Duration::from_secs(2);

pub async fn within<T>(
    limit: Duration,
    call: impl Future<Output = lapin::Result<T>>,
) -> Result<T, BrokerError> {
    let answer = tokio::time::timeout(limit, call).await.map_err(|_| BrokerError::TimedOut)?;
    answer.map_err(|error| BrokerError::Transport(error.into()))
}

pub async fn close(connection: &Connection) {
    let _ = within(PARTING, connection.close(REPLY_SUCCESS, "OK".into())).await;
}
