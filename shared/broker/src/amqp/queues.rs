//! Declaring the durable queues, whatever their type, and doing without those whose node is down.

use std::time::Duration;

use futures::future::try_join_all;
use lapin::options::QueueDeclareOptions;
use lapin::types::{AMQPValue, FieldTable, ShortString};
use lapin::{Connection, ErrorKind};

use super::topology::{Names, Route};

pub const NOT_FOUND: u16 = 404;
pub const PRECONDITION_FAILED: u16 = 406;

// A broker refuses to declare an existing queue with other limits: changing these needs a new name.
const MOST_DEAD: i32 = 1_000;
const MOST_DEAD_BYTES: i32 = 256 << 20;
/// RabbitMQ 4 tries a queue whose node is down for most of a minute before it says so.
const LOOKING_PATIENCE: Duration = Duration::from_secs(3);
const STANDBY_UNUSED_MILLISECONDS: i32 = 3_600_000;

/// The ways in which a queue may have been declared. A broker accepts only the one that it was.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// The virtual host's default type.
    Default,
    Classic,
    /// With the broker's delivery limit.
    Quorum,
    /// A quorum queue whose delivery limit is never reached.
    Unlimited,
}

/// Where a route's messages go.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    Own(Kind),
    /// Its own queue's node is down. The ledger can send again all that the queue held.
    Standby,
    /// Its own queue's node is down, and others know it by that name alone.
    Unavailable,
}

pub enum Presence {
    Found { ready: u32 },
    Missing,
    NodeDown,
}

pub async fn declare_all(on: &Connection, names: &Names) -> lapin::Result<Vec<(Route, Place)>> {
    let mut places = Vec::new();
    for (route, presence) in look_for_all(on, names, Route::queues()).await? {
        let wanted = if names.quorum && route.holds_requests() { Kind::Unlimited } else { Kind::Default };
        let place = match presence {
            Presence::NodeDown if route.holds_requests() => Place::Unavailable,
            Presence::NodeDown => {
                let mut arguments = arguments(route, Kind::Classic);
                arguments.insert("x-expires".into(), AMQPValue::LongInt(STANDBY_UNUSED_MILLISECONDS));
                declare_durable(on, names.standby(route), arguments).await?;
                Place::Standby
            }
            _ => Place::Own(declare_as_found(on, names, route, wanted).await?),
        };
        places.push((route, place));
    }
    Ok(places)
}

/// A missing queue is made as `wanted`. One that exists stays as it is, with its messages.
pub async fn declare_as_found(
    on: &Connection,
    names: &Names,
    route: Route,
    wanted: Kind,
) -> lapin::Result<Kind> {
    let declare = |kind| declare_durable(on, names.of(route), arguments(route, kind));
    let mismatch = match declare(wanted).await {
        Err(error) if is_mismatch(&error) => error,
        declared => return declared.map(|()| wanted),
    };
    // The default comes last, as it may stand for either type.
    for kind in [Kind::Unlimited, Kind::Quorum, Kind::Classic, Kind::Default] {
        match declare(kind).await {
            Err(error) if is_mismatch(&error) => {}
            declared => return declared.map(|()| kind),
        }
    }
    Err(mismatch)
}

fn arguments(route: Route, kind: Kind) -> FieldTable {
    let mut arguments = FieldTable::default();
    if kind != Kind::Default {
        let name = if kind == Kind::Classic { "classic" } else { "quorum" };
        arguments.insert("x-queue-type".into(), AMQPValue::LongString(name.into()));
    }
    if kind == Kind::Unlimited {
        // Only RabbitMQ 4 reads -1 as no limit.
        arguments.insert("x-delivery-limit".into(), AMQPValue::LongInt(i32::MAX));
    }
    if route == Route::Dead {
        arguments.insert("x-max-length".into(), AMQPValue::LongInt(MOST_DEAD));
        arguments.insert("x-max-length-bytes".into(), AMQPValue::LongInt(MOST_DEAD_BYTES));
    }
    arguments
}

/// On a channel of its own, which a refusal closes.
async fn declare_durable(on: &Connection, name: ShortString, arguments: FieldTable) -> lapin::Result<()> {
    let durable = QueueDeclareOptions { durable: true, ..Default::default() };
    on.create_channel().await?.queue_declare(name, durable, arguments).await.map(drop)
}

/// All at once, as each may take a while.
pub async fn look_for_all(
    on: &Connection,
    names: &Names,
    routes: impl Iterator<Item = Route>,
) -> lapin::Result<Vec<(Route, Presence)>> {
    try_join_all(routes.map(|route| async move { Ok((route, look_for(on, names.of(route)).await?)) })).await
}

pub async fn look_for(on: &Connection, name: ShortString) -> lapin::Result<Presence> {
    let passive = QueueDeclareOptions { passive: true, ..Default::default() };
    let channel = on.create_channel().await?;
    let looking = channel.queue_declare(name, passive, FieldTable::default());
    let Ok(answer) = tokio::time::timeout(LOOKING_PATIENCE, looking).await else {
        return Ok(Presence::NodeDown);
    };
    match answer {
        Ok(queue) => Ok(Presence::Found { ready: queue.message_count() }),
        Err(error) => match refusal(&error) {
            Some((NOT_FOUND, said)) if said.contains("no queue '") => Ok(Presence::Missing),
            Some((NOT_FOUND, _)) => Ok(Presence::NodeDown),
            _ => Err(error),
        },
    }
}

fn is_mismatch(error: &lapin::Error) -> bool {
    matches!(refusal(error), Some((PRECONDITION_FAILED, _)))
}

/// The broker's code and text.
pub fn refusal(error: &lapin::Error) -> Option<(u16, String)> {
    let ErrorKind::ProtocolError(refusal) = error.kind() else { return None };
    Some((refusal.get_id(), refusal.get_message().to_string()))
}
