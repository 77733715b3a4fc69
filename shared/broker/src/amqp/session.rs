//! The connections and channels of one stretch of contact with the broker.

use std::sync::Arc;

use futures::future::{join_all, try_join_all};
use futures::stream::{Stream, StreamExt, select_all};
use lapin::options::ConfirmSelectOptions;
use lapin::protocol::constants::REPLY_SUCCESS;
use lapin::{Channel, Connection, Event};
use tokio_util::sync::CancellationToken;

use super::address::Address;
use super::topology::{Names, Route};
use super::{PARTING, within};

/// An alarm stops all traffic from a connection that publishes, acks included, so consuming has its own.
/// Chunks have their own too, so that small messages never queue behind megabytes.
pub struct Connections {
    chunks_out: Connection,
    small_out: Connection,
    chunks_in: Connection,
    small_in: Connection,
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
        Ok(Self { chunks_out, small_out, chunks_in, small_in, ended: CancellationToken::new() })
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
        join_all(self.all().map(|connection| within(PARTING, connection.close(REPLY_SUCCESS, "OK".into()))))
            .await;
    }
}

/// Connections on which the topology has been declared.
pub struct Session {
    pub connections: Arc<Connections>,
    pub declaring: Channel,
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
        names.declare(&declaring).await?;
        let publishing = try_join_all(Route::ALL.map(|route| {
            let old = previous.map(|previous| previous.channel(route));
            publishing_channel(connections.publishing(route), route, old)
        }))
        .await?;
        Ok(Self { connections, declaring, publishing, doubted: CancellationToken::new() })
    }

    pub fn channel(&self, route: Route) -> &Channel {
        &self.publishing[route as usize]
    }

    pub fn needs_repair(&self) -> bool {
        self.doubted.is_cancelled() || self.publishing.iter().any(|channel| !channel.status().connected())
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
