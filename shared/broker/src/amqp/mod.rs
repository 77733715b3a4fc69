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
mod topology;
mod transport;
mod wire;

use std::sync::Arc;
use std::time::Duration;

use lapin::options::QueueDeclareOptions;
use lapin::types::FieldTable;
use model::ImportId;
use model::outbox::OutboxMessage;
use model::message::{Signal, Work};
use model::problem::Problem;
use tokio::sync::watch;
use tokio_util::sync::DropGuard;

use crate::{Backlog, BrokerError, Queue, Quota, Request};
pub use direct::is_direct_reply;
use feed::Source;
use link::Link;
pub use receipt::Receipt;
pub use subscription::Subscription;
use topology::{Names, Route};

/// The longest wait for any answer, bar the confirm of a chunk.
const PATIENCE: Duration = Duration::from_secs(10);
/// The longest wait for a goodbye, which a blocked or frozen broker never returns.
const PARTING: Duration = Duration::from_secs(2);

#[derive(Clone)]
pub struct Amqp {
    link: Arc<Link>,
    _close_with_last_clone: Arc<DropGuard>,
}

impl Amqp {
    pub fn start(urls: &str, prefix: &str, quorum: bool) -> Result<Self, BrokerError> {
        let link = Arc::new(Link::new(address::Addresses::new(urls)?, Names::new(prefix, quorum)?));
        tokio::spawn(supervisor::run(link.clone()));
        Ok(Self { _close_with_last_clone: Arc::new(link.closing.clone().drop_guard()), link })
    }

    pub fn is_up(&self) -> bool {
        self.link.state.borrow().for_publishing().is_ok()
    }

    pub fn epochs(&self) -> watch::Receiver<u64> {
        self.link.epochs.subscribe()
    }

    pub async fn send(&self, work: &Work) -> Result<(), BrokerError> {
        self.link.publish(wire::work(work)?).await
    }

    pub async fn resend(&self, work: &Work) -> Result<(), BrokerError> {
        self.link.publish(wire::resent(wire::work(work)?)).await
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
        let ahead = self.count(Route::Refused).await?.ready;
        let most_bytes = quota.bytes_behind(ahead).ok_or(BrokerError::Full)?;
        self.link.publish(public::refused(request, problem, most_bytes)?).await
    }

    pub async fn backlog(&self, queue: Queue) -> Result<Backlog, BrokerError> {
        self.count(queue.into()).await
    }

    async fn count(&self, route: Route) -> Result<Backlog, BrokerError> {
        let session = self.link.state.borrow().for_consuming()?;
        let passive = QueueDeclareOptions { passive: true, ..Default::default() };
        let name = session.name(&self.link.names, route)?;
        let found = within(PATIENCE, session.declaring.queue_declare(name, passive, FieldTable::default()))
            .await
            .inspect_err(|_| session.doubted.cancel())?;
        Ok(Backlog { ready: found.message_count(), consumers: found.consumer_count() })
    }

    pub fn work(&self, queue: Queue, prefetch: u16) -> Subscription<Work> {
        Subscription::start(self.clone(), Source::Shared { route: queue.into(), prefetch }, wire::read_work)
    }

    pub fn requests(&self, prefetch: u16) -> Subscription<Request> {
        let source = Source::Shared { route: Route::Requests, prefetch };
        Subscription::start(self.clone(), source, public::read_request)
    }

    pub fn owns(&self, queue: &str) -> bool {
        self.link.names.owns(queue)
    }

    pub fn worked(&self, prefetch: u16) -> Subscription<ImportId> {
        let source = Source::Shared { route: Route::Coordinate, prefetch };
        Subscription::start(self.clone(), source, wire::read_signal)
    }

    pub fn changes(&self) -> Subscription<ImportId> {
        Subscription::start(self.clone(), Source::Changes, wire::read_signal)
    }

    pub async fn close(&self) {
        self.link.closing.cancel();
        self.link.closed.cancelled().await;
    }
}

async fn within<T>(limit: Duration, call: impl Future<Output = lapin::Result<T>>) -> Result<T, BrokerError> {
    let answer = tokio::time::timeout(limit, call).await.map_err(|_| BrokerError::TimedOut)?;
    answer.map_err(|error| BrokerError::Transport(error.into()))
}
