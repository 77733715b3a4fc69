//! Rewriting the frames that lapin cannot decode.
//!
//! RabbitMQ relays any bytes in a short string, and tables of any depth. lapin ends its connection at such a frame,
//! so the message would return to the head of its queue for ever.

use lapin::protocol::basic::parse_properties;
use lapin::protocol::constants::{FRAME_END, FRAME_HEADER, FRAME_METHOD};
use lapin::types::parsing::parse_value;

/// A frame's type, channel and size.
pub const HEAD_BYTES: usize = 7;
/// With a property's name after it, the header that holds the bytes of a property that is not UTF-8.
pub const NOT_TEXT: &str = "x-longshore-bytes-";
pub const DELIVERY_COUNT: &str = "x-delivery-count";
/// Those that a request is read for.
pub const REQUEST_HEADERS: [&str; 3] = ["authorization", telemetry::traces::HEADER, DELIVERY_COUNT];

/// A content header's class, weight and body size.
const BEFORE_PROPERTIES: usize = 12;
const MOST_PROPERTIES_BYTES: usize = 64 << 10;
const BASIC_DELIVER: [u8; 4] = [0, 60, 0, 60];
const HEADERS_FLAG: u16 = 1 << 13;

enum Property {
    Headers,
    /// A short string that a request is read for.
    Id(&'static str),
    OtherText,
    Byte,
}

/// In the order of their flags, from the highest bit, as far as the last that is read.
const PROPERTIES: [Property; 9] = [
    Property::OtherText,
    Property::OtherText,
    Property::Headers,
    Property::Byte,
    Property::Byte,
    Property::Id("correlation_id"),
    Property::Id("reply_to"),
    Property::OtherText,
    Property::Id("message_id"),
];

/// `frame` is whole. It comes back unchanged unless lapin would fail on what a publisher put in it.
pub fn decodable(mut frame: Vec<u8>) -> Vec<u8> {
    let (kind, end) = (frame[0], frame.len() - 1);
    let start = HEAD_BYTES + BEFORE_PROPERTIES;
    if kind == FRAME_METHOD {
        mask_route(&mut frame[HEAD_BYTES..end]);
    } else if kind == FRAME_HEADER
        && let Some(properties) = frame.get(start..end).filter(|properties| !is_decodable(properties))
    {
        let properties = essentials(properties);
        frame.truncate(start);
        frame.extend(properties);
        let size = long_length(&frame[HEAD_BYTES..]);
        frame[3..HEAD_BYTES].copy_from_slice(&size);
        frame.push(FRAME_END);
    }
    frame
}

/// Puts `?` for each odd byte of a delivery's exchange and routing key, which decide nothing here.
fn mask_route(method: &mut [u8]) {
    let Some(mut rest) = method.strip_prefix(&BASIC_DELIVER) else { return };
    // The consumer's tag, then the delivery's tag and flags.
    let Some(_) = short(&mut rest).and_then(|_| rest.split_off(..9)) else { return };
    let start = method.len() - rest.len();
    let mut rest = &mut method[start..];
    while let Some(&mut length) = rest.split_off_first_mut() {
        let Some(name) = rest.split_off_mut(..usize::from(length)) else { return };
        if str::from_utf8(name).is_err() {
            name.iter_mut().filter(|byte| !byte.is_ascii()).for_each(|byte| *byte = b'?');
        }
    }
}

fn is_decodable(properties: &[u8]) -> bool {
    properties.len() <= MOST_PROPERTIES_BYTES
        && parse_properties(properties).is_ok_and(|(rest, _)| rest.is_empty())
}

/// Only the properties and headers that a request is read for, as far as they can be found.
fn essentials(mut rest: &[u8]) -> Vec<u8> {
    let given = rest.split_off(..2).map_or(0, |flags| u16::from_be_bytes([flags[0], flags[1]]));
    let (mut flags, mut headers, mut ids) = (HEADERS_FLAG, Vec::new(), Vec::new());
    let all = PROPERTIES.iter().zip((0..16).rev().map(|bit| 1u16 << bit));
    for (property, flag) in all.filter(|(_, flag)| given & flag != 0) {
        let value = match property {
            Property::Headers => long(&mut rest),
            Property::Id(_) | Property::OtherText => short(&mut rest),
            Property::Byte => rest.split_off(..1),
        };
        let Some(value) = value else { break };
        match property {
            Property::Headers => keep_request_headers(value, &mut headers),
            Property::Id(_) if str::from_utf8(value).is_ok() => {
                flags |= flag;
                put_short(value, &mut ids);
            }
            Property::Id(name) => {
                put_short(format!("{NOT_TEXT}{name}").as_bytes(), &mut headers);
                headers.extend([&b"x"[..], &long_length(value), value].concat());
            }
            Property::OtherText | Property::Byte => {}
        }
    }
    [&flags.to_be_bytes()[..], &long_length(&headers), &headers, &ids].concat()
}

fn keep_request_headers(mut table: &[u8], kept: &mut Vec<u8>) {
    while let Some(name) = short(&mut table) {
        // Stepped over by its length, whatever it holds.
        if let [b'F' | b'A', rest @ ..] = table {
            table = rest;
            let Some(_) = long(&mut table) else { return };
            continue;
        }
        let Ok((rest, _)) = parse_value(table) else { return };
        let value = &table[..table.len() - rest.len()];
        let is_read = REQUEST_HEADERS.iter().any(|read| name.eq_ignore_ascii_case(read.as_bytes()));
        if is_read && kept.len() + value.len() < MOST_PROPERTIES_BYTES {
            put_short(name, kept);
            kept.extend(value);
        }
        table = rest;
    }
}

fn short<'a>(rest: &mut &'a [u8]) -> Option<&'a [u8]> {
    let length = *rest.split_off_first()?;
    rest.split_off(..usize::from(length))
}

