//! JSON arrays as PostgreSQL's array literals.

use std::borrow::Cow;

use model::catalog::Kind;
use serde_json::value::RawValue;

use super::bad::Bad;
use super::figure::is_number;
use super::given::{text_of, trim};
use super::number;

const MOST_DIMENSIONS: usize = 6;

/// Reads a part of a value as a column's value is read.
pub trait ReadPart {
    /// Text that the server reads as the value that a column of this kind would have got.
    fn input_text<'a>(&'a mut self, text: &'a str, kind: &Kind) -> Result<Cow<'a, [u8]>, Bad>;
}

pub fn from_json(values: &mut impl ReadPart, text: &str, element: &Kind) -> Result<Vec<u8>, Bad> {
    let mut out = Vec::with_capacity(text.len() + 16);
    write_array(values, text, element, 1, &mut out)?;
    Ok(out)
}

fn write_array(
    values: &mut impl ReadPart,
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
            write_quoted(&values.input_text(if kind.is_text() { &text } else { trim(&text) }, kind)?, out);
        } else if depth < MOST_DIMENSIONS {
            write_array(values, element, kind, depth + 1, out)?;
        } else {
            return Err(Bad::NotArray);
        }
    }
    out.push(b'}');
    Ok(())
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
