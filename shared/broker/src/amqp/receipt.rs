//! Answering for a delivery.

use std::sync::Arc;

use futures::future::BoxFuture;
use lapin::message::Delivery;
use lapin::options::{BasicAckOptions, BasicNackOptions};
use lapin::{Acker, Channel};
use lifecycle::causes;

use super::link::Link;
use super::timeouts::{PATIENCE, within};
use super::wire;
use crate::delivery::Unanswered;

pub struct Arrival {
    pub link: Arc<Link>,
    pub delivery: Delivery,
    /// A channel closes with its last handle, and takes its unacknowledged deliveries with it.
    pub channel: Channel,
}

impl Unanswered for Arrival {
    fn requeue(&self) -> BoxFuture<'_, ()> {
        Box::pin(hand_back(&self.delivery.acker))
    }

    fn ack(&self) -> BoxFuture<'_, ()> {
        Box::pin(acknowledge(&self.delivery.acker))
    }

    fn copy_to_dead<'a>(&'a self, cause: &'a str) -> BoxFuture<'a, bool> {
        Box::pin(async move {
            let copied = self.link.publish(wire::dead(&self.delivery, cause)).await;
            match &copied {
                Ok(()) => telemetry::metrics::dead_letter(),
                Err(error) => {
                    tracing::warn!(cause = causes(error), "could not set a message aside; it will return")
                }
            }
            copied.is_ok()
        })
    }
}

pub async fn acknowledge(acker: &Acker) {
    answer(acker.ack(BasicAckOptions::default())).await;
}

pub async fn hand_back(acker: &Acker) {
    answer(acker.nack(BasicNackOptions { requeue: true, multiple: false })).await;
}

async fn answer(call: impl Future<Output = lapin::Result<bool>>) {
    match within(PATIENCE, call).await {
        Ok(true) => {}
        Ok(false) => tracing::debug!("a message's channel has closed; it will return"),
        Err(error) => {
            tracing::warn!(cause = causes(&error), "could not answer for a message; it will return")
        }
    }
}
