//! Publishing events: progress at once and at best, the others, and replies, through the outbox.

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use broker::{Broker, BrokerError, is_direct_reply};
use ledger::Entry;
use ledger::outbox;
use lifecycle::{Backoff, causes, failpoint};
use model::message::Signal;
use model::outbox::OutboxMessage;
use model::{ImportId, Status};
use sqlx::PgConnection;
use tokio::sync::Notify;

use crate::Coordinator;

const THROTTLE: Duration = Duration::from_millis(500);
const FORGET_AFTER: Duration = Duration::from_secs(600);
const MESSAGES_AT_ONCE: u32 = 100;

#[derive(Default)]
pub struct Events {
    posted: Notify,
    /// Some webhook may have a delivery.
    pub ended: Notify,
    told: Mutex<HashMap<ImportId, Told>>,
}

struct Told {
    at: Instant,
    status: Status,
    revision: u64,
}

#[derive(Debug, thiserror::Error)]
enum DeliveryError {
    #[error(transparent)]
    Database(#[from] sqlx::Error),
    #[error(transparent)]
    Broker(#[from] BrokerError),
}

impl Events {
    /// Every watcher reads the import again at a signal, so routine passes send one at most once per `THROTTLE`.
    pub async fn tell(&self, broker: &Broker, entry: &Entry, is_routine: bool) {
        if entry.status.has_ended() {
            self.ended.notify_one();
        }
        let is_due = self.is_progress_due(entry);
        let signal = async {
            if is_due || !is_routine {
                let _ = broker.signal(Signal::Changed(entry.id)).await;
            }
        };
        let progress = async {
            if is_due && let Ok(message) = outbox::event(entry) {
                let _ = broker.publish(&message).await;
            }
        };
        tokio::join!(signal, progress);
    }

    fn is_progress_due(&self, entry: &Entry) -> bool {
        let mut told = self.told.lock().unwrap_or_else(PoisonError::into_inner);
        if entry.status.has_ended() || !told.contains_key(&entry.id) {
            // Its `queued` event or its last one is in the outbox.
            self.posted.notify_one();
            told.retain(|id, told| *id != entry.id && told.at.elapsed() < FORGET_AFTER);
        }
        let is_news = |told: &Told| {
            told.status != entry.status || told.revision < entry.revision && told.at.elapsed() >= THROTTLE
        };
        if entry.status.has_ended() || !told.get(&entry.id).is_none_or(is_news) {
            return false;
        }
        told.insert(entry.id, Told { at: Instant::now(), status: entry.status, revision: entry.revision });
        entry.status != Status::Queued
    }

    pub async fn deliver_outbox(&self, coordinator: &Coordinator) {
        let (mut epochs, mut backoff) = (coordinator.broker.epochs(), Backoff::default());
        loop {
            let delivering =
                coordinator.ledger.transact(async |db| deliver_some(db, &coordinator.broker).await);
            let delivered = if coordinator.broker.is_up() { delivering.await } else { Ok(0) };
            match delivered {
                Ok(MESSAGES_AT_ONCE) => {}
                Ok(_) => tokio::select! {
                    () = self.posted.notified() => backoff = Backoff::default(),
                    Ok(()) = epochs.changed() => {}
                    () = tokio::time::sleep(coordinator.poll) => {}
                },
                Err(error) => {
                    tracing::warn!(error = causes(&error), "could not deliver the outbox");
                    backoff.pause().await;
                }
            }
        }
    }
}

async fn deliver_some(connection: &mut PgConnection, broker: &Broker) -> Result<u32, DeliveryError> {
    let messages = outbox::take(connection, MESSAGES_AT_ONCE).await?;
    let sends = messages.iter().map(|taken| broker.publish(&taken.message));
    for (taken, sent) in messages.iter().zip(futures::future::join_all(sends).await) {
        match (&taken.message, sent) {
            // A client's queue may be full, which must hold up nobody else.
            (OutboxMessage::Reply { to, .. }, Err(error)) => {
                // A direct reply lasts only as long as its client's channel, so it is put off just once.
                let is_spent = is_direct_reply(&to.queue) && taken.attempts > 0;
                let will_retry = !is_spent && outbox::postpone(connection, taken).await?;
                tracing::warn!(queue = to.queue, error = causes(&error), will_retry, "could not reply");
            }
            // So may a subscriber's. Any other fault is the broker's own, and would meet every message.
            (OutboxMessage::Event { routing_key, id, .. }, Err(BrokerError::Refused)) => {
                outbox::postpone(connection, taken).await?;
                tracing::warn!(
                    routing_key,
                    id,
                    "a subscriber's queue refused an event; it is tried again later"
                );
            }
            (_, sent) => sent?,
        }
    }
    if !messages.is_empty() {
        failpoint("outbox.after_publish");
    }
    Ok(messages.len() as u32)
}
