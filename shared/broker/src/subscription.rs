//! Taking messages, and answering for them.

use model::ImportId;

use crate::amqp;

/// Subscribes again after any failure, for as long as it lives.
pub struct Subscription<T>(pub(crate) amqp::Subscription<T>);

impl<T> Subscription<T> {
    /// Cancel-safe. Never returns once the subscription is stopped or the broker closed.
    pub async fn next(&mut self) -> Delivery<T> {
        self.0.next().await
    }

    /// Takes no more messages and hands back those not yet given out. The others can still be acknowledged.
    pub async fn stop(&mut self) {
        self.0.stop().await;
    }
}

pub struct Delivery<T> {
    pub message: Result<T, Unreadable>,
    /// Someone may have taken it before: the broker or its sender has repeated it.
    pub redelivered: bool,
    pub receipt: Receipt,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Unreadable {
    /// Travels in a header, so it is known even when the body or the version is not.
    pub import: Option<ImportId>,
    pub cause: String,
}

/// Failures are only logged, since a lost answer means a redelivery. Dropping it requeues after a pause.
pub struct Receipt(pub(crate) amqp::Receipt);

impl Receipt {
    pub async fn ack(self) {
        self.0.ack().await;
    }

    pub async fn requeue(self) {
        self.0.requeue().await;
    }

    /// Moves the message, with the cause, to the queue `PREFIX.dead`.
    pub async fn set_aside(self, cause: &str) {
        self.0.set_aside(cause).await;
    }
}
