//! The state of contact with the broker, and publishing through it.

use std::sync::Arc;
use std::time::Duration;

use lapin::Confirmation;
use lapin::options::BasicPublishOptions;
use tokio::sync::{Mutex, watch};
use tokio_util::sync::CancellationToken;

use super::address::Addresses;
use super::direct::is_direct_reply;
use super::session::Session;
use super::timeouts::{PATIENCE, within};
use super::topology::{Names, Route};
use super::wire::Message;
use crate::BrokerError;

const CHUNK_PATIENCE: Duration = Duration::from_secs(30);

pub enum State {
    Down(String),
    /// An alarm stops publishing. Consuming goes on, and may be what clears it.
    Blocked(Arc<Session>),
    Up(Arc<Session>),
}

impl State {
    pub fn for_publishing(&self) -> Result<Arc<Session>, BrokerError> {
        match self {
            Self::Blocked(_) => Err(BrokerError::Blocked),
            _ => self.for_consuming(),
        }
    }

    pub fn for_consuming(&self) -> Result<Arc<Session>, BrokerError> {
        match self {
            Self::Down(cause) => Err(BrokerError::Down(cause.clone())),
            Self::Blocked(session) | Self::Up(session) => Ok(session.clone()),
        }
    }
}

pub struct Link {
    pub addresses: Addresses,
    pub names: Names,
    pub state: watch::Sender<State>,
    pub epochs: watch::Sender<u64>,
    /// Held from counting the refused queue until the next request is on it.
    pub refusing: Mutex<()>,
    pub closing: CancellationToken,
    pub closed: CancellationToken,
}

impl Link {
    pub fn new(addresses: Addresses, names: Names) -> Self {
        Self {
            addresses,
            names,
            state: watch::Sender::new(State::Down("not connected yet".into())),
            epochs: watch::Sender::new(0),
            refusing: Mutex::new(()),
            closing: CancellationToken::new(),
            closed: CancellationToken::new(),
        }
    }

    /// Every failure is followed by a new epoch, so that callers need no timer to try again. The exceptions are a
    /// direct reply, and someone else's queue, full or on a node that is down: no repair helps those, and an epoch
    /// would have all work sent again.
    pub async fn publish(&self, message: Message<'_>) -> Result<(), BrokerError> {
        let (route, session) = (message.route, self.state.borrow().for_publishing()?);
        let is_direct = route == Route::Replies && is_direct_reply(message.routing_key.as_str());
        let publishing = async {
            if is_direct {
                session.connections.direct.send(self.addresses.current(), message).await
            } else {
                self.publish_in(&session, message).await
            }
        };
        let outcome = tokio::select! {
            outcome = publishing => outcome,
            error = self.until(|state| state.for_publishing().err()) => Err(error),
        };
        let is_theirs = is_direct
            || route.is_for_others() && matches!(outcome, Err(BrokerError::Refused | BrokerError::NodeDown));
        if outcome.is_err()
            && !is_theirs
            && let Ok(current) = self.state.borrow().for_publishing()
        {
            current.doubted.cancel();
        }
        outcome
    }

    async fn publish_in(&self, session: &Session, message: Message<'_>) -> Result<(), BrokerError> {
        let Message { route, routing_key, properties, body } = message;
        let name = session.name(&self.names, route)?;
        let (exchange, key) = if route.is_queue() { ("".into(), name) } else { (name, routing_key) };
        let options = BasicPublishOptions { mandatory: route.is_queue(), ..Default::default() };
        let confirmation = within(if route.carries_chunks() { CHUNK_PATIENCE } else { PATIENCE }, async {
            session.channel(route).basic_publish(exchange, key, options, &body, properties).await?.await
        });
        match confirmation.await? {
            Confirmation::Ack(None) | Confirmation::NotRequested => Ok(()),
            Confirmation::Ack(Some(_)) => Err(BrokerError::Unroutable),
            Confirmation::Nack(_) => Err(BrokerError::Refused),
        }
    }

    /// Waits for a state in which `find` finds something.
    pub async fn until<T>(&self, find: impl Fn(&State) -> Option<T>) -> T {
        let mut states = self.state.subscribe();
        loop {
            if let Some(found) = find(&states.borrow_and_update()) {
                return found;
            }
            // Cannot fail: `self` holds the sender.
            let _ = states.changed().await;
        }
    }
}
