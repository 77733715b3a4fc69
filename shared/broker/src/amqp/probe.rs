//! Trying the broker out, for `doctor`. It touches no message, and makes only private queues that it removes.

mod cluster;

use futures::future::{join_all, ready};
use futures::{AsyncReadExt, AsyncWriteExt, StreamExt};
use lapin::options::ExchangeDeclareOptions;
use lapin::protocol::{AMQPClass, connection, parse_class};
use lapin::tcp::AMQPUriTcpExt;
use lapin::types::FieldTable;
use lapin::{Connection, Event, ExchangeKind};
use strum::IntoEnumIterator;

pub use self::cluster::Weakness;
use super::address::Address;
pub use super::address::split as split_urls;
use super::queues::{self, Kind, NOT_FOUND, PRECONDITION_FAILED, Presence, refusal};
use super::timeouts::close;
use super::topology::{Names, Route};
use crate::BrokerError;

const ACCESS_REFUSED: u16 = 403;
const NOT_ALLOWED: u16 = 530;

/// Each text is the broker's own.
#[derive(Debug)]
pub enum Trouble {
    Unreachable(lapin::Error),
    Login,
    NoVirtualHost,
    /// The login may not use the virtual host, or a name in it.
    Forbidden(String),
    /// A limit on connections or queues has been reached.
    Limit(String),
    /// One of Longshore's names is taken by something that was declared otherwise.
    Mismatch {
        name: String,
        is_queue: bool,
        difference: String,
    },
    Alarm(String),
}

impl From<lapin::Error> for Trouble {
    fn from(error: lapin::Error) -> Self {
        match refusal(&error) {
            Some((ACCESS_REFUSED, said)) if said.contains("Login was refused") => Self::Login,
            Some((_, said)) if said.contains("limit") && said.contains("is reached") => Self::Limit(said),
            Some((NOT_ALLOWED, said)) if said.ends_with("not found") => Self::NoVirtualHost,
            Some((ACCESS_REFUSED | NOT_ALLOWED, said)) => Self::Forbidden(said),
            _ => Self::Unreachable(error),
        }
    }
}

pub struct Probe {
    address: Address,
    names: Names,
}

impl Probe {
    /// For one of the URLs that [`split_urls`] gives.
    pub fn new(url: &str, prefix: &str, quorum: bool) -> Result<Self, BrokerError> {
        Ok(Self { address: Address::new(url)?, names: Names::new(prefix, quorum)? })
    }

    /// Its host and port.
    pub fn node(&self) -> String {
        self.address.node()
    }

    pub fn user(&self) -> &str {
        &self.address.uri.authority.userinfo.username
    }

    pub fn virtual_host(&self) -> &str {
        &self.address.uri.vhost
    }

    /// From the broker's greeting, which lapin does not keep. It takes no login.
    pub async fn version(&self) -> Option<String> {
        let tls = lapin::tcp::TLSConfig { identity: None, cert_chain: self.address.authority.as_deref() };
        let runtime = lapin::runtime::default_runtime().ok()?;
        let mut stream = self.address.uri.connect_with_config_async(tls, &runtime).await.ok()?;
        stream.write_all(b"AMQP\0\0\x09\x01").await.ok()?;
        stream.flush().await.ok()?;
        let mut header = [0; 7];
        stream.read_exact(&mut header).await.ok()?;
        // A method on channel 0, of less than 64 KiB.
        let [1, 0, 0, 0, 0, high, low] = header else { return None };
        let mut payload = vec![0; u16::from_be_bytes([high, low]).into()];
        stream.read_exact(&mut payload).await.ok()?;
        let (_, AMQPClass::Connection(connection::AMQPMethod::Start(start))) =
            parse_class(&payload[..]).ok()?
        else {
            return None;
        };
        Some(start.server_properties.inner().get("version")?.as_long_string()?.to_string())
    }

