//! Carries messages between the services. Any of them may be lost, repeated, late or out of order.

mod amqp;
mod delivery;
mod error;
mod loss;
mod memory;
mod queue;
mod request;
mod subscription;

use std::sync::Arc;

use futures::StreamExt;
use model::ImportId;
use model::message::{Signal, Work};
use model::outbox::OutboxMessage;
use model::problem::Problem;
use tokio::sync::watch;

use amqp::Amqp;
pub use amqp::{is_direct_reply, probe};
pub use delivery::{Delivery, Receipt, Unreadable};
pub use error::BrokerError;
pub use loss::Suspicion;
use memory::Memory;
pub use queue::{Backlog, Queue};
pub use request::{NotText, Quota, Request};
pub use subscription::Subscription;

/// Publishing fails at once while the broker is down or blocked, and otherwise waits for a bounded time.
#[derive(Clone)]
pub struct Broker(Transport);

#[derive(Clone)]
enum Transport {
    Amqp(Amqp),
    Memory(Arc<Memory>),
}

impl Broker {
    /// Only checks its arguments. A task on the current runtime connects, and reconnects for ever.
    /// With `quorum`, the queues that hold requests are made as quorum queues if they are missing.
    pub fn amqp(urls: &str, prefix: &str, quorum: bool) -> Result<Self, BrokerError> {
        Amqp::start(urls, prefix, quorum).map(|amqp| Self(Transport::Amqp(amqp)))
    }

    /// For one of each service, in this process. It brings no requests, and what is published goes nowhere.
    pub fn memory() -> Self {
        Self(Transport::Memory(Arc::new(Memory::new())))
    }

    /// Connected, with everything declared, and not blocked by an alarm.
    pub fn is_up(&self) -> bool {
        match &self.0 {
            Transport::Amqp(amqp) => amqp.is_up(),
            Transport::Memory(_) => true,
        }
    }

    /// Rises from 0 each time the broker comes up or is repaired: then resend what may have been lost.
    pub fn epochs(&self) -> watch::Receiver<u64> {
        match &self.0 {
            Transport::Amqp(amqp) => amqp.epochs(),
            Transport::Memory(memory) => memory.epochs.subscribe(),
        }
    }

    /// Returns once the broker has confirmed it. Concurrent calls do not wait for each other's confirms.
    pub async fn send(&self, work: &Work) -> Result<(), BrokerError> {
        self.send_as(work, false).await
    }

    /// As [`Broker::send`], for work that a consumer may have taken before. It arrives as `redelivered`.
    pub async fn resend(&self, work: &Work) -> Result<(), BrokerError> {
        self.send_as(work, true).await
    }

    async fn send_as(&self, work: &Work, redelivered: bool) -> Result<(), BrokerError> {
        match &self.0 {
            Transport::Amqp(amqp) => amqp.send(work, redelivered).await?,
            Transport::Memory(memory) => memory.send(work, redelivered),
        }
        Ok(())
    }

    /// `Worked` reaches one coordinator and is confirmed; `Changed` reaches every watcher and is not.
    pub async fn signal(&self, signal: Signal) -> Result<(), BrokerError> {
        match &self.0 {
            Transport::Amqp(amqp) => amqp.signal(signal).await?,
            Transport::Memory(memory) => memory.signal(signal),
        }
        Ok(())
    }

    /// Returns once the broker has confirmed it, whether or not anyone listens.
    pub async fn publish(&self, message: &OutboxMessage) -> Result<(), BrokerError> {
        match &self.0 {
            Transport::Amqp(amqp) => amqp.publish(message).await,
            Transport::Memory(_) => Ok(()),
        }
    }

    /// Keeps a request in `PREFIX.requests.refused`, as far as `quota` has room. None of its headers goes with it.
    pub async fn refuse(
        &self,
        request: &Request,
        problem: &Problem,
        quota: Quota,
    ) -> Result<(), BrokerError> {
        match &self.0 {
            Transport::Amqp(amqp) => amqp.refuse(request, problem, quota).await,
            Transport::Memory(_) => Ok(()),
        }
    }

    pub async fn backlog(&self, queue: Queue) -> Result<Backlog, BrokerError> {
        match &self.0 {
            Transport::Amqp(amqp) => amqp.backlog(queue.into()).await,
            Transport::Memory(memory) => Ok(memory.backlog(queue)),
        }
    }

    pub fn work(&self, queue: Queue, prefetch: u16) -> Subscription<Work> {
        match &self.0 {
            Transport::Amqp(amqp) => Subscription::Amqp(amqp.work(queue, prefetch)),
            Transport::Memory(memory) => Subscription::Memory(memory.work(queue)),
        }
    }

    /// Other services' requests, shared with the other ingests.
    pub fn requests(&self, prefetch: u16) -> Subscription<Request> {
        match &self.0 {
            Transport::Amqp(amqp) => Subscription::Amqp(amqp.requests(prefetch)),
            Transport::Memory(_) => Subscription::Memory(futures::stream::empty().boxed()),
        }
    }

    /// Whether this is one of Longshore's own queues, where no reply may go.
    pub fn owns(&self, queue: &str) -> bool {
        match &self.0 {
            Transport::Amqp(amqp) => amqp.owns(queue),
            Transport::Memory(_) => false,
        }
    }

    /// The `Worked` signals, shared with the other coordinators.
    pub fn worked(&self, prefetch: u16) -> Subscription<ImportId> {
        match &self.0 {
            Transport::Amqp(amqp) => Subscription::Amqp(amqp.worked(prefetch)),
            Transport::Memory(memory) => Subscription::Memory(memory.worked()),
        }
    }

    /// The `Changed` signals sent while subscribed. Their receipts need no answer.
    pub fn changes(&self) -> Subscription<ImportId> {
        match &self.0 {
            Transport::Amqp(amqp) => Subscription::Amqp(amqp.changes()),
            Transport::Memory(memory) => Subscription::Memory(memory.changes()),
        }
    }

    /// Closes every clone for good. The broker hands unacknowledged deliveries to someone else.
    pub async fn close(&self) {
        if let Transport::Amqp(amqp) = &self.0 {
            amqp.close().await;
        }
    }
}
