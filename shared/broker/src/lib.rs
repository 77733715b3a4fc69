//! Carries messages between the services. Any of them may be lost, repeated, late or out of order.

mod amqp;
mod error;
mod request;
mod subscription;

use model::ImportId;
use model::message::{Signal, Work};
use tokio::sync::watch;

use amqp::Amqp;
pub use error::BrokerError;
pub use request::{Outgoing, Request};
pub use subscription::{Delivery, Receipt, Subscription, Unreadable};

/// The queues that consumers take work from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Queue {
    Stage,
    Commit,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Backlog {
    pub ready: u32,
    pub consumers: u32,
}

/// Publishing fails at once while the broker is down or blocked, and otherwise waits for a bounded time.
#[derive(Clone)]
pub struct Broker(Amqp);

impl Broker {
    /// Only checks its arguments. A task on the current runtime connects, and reconnects for ever.
    pub fn amqp(url: &str, prefix: &str) -> Result<Self, BrokerError> {
        Amqp::start(url, prefix).map(Self)
    }

    /// Connected, with everything declared, and not blocked by an alarm.
    pub fn is_up(&self) -> bool {
        self.0.is_up()
    }

    /// Rises from 0 each time the broker comes up or is repaired: then resend what may have been lost.
    pub fn epochs(&self) -> watch::Receiver<u64> {
        self.0.epochs()
    }

    /// Returns once the broker has confirmed it. Concurrent calls do not wait for each other's confirms.
    pub async fn send(&self, work: &Work) -> Result<(), BrokerError> {
        self.0.send(work).await
    }

    /// As [`Broker::send`], for work that a consumer may have taken before. It arrives as `redelivered`.
    pub async fn resend(&self, work: &Work) -> Result<(), BrokerError> {
        self.0.resend(work).await
    }

    /// `Worked` reaches one coordinator and is confirmed; `Changed` reaches every watcher and is not.
    pub async fn signal(&self, signal: Signal) -> Result<(), BrokerError> {
        self.0.signal(signal).await
    }

    /// Returns once the broker has confirmed it, whether or not anyone listens.
    pub async fn publish(&self, outgoing: Outgoing<'_>) -> Result<(), BrokerError> {
        self.0.publish(outgoing).await
    }

    pub async fn backlog(&self, queue: Queue) -> Result<Backlog, BrokerError> {
        self.0.backlog(queue).await
    }

    pub fn work(&self, queue: Queue, prefetch: u16) -> Subscription<Work> {
        Subscription(self.0.work(queue, prefetch))
    }

    /// Other services' requests, shared with the other ingests.
    pub fn requests(&self, prefetch: u16) -> Subscription<Request> {
        Subscription(self.0.requests(prefetch))
    }

    /// Whether this is one of Longshore's own queues, where no reply may go.
    pub fn owns(&self, queue: &str) -> bool {
        self.0.owns(queue)
    }

    /// The `Worked` signals, shared with the other coordinators.
    pub fn worked(&self, prefetch: u16) -> Subscription<ImportId> {
        Subscription(self.0.worked(prefetch))
    }

    /// The `Changed` signals sent while subscribed. Their receipts need no answer.
    pub fn changes(&self) -> Subscription<ImportId> {
        Subscription(self.0.changes())
    }

    /// Closes every clone for good. The broker hands unacknowledged deliveries to someone else.
    pub async fn close(&self) {
        self.0.close().await;
    }
}
