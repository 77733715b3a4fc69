//! What a cell holds, as text that a person would write and that reads only one way.

use std::borrow::Cow;

use calamine::{DataRef, ExcelDateTime, XlsxFormulaMetadata as Formula};
use jiff::SignedDuration;
use jiff::civil::{Date, date};

use super::field::Type;

const DAY_MILLIS: i64 = 86_400_000;
/// Past this, a cell cannot hold every whole number.
const LARGEST_EXACT: f64 = (1u64 << 53) as f64;

/// From when a workbook counts its days.
#[derive(Clone, Copy, PartialEq)]
pub enum Epoch {
    /// Day 1 is 1900-01-01, and day 60 is a 29 February that never was.
    Excel1900,
    /// The same from March 1900, but with no such day.
    LibreOffice1900,
    Mac1904,
}

/// `None` for an empty cell.
pub fn read<'a>(
    value: &'a DataRef<'_>,
    formula: Option<&Formula>,
    epoch: Epoch,
) -> Option<(Type, Cow<'a, str>)> {
    let (kind, text): (_, Cow<'_, str>) = match value {
        DataRef::Empty => match formula? {
            Formula::Normal { formula } | Formula::Shared { formula, .. } => {
                (Type::Formula, format!("={formula}").into())
            }
            _ => (Type::Formula, "=…".into()),
        },
        DataRef::String(text) => (Type::Text, text.into()),
        DataRef::SharedString(text) => (Type::Text, (*text).into()),
        DataRef::Bool(value) => (Type::Boolean, if *value { "TRUE" } else { "FALSE" }.into()),
        DataRef::Int(value) => (Type::Exact, value.to_string().into()),
        DataRef::Float(value) => number(*value),
        DataRef::DateTime(value) => match moment(value, epoch) {
            Some(text) => (Type::Exact, text.into()),
            None => (Type::Error, "#####".into()),
        },
        DataRef::DateTimeIso(text) => (Type::Exact, text.strip_suffix("T00:00:00").unwrap_or(text).into()),
        DataRef::DurationIso(text) => (Type::Exact, text.into()),
        DataRef::Error(error) => match error.to_string() {
            name if name.is_empty() => (Type::Error, "#ERROR!".into()),
            name => (Type::Error, name.into()),
        },
    };
    (!text.is_empty()).then_some((kind, text))
}

pub fn is_zero(value: &DataRef<'_>) -> bool {
    match value {
        DataRef::Int(value) => *value == 0,
        DataRef::Float(value) => *value == 0.0,
        DataRef::DateTime(value) => value.as_f64() == 0.0,
        _ => false,
    }
}

fn number(value: f64) -> (Type, Cow<'static, str>) {
    if !value.is_finite() {
        return (Type::Error, "#NUM!".into());
    }
    if value.abs() > LARGEST_EXACT {
        let text = value.to_string();
        let kind = match text.trim_matches(['-', '0']).len() {
            ..=12 => Type::Exact,
            13..=15 => Type::Rounded,
            _ => Type::Inexact,
        };
        return (kind, text.into());
    }
    if value.fract() == 0.0 {
        return (Type::Exact, (value as i64).to_string().into());
    }
    // A spreadsheet shows 15 digits. Those beyond are the noise of binary arithmetic.
    let shown = if value.abs() < 1e15 { format!("{value:.14e}").parse().unwrap_or(value) } else { value };
    (Type::Exact, shown.to_string().into())
}

/// `None` for a day that no calendar has.
fn moment(cell: &ExcelDateTime, epoch: Epoch) -> Option<String> {
    let millis = Some((cell.as_f64() * DAY_MILLIS as f64).round()).filter(|m| m.abs() < 1e15)? as i64;
    let (days, time) = (millis.div_euclid(DAY_MILLIS), millis.rem_euclid(DAY_MILLIS));
    if cell.is_duration() || days == 0 {
        return Some(clock(millis));
    }
    let start: Date = match (epoch, days) {
        (Epoch::Mac1904, _) => date(1904, 1, 1),
        (Epoch::Excel1900, 1..60) => date(1899, 12, 31),
        (Epoch::Excel1900, 60) => return None,
        _ => date(1899, 12, 30),
    };
    let day = start.checked_add(SignedDuration::from_hours(days * 24)).ok().filter(|day| day.year() > 0)?;
    Some(if time == 0 { day.to_string() } else { format!("{day} {}", clock(time)) })
}

/// The hours may pass 24.
fn clock(millis: i64) -> String {
    let (sign, seconds, fraction) =
        (if millis < 0 { "-" } else { "" }, millis.abs() / 1000, millis.abs() % 1000);
    let clock = format!("{sign}{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60);
    if fraction == 0 { clock } else { format!("{clock}.{fraction:03}").trim_end_matches('0').to_owned() }
}

/// Such as `AB7`, for a row and a column that count from 0.
pub fn address((row, column): (u32, u32)) -> String {
    let places = std::iter::successors(Some(column), |place| (place / 26).checked_sub(1));
    let letters: Vec<_> = places.map(|place| char::from(b'A' + (place % 26) as u8)).collect();
    format!("{}{}", letters.iter().rev().collect::<String>(), u64::from(row) + 1)
}
