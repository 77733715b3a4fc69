//! Measuring JSON without building it, and without recursion.

use std::fmt;

use serde::de::{Deserialize, Deserializer, IgnoredAny, MapAccess, Visitor};
use serde_json::value::RawValue;

/// The length of the value that `text` starts with. `None` if the text ends first.
pub fn value_length(text: &str, is_last: bool) -> Result<Option<usize>, serde_json::Error> {
    let mut values = serde_json::Deserializer::from_str(text).into_iter::<IgnoredAny>();
    match values.next() {
        Some(Ok(_)) => Ok(Some(values.byte_offset())),
        Some(Err(error)) if error.is_eof() => Ok(None),
        // A number that is cut short, such as `1.`, reads as a mistake instead of an early end.
        Some(Err(_)) if !is_last => {
            value_length(text.trim_end_matches(|c: char| c.is_ascii_digit() || "+-.eE".contains(c)), true)
        }
        Some(Err(error)) => Err(error),
        None => Ok(None),
    }
}

pub fn is_deeper(text: &str, levels: usize) -> bool {
    if text.len() <= levels || memchr::memchr2_iter(b'[', b'{', text.as_bytes()).nth(levels).is_none() {
        return false;
    }
    structure(text).any(|(_, depth)| depth > levels)
}

/// Whether the outermost object has more than so many fields.
pub fn is_wider(text: &str, fields: usize) -> bool {
    text.len() > fields
        && memchr::memchr_iter(b':', text.as_bytes()).nth(fields).is_some()
        && structure(text).filter(|&mark| mark == (b':', 1)).nth(fields).is_some()
}

/// Each byte outside strings, and the depth after it.
fn structure(text: &str) -> impl Iterator<Item = (u8, usize)> {
    let (mut bytes, mut depth, mut in_string) = (text.bytes(), 0usize, false);
    std::iter::from_fn(move || {
        loop {
            let byte = bytes.next()?;
            match (in_string, byte) {
                (_, b'"') => in_string = !in_string,
                (true, b'\\') => _ = bytes.next(),
                (false, b'[' | b'{') => depth += 1,
                (false, b']' | b'}') => depth = depth.saturating_sub(1),
                _ => {}
            }
            if !in_string {
                return Some((byte, depth));
            }
        }
    })
}

/// An error without its position, which counts from the record instead of the file.
pub fn cause(error: &serde_json::Error) -> String {
    let text = error.to_string();
    text.rsplit_once(" at line ").map_or(text.as_str(), |(cause, _)| cause).to_owned()
}

/// As [`cause`], but naming a word of `text` that another language writes and JSON lacks.
pub fn cause_in(text: &str, error: &serde_json::Error) -> String {
    match word_at(text, error) {
        Some(word @ ("NaN" | "-NaN" | "nan" | "NaT" | "None" | "undefined" | "NULL" | "nil")) => {
            format!("{word} is not a JSON value (write null for a missing one)")
        }
        Some(word @ ("Infinity" | "-Infinity" | "+Infinity" | "Inf" | "-Inf" | "inf" | "-inf")) => {
            format!("{word} is not a JSON value (write it in quotes, or null)")
        }
        Some(word @ ("True" | "False" | "TRUE" | "FALSE")) => {
            format!("{word} is not a JSON value (write it in lower case)")
        }
        _ => cause(error),
    }
}

/// The word in which an error was found.
fn word_at<'a>(text: &'a str, error: &serde_json::Error) -> Option<&'a str> {
    let is_part = |c: char| c.is_ascii_alphabetic() || matches!(c, '+' | '-');
    let line = text.split('\n').nth(error.line().checked_sub(1)?)?;
    let start = line.get(..error.column().checked_sub(1)?)?.trim_end_matches(is_part).len();
    line[start..].split(|c| !is_part(c)).next()
}

/// An object's members in order, repeats included.
pub struct Members<'a>(pub Vec<(String, &'a RawValue)>);

impl Members<'_> {
    pub fn has(&self, name: &str) -> bool {
        self.0.iter().any(|(field, _)| field == name)
    }
}

impl<'de> Deserialize<'de> for Members<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self(Vec::new()))
    }
}

impl<'de> Visitor<'de> for Members<'de> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(member) = map.next_entry()? {
            self.0.push(member);
        }
        Ok(self)
    }
}
