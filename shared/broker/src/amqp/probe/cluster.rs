//! What the queues would make of the loss of a node.

use lapin::Connection;

use super::Probe;
use crate::amqp::queues::{self, Kind, Presence, refusal};
use crate::amqp::timeouts::close;
use crate::amqp::topology::Route;

const RESOURCE_LOCKED: u16 = 405;

/// Each text is a queue's name.
#[derive(Debug)]
pub enum Weakness {
    /// The other probe at this place reaches another cluster or virtual host.
    Apart(usize),
    /// Requests wait for that node.
    RequestsDown(String),
    /// Longshore does without the queue.
    NodeDown(String),
    /// It holds requests on one node only.
    Classic(String),
    /// It is yet to be made, as the virtual host's default type.
    Undecided(String),
    /// The requests' queue is a quorum queue that Longshore did not rid of its delivery limit.
    Limited(String),
    /// The queue of refused requests takes no more.
    Full(String),
}

impl Probe {
    pub async fn weaknesses(&self, others: &[&Self], most_refused: u32) -> lapin::Result<Vec<Weakness>> {
        let connection = self.address.connect("doctor").await?;
        let mut found = Vec::new();
        for (place, other) in others.iter().enumerate() {
            if !self.shares_queues(&connection, other).await? {
                found.push(Weakness::Apart(place));
            }
        }
        for (route, presence) in queues::look_for_all(&connection, &self.names, Route::queues()).await? {
            let name = self.names.of(route).to_string();
            match presence {
                Presence::NodeDown if route == Route::Requests => found.push(Weakness::RequestsDown(name)),
                Presence::NodeDown => found.push(Weakness::NodeDown(name)),
                Presence::Missing if route == Route::Requests && !self.names.quorum => {
                    found.push(Weakness::Undecided(name))
                }
                Presence::Found { ready } if route.holds_requests() => {
                    if route == Route::Refused && ready > 0 && ready >= most_refused {
                        found.push(Weakness::Full(name.clone()));
                    }
                    match queues::declare_as_found(&connection, &self.names, route, Kind::Unlimited).await? {
                        Kind::Classic | Kind::Default => found.push(Weakness::Classic(name)),
                        Kind::Quorum if route == Route::Requests => found.push(Weakness::Limited(name)),
                        Kind::Quorum | Kind::Unlimited => {}
                    }
                }
                _ => {}
            }
        }
        close(&connection).await;
        Ok(found)
    }

    /// A private queue is locked to the rest of its cluster, and unknown elsewhere.
    async fn shares_queues(&self, connection: &Connection, other: &Self) -> lapin::Result<bool> {
        let (queue, channel) = (self.names.new_watcher(), connection.create_channel().await?);
        self.names.declare_private(&channel, &queue).await?;
        let theirs = other.address.connect("doctor").await?;
        let look = || queues::look_for(&theirs, queue.clone());
        // A node may hear of a new queue a moment late.
        let mut backoff = lifecycle::Backoff::default();
        let mut seen = look().await;
        for _ in 0..4 {
            if matches!(seen, Ok(Presence::Missing)) {
                backoff.pause().await;
                seen = look().await;
            }
        }
        close(&theirs).await;
        match seen {
            Err(error) if matches!(refusal(&error), Some((RESOURCE_LOCKED, _))) => Ok(true),
            seen => seen.map(|seen| !matches!(seen, Presence::Missing)),
        }
    }
}
