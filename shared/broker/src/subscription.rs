//! Taking messages, from either transport.

use futures::StreamExt;

use crate::{Delivery, amqp, memory};

/// Subscribes again after any failure, for as long as it lives.
pub enum Subscription<T> {
    Amqp(amqp::Subscription<T>),
    Memory(memory::Subscription<T>),
}

impl<T: Send + 'static> Subscription<T> {
    /// Cancel-safe. Never returns once the subscription is stopped or the broker closed.
    pub async fn next(&mut self) -> Delivery<T> {
        match self {
            Self::Amqp(subscription) => subscription.next().await,
            Self::Memory(deliveries) => match deliveries.next().await {
                Some(delivery) => delivery,
                None => std::future::pending().await,
            },
        }
    }

    /// Takes no more messages and hands back those not yet given out. The others can still be acknowledged.
    pub async fn stop(&mut self) {
        match self {
            Self::Amqp(subscription) => subscription.stop().await,
            Self::Memory(deliveries) => *deliveries = futures::stream::empty().boxed(),
        }
    }
}
