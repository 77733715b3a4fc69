//! The connections and channels of one stretch of contact with the broker.

use std::sync::Arc;

use futures::future::{join, join_all, try_join_all};
use futures::stream::{Stream, StreamExt, select_all};
use lapin::options::ConfirmSelectOptions;
use lapin::types::ShortString;
use lapin::{Channel, Connection, Event};
use strum::IntoEnumIterator;
use tokio_util::sync::CancellationToken;

use super::address::Address;
use super::direct::DirectReplies;
use super::queues::{self, Place, Presence};
use super::timeouts::close;
use super::topology::{Names, Route};
use crate::BrokerError;

/// An alarm stops all traffic from a connection that publishes, acks included, so consuming has its own.
/// Chunks have their own too, so that small messages never queue behind megabytes.
pub struct Connections {
    chunks_out: Connection,
    small_out: Connection,
    chunks_in: Connection,
    small_in: Connection,
    /// Its connection may fail without the others being given up.
    pub direct: DirectReplies,
    /// Cancelled once they have been given up.
    pub ended: CancellationToken,
}

impl Connections {
    pub async fn open(address: &Address) -> lapin::Result<Self> {
        let connect = |purpose| address.connect(purpose);
        // One first, so that a broker that is down or refuses the login is asked only once.
        let small_in = connect("consuming").await?;
        let (small_out, chunks_in, chunks_out) = tokio::try_join!(
            connect("publishing"),
            connect("consuming chunks"),
            connect("publishing chunks")
        )?;
        Ok(Self {
            chunks_out,
            small_out,
            chunks_in,
            small_in,
            direct: DirectReplies::default(),
            ended: CancellationToken::new(),
        })
    }

    fn all(&self) -> [&Connection; 4] {
        [&self.chunks_out, &self.small_out, &self.chunks_in, &self.small_in]
    }

    pub fn consuming(&self, route: Route) -> &Connection {
        if route.carries_chunks() { &self.chunks_in } else { &self.small_in }
    }

    fn publishing(&self, route: Route) -> &Connection {
        if route.carries_chunks() { &self.chunks_out } else { &self.small_out }
    }

    pub fn events(&self) -> impl Stream<Item = Event> + Unpin + use<> {
        select_all(self.all().map(|connection| connection.events_listener().boxed()))
    }

    pub fn are_open(&self) -> bool {
        self.all().iter().all(|connection| connection.status().connected())
    }

    pub fn are_blocked(&self) -> bool {
        self.all().iter().any(|connection| connection.status().blocked())
    }

    pub async fn close(&self) {
        self.ended.cancel();
        join(join_all(self.all().map(close)), self.direct.close()).await;
    }
}

/// Connections on which the topology has been declared.
pub struct Session {
    pub connections: Arc<Connections>,
    pub declaring: Channel,
    /// One for each queue.
    places: Vec<(Route, Place)>,
    /// One for each route: an error closes a whole channel, and lapin pins a returned message on
    /// whichever of the channel's confirms comes next.
    publishing: Vec<Channel>,
    /// Cancelled by whoever suspects that a queue, an exchange or a channel has gone.
    pub doubted: CancellationToken,
}

impl Session {
    /// Takes over the previous session's channels where they still work.
    pub async fn declare(
        connections: Arc<Connections>,
        names: &Names,
        previous: Option<&Self>,
    ) -> lapin::Result<Self> {
        let declaring = connections.small_in.create_channel().await?;
        // The exchanges first, so that whoever finds a queue finds them too.
        for route in [Route::Events, Route::Changes] {
            names.declare_exchange(&declaring, route).await?;
        }
        let places = queues::declare_all(&connections.small_in, names).await?;
        for &(route, place) in &places {
            if previous.and_then(|previous| previous.place(route)) != Some(place) {
                report(names, route, place);
            }
        }
        let publishing = try_join_all(Route::iter().map(|route| {
            let old = previous.map(|previous| previous.channel(route));
            publishing_channel(connections.publishing(route), route, old)
        }))
        .await?;
        Ok(Self { connections, declaring, places, publishing, doubted: CancellationToken::new() })
    }

    pub fn channel(&self, route: Route) -> &Channel {
        &self.publishing[route as usize]
    }

    pub fn place(&self, route: Route) -> Option<Place> {
        self.places.iter().find(|(its, _)| *its == route).map(|(_, place)| *place)
    }

    /// The queue or the exchange that serves the route now.
    pub fn name(&self, names: &Names, route: Route) -> Result<ShortString, BrokerError> {
        match self.place(route) {
            Some(Place::Standby) => Ok(names.standby(route)),
            Some(Place::Unavailable) => Err(BrokerError::NodeDown),
            Some(Place::Own(_)) | None => Ok(names.of(route)),
        }
    }

    /// Whether a queue whose node was down can be declared again.
    pub async fn has_a_queue_returned(&self, names: &Names) -> lapin::Result<bool> {
        let down = Route::queues().filter(|&it| !matches!(self.place(it), Some(Place::Own(_))));
        let seen = queues::look_for_all(&self.connections.small_in, names, down).await?;
        Ok(seen.iter().any(|(_, presence)| !matches!(presence, Presence::NodeDown)))
    }

    pub fn needs_repair(&self) -> bool {
        self.doubted.is_cancelled() || self.publishing.iter().any(|channel| !channel.status().connected())
    }
}

fn report(names: &Names, route: Route, place: Place) {
    let queue = names.of(route);
    match place {
        Place::Own(_) => {}
        Place::Standby => {
            tracing::warn!(%queue, "a queue's node is down; using a standby queue until it returns")
        }
        Place::Unavailable => {
            tracing::warn!(%queue, "a queue's node is down; its messages wait until that node is started")
        }
    }
}

async fn publishing_channel(on: &Connection, route: Route, old: Option<&Channel>) -> lapin::Result<Channel> {
    if let Some(working) = old.filter(|channel| channel.status().connected()) {
        return Ok(working.clone());
    }
    let channel = on.create_channel().await?;
    if route.is_confirmed() {
        channel.confirm_select(ConfirmSelectOptions::default()).await?;
    }
    Ok(channel)
}
