//! Taking messages, and answering for them.

use futures::StreamExt;
use model::ImportId;

use crate::{amqp, memory};

/// Subscribes again after any failure, for as long as it lives.
pub struct Subscription<T>(Source<T>);

enum Source<T> {
    Amqp(amqp::Subscription<T>),
    Memory(memory::Subscription<T>),
}

impl<T> From<amqp::Subscription<T>> for Subscription<T> {
    fn from(subscription: amqp::Subscription<T>) -> Self {
        Self(Source::Amqp(subscription))
    }
}

impl<T> From<memory::Subscription<T>> for Subscription<T> {
    fn from(subscription: memory::Subscription<T>) -> Self {
        Self(Source::Memory(subscription))
    }
}

impl<T: Send + 'static> Subscription<T> {
    /// Cancel-safe. Never returns once the subscription is stopped or the broker closed.
    pub async fn next(&mut self) -> Delivery<T> {
        match &mut self.0 {
            Source::Amqp(subscription) => subscription.next().await,
            Source::Memory(deliveries) => match deliveries.next().await {
                Some(delivery) => delivery,
                None => std::future::pending().await,
            },
        }
    }

    /// Takes no more messages and hands back those not yet given out. The others can still be acknowledged.
    pub async fn stop(&mut self) {
        match &mut self.0 {
            Source::Amqp(subscription) => subscription.stop().await,
            Source::Memory(deliveries) => *deliveries = futures::stream::empty().boxed(),
        }
    }
}

pub struct Delivery<T> {
    pub message: Result<T, Unreadable>,
    /// Someone may have taken it before: the broker or its sender has repeated it.
    pub redelivered: bool,
    /// Its sender's place in a trace.
    pub traceparent: Option<String>,
    pub receipt: Receipt,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Unreadable {
    /// Travels in a header, so it is known even when the body or the version is not.
    pub import: Option<ImportId>,
    pub cause: String,
    /// A newer release sent it, and may be able to read it.
    pub is_newer: bool,
}

/// Failures are only logged, since a lost answer means a redelivery. Dropping it requeues after a pause.
pub struct Receipt(Owed);

enum Owed {
    Amqp(amqp::Receipt),
    Memory(memory::Receipt),
}

impl From<amqp::Receipt> for Receipt {
    fn from(receipt: amqp::Receipt) -> Self {
        Self(Owed::Amqp(receipt))
    }
}

impl From<memory::Receipt> for Receipt {
    fn from(receipt: memory::Receipt) -> Self {
        Self(Owed::Memory(receipt))
    }
}

impl Receipt {
    pub async fn ack(self) {
        match self.0 {
            Owed::Amqp(receipt) => receipt.ack().await,
            Owed::Memory(receipt) => receipt.ack(),
        }
    }

    pub async fn requeue(self) {
        match self.0 {
            Owed::Amqp(receipt) => receipt.requeue().await,
            Owed::Memory(receipt) => receipt.requeue(),
        }
    }

    /// Moves the message, with the cause, to the queue `PREFIX.dead`. In memory it is dropped.
    pub async fn set_aside(self, cause: &str) {
        match self.0 {
            Owed::Amqp(receipt) => receipt.set_aside(cause).await,
            Owed::Memory(receipt) => receipt.ack(),
        }
    }
}
