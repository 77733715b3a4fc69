//! A test's own channel to the broker. Queues are named without the stack's prefix.

use std::process::Command;
use std::time::Duration;

use futures::TryStreamExt;
use futures::stream::select_all;
use lapin::message::Delivery;
use lapin::options::{BasicGetOptions, BasicPublishOptions, ExchangeDeclareOptions, QueueDeclareOptions};
use lapin::types::{AMQPValue, FieldTable, ShortString};
use lapin::{BasicProperties, Channel, Connection, ConnectionProperties, ExchangeKind};
use serde_json::Value;

use crate::{block_on, until, until_some};

/// What outlives the product's connections. AMQP has no way to list them.
const QUEUES: [&str; 6] = ["stage", "commit", "coordinate", "dead", "requests", "requests.refused"];
const EXCHANGES: [&str; 2] = ["events", "changes"];

pub struct Amqp {
    /// For anything else, through [`block_on`]. Publishes on it are confirmed.
    pub channel: Channel,
    connection: Connection,
    url: String,
    prefix: String,
}

#[derive(Clone, Debug, Default)]
pub struct Message {
    pub routing_key: String,
    pub properties: BasicProperties,
    pub body: Vec<u8>,
}

impl Message {
    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.body).expect("the message is JSON")
    }
}

impl From<Delivery> for Message {
    fn from(delivery: Delivery) -> Self {
        Self {
            routing_key: delivery.routing_key.to_string(),
            properties: delivery.properties,
            body: delivery.data,
        }
    }
}

impl Amqp {
    pub(crate) fn open(url: &str, prefix: &str) -> lapin::Result<Self> {
        block_on(async {
            let connection = Connection::connect(url, ConnectionProperties::default()).await?;
            let channel = connection.create_channel().await?;
            channel.confirm_select(Default::default()).await?;
            Ok(Self { channel, connection, url: url.to_owned(), prefix: prefix.to_owned() })
        })
    }

    pub fn full_name(&self, name: &str) -> ShortString {
        format!("{}.{name}", self.prefix).into()
    }

    /// Makes a queue that goes with this connection.
    pub fn declare(&self, queue: &str) {
        let options = QueueDeclareOptions { exclusive: true, ..Default::default() };
        block_on(self.channel.queue_declare(self.full_name(queue), options, FieldTable::default()))
            .expect("the queue is declared");
    }

    /// Waits for the product to declare a queue. Each refusal closes its channel.
    pub fn until_declared(&self, queue: &str) {
        until(&format!("queue {queue} exists"), || {
            let passive = QueueDeclareOptions { passive: true, ..Default::default() };
            let channel = block_on(self.connection.create_channel()).expect("a channel opens");
            block_on(channel.queue_declare(self.full_name(queue), passive, FieldTable::default())).is_ok()
        });
    }

    /// Makes a queue of the events whose routing keys match.
    pub fn subscribe(&self, queue: &str, pattern: &str) {
        self.declare(queue);
        let (queue, exchange) = (self.full_name(queue), self.full_name("events"));
        // Ingest is ready before it has reached the broker. A refusal closes its channel.
        until("the events exchange exists", || {
            let passive = ExchangeDeclareOptions { passive: true, ..Default::default() };
            let channel = block_on(self.connection.create_channel()).expect("a channel opens");
            block_on(channel.exchange_declare(
                exchange.clone(),
                ExchangeKind::Topic,
                passive,
                Default::default(),
            ))
            .is_ok()
        });
        block_on(self.channel.queue_bind(
            queue,
            exchange,
            pattern.into(),
            Default::default(),
            Default::default(),
        ))
        .expect("the queue is bound");
    }

    /// Removes the next message, if there is one.
    pub fn try_take(&self, queue: &str) -> Option<Message> {
        let got = block_on(self.channel.basic_get(self.full_name(queue), BasicGetOptions { no_ack: true }));
        Some(got.expect("the queue exists")?.delivery.into())
    }

