//! Where the broker is, and whom to trust to vouch for it.

use std::io;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use async_rs::traits::Reactor;
use lapin::tcp::{AMQPUriTcpExt, AsyncTcpStream, TLSConfig};
use lapin::uri::{AMQPScheme, AMQPUri};
use lapin::{Connection, ConnectionProperties};
use url::Url;

use super::transport::{self, Transport};
use crate::BrokerError;

const HEARTBEAT_SECONDS: u16 = 10;
const CONNECT_MILLISECONDS: u64 = 5_000;

/// The nodes of one cluster, of which one is in use.
pub struct Addresses {
    all: Vec<Address>,
    moves: AtomicUsize,
}

impl Addresses {
    pub fn new(urls: &str) -> Result<Self, BrokerError> {
        let all = split(urls).into_iter().map(Address::new).collect::<Result<_, _>>()?;
        Ok(Self { all, moves: AtomicUsize::new(0) })
    }

    pub fn current(&self) -> &Address {
        &self.all[self.moves.load(Ordering::Relaxed) % self.all.len()]
    }

    pub fn move_on(&self) {
        self.moves.fetch_add(1, Ordering::Relaxed);
    }
}

/// At least one. A comma parts them only where a scheme follows, as a password may hold one.
pub fn split(mut urls: &str) -> Vec<&str> {
    let mut all = Vec::new();
    while let Some((at, _)) = urls.match_indices(',').find(|(at, _)| starts_url(urls[at + 1..].trim_start()))
    {
        all.push(urls[..at].trim());
        urls = &urls[at + 1..];
    }
    all.push(urls.trim());
    all
}

fn starts_url(text: &str) -> bool {
    ["amqp://", "amqps://"]
        .iter()
        .any(|it| text.get(..it.len()).is_some_and(|start| start.eq_ignore_ascii_case(it)))
}

pub struct Address {
    pub uri: AMQPUri,
    /// Certificates in PEM, trusted beside the system's.
    pub authority: Option<String>,
}

impl Address {
    pub fn new(url: &str) -> Result<Self, BrokerError> {
        let uri = parse(url)?;
        let url = Url::parse(url).map_err(|error| BrokerError::Url(error.to_string()))?;
        let path = url.query_pairs().find(|(name, _)| name == "cacertfile").map(|(_, path)| path);
        if path.is_some() && uri.scheme != AMQPScheme::AMQPS {
            return Err(BrokerError::Url("with cacertfile, start it with amqps://".into()));
        }
        Ok(Self { uri, authority: path.as_deref().map(read_authority).transpose()? })
    }

    pub async fn connect(&self, purpose: &str) -> lapin::Result<Connection> {
        let name = format!("longshore {purpose}");
        let properties = ConnectionProperties::default().with_connection_name(name.into());
        // Made here, as lapin calls `open` on a thread of its own.
        let (authority, tokio) = (self.authority.clone(), lapin::runtime::default_runtime()?);
        let open = async move |uri: AMQPUri, _| {
            let tls = TLSConfig { identity: None, cert_chain: authority.as_deref() };
            let patience = uri.query.connection_timeout().unwrap_or(Duration::MAX);
            tokio::select! {
                stream = uri.connect_with_config_async(tls, &tokio) => Ok(AsyncTcpStream::Plain(Transport::over(stream?))),
                () = tokio.sleep(patience) => Err(io::Error::from(io::ErrorKind::TimedOut).into()),
            }
        };
        Connection::connector(self.uri.clone(), transport::runtime(), open, properties).await
    }

    /// With nothing secret in it.
    pub fn node(&self) -> String {
        format!("{}:{}", self.uri.authority.host, self.uri.authority.port)
    }
}

fn read_authority(path: &str) -> Result<String, BrokerError> {
    let unreadable = |source| BrokerError::Authority { path: path.to_owned(), source };
    let pem = std::fs::read_to_string(path).map_err(unreadable)?;
    if !pem.contains("-----BEGIN CERTIFICATE-----") {
        return Err(unreadable(io::Error::other("it holds no certificate")));
    }
    Ok(pem)
}

fn parse(url: &str) -> Result<AMQPUri, BrokerError> {
    // A second URL, with its password, would pass for part of the virtual host or of the query, which are not secret.
    if url.trim_start().char_indices().skip(1).any(|(at, _)| starts_url(&url.trim_start()[at..])) {
        return Err(BrokerError::Url("separate the URLs with commas".into()));
    }
    let mut uri: AMQPUri = url.parse().map_err(BrokerError::Url)?;
    uri.query.heartbeat.get_or_insert(HEARTBEAT_SECONDS);
    uri.query.connection_timeout.get_or_insert(CONNECT_MILLISECONDS);
    Ok(uri)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_urls_own_heartbeat_wins() {
        assert_eq!(parse("amqp://localhost").unwrap().query.heartbeat, Some(10));
        assert_eq!(parse("amqp://localhost/%2f?heartbeat=3").unwrap().query.heartbeat, Some(3));
    }

    #[test]
    fn only_a_comma_before_a_scheme_parts_urls() {
        assert_eq!(
            split("amqp://u:a,b@one, amqps://two,amqp://3"),
            ["amqp://u:a,b@one", "amqps://two", "amqp://3"]
        );
    }

    #[test]
    fn urls_that_are_parted_otherwise_are_refused_unquoted() {
        for first in ["amqp://one/host ", "amqp://one/host;", "amqp://one;", "amqps://one?cacertfile=a.pem "]
        {
            for scheme in ["amqp", "amqps", "AMQP"] {
                let urls = format!("{first}{scheme}://me:hunter2@two/host");
                let error = Addresses::new(&urls).err().unwrap().to_string();
                assert!(error.contains("with commas") && !error.contains("hunter2"), "{error}");
            }
        }
        assert_eq!(Addresses::new("amqp://one/amqp, AMQP://two/amqp").unwrap().all.len(), 2);
    }

    #[test]
    fn an_authority_needs_tls_and_a_certificate() {
        let error = |url| Address::new(url).err().unwrap().to_string();
        assert!(error("amqp://localhost?cacertfile=Cargo.toml").contains("amqps://"));
        assert!(error("amqps://localhost?cacertfile=Cargo.toml").contains("PEM"));
        assert!(error("amqps://localhost?cacertfile=missing.pem").contains("missing.pem"));
    }

    #[test]
    fn errors_do_not_quote_the_password() {
        for url in [
            "http://me:hunter2@localhost",
            "me:hunter2@localhost",
            "amqp:me:hunter2@localhost",
            "amqp://me:hunter2/x@localhost",
            "amqp://me:hunter2#x@localhost",
            "amqp://me:hunter2@localhost/?heartbeat=often",
        ] {
            let error = parse(url).unwrap_err();
            assert!(!format!("{error} {error:?}").contains("hunter2"), "{error}");
        }
    }
}
