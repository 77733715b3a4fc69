//! How messages are written. A chunk's bytes are the body as they stand; its numbers are headers.

use std::borrow::Cow;
use std::collections::BTreeMap;

use lapin::BasicProperties;
use lapin::message::Delivery;
use lapin::types::{AMQPValue, FieldTable, ShortString};
use model::ImportId;
use model::chunk::Chunk;
use model::message::{Signal, Work};
use model::version::MESSAGE as VERSION;
use telemetry::traces;

use super::topology::Route;
use crate::{BrokerError, Unreadable};

const TRANSIENT: u8 = 1;
pub const PERSISTENT: u8 = 2;
/// All of a message's headers must fit in one frame.
pub const MOST_CAUSE_BYTES: usize = 2_000;
const MOST_DEAD_HEADERS: usize = 16;

pub struct Message<'a> {
    pub route: Route,
    /// Only for exchanges and replies.
    pub routing_key: ShortString,
    pub properties: BasicProperties,
    pub body: Cow<'a, [u8]>,
}

pub type Read<T> = fn(&BasicProperties, &[u8]) -> Result<T, Unreadable>;

impl<'a> Message<'a> {
    pub fn new(route: Route, properties: BasicProperties, body: impl Into<Cow<'a, [u8]>>) -> Self {
        Self { route, routing_key: "".into(), properties, body: body.into() }
    }
}

fn envelope(kind: &str, import: ImportId, mode: u8, numbers: &[(&str, u64)]) -> BasicProperties {
    let mut headers = FieldTable::default();
    headers.insert("import".into(), AMQPValue::LongString(import.to_string().into()));
    for &(name, number) in numbers.iter().chain(&[("version", VERSION)]) {
        headers.insert(name.into(), AMQPValue::LongLongInt(number.cast_signed()));
    }
    if let Some(traceparent) = traces::current() {
        headers.insert(traces::HEADER.into(), AMQPValue::LongString(traceparent.into()));
    }
    BasicProperties::default().with_type(kind.into()).with_delivery_mode(mode).with_headers(headers)
}

pub fn work(work: &Work) -> Result<Message<'_>, BrokerError> {
    Ok(match work {
        Work::Stage(import, chunk) => {
            let numbers = [
                ("chunk", chunk.number.into()),
                ("file", chunk.file.into()),
                ("first-index", chunk.first_index),
                ("first-line", chunk.first_line),
                ("records", chunk.records.into()),
            ];
            // Ingest keeps a chunk until it is staged, so the broker's disk need not.
            Message::new(Route::Stage, envelope("stage", *import, TRANSIENT, &numbers), &chunk.bytes[..])
        }
        Work::Commit(import, item) => {
            let body = serde_json::to_vec(item)?;
            Message::new(Route::Commit, envelope("commit", *import, PERSISTENT, &[]), body)
        }
    })
}

pub fn resent(message: Message<'_>) -> Message<'_> {
    let mut headers = message.properties.headers().clone().unwrap_or_default();
    headers.insert("resent".into(), AMQPValue::Boolean(true));
    Message { properties: message.properties.with_headers(headers), ..message }
}

pub fn is_resent(properties: &BasicProperties) -> bool {
    header(properties, "resent").is_some()
}

pub fn signal(signal: Signal) -> Message<'static> {
    let (route, kind, import) = match signal {
        Signal::Worked(import) => (Route::Coordinate, "worked", import),
        Signal::Changed(import) => (Route::Changes, "changed", import),
    };
    Message::new(route, envelope(kind, import, TRANSIENT, &[]), Vec::new())
}

/// Keeps only the type and the headers that are like our own. An expiry would drop the copy, and another user's id, a
/// NUL or too many bytes would keep it from being sent.
pub fn dead<'a>(delivery: &'a Delivery, cause: &str) -> Message<'a> {
    let is_small = |value: &AMQPValue| match value {
        AMQPValue::LongString(text) => text.as_bytes().len() <= u8::MAX.into(),
        value => matches!(value, AMQPValue::LongLongInt(_) | AMQPValue::LongInt(_) | AMQPValue::Boolean(_)),
    };
    let mut headers = some_headers(&delivery.properties, MOST_DEAD_HEADERS, |_, value| is_small(value));
    let kind = delivery.properties.kind().clone().filter(is_sendable);
    let cause = &cause[..cause.floor_char_boundary(MOST_CAUSE_BYTES)];
    headers.insert("cause".into(), AMQPValue::LongString(cause.into()));
    headers.insert("queue".into(), AMQPValue::LongString(delivery.routing_key.as_str().into()));
    let properties = BasicProperties::default()
        .with_type(kind.unwrap_or_default())
        .with_delivery_mode(PERSISTENT)
        .with_headers(headers);
    Message::new(Route::Dead, properties, &delivery.data[..])
}

