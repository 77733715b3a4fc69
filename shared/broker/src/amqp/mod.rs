//! The RabbitMQ transport.

mod address;
mod direct;
mod feed;
mod frames;
mod link;
pub mod probe;
mod public;
mod queues;
mod receipt;
mod session;
mod subscription;
mod supervisor;
mod timeouts;
mod topology;
mod transport;
mod wire;

use std::sync::Arc;

use lapin::options::QueueDeclareOptions;
use lapin::types::FieldTable;
use model::ImportId;
use model::message::{Signal, Work};
use model::outbox::OutboxMessage;
use model::problem::Problem;
use tokio::sync::watch;
use tokio_util::sync::DropGuard;

use crate::{Backlog, BrokerError, Queue, Quota, Request};
pub use direct::is_direct_reply;
use feed::FeedQueue;
use link::Link;
pub use subscription::Subscription;
use timeouts::{PATIENCE, within};
use topology::{Names, Route};

#[derive(Clone)]
pub struct Amqp {
    link: Arc<Link>,
    /// Closes the link once the last clone and the last subscription have gone.
    keep_open: Arc<DropGuard>,
}

impl Amqp {
    pub fn start(urls: &str, prefix: &str, quorum: bool) -> Result<Self, BrokerError> {
        let link = Arc::new(Link::new(address::Addresses::new(urls)?, Names::new(prefix, quorum)?));
        tokio::spawn(supervisor::run(link.clone()));
        Ok(Self { keep_open: Arc::new(link.closing.clone().drop_guard()), link })
    }

    pub fn is_up(&self) -> bool {
        self.link.state.borrow().for_publishing().is_ok()
    }

    pub fn epochs(&self) -> watch::Receiver<u64> {
        self.link.epochs.subscribe()
    }

    pub async fn send(&self, work: &Work, redelivered: bool) -> Result<(), BrokerError> {
        let message = wire::work(work)?;
        self.link.publish(if redelivered { wire::resent(message) } else { message }).await
    }

    pub async fn signal(&self, signal: Signal) -> Result<(), BrokerError> {
        self.link.publish(wire::signal(signal)).await
    }

    pub async fn publish(&self, message: &OutboxMessage) -> Result<(), BrokerError> {
        self.link.publish(public::outgoing(message)?).await
    }

    pub async fn refuse(
        &self,
        request: &Request,
        problem: &Problem,
        quota: Quota,
    ) -> Result<(), BrokerError> {
        let _turn = self.link.refusing.lock().await;
        let ahead = self.backlog(Route::Refused).await?.ready;
        let most_bytes = quota.bytes_behind(ahead).ok_or(BrokerError::Full)?;
        self.link.publish(public::refused(request, problem, most_bytes)?).await
    }

    pub async fn backlog(&self, route: Route) -> Result<Backlog, BrokerError> {
        let session = self.link.state.borrow().for_consuming()?;
        let passive = QueueDeclareOptions { passive: true, ..Default::default() };
        let name = session.name(&self.link.names, route)?;
        let found = within(PATIENCE, session.declaring.queue_declare(name, passive, FieldTable::default()))
            .await
            .inspect_err(|_| session.doubted.cancel())?;
        Ok(Backlog { ready: found.message_count(), consumers: found.consumer_count() })
    }

    pub fn work(&self, queue: Queue, prefetch: u16) -> Subscription<Work> {
        self.subscribe(FeedQueue::Shared { route: queue.into(), prefetch }, wire::read_work)
    }

    pub fn requests(&self, prefetch: u16) -> Subscription<Request> {
        self.subscribe(FeedQueue::Shared { route: Route::Requests, prefetch }, public::read_request)
    }

    pub fn owns(&self, queue: &str) -> bool {
        self.link.names.owns(queue)
    }

    pub fn worked(&self, prefetch: u16) -> Subscription<ImportId> {
        self.subscribe(FeedQueue::Shared { route: Route::Coordinate, prefetch }, wire::read_signal)
    }

    pub fn changes(&self) -> Subscription<ImportId> {
        self.subscribe(FeedQueue::Changes, wire::read_signal)
    }

    fn subscribe<T>(&self, queue: FeedQueue, read: wire::Read<T>) -> Subscription<T> {
        Subscription::start(self.link.clone(), self.keep_open.clone(), queue, read)
    }

    pub async fn close(&self) {
        self.link.closing.cancel();
        self.link.closed.cancelled().await;
    }
}
