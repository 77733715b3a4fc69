//! The queues and exchanges.

use lapin::options::{ExchangeDeclareOptions, QueueBindOptions, QueueDeclareOptions};
use lapin::types::{AMQPValue, FieldTable, ShortString};
use lapin::{Channel, ExchangeKind};
use strum::{Display, EnumIter, IntoEnumIterator};
use uuid::Uuid;

use crate::{BrokerError, Queue};

/// Leaves room for the longest suffix within AMQP's 255 bytes.
const MOST_PREFIX_BYTES: usize = 200;
pub const MOST_CHANGES: u16 = 10_000;

/// A queue or an exchange to publish to. It is displayed as its name after the prefix.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumIter)]
#[strum(serialize_all = "snake_case")]
pub enum Route {
    Stage,
    Commit,
    Coordinate,
    Dead,
    Events,
    Changes,
    Requests,
    #[strum(to_string = "requests.refused")]
    Refused,
    /// The default exchange, which reaches any queue by its name.
    Replies,
}

impl Route {
    pub fn queues() -> impl Iterator<Item = Self> {
        Self::iter().filter(|route| route.is_queue())
    }

    pub fn is_queue(self) -> bool {
        !matches!(self, Self::Events | Self::Changes | Self::Replies)
    }

    pub fn carries_chunks(self) -> bool {
        matches!(self, Self::Stage | Self::Dead | Self::Requests | Self::Refused)
    }

    /// Whether it ends in queues that others read, and may limit.
    pub fn is_for_others(self) -> bool {
        matches!(self, Self::Events | Self::Refused | Self::Replies)
    }

    /// Whether its queue holds what the ledger cannot send again.
    pub fn holds_requests(self) -> bool {
        matches!(self, Self::Requests | Self::Refused)
    }

    pub fn is_confirmed(self) -> bool {
        self != Self::Changes
    }
}

impl From<Queue> for Route {
    fn from(queue: Queue) -> Self {
        match queue {
            Queue::Stage => Self::Stage,
            Queue::Commit => Self::Commit,
        }
    }
}

pub struct Names {
    prefix: String,
    /// Whether a new queue that holds requests is a quorum queue.
    pub quorum: bool,
}

impl Names {
    pub fn new(prefix: &str, quorum: bool) -> Result<Self, BrokerError> {
        let reserved = prefix.split('.').next() == Some("amq");
        if reserved || !(1..=MOST_PREFIX_BYTES).contains(&prefix.len()) || prefix.contains(char::is_control) {
            return Err(BrokerError::Prefix);
        }
        Ok(Self { prefix: prefix.into(), quorum })
    }

    pub fn of(&self, route: Route) -> ShortString {
        if route == Route::Replies { "".into() } else { format!("{}.{route}", self.prefix).into() }
    }

    pub fn standby(&self, route: Route) -> ShortString {
        format!("{}.standby", self.of(route)).into()
    }

    pub fn owns(&self, queue: &str) -> bool {
        let names = |route| [self.of(route), self.standby(route)];
        Route::queues().flat_map(names).any(|name| name.as_str() == queue)
            || queue.starts_with(&format!("{}.", self.of(Route::Changes)))
    }

    pub fn new_watcher(&self) -> ShortString {
        format!("{}.{}", self.of(Route::Changes), Uuid::new_v4()).into()
    }

    pub async fn declare_exchange(&self, channel: &Channel, route: Route) -> lapin::Result<()> {
        let kind = if route == Route::Events { ExchangeKind::Topic } else { ExchangeKind::Fanout };
        let durable = ExchangeDeclareOptions { durable: true, ..Default::default() };
        channel.exchange_declare(self.of(route), kind, durable, FieldTable::default()).await
    }

    /// A queue that goes with its consumer or its connection.
    pub async fn declare_private(&self, channel: &Channel, name: &ShortString) -> lapin::Result<()> {
        let mut arguments = FieldTable::default();
        // No other type can be exclusive.
        arguments.insert("x-queue-type".into(), AMQPValue::LongString("classic".into()));
        arguments.insert("x-max-length".into(), AMQPValue::LongInt(MOST_CHANGES.into()));
        let private = QueueDeclareOptions { exclusive: true, auto_delete: true, ..Default::default() };
        channel.queue_declare(name.clone(), private, arguments).await.map(drop)
    }

    /// A private queue of changes.
    pub async fn declare_watcher(&self, channel: &Channel, name: &ShortString) -> lapin::Result<()> {
        self.declare_private(channel, name).await?;
        let (exchange, options) = (self.of(Route::Changes), QueueBindOptions::default());
        channel.queue_bind(name.clone(), exchange, "".into(), options, FieldTable::default()).await
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_longest_prefix_fits_every_name() {
        let prefix = "p".repeat(MOST_PREFIX_BYTES);
        assert!(Names::new(&prefix, false).unwrap().new_watcher().as_str().starts_with(&prefix));
    }

    #[test]
    fn knows_its_own_queues_from_others_under_the_prefix() {
        let names = Names::new("p", false).unwrap();
        assert!(names.owns("p.requests.refused") && names.owns(names.new_watcher().as_str()));
        assert!(names.owns("p.stage.standby"));
        assert!(!names.owns("p.replies") && !names.owns("stage"));
    }

    #[test]
    fn refuses_prefixes_that_the_broker_would() {
        for prefix in ["", "amq", "amq.mine", "a\nb", &"p".repeat(MOST_PREFIX_BYTES + 1)] {
            assert!(Names::new(prefix, false).is_err(), "{prefix}");
        }
        assert!(Names::new("amqp", false).is_ok());
    }
}
