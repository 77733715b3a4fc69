//! What a leaf's stored numbers and bytes mean.

use std::fmt::Write;
use std::ops::Range;

use jiff::SignedDuration;
use model::layout::LeafUse;
use num_bigint::BigInt;
use parquet::basic::{ConvertedType, LogicalType, TimeUnit, Type as Physical};
use parquet::schema::types::Type;
use serde::de::IgnoredAny;

use super::value::{Value, write_moment, write_string};

const DAY_NANOS: i128 = 86_400_000_000_000;
/// From 1970, those of the years 1 to 9999.
const DAYS: Range<i128> = -719_162..2_932_897;
const JULIAN_DAY_OF_1970: i128 = 2_440_588;
/// PostgreSQL's own limit on a declared precision.
const MOST_DIGITS: usize = 1000;

/// A value as the file stores it.
#[derive(Clone, Copy)]
pub enum Stored<'a> {
    Bool(bool),
    Int32(i32),
    Int64(i64),
    Int96([u32; 3]),
    Float(f32),
    Double(f64),
    Bytes(&'a [u8]),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Leaf {
    /// A boolean or a float.
    Plain,
    Signed,
    Unsigned,
    Decimal {
        scale: usize,
    },
    Half,
    Date,
    /// Each counts units of so many nanoseconds.
    Time {
        unit: i64,
        is_utc: bool,
    },
    Timestamp {
        unit: i64,
        is_utc: bool,
    },
    Interval,
    Uuid,
    Text,
    Json,
    Bytes,
}

impl Leaf {
    /// None for a type that is newer than this release.
    pub fn of(own: &Type) -> Option<Self> {
        use ConvertedType as Old;
        let nanos = |unit: &TimeUnit| match unit {
            TimeUnit::MILLIS => 1_000_000,
            TimeUnit::MICROS => 1000,
            TimeUnit::NANOS => 1,
        };
        let info = own.get_basic_info();
        Some(match (info.logical_type_ref(), info.converted_type()) {
            (Some(LogicalType::Timestamp(of)), _) => {
                Self::Timestamp { unit: nanos(&of.unit), is_utc: of.is_adjusted_to_u_t_c }
            }
            (Some(LogicalType::Time(of)), _) => {
                Self::Time { unit: nanos(&of.unit), is_utc: of.is_adjusted_to_u_t_c }
            }
            (Some(LogicalType::Uuid), _) => Self::Uuid,
            (Some(LogicalType::Float16), _) => Self::Half,
            (Some(LogicalType::_Unknown { .. }), Old::NONE) => return None,
            (_, Old::TIMESTAMP_MILLIS) => Self::Timestamp { unit: 1_000_000, is_utc: true },
            (_, Old::TIMESTAMP_MICROS) => Self::Timestamp { unit: 1000, is_utc: true },
            (_, Old::TIME_MILLIS) => Self::Time { unit: 1_000_000, is_utc: false },
            (_, Old::TIME_MICROS) => Self::Time { unit: 1000, is_utc: false },
            (_, Old::DECIMAL) => Self::Decimal {
                scale: own.get_scale().try_into().ok().filter(|&scale| scale <= MOST_DIGITS)?,
            },
            (_, Old::UINT_8 | Old::UINT_16 | Old::UINT_32 | Old::UINT_64) => Self::Unsigned,
            (_, Old::DATE) => Self::Date,
            (_, Old::INTERVAL) => Self::Interval,
            (_, Old::UTF8 | Old::ENUM) => Self::Text,
            (_, Old::JSON) => Self::Json,
            _ => match own.get_physical_type() {
                Physical::INT32 | Physical::INT64 => Self::Signed,
                Physical::BYTE_ARRAY | Physical::FIXED_LEN_BYTE_ARRAY => Self::Bytes,
                _ => Self::Plain,
            },
        })
    }

    /// A value that is JSON text borrows it from `text`.
    #[inline]
    pub fn value<'a>(self, stored: Stored<'a>, taken_as: LeafUse, text: &'a mut String) -> Value<'a> {
        text.clear();
        let value = match stored {
            Stored::Bool(value) => Value::Bool(value),
            Stored::Float(number) => Value::Float(number),
            Stored::Double(number) => Value::Double(number),
            Stored::Int32(number) if self == Self::Unsigned => Value::Integer(number.cast_unsigned().into()),
            Stored::Int32(number) => self.of_integer(number.into(), text),
            Stored::Int64(number) => self.of_integer(number, text),
            Stored::Int96([low, high, day]) => {
                let days = i128::from(day.cast_signed()) - JULIAN_DAY_OF_1970;
                moment(days * DAY_NANOS + i128::from(i64::from(high) << 32 | i64::from(low)), false, text)
            }
            Stored::Bytes(bytes) => self.of_bytes(bytes, taken_as, text),
        };
        match value {
            Value::Faulty { json, .. } if taken_as == LeafUse::None => Value::Json(json),
            value => value,
        }
    }