pub fn some_headers(
    properties: &BasicProperties,
    most: usize,
    keep: impl Fn(&str, &AMQPValue) -> bool,
) -> FieldTable {
    let all = properties.headers().iter().flat_map(FieldTable::inner);
    let kept = all.filter(|(name, value)| is_sendable(name) && keep(name.as_str(), value)).take(most);
    kept.map(|(name, value)| (name.clone(), value.clone())).collect::<BTreeMap<_, _>>().into()
}

/// lapin reads a NUL in a short string, but will not write one.
pub fn is_sendable(text: &ShortString) -> bool {
    !text.as_str().contains('\0')
}

pub fn read_work(properties: &BasicProperties, body: &[u8]) -> Result<Work, Unreadable> {
    read(properties, |import| match properties.kind().as_ref().map(ShortString::as_str) {
        Some("stage") => {
            let chunk = Chunk {
                number: number(properties, "chunk")?,
                // Messages that were queued before there were sets have none.
                file: header(properties, "file").map_or(Ok(0), |_| number(properties, "file"))?,
                first_index: number(properties, "first-index")?,
                first_line: number(properties, "first-line")?,
                records: number(properties, "records")?,
                bytes: body.to_vec(),
            };
            Ok(Work::Stage(import, chunk))
        }
        Some("commit") => match serde_json::from_slice(body) {
            Ok(item) => Ok(Work::Commit(import, item)),
            Err(_) => Err("the message's body does not say what to commit".into()),
        },
        _ => Err("the message's type is neither stage nor commit".into()),
    })
}

pub fn read_signal(properties: &BasicProperties, _body: &[u8]) -> Result<ImportId, Unreadable> {
    read(properties, Ok)
}

fn read<T>(
    properties: &BasicProperties,
    rest: impl FnOnce(ImportId) -> Result<T, String>,
) -> Result<T, Unreadable> {
    let import = header(properties, "import")
        .and_then(AMQPValue::as_long_string)
        .and_then(|text| ImportId::try_parse_ascii(text.as_bytes()).ok());
    let version = number(properties, "version");
    let is_newer = version.as_ref().is_ok_and(|&version| version > VERSION);
    let message = version.and_then(|version| match version {
        VERSION => rest(import.ok_or("the message names no import")?),
        other => Err(format!("the message has version {other} and this build reads {VERSION}")),
    });
    message.map_err(|cause| Unreadable { import, cause, is_newer })
}

/// A header as other clients write one: its name in any case, its value as text or as bytes.
pub fn text(properties: &BasicProperties, name: &str) -> Option<String> {
    let mut headers = properties.headers().iter().flat_map(FieldTable::inner);
    let bytes = match headers.find(|(key, _)| key.as_str().eq_ignore_ascii_case(name))?.1 {
        AMQPValue::LongString(text) => text.as_bytes(),
        AMQPValue::ByteArray(bytes) => bytes.as_slice(),
        _ => return None,
    };
    Some(String::from_utf8_lossy(bytes).into_owned())
}

pub fn header<'a>(properties: &'a BasicProperties, name: &str) -> Option<&'a AMQPValue> {
    properties.headers().as_ref()?.inner().get(name)
}

fn number<N: TryFrom<i64>>(properties: &BasicProperties, name: &str) -> Result<N, String> {
    let number = header(properties, name).and_then(AMQPValue::as_long_long_int);
    number
        .and_then(|number| number.try_into().ok())
        .ok_or_else(|| format!("the message has no valid {name} header"))
}

#[cfg(test)]
mod tests {
    use model::message::Item;

    use super::*;

    const IMPORT: ImportId = ImportId::from_u128(7);

    #[test]
    fn work_is_read_as_written() {
        let chunk = Chunk {
            number: 3,
            file: 2,
            first_index: 1 << 40,
            first_line: 9,
            records: 2,
            bytes: vec![0, 255],
        };
        for sent in [
            Work::Stage(IMPORT, chunk),
            Work::Commit(IMPORT, Item::Chunk(4)),
            Work::Commit(IMPORT, Item::SingleTransaction),
        ] {
            let message = work(&sent).unwrap();
            assert_eq!(read_work(&message.properties, &message.body).as_ref(), Ok(&sent));
        }
    }

    #[test]
    fn an_unreadable_message_still_names_its_import() {
        let mut headers = envelope("commit", IMPORT, PERSISTENT, &[]).headers().clone().unwrap();
        headers.insert("version".into(), AMQPValue::LongLongInt(2));
        for (properties, cause) in [
            (BasicProperties::default().with_headers(headers), "version 2"),
            (envelope("commit", IMPORT, PERSISTENT, &[]), "what to commit"),
            (envelope("stage", IMPORT, PERSISTENT, &[("chunk", 1 << 32)]), "chunk header"),
            (envelope("other", IMPORT, PERSISTENT, &[]), "type"),
        ] {
            let unreadable = read_work(&properties, b"?").unwrap_err();
            assert_eq!(unreadable.import, Some(IMPORT));
            assert!(unreadable.cause.contains(cause), "{}", unreadable.cause);
        }
        assert_eq!(read_signal(&BasicProperties::default(), b"").unwrap_err().import, None);
    }
}
