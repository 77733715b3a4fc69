//! The messages that other services send and receive, as `docs/asyncapi.yaml` describes them.

use lapin::BasicProperties;
use lapin::types::{AMQPValue, FieldTable, ShortString};
use model::letter::Letter;
use model::problem::Problem;

use super::topology::Route;
use super::wire::{self, MOST_CAUSE_BYTES, Message, PERSISTENT};
use crate::{BrokerError, Request, Unreadable};

pub fn read_request(properties: &BasicProperties, body: &[u8]) -> Result<Request, Unreadable> {
    let text = |property: &Option<ShortString>| {
        property.as_ref().map(ToString::to_string).filter(|text| !text.is_empty())
    };
    Ok(Request {
        authorization: wire::text(properties, "authorization"),
        message_id: text(properties.message_id()),
        correlation_id: text(properties.correlation_id()),
        reply_to: text(properties.reply_to()),
        body: body.to_vec(),
    })
}

pub fn letter(letter: &Letter) -> Result<Message<'_>, BrokerError> {
    let mut properties = BasicProperties::default().with_delivery_mode(PERSISTENT);
    let (route, routing_key, body) = match letter {
        Letter::Event { routing_key, id, body } => {
            properties = properties
                .with_message_id(short("id", id)?)
                .with_content_type("application/cloudevents+json".into());
            (Route::Events, routing_key, body)
        }
        Letter::Reply { to, is_problem, body } => {
            let content_type = if *is_problem { "application/problem+json" } else { "application/json" };
            properties = properties.with_content_type(content_type.into());
            if let Some(id) = &to.correlation_id {
                properties = properties.with_correlation_id(short("correlation_id", id)?);
            }
            (Route::Replies, &to.queue, body)
        }
    };
    Ok(Message {
        route,
        routing_key: short("routing key", routing_key)?,
        properties,
        body: body.as_bytes().into(),
    })
}

pub fn refused<'a>(request: &'a Request, problem: &Problem) -> Result<Message<'a>, BrokerError> {
    let properties = BasicProperties::default().with_delivery_mode(PERSISTENT);
    let properties = identified(properties, request)?.with_headers(reason(problem));
    Ok(Message { route: Route::Refused, routing_key: "".into(), properties, body: request.body[..].into() })
}

fn identified(mut properties: BasicProperties, request: &Request) -> Result<BasicProperties, BrokerError> {
    if let Some(id) = &request.message_id {
        properties = properties.with_message_id(short("message_id", id)?);
    }
    if let Some(id) = &request.correlation_id {
        properties = properties.with_correlation_id(short("correlation_id", id)?);
    }
    if let Some(queue) = &request.reply_to {
        properties = properties.with_reply_to(short("reply_to", queue)?);
    }
    Ok(properties)
}

fn reason(problem: &Problem) -> FieldTable {
    let detail = &problem.detail[..problem.detail.floor_char_boundary(MOST_CAUSE_BYTES)];
    let mut headers = FieldTable::default();
    headers.insert("status".into(), AMQPValue::LongInt(problem.status.into()));
    headers.insert("code".into(), AMQPValue::LongString(problem.code.as_str().into()));
    headers.insert("reason".into(), AMQPValue::LongString(detail.into()));
    headers
}

fn short(what: &'static str, text: &str) -> Result<ShortString, BrokerError> {
    ShortString::try_new(text).map_err(|_| BrokerError::TooLong(what))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_overlong_routing_key_is_an_error() {
        let event = Letter::Event { routing_key: "k".repeat(256), id: "1".into(), body: "{}".into() };
        assert!(matches!(letter(&event), Err(BrokerError::TooLong("routing key"))));
    }
}
