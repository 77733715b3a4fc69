//! Answering for a delivery.

use std::sync::Arc;

use lapin::Acker;
use lapin::options::{BasicAckOptions, BasicNackOptions};
use lifecycle::causes;

use super::feed::Arrival;
use super::link::Link;
use super::{PATIENCE, wire, within};
use crate::UNANSWERED_PAUSE;

pub struct Receipt {
    link: Arc<Link>,
    /// None where no answer is due.
    owed: Option<Box<Arrival>>,
}

impl Receipt {
    pub(super) fn new(link: Arc<Link>, owed: Option<Arrival>) -> Self {
        Self { link, owed: owed.map(Box::new) }
    }

    pub async fn ack(mut self) {
        if let Some(arrival) = self.owed.take() {
            acknowledge(&arrival.delivery.acker).await;
        }
    }

    pub async fn requeue(mut self) {
        if let Some(arrival) = self.owed.take() {
            hand_back(&arrival.delivery.acker).await;
        }
    }

    pub async fn set_aside(self, cause: &str) {
        let Some(arrival) = &self.owed else { return };
        match self.link.publish(wire::dead(&arrival.delivery, cause)).await {
            Ok(()) => {
                telemetry::metrics::dead_letter();
                self.ack().await;
            }
            Err(error) => {
                tracing::warn!(cause = causes(&error), "could not set a message aside; it will return")
            }
        }
    }
}

/// Left unanswered, a delivery would use up its share of the prefetch until the broker's consumer timeout.
impl Drop for Receipt {
    fn drop(&mut self) {
        if let (Some(arrival), Ok(runtime)) = (self.owed.take(), tokio::runtime::Handle::try_current()) {
            runtime.spawn(async move {
                tokio::time::sleep(UNANSWERED_PAUSE).await;
                hand_back(&arrival.delivery.acker).await;
            });
        }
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
