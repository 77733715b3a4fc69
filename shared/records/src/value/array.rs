//! JSON arrays as PostgreSQL's array literals.

use std::borrow::Cow;

use model::catalog::Kind;
use serde_json::value::RawValue;

use super::moment::DAY;
use super::{Bad, Values, boolean, is_number, number, time, trim};
use crate::json::syntax::text_of;

const MOST_DIMENSIONS: usize = 6;

pub fn from_json(values: &mut Values, text: &str, element: &Kind) -> Result<Vec<u8>, Bad> {
    let mut out = Vec::with_capacity(text.len() + 16);
    write_array(values, text, element, 1, &mut out)?;
    Ok(out)
}

fn write_array(
    values: &mut Values,
    json: &str,
    kind: &Kind,
    depth: usize,
    out: &mut Vec<u8>,
) -> Result<(), Bad> {
    let elements: Vec<&RawValue> = serde_json::from_str(json).map_err(|_| Bad::NotArray)?;
    out.push(b'{');
    for (place, element) in elements.into_iter().map(RawValue::get).enumerate() {
        if place > 0 {
            out.push(b',');
        }
        if element == "null" {
            out.extend_from_slice(b"NULL");
        } else if *kind == Kind::Json {
            write_quoted(element.as_bytes(), out);
        } else if !element.starts_with('[') {
            let text = match is_number(kind) && !element.starts_with('"') {
                true => number::as_exact(element),
                false => text_of(element).ok_or(Bad::Surrogate)?,
            };
            write_quoted(&input_text(values, if kind.is_text() { &text } else { trim(&text) }, kind)?, out);
        } else if depth < MOST_DIMENSIONS {
            write_array(values, element, kind, depth + 1, out)?;
        } else {
            return Err(Bad::NotArray);
        }
    }
    out.push(b'}');
    Ok(())
}

/// Text that the server reads as the value that a column of this kind would have got.
pub fn input_text<'a>(values: &'a mut Values, text: &'a str, kind: &Kind) -> Result<Cow<'a, [u8]>, Bad> {
    let written = match *kind {
        Kind::Bool => boolean(text)?.to_string(),
        Kind::Int2 => number::integer::<i16>(text)?.to_string(),
        Kind::Int4 => number::integer::<i32>(text)?.to_string(),
        Kind::Int8 => number::integer::<i64>(text)?.to_string(),
        Kind::Date => match values.clock.date(values.conventions.moment(text)?)? {
            i32::MIN | i32::MAX => text.to_owned(),
            days => time::written(i64::from(days) * DAY, "")?,
        },
        Kind::Timestamp(digits) => {
            time::written(values.clock.timestamp(values.conventions.moment(text)?, digits)?, "")?
        }
        Kind::TimestampTz(digits) => {
            time::written(values.clock.timestamptz(values.conventions.moment(text)?, digits)?, "+00")?
        }
        Kind::Uuid => uuid::Uuid::try_parse(text).map_err(|_| Bad::NotUuid)?.to_string(),
        Kind::Float4 | Kind::Float8 | Kind::Numeric(_) => {
            return values.read(text, kind).map(|_| Cow::Borrowed(text.as_bytes()));
        }
        _ => return values.read(text, kind).map(Cow::Borrowed),
    };
    Ok(Cow::Owned(written.into_bytes()))
}

pub fn write_quoted(text: &[u8], out: &mut Vec<u8>) {
    out.push(b'"');
    for &byte in text {
        if matches!(byte, b'"' | b'\\') {
            out.push(b'\\');
        }
        out.push(byte);
    }
    out.push(b'"');
}