fn long<'a>(rest: &mut &'a [u8]) -> Option<&'a [u8]> {
    let length = u32::from_be_bytes(rest.split_off(..4)?.try_into().ok()?);
    rest.split_off(..length as usize)
}

fn put_short(text: &[u8], into: &mut Vec<u8>) {
    into.push(text.len() as u8);
    into.extend(text);
}

fn long_length(bytes: &[u8]) -> [u8; 4] {
    (bytes.len() as u32).to_be_bytes()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn content_header(properties: &[u8]) -> Vec<u8> {
        let payload = [&[0, 60, 0, 0, 0, 0, 0, 0, 0, 0, 0, 5][..], properties].concat();
        [&[FRAME_HEADER, 0, 1][..], &long_length(&payload), &payload, &[FRAME_END]].concat()
    }

    /// A content type, two headers, a delivery mode and a message id.
    const SOUND: &[u8] =
        b"\xb0\x80\x01t\0\0\0\x1e\x01nF\0\0\0\x03\x01kV\x0dAuthorizationS\0\0\0\x01a\x02\x01m";

    #[test]
    fn a_sound_frame_is_left_alone() {
        assert_eq!(decodable(content_header(SOUND)), content_header(SOUND));
    }

    #[test]
    fn properties_are_decodable_whichever_byte_is_changed_or_lost() {
        let changed = |at| (0..=255).map(move |byte| [&SOUND[..at], &[byte], &SOUND[at + 1..]].concat());
        for properties in (0..SOUND.len()).flat_map(|at| changed(at).chain([SOUND[..at].to_vec()])) {
            let frame = decodable(content_header(&properties));
            let rewritten = &frame[HEAD_BYTES + BEFORE_PROPERTIES..frame.len() - 1];
            assert!(is_decodable(rewritten), "{properties:?}");
            assert_eq!(frame, content_header(rewritten));
        }
    }
}
