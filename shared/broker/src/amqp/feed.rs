//! The task behind a subscription: it consumes, and consumes again after any failure.

use std::collections::VecDeque;
use std::pin::pin;
use std::sync::Arc;

use futures::StreamExt;
use lapin::message::Delivery;
use lapin::options::{BasicCancelOptions, BasicConsumeOptions, BasicQosOptions};
use lapin::types::{FieldTable, ShortString};
use lapin::{Channel, Consumer};
use lifecycle::causes;
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;

use super::link::{Link, State};
use super::public;
use super::queues::{Kind, Place};
use super::receipt::{Arrival, acknowledge, hand_back};
use super::session::Connections;
use super::supervisor::Retry;
use super::timeouts::{PARTING, PATIENCE, within};
use super::topology::{MOST_CHANGES, Route};
use crate::BrokerError;

/// Half of RabbitMQ 4's default limit, which counts every return, even of a request that was only prefetched.
const MOST_DELIVERIES: i64 = 10;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum FeedQueue {
    /// A durable queue, whose messages are acknowledged.
    Shared { route: Route, prefetch: u16 },
    /// A private queue, whose messages are not.
    Changes,
}

impl FeedQueue {
    pub fn route(self) -> Route {
        match self {
            Self::Shared { route, .. } => route,
            Self::Changes => Route::Changes,
        }
    }
}

pub struct Feed {
    pub link: Arc<Link>,
    pub queue: FeedQueue,
    pub arrivals: mpsc::Sender<Arrival>,
    pub stopping: CancellationToken,
}

impl Feed {
    pub async fn run(self) {
        let mut retry = Retry::new();
        let mut logged = None;
        loop {
            let ready = self.link.until(|state| {
                let session = state.for_consuming().ok()?;
                Some((session.connections.clone(), self.queue_in(state)?))
            });
            let Some((connections, queue)) = self.stopping.run_until_cancelled(ready).await else { return };
            match connections.ended.run_until_cancelled(self.consume(&connections, &queue)).await {
                Some(Ok(())) if self.stopping.is_cancelled() => return,
                // A lost connection is the supervisor's to report.
                Some(Err(error)) if connections.are_open() => {
                    let cause = causes(&error);
                    if logged.as_ref() != Some(&cause) {
                        tracing::warn!(%queue, cause, "lost a subscription; subscribing again");
                        logged = Some(cause);
                    }
                    if let Ok(session) = self.link.state.borrow().for_consuming() {
                        session.doubted.cancel();
                    }
                }
                _ => {}
            }
            self.stopping.run_until_cancelled(retry.pause()).await;
        }
    }

    fn queue_in(&self, state: &State) -> Option<ShortString> {
        state.for_consuming().ok()?.name(&self.link.names, self.queue.route()).ok()
    }

    /// Succeeds by being stopped, or when another queue takes over from this one.
    async fn consume(&self, connections: &Connections, name: &ShortString) -> Result<(), BrokerError> {
        let names = &self.link.names;
        let queue = match self.queue {
            FeedQueue::Shared { .. } => name.clone(),
            FeedQueue::Changes => names.new_watcher(),
        };
        let mut epochs = self.link.epochs.subscribe();
        let mut replaced = pin!(self.link.until(|state| self.queue_in(state).filter(|now| now != name)));
        let (channel, mut consumer) = tokio::select! {
            biased;
            () = self.stopping.cancelled() => return Ok(()),
            _ = &mut replaced => return Ok(()),
            subscribed = within(PATIENCE, self.subscribe(connections, &queue)) => subscribed?,
        };

        // Reading on while the caller is busy is how a failure gets noticed.
        let mut held = VecDeque::new();
        loop {
            tokio::select! {
                biased;
                () = self.stopping.cancelled() => break,
                _ = &mut replaced => break,
                Ok(room) = self.arrivals.reserve(), if !held.is_empty() => {
                    if let Some(delivery) = held.pop_front() {
                        room.send(Arrival { link: self.link.clone(), delivery, channel: channel.clone() });
                    }
                }
                delivery = consumer.next() => {
                    let delivery = delivery.ok_or(BrokerError::Transport("the broker cancelled it".into()))?;
                    let delivery = delivery.map_err(|error| BrokerError::Transport(error.into()))?;
                    if self.stopping.run_until_cancelled(self.renew(&delivery)).await != Some(true) {
                        held.push_back(delivery);
                    }
                    if self.queue == FeedQueue::Changes && held.len() > MOST_CHANGES.into() {
                        held.pop_front();
                    }
                }
                // An exchange that had to be declared again has lost its bindings.
                Ok(()) = epochs.changed(), if self.queue == FeedQueue::Changes => {
                    within(PATIENCE, names.declare_watcher(&channel, &queue)).await?;
                }
            }
        }

        // Cancel first, or what is handed back would come straight here again.
        let drained = within(PARTING, async {
            channel.basic_cancel(consumer.tag(), BasicCancelOptions::default()).await?;
            while let Some(delivery) = consumer.next().await {
                held.push_back(delivery?);
            }
            Ok(())
        });
        if drained.await.is_ok() && self.queue != FeedQueue::Changes {
            futures::future::join_all(held.iter().map(|delivery| hand_back(&delivery.acker))).await;
        }
        Ok(())
    }

    /// Swaps a request for a copy before a quorum queue's delivery limit drops it. False if it is still to be served.
    async fn renew(&self, delivery: &Delivery) -> bool {
        let is_limited = |state: &State| {
            state
                .for_consuming()
                .is_ok_and(|it| it.place(Route::Requests) != Some(Place::Own(Kind::Unlimited)))
        };
        let is_due = self.queue.route() == Route::Requests
            && public::deliveries(&delivery.properties) >= MOST_DELIVERIES
            && is_limited(&self.link.state.borrow());
        if !is_due || self.link.publish(public::renewed(delivery)).await.is_err() {
            return false;
        }
        tracing::warn!("a request has been delivered many times; it goes to the back of its queue");
        acknowledge(&delivery.acker).await;
        true
    }

    async fn subscribe(&self, on: &Connections, queue: &ShortString) -> lapin::Result<(Channel, Consumer)> {
        let channel = match self.queue.route() {
            // Others write these, at any size, so they get a connection of their own. That closes with its channel.
            Route::Requests => {
                self.link.addresses.current().connect("consuming requests").await?.create_channel().await?
            }
            route => on.consuming(route).create_channel().await?,
        };
        match self.queue {
            // To the broker, 0 means no limit.
            FeedQueue::Shared { prefetch, .. } => {
                channel.basic_qos(prefetch.max(1), BasicQosOptions::default()).await?
            }
            FeedQueue::Changes => self.link.names.declare_watcher(&channel, queue).await?,
        }
        let options = BasicConsumeOptions { no_ack: self.queue == FeedQueue::Changes, ..Default::default() };
        let consumer =
            channel.basic_consume(queue.clone(), "".into(), options, FieldTable::default()).await?;
        Ok((channel, consumer))
    }
}
