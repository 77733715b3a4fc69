//! Replies to RabbitMQ's direct reply-to.
//!
//! RabbitMQ decodes such a name, and closes the whole connection if it cannot. So these replies have a connection of
//! their own, and go one at a time: a bad name then takes no other reply with it.

use lapin::options::{BasicPublishOptions, ConfirmSelectOptions};
use lapin::protocol::constants::REPLY_SUCCESS;
use lapin::{Channel, Connection};
use lifecycle::causes;
use tokio::sync::Mutex;
use tokio::time::Instant;

use super::address::Address;
use super::timeouts::{PARTING, PATIENCE, within};
use super::wire::Message;
use crate::BrokerError;

/// Whether a `reply_to` names a client's channel, and not a queue.
pub fn is_direct_reply(reply_to: &str) -> bool {
    reply_to.starts_with("amq.rabbitmq.reply-to.")
}

/// Connects when it is first needed, and again after a failure.
#[derive(Default)]
pub struct DirectReplies(Mutex<Option<(Connection, Channel)>>);

impl DirectReplies {
    /// An error means that nothing was sent. A reply that fails later is dropped, as is one to a missing queue.
    pub async fn send(&self, address: &Address, message: Message<'_>) -> Result<(), BrokerError> {
        let deadline = Instant::now() + PATIENCE;
        let left = || deadline.saturating_duration_since(Instant::now());
        let mut kept = within(left(), async { Ok(self.0.lock().await) }).await?;
        // Taken out, so that only a connection whose last reply was confirmed is used again.
        let (connection, channel) = match kept.take().filter(|(_, channel)| channel.status().connected()) {
            Some(working) => working,
            None => within(left(), open(address)).await?,
        };
        let Message { routing_key: to, properties, body, .. } = message;
        let confirmation = within(left(), async {
            let options = BasicPublishOptions::default();
            channel.basic_publish("".into(), to.clone(), options, &body, properties).await?.await
        });
        match confirmation.await {
            Ok(_) => *kept = Some((connection, channel)),
            Err(error) => {
                tracing::warn!(reply_to = to.as_str(), cause = causes(&error), "gave up a direct reply");
            }
        }
        Ok(())
    }

    pub async fn close(&self) {
        let closing = async {
            let Some((connection, _channel)) = self.0.lock().await.take() else { return Ok(()) };
            connection.close(REPLY_SUCCESS, "OK".into()).await
        };
        let _ = within(PARTING, closing).await;
    }
}

async fn open(address: &Address) -> lapin::Result<(Connection, Channel)> {
    let connection = address.connect("direct replies").await?;
    let channel = connection.create_channel().await?;
    channel.confirm_select(ConfirmSelectOptions::default()).await?;
    Ok((connection, channel))
}
