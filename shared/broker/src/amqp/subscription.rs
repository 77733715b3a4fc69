//! The caller's end of a subscription.

use std::sync::Arc;

use tokio::sync::mpsc;
use tokio_util::sync::{CancellationToken, DropGuard};

use super::feed::{Feed, FeedQueue};
use super::link::Link;
use super::receipt::{Arrival, hand_back};
use super::wire;
use crate::{Delivery, Receipt};

pub struct Subscription<T> {
    queue: FeedQueue,
    read: wire::Read<T>,
    arrivals: mpsc::Receiver<Arrival>,
    /// Dropping it stops the feed too.
    stopping: DropGuard,
    stopped: CancellationToken,
    _keep_open: Arc<DropGuard>,
}

impl<T> Subscription<T> {
    pub(super) fn start(
        link: Arc<Link>,
        _keep_open: Arc<DropGuard>,
        queue: FeedQueue,
        read: wire::Read<T>,
    ) -> Self {
        let (sender, arrivals) = mpsc::channel(1);
        let (stopping, stopped) = (link.closing.child_token(), CancellationToken::new());
        let feed = Feed { link, queue, arrivals: sender, stopping: stopping.clone() };
        let running = stopped.clone().drop_guard();
        tokio::spawn(async move {
            feed.run().await;
            drop(running);
        });
        Self { queue, read, arrivals, stopping: stopping.drop_guard(), stopped, _keep_open }
    }

    pub async fn next(&mut self) -> Delivery<T> {
        while let Some(arrival) = self.arrivals.recv().await {
            let acknowledged = self.queue != FeedQueue::Changes;
            // The broker has already taken back what came on a closed channel.
            if acknowledged && !arrival.channel.status().connected() {
                continue;
            }
            let message = (self.read)(&arrival.delivery.properties, &arrival.delivery.data);
            let redelivered = arrival.delivery.redelivered || wire::is_resent(&arrival.delivery.properties);
            let traceparent = wire::text(&arrival.delivery.properties, telemetry::traces::HEADER);
            let receipt = Receipt(acknowledged.then(|| Box::new(arrival) as _));
            return Delivery { message, redelivered, traceparent, receipt };
        }
        std::future::pending().await
    }

    pub async fn stop(&mut self) {
        self.stopping.token().cancel();
        self.stopped.cancelled().await;
        while let Ok(arrival) = self.arrivals.try_recv() {
            if self.queue != FeedQueue::Changes {
                hand_back(&arrival.delivery.acker).await;
            }
        }
    }
}