    #[track_caller]
    pub fn take(&self, queue: &str) -> Message {
        until_some(&format!("a message reaches {queue}"), || self.try_take(queue))
    }

    /// Returns once the queue holds it.
    pub fn publish(&self, queue: &str, message: &Message) {
        let options = BasicPublishOptions { mandatory: true, ..Default::default() };
        let (queue, properties) = (self.full_name(queue), message.properties.clone());
        let confirmation = block_on(async {
            self.channel.basic_publish("".into(), queue, options, &message.body, properties).await?.await
        });
        let confirmation = confirmation.expect("the message is published");
        assert!(confirmation.is_ack() && confirmation.take_message().is_none(), "no queue took the message");
    }

    /// As `publish`, for what lapin will not write. Each text is the arguments of a `basic_publish`, in Python.
    pub fn publish_with_pika(&self, arguments: &[String]) {
        let has_pika = |python: &&str| {
            Command::new(python).args(["-c", "import pika"]).output().is_ok_and(|run| run.status.success())
        };
        let python =
            ["/usr/bin/python3", "python3"].into_iter().find(has_pika).expect("python3-pika is installed");
        // Recent versions of pika refuse to write deeply nested headers, which other clients still send.
        let mut script = "import functools, os, pika.data\n\
            pika.data._MAX_FIELD_NESTING_DEPTH = 1000\n\
            channel = pika.BlockingConnection(pika.URLParameters(os.environ['URL'])).channel()\n\
            channel.confirm_delivery()\n"
            .to_owned();
        script.extend(
            arguments.iter().map(|given| format!("channel.basic_publish({given}, mandatory=True)\n")),
        );
        let run = Command::new(python).args(["-c", &script]).env("URL", &self.url).output();
        let run = run.expect("Python starts");
        assert!(run.status.success(), "{}", String::from_utf8_lossy(&run.stderr));
    }

    /// Takes these queues' messages ahead of their consumers for a while, then gives them back. Returns copies.
    pub fn overhear(
        &self,
        queues: &[&'static str],
        time: Duration,
    ) -> lapin::Result<Vec<(&'static str, Message)>> {
        block_on(async {
            let channel = self.connection.create_channel().await?;
            let mut first = FieldTable::default();
            first.insert("x-priority".into(), AMQPValue::LongInt(1));
            let mut consumers = Vec::new();
            for &queue in queues {
                let consumer = channel.basic_consume(
                    self.full_name(queue),
                    queue.into(),
                    Default::default(),
                    first.clone(),
                );
                consumers.push(consumer.await?.map_ok(move |delivery| (queue, Message::from(delivery))));
            }
            tokio::time::sleep(time).await;
            // A channel that is closed amid deliveries can hang until its connection times out.
            for &queue in queues {
                channel.basic_cancel(queue.into(), Default::default()).await?;
            }
            let heard = select_all(consumers).try_collect().await?;
            channel.close(200, "done".into()).await?;
            Ok(heard)
        })
    }

    /// The messages that wait, without those that a consumer holds.
    pub fn depth(&self, queue: &str) -> u32 {
        let options = QueueDeclareOptions { passive: true, ..Default::default() };
        let queue =
            block_on(self.channel.queue_declare(self.full_name(queue), options, FieldTable::default()));
        queue.expect("the queue exists").message_count()
    }

    /// Deletes the product's queues and exchanges, with their messages.
    pub fn delete_all(&self) -> lapin::Result<()> {
        for queue in QUEUES {
            block_on(self.channel.queue_delete(self.full_name(queue), Default::default()))?;
        }
        for exchange in EXCHANGES {
            block_on(self.channel.exchange_delete(self.full_name(exchange), Default::default()))?;
        }
        Ok(())
    }
}

impl Drop for Amqp {
    fn drop(&mut self) {
        // The test may have stopped the broker.
        block_on(self.connection.close(200, "done".into())).ok();
    }
}
