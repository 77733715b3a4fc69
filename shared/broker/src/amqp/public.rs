//! The messages that other services send and receive, as `docs/asyncapi.yaml` describes them.

use lapin::BasicProperties;
use lapin::message::Delivery;
use lapin::types::{AMQPValue, FieldTable, ShortString};
use model::outbox::OutboxMessage;
use model::problem::Problem;

use super::frames::{DELIVERY_COUNT, NOT_TEXT, REQUEST_HEADERS};
use super::topology::Route;
use super::wire::{self, MOST_CAUSE_BYTES, Message, PERSISTENT};
use crate::{BrokerError, NotText, Request, Unreadable};

type Get = fn(&BasicProperties) -> &Option<ShortString>;
type Set = fn(BasicProperties, ShortString) -> BasicProperties;

/// The properties that identify a request, and their names.
const IDS: [(&str, Get, Set); 3] = [
    ("message_id", BasicProperties::message_id, BasicProperties::with_message_id),
    ("correlation_id", BasicProperties::correlation_id, BasicProperties::with_correlation_id),
    ("reply_to", BasicProperties::reply_to, BasicProperties::with_reply_to),
];

fn not_text(properties: &BasicProperties) -> impl Iterator<Item = NotText> {
    IDS.into_iter().filter_map(|(property, get, _)| {
        let bytes = match get(properties) {
            Some(text) if wire::is_sendable(text) => return None,
            Some(text) => text.as_str().as_bytes(),
            None => wire::header(properties, &format!("{NOT_TEXT}{property}"))?.as_byte_array()?.as_slice(),
        };
        Some(NotText { property, bytes: bytes[..bytes.len().min(u8::MAX.into())].to_vec() })
    })
}

pub fn read_request(properties: &BasicProperties, body: &[u8]) -> Result<Request, Unreadable> {
    let [message_id, correlation_id, reply_to] = IDS.map(|(_, get, _)| {
        let id = get(properties).as_ref().filter(|text| wire::is_sendable(text));
        id.map(ToString::to_string).filter(|id| !id.is_empty())
    });
    Ok(Request {
        authorization: wire::text(properties, "authorization"),
        message_id,
        correlation_id,
        reply_to,
        not_text: not_text(properties).next(),
        body: body.to_vec(),
    })
}

/// How often a quorum queue has had the message back.
pub fn deliveries(properties: &BasicProperties) -> i64 {
    wire::header(properties, DELIVERY_COUNT).and_then(AMQPValue::as_long_long_int).unwrap_or(0)
}

/// The same request, as yet undelivered.
pub fn renewed(delivery: &Delivery) -> Message<'_> {
    let is_read = |name: &str| REQUEST_HEADERS.iter().any(|read| name.eq_ignore_ascii_case(read));
    let mut headers = wire::some_headers(&delivery.properties, usize::MAX, |name, _| {
        is_read(name) && name != DELIVERY_COUNT
    });
    for NotText { property, bytes } in not_text(&delivery.properties) {
        headers.insert(format!("{NOT_TEXT}{property}").into(), AMQPValue::ByteArray(bytes.into()));
    }
    let mut properties = BasicProperties::default().with_delivery_mode(PERSISTENT).with_headers(headers);
    for (_, get, set) in IDS {
        if let Some(text) = get(&delivery.properties).clone().filter(wire::is_sendable) {
            properties = set(properties, text);
        }
    }
    Message::new(Route::Requests, properties, &delivery.data[..])
}

pub fn outgoing(message: &OutboxMessage) -> Result<Message<'_>, BrokerError> {
    let mut properties = BasicProperties::default().with_delivery_mode(PERSISTENT);
    let (route, routing_key, body) = match message {
        OutboxMessage::Event { routing_key, id, body } => {
            properties = properties
                .with_message_id(short("id", id)?)
                .with_content_type("application/cloudevents+json".into());
            (Route::Events, routing_key, body)
        }
        OutboxMessage::Reply { to, is_problem, body } => {
            let content_type = if *is_problem { "application/problem+json" } else { "application/json" };
            properties = properties.with_content_type(content_type.into());
            if let Some(id) = &to.correlation_id {
                properties = properties.with_correlation_id(short("correlation_id", id)?);
            }
            (Route::Replies, &to.queue, body)
        }
    };
    let routing_key = short("routing key", routing_key)?;
    Ok(Message { route, routing_key, properties, body: body.as_bytes().into() })
}

pub fn refused<'a>(
    request: &'a Request,
    problem: &Problem,
    most_bytes: usize,
) -> Result<Message<'a>, BrokerError> {
    let mut headers = reason(problem);
    if request.body.len() > most_bytes {
        headers.insert("cut-from".into(), AMQPValue::LongLongInt((request.body.len() as u64).cast_signed()));
    }
    let mut properties = BasicProperties::default().with_delivery_mode(PERSISTENT).with_headers(headers);
    let ids = [&request.message_id, &request.correlation_id, &request.reply_to];
    for ((name, _, set), id) in IDS.into_iter().zip(ids) {
        if let Some(id) = id {
            properties = set(properties, short(name, id)?);
        }
    }
    Ok(Message::new(Route::Refused, properties, &request.body[..request.body.len().min(most_bytes)]))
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
        let event = OutboxMessage::Event { routing_key: "k".repeat(256), id: "1".into(), body: "{}".into() };
        assert!(matches!(outgoing(&event), Err(BrokerError::TooLong("routing key"))));
    }
}
