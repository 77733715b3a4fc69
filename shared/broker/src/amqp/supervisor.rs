//! Keeps the link up: connects, declares, repairs and reconnects.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use futures::StreamExt;
use lapin::Event;
use lifecycle::{Backoff, causes};

use super::link::{Link, State};
use super::session::{Connections, Session};
use super::timeouts::{PATIENCE, within};
use crate::BrokerError;

/// The safety net for a closure that raises no event.
const CHECK_EVERY: Duration = Duration::from_secs(1);
/// For a queue whose node is down. Each look leaves a line in the broker's log.
const LOOK_EVERY: Duration = Duration::from_secs(3);
/// Longer than any pause, so that a fault that returns at once never starts the pauses afresh.
const STABLE_AFTER: Duration = Duration::from_secs(5);

/// A backoff that starts afresh once things have worked for a while.
pub struct Retry {
    backoff: Backoff,
    resumed: Instant,
}

impl Retry {
    pub fn new() -> Self {
        Self { backoff: Backoff::default(), resumed: Instant::now() }
    }

    pub async fn pause(&mut self) {
        if self.resumed.elapsed() > STABLE_AFTER {
            self.backoff = Backoff::default();
        }
        self.backoff.pause().await;
        self.resumed = Instant::now();
    }
}

pub async fn run(link: Arc<Link>) {
    let _closed = link.closed.clone().drop_guard();
    link.closing.run_until_cancelled(reconnect(&link)).await;
    let last = link.state.send_replace(State::Down("this process has disconnected".into()));
    if let Ok(session) = last.for_consuming() {
        session.connections.close().await;
    }
}

async fn reconnect(link: &Link) {
    let mut retry = Retry::new();
    let mut logged = HashMap::new();
    loop {
        let address = link.addresses.current();
        let error = match within(PATIENCE, Connections::open(address)).await {
            Ok(connections) => {
                let connections = Arc::new(connections);
                let Err(error) = maintain(link, &connections).await;
                tokio::spawn(async move { connections.close().await });
                error
            }
            Err(error) => error,
        };
        let cause = causes(&error);
        if !matches!(link.state.send_replace(State::Down(cause.clone())), State::Down(_)) {
            logged.clear();
        }
        let node = address.node();
        if logged.insert(node.clone(), cause.clone()).as_ref() != Some(&cause) {
            tracing::warn!(node, cause, "the broker is down; trying until it answers at LONGSHORE_AMQP_URL");
        }
        link.addresses.move_on();
        retry.pause().await;
    }
}

/// Repairs on the same connections, so that deliveries being worked on can still be acknowledged.
async fn maintain(
    link: &Link,
    connections: &Arc<Connections>,
) -> Result<std::convert::Infallible, BrokerError> {
    let mut events = connections.events();
    let declare = async |previous: Option<Arc<Session>>| {
        let declared = Session::declare(connections.clone(), &link.names, previous.as_deref());
        within(PATIENCE, declared).await.map(Arc::new)
    };
    let mut session = declare(None).await?;
    come_up(link, &session, "the broker is up");
    let mut retry = Retry::new();
    let mut blocked = false;
    let mut looked = Instant::now();
    loop {
        let event = tokio::select! {
            biased;
            Some(event) = events.next() => Some(event),
            () = session.doubted.cancelled(), if !blocked => None,
            () = tokio::time::sleep(CHECK_EVERY) => None,
        };
        if !connections.are_open() {
            return Err(BrokerError::Transport(match event {
                Some(Event::Error(error)) => error.into(),
                _ => "the connection was closed".into(),
            }));
        }
        if blocked != connections.are_blocked() {
            blocked = !blocked;
            if blocked {
                link.state.send_replace(State::Blocked(session.clone()));
                tracing::warn!("{}", BrokerError::Blocked);
            } else {
                come_up(link, &session, "the broker accepts messages again");
            }
        }
        if !blocked && looked.elapsed() >= LOOK_EVERY {
            if within(PATIENCE, session.has_a_queue_returned(&link.names)).await? {
                session.doubted.cancel();
            }
            looked = Instant::now();
        }
        if !blocked && session.needs_repair() {
            retry.pause().await;
            session = declare(Some(session)).await?;
            come_up(link, &session, "declared the queues and exchanges again");
        }
    }
}

fn come_up(link: &Link, session: &Arc<Session>, news: &str) {
    link.state.send_replace(State::Up(session.clone()));
    link.epochs.send_modify(|epoch| *epoch += 1);
    tracing::info!("{news}");
}