    /// All that would keep the services from using the broker.
    pub async fn troubles(&self) -> Vec<Trouble> {
        let connection = match self.address.connect("doctor").await {
            Ok(connection) => connection,
            Err(error) => return vec![error.into()],
        };
        let mut troubles = Vec::from_iter(self.try_permissions(&connection).await.err());
        let routes = Route::iter().filter(|&route| route != Route::Replies);
        let compared = join_all(routes.map(|route| self.compare(&connection, route))).await;
        troubles.extend(compared.into_iter().filter_map(Result::err));
        // Last, as an alarm stops a connection for good once it has published.
        troubles.extend(self.try_publishing(&connection).await.err());
        if !connection.status().blocked() {
            close(&connection).await;
        }
        troubles
    }

    /// Removing a binding that does not exist changes nothing, but takes the same rights as using both its ends.
    async fn try_permissions(&self, connection: &Connection) -> Result<(), Trouble> {
        let (queue, none) = (self.names.new_watcher(), FieldTable::default);
        let channel = connection.create_channel().await?;
        self.names.declare_private(&channel, &queue).await?;
        channel.basic_get(queue.clone(), Default::default()).await?;
        let changes = self.names.of(Route::Changes);
        or_absent(channel.queue_unbind(queue.clone(), changes.clone(), queue.clone(), none()).await)?;
        connection.create_channel().await?.queue_delete(queue.clone(), Default::default()).await?;
        for exchange in [self.names.of(Route::Events), changes.clone()] {
            let channel = connection.create_channel().await?;
            let unbinding =
                channel.exchange_unbind(exchange, changes.clone(), queue.clone(), Default::default(), none());
            or_absent(unbinding.await)?;
        }
        Ok(())
    }

    /// Declares a queue or an exchange again, if it is there already.
    async fn compare(&self, connection: &Connection, route: Route) -> Result<(), Trouble> {
        let name = self.names.of(route);
        let declared = async {
            if !route.is_queue() {
                let channel = connection.create_channel().await?;
                let passive = ExchangeDeclareOptions { passive: true, ..Default::default() };
                channel
                    .exchange_declare(name.clone(), ExchangeKind::Topic, passive, FieldTable::default())
                    .await?;
                self.names.declare_exchange(&channel, route).await?;
            } else if let Presence::Found { .. } = queues::look_for(connection, name.clone()).await? {
                queues::declare_as_found(connection, &self.names, route, Kind::Default).await?;
            }
            Ok(())
        };
        or_absent(declared.await).map_err(|error| match refusal(&error) {
            Some((PRECONDITION_FAILED, difference)) => {
                Trouble::Mismatch { name: name.to_string(), is_queue: route.is_queue(), difference }
            }
            _ => error.into(),
        })
    }

    /// To a queue that does not exist, so the message goes nowhere.
    async fn try_publishing(&self, connection: &Connection) -> Result<(), Trouble> {
        let mut alarms = connection.events_listener().boxed().filter_map(|event| {
            ready(if let Event::ConnectionBlocked(reason) = event { Some(reason) } else { None })
        });
        let channel = connection.create_channel().await?;
        channel.confirm_select(Default::default()).await?;
        let publishing = async {
            // An alarm may let the first message through.
            for _ in 0..2 {
                let (nowhere, options) = (self.names.new_watcher(), Default::default());
                channel
                    .basic_publish("".into(), nowhere, options, b"probe", Default::default())
                    .await?
                    .await?;
            }
            Ok(())
        };
        tokio::select! {
            biased;
            Some(reason) = alarms.next() => Err(Trouble::Alarm(reason.to_string())),
            published = publishing => published,
        }
    }
}

/// Until `serve` first runs, its queues and exchanges are not there.
fn or_absent(outcome: lapin::Result<()>) -> lapin::Result<()> {
    outcome.or_else(|error| if matches!(refusal(&error), Some((NOT_FOUND, _))) { Ok(()) } else { Err(error) })
}