    #[inline]
    fn of_integer(self, number: i64, text: &mut String) -> Value<'_> {
        // The ends of the range are how DuckDB and others write infinity.
        let infinite = |most: i64| {
            (number >= most || number <= -most).then_some(if number > 0 { "infinity" } else { "-infinity" })
        };
        match self {
            Self::Unsigned if number < 0 => json(text, format_args!("{}", number.cast_unsigned())),
            Self::Decimal { scale } => decimal(itoa::Buffer::new().format(number), scale, text),
            Self::Date if DAYS.contains(&number.into()) => Value::Date(number as i32),
            Self::Date => {
                infinite(i32::MAX.into()).map_or_else(|| out_of_range(number.into(), text), Value::Text)
            }
            Self::Timestamp { unit, is_utc } => match infinite(i64::MAX) {
                Some(word) => Value::Text(word),
                None => moment(i128::from(number) * i128::from(unit), is_utc, text),
            },
            Self::Time { unit, is_utc } => time(i128::from(number) * i128::from(unit), is_utc, text),
            _ => Value::Integer(number),
        }
    }

    #[inline]
    fn of_bytes<'a>(self, bytes: &'a [u8], taken_as: LeafUse, text: &'a mut String) -> Value<'a> {
        match (self, bytes) {
            (Self::Decimal { scale }, _) if bytes.len() <= size_of::<i128>() => {
                let sign = -i128::from(bytes.first().is_some_and(|first| *first >= 0x80));
                let number = bytes.iter().fold(sign, |number, &byte| number << 8 | i128::from(byte));
                decimal(itoa::Buffer::new().format(number), scale, text)
            }
            (Self::Decimal { scale }, _) if bytes.len() <= MOST_DIGITS => {
                decimal(&BigInt::from_signed_bytes_be(bytes).to_string(), scale, text)
            }
            (Self::Decimal { .. }, _) => faulty_bytes(bytes, "The decimal has too many digits", text),
            (Self::Half, &[low, high]) => Value::Double(half::f16::from_le_bytes([low, high]).to_f64()),
            (Self::Uuid, _) if let Ok(id) = uuid::Uuid::from_slice(bytes) => {
                json(text, format_args!("\"{id}\""))
            }
            (Self::Interval, _) if let (&[months, days, millis], []) = bytes.as_chunks() => {
                let [months, days, millis] = [months, days, millis].map(u32::from_le_bytes);
                json(text, format_args!("\"P{months}M{days}DT{}.{:03}S\"", millis / 1000, millis % 1000))
            }
            (Self::Bytes, _) if taken_as == LeafUse::Bytea => Value::Json(hex(bytes, text)),
            _ => match str::from_utf8(bytes) {
                Ok(own) if self == Self::Json || taken_as == LeafUse::Json => embedded(own, text),
                Ok(own) => Value::Text(own),
                Err(_) => faulty_bytes(
                    bytes,
                    "The bytes are not UTF-8 text, so only a bytea column can take them",
                    text,
                ),
            },
        }
    }
}

fn json<'a>(text: &'a mut String, written: std::fmt::Arguments<'_>) -> Value<'a> {
    _ = text.write_fmt(written);
    Value::Json(text)
}

/// `whole` is the number without its point.
fn decimal<'a>(whole: &str, scale: usize, text: &'a mut String) -> Value<'a> {
    let digits = whole.trim_start_matches('-');
    let (units, decimals) = digits.split_at(digits.len().saturating_sub(scale));
    text.extend([&whole[..whole.len() - digits.len()], if units.is_empty() { "0" } else { units }]);
    if scale > 0 {
        text.push('.');
        text.extend(std::iter::repeat_n('0', scale - decimals.len()));
        text.push_str(decimals);
    }
    Value::Json(text)
}

#[inline]
fn moment(nanos: i128, is_utc: bool, text: &mut String) -> Value<'_> {
    if !(DAYS.start * DAY_NANOS..DAYS.end * DAY_NANOS).contains(&nanos) {
        return out_of_range(nanos / DAY_NANOS, text);
    }
    let micros = (nanos / 1000) as i64;
    if i128::from(micros) * 1000 == nanos {
        return Value::Timestamp { micros, is_utc };
    }
    write_moment(text, SignedDuration::from_nanos_i128(nanos), is_utc);
    Value::Json(text)
}

fn time(nanos: i128, is_utc: bool, text: &mut String) -> Value<'_> {
    let zone = if is_utc { "+00" } else { "" };
    match nanos {
        0..DAY_NANOS => {
            let time = jiff::civil::Time::midnight().saturating_add(SignedDuration::from_nanos_i128(nanos));
            json(text, format_args!("\"{time}{zone}\""))
        }
        DAY_NANOS => json(text, format_args!("\"24:00:00{zone}\"")),
        _ => {
            _ = write!(text, "\"{nanos} ns after midnight\"");
            Value::Faulty { json: text, why: "The time is not within a day" }
        }
    }
}

fn out_of_range(days: i128, text: &mut String) -> Value<'_> {
    _ = write!(text, "\"{days} days after 1970\"");
    Value::Faulty { json: text, why: "The date is not within the years 1 to 9999" }
}

/// Text that is to be read as JSON. As in a sheet, none at all is NULL.
fn embedded<'a>(own: &str, text: &'a mut String) -> Value<'a> {
    if own.trim().is_empty() {
        return Value::Null;
    }
    if serde_json::from_str::<IgnoredAny>(own).is_err() {
        write_string(text, own);
        return Value::Faulty { json: text, why: "The text is not valid JSON" };
    }
    // In valid JSON, no line break is inside a string.
    text.extend(own.trim().chars().map(|c| if matches!(c, '\n' | '\r') { ' ' } else { c }));
    Value::Json(text)
}

/// As a JSON string, in the form that `bytea` reads.
fn hex<'a>(bytes: &[u8], text: &'a mut String) -> &'a str {
    let digit = |half: u8| char::from(b"0123456789abcdef"[usize::from(half)]);
    text.push_str("\"\\\\x");
    text.extend(bytes.iter().flat_map(|byte| [digit(byte >> 4), digit(byte & 15)]));
    text.push('"');
    text
}

fn faulty_bytes<'a>(bytes: &[u8], why: &'static str, text: &'a mut String) -> Value<'a> {
    Value::Faulty { json: hex(bytes, text), why }
}
