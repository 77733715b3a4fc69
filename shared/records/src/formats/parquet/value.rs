//! A field's value in a chunk. The common types stay binary, and all else is JSON text.

use std::fmt::Write;

use jiff::SignedDuration;
use jiff::civil::{DateTime, date};
use serde::{Deserialize, Serialize};

/// Dates and times count from here.
const EPOCH: DateTime = date(1970, 1, 1).at(0, 0, 0, 0);

#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Value<'a> {
    Null,
    Bool(bool),
    Integer(i64),
    Float(f32),
    Double(f64),
    /// In days, within the years 1 to 9999.
    Date(i32),
    /// Likewise.
    Timestamp {
        micros: i64,
        is_utc: bool,
    },
    Text(&'a str),
    /// On one line.
    Json(&'a str),
    /// Its record is rejected, and shown with `json` in its place.
    Faulty {
        json: &'a str,
        why: &'a str,
    },
}

impl Value<'_> {
    pub fn write_json(self, out: &mut String) {
        _ = match self {
            Self::Null => write!(out, "null"),
            Self::Bool(value) => write!(out, "{value}"),
            Self::Integer(number) => out.write_str(itoa::Buffer::new().format(number)),
            Self::Float(number) if number.is_finite() => write_float(out, number, f64::from(number)),
            Self::Double(number) if number.is_finite() => write_float(out, number, number),
            Self::Float(number) => write!(out, "\"{}\"", non_finite(number.into())),
            Self::Double(number) => write!(out, "\"{}\"", non_finite(number)),
            Self::Date(days) => {
                write!(out, "\"{}\"", after_epoch(SignedDuration::from_hours(24 * i64::from(days))).date())
            }
            Self::Timestamp { micros, is_utc } => {
                return write_moment(out, SignedDuration::from_micros(micros), is_utc);
            }
            Self::Text(text) => return write_string(out, text),
            Self::Json(json) | Self::Faulty { json, .. } => out.write_str(json),
        };
    }
}

/// With the fewest digits that give the number back. But a whole one that could fit an integer column has its own.
fn write_float(
    out: &mut String,
    number: impl std::fmt::Display + std::fmt::LowerExp,
    size: f64,
) -> std::fmt::Result {
    if size.fract() == 0.0 && size.abs() < 1e19 {
        write!(out, "{size:.0}")
    } else if (1e-7..1e21).contains(&size.abs()) {
        write!(out, "{number}")
    } else {
        write!(out, "{number:e}")
    }
}

fn non_finite(number: f64) -> &'static str {
    match number {
        f64::INFINITY => "Infinity",
        f64::NEG_INFINITY => "-Infinity",
        _ => "NaN",
    }
}

fn after_epoch(time: SignedDuration) -> DateTime {
    EPOCH.saturating_add(time)
}

pub fn write_moment(out: &mut String, since_epoch: SignedDuration, is_utc: bool) {
    _ = write!(out, "\"{}{}\"", after_epoch(since_epoch), if is_utc { "Z" } else { "" });
}

pub fn write_string(out: &mut String, text: &str) {
    if text.bytes().any(|byte| matches!(byte, b'"' | b'\\' | ..=0x1f)) {
        _ = write!(out, "{}", serde_json::Value::from(text));
    } else {
        out.extend(["\"", text, "\""]);
    }
}

#[cfg(test)]
mod tests {
    use super::Value;

    #[test]
    fn a_whole_float_keeps_its_digits() {
        for (value, expected) in [
            (Value::Float(2f32.powi(30)), "1073741824"),
            (Value::Double(2f64.powi(60)), "1152921504606846976"),
            (Value::Float(0.1), "0.1"),
            (Value::Double(1e300), "1e300"),
        ] {
            let mut json = String::new();
            value.write_json(&mut json);
            assert_eq!(json, expected);
        }
    }
}
