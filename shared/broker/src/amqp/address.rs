use lapin::uri::AMQPUri;

use crate::BrokerError;

const HEARTBEAT_SECONDS: u16 = 10;
const CONNECT_MILLISECONDS: u64 = 5_000;

pub fn parse(url: &str) -> Result<AMQPUri, BrokerError> {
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
