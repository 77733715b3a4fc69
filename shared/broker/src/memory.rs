//! The transport for services that share one process. It is never down, and nobody outside hears it.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use futures::StreamExt;
use futures::future::BoxFuture;
use futures::stream::{self, BoxStream};
use model::ImportId;
use model::message::{Signal, Work};
use tokio::sync::{Mutex, broadcast, mpsc, watch};

use crate::delivery::{Delivery, Receipt, Unanswered};
use crate::{Backlog, Queue};

const MOST_CHANGES: usize = 1024;

pub type Subscription<T> = BoxStream<'static, Delivery<T>>;

pub struct Memory {
    stage: Arc<Line<Work>>,
    commit: Arc<Line<Work>>,
    worked: Arc<Line<ImportId>>,
    changes: broadcast::Sender<ImportId>,
    /// Stays at 0, as nothing is ever lost.
    pub epochs: watch::Sender<u64>,
}

impl Memory {
    pub fn new() -> Self {
        Self {
            stage: Line::new(),
            commit: Line::new(),
            worked: Line::new(),
            changes: broadcast::Sender::new(MOST_CHANGES),
            epochs: watch::Sender::new(0),
        }
    }

    fn line(&self, queue: Queue) -> &Arc<Line<Work>> {
        match queue {
            Queue::Stage => &self.stage,
            Queue::Commit => &self.commit,
        }
    }

    pub fn send(&self, work: &Work, redelivered: bool) {
        let queue = if matches!(work, Work::Stage(..)) { Queue::Stage } else { Queue::Commit };
        self.line(queue).push(work.clone(), redelivered);
    }

    pub fn signal(&self, signal: Signal) {
        match signal {
            Signal::Worked(import) => self.worked.push(import, false),
            Signal::Changed(import) => drop(self.changes.send(import)),
        }
    }

    pub fn backlog(&self, queue: Queue) -> Backlog {
        Backlog { ready: self.line(queue).ready.load(Ordering::Relaxed), consumers: 1 }
    }

    pub fn work(&self, queue: Queue) -> Subscription<Work> {
        self.line(queue).clone().subscribe()
    }

    pub fn worked(&self) -> Subscription<ImportId> {
        self.worked.clone().subscribe()
    }

    pub fn changes(&self) -> Subscription<ImportId> {
        let changes = stream::unfold(self.changes.subscribe(), async |mut changes| {
            loop {
                match changes.recv().await {
                    Ok(import) => return Some((delivery(import, false, Receipt(None)), changes)),
                    Err(broadcast::error::RecvError::Lagged(_)) => {}
                    Err(broadcast::error::RecvError::Closed) => return None,
                }
            }
        });
        changes.fuse().boxed()
    }
}

/// A queue. It needs no bound, as its senders keep to their windows.
struct Line<T> {
    back: mpsc::UnboundedSender<(T, bool)>,
    front: Mutex<mpsc::UnboundedReceiver<(T, bool)>>,
    ready: AtomicU32,
}

impl<T: Clone + Send + Sync + 'static> Line<T> {
    fn new() -> Arc<Self> {
        let (back, front) = mpsc::unbounded_channel();
        Arc::new(Self { back, front: Mutex::new(front), ready: AtomicU32::new(0) })
    }

    fn push(&self, message: T, redelivered: bool) {
        self.ready.fetch_add(1, Ordering::Relaxed);
        // The line holds its own receiver, so this cannot fail.
        let _ = self.back.send((message, redelivered));
    }

    fn subscribe(self: Arc<Self>) -> Subscription<T> {
        let deliveries = stream::unfold(self, |line| async move {
            let (message, redelivered) = line.front.lock().await.recv().await?;
            line.ready.fetch_sub(1, Ordering::Relaxed);
            let receipt = Receipt(Some(Box::new(Taken(line.clone(), message.clone()))));
            Some((delivery(message, redelivered, receipt), line))
        });
        deliveries.boxed()
    }
}

fn delivery<T>(message: T, redelivered: bool, receipt: Receipt) -> Delivery<T> {
    Delivery { message: Ok(message), redelivered, traceparent: None, receipt }
}

/// A copy of a message, to put back on its line.
struct Taken<T>(Arc<Line<T>>, T);

impl<T: Clone + Send + Sync + 'static> Unanswered for Taken<T> {
    fn requeue(&self) -> BoxFuture<'_, ()> {
        Box::pin(async { self.0.push(self.1.clone(), true) })
    }
}

#[cfg(test)]
mod tests {
    use model::message::Item;

    use super::*;
    use crate::Broker;

    #[tokio::test]
    async fn work_returns_until_it_is_acknowledged() {
        let (broker, work) =
            (Broker::memory(), Work::Commit(ImportId::from_u128(7), Item::SingleTransaction));
        let ready = async || broker.backlog(Queue::Commit).await.unwrap().ready;
        broker.send(&work).await.unwrap();
        assert_eq!(ready().await, 1);

        let mut commits = broker.work(Queue::Commit, 1);
        let first = commits.next().await;
        assert!(!first.redelivered);
        first.receipt.requeue().await;
        let second = commits.next().await;
        assert_eq!((second.message, second.redelivered), (Ok(work), true));
        second.receipt.ack().await;
        assert_eq!(ready().await, 0);
    }
}
