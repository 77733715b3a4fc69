//! Where the broker is, and whom to trust to vouch for it.

use std::io;

use lapin::tcp::OwnedTLSConfig;
use lapin::uri::{AMQPScheme, AMQPUri};
use lapin::{Connection, ConnectionProperties};
use url::Url;

use crate::BrokerError;

const HEARTBEAT_SECONDS: u16 = 10;
const CONNECT_MILLISECONDS: u64 = 5_000;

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
        let tls = OwnedTLSConfig { identity: None, cert_chain: self.authority.clone() };
        let runtime = lapin::runtime::default_runtime()?;
        Connection::connect_uri_with_config(self.uri.clone(), properties, tls, runtime).await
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
