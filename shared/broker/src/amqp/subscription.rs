//! The caller's end of a subscription.

use tokio::sync::mpsc;
use tokio_util::sync::{CancellationToken, DropGuard};

use super::feed::{Arrival, Feed, Source};
use super::receipt::{Receipt, hand_back};
use super::{Amqp, wire};
use crate::Delivery;

pub struct Subscription<T> {
    amqp: Amqp,
    source: Source,
    read: wire::Read<T>,
    arrivals: mpsc::Receiver<Arrival>,
    stopping: CancellationToken,
    stopped: CancellationToken,
    _stop_on_drop: DropGuard,
}

impl<T> Subscription<T> {
    pub(super) fn start(amqp: Amqp, source: Source, read: wire::Read<T>) -> Self {
        let (sender, arrivals) = mpsc::channel(1);
        let (stopping, stopped) = (amqp.link.closing.child_token(), CancellationToken::new());
        let feed = Feed { link: amqp.link.clone(), source, arrivals: sender, stopping: stopping.clone() };
        let running = stopped.clone().drop_guard();
        tokio::spawn(async move {
            feed.run().await;
            drop(running);
        });
        Self { amqp, source, read, arrivals, _stop_on_drop: stopping.clone().drop_guard(), stopping, stopped }
    }

    pub async fn next(&mut self) -> Delivery<T> {
        while let Some(arrival) = self.arrivals.recv().await {
            let acknowledged = self.source != Source::Changes;
            // The broker has already taken back what came on a closed channel.
            if acknowledged && !arrival.channel.status().connected() {
                continue;
            }
            let message = (self.read)(&arrival.delivery.properties, &arrival.delivery.data);
            let redelivered = arrival.delivery.redelivered || wire::is_resent(&arrival.delivery.properties);
            let traceparent = wire::text(&arrival.delivery.properties, telemetry::traces::HEADER);
            let receipt = Receipt::new(self.amqp.link.clone(), acknowledged.then_some(arrival));
            return Delivery { message, redelivered, traceparent, receipt: receipt.into() };
        }
        std::future::pending().await
    }

    pub async fn stop(&mut self) {
        self.stopping.cancel();
        self.stopped.cancelled().await;
        while let Ok(arrival) = self.arrivals.try_recv() {
            if self.source != Source::Changes {
                hand_back(&arrival.delivery.acker).await;
            }
        }
    }
}
