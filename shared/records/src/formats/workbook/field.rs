//! A cell as a field of delimited text.
//!
//! Plain text stands bare. Anything else is quoted, starts with a letter for its type, and has its quotes and
//! line breaks escaped, so that a row of the sheet is always one line.

use model::catalog::Kind;
use model::names::shown;

use crate::formats::sheet::Dialect;
use crate::repair::Entry;
use crate::value::{Given, is_number};

const ESCAPES: [(char, char); 5] = [('\\', '\\'), ('"', 'q'), ('\n', 'n'), ('\r', 'r'), ('\0', '0')];

#[derive(Clone, Copy, PartialEq, strum::FromRepr)]
#[repr(u8)]
pub enum Type {
    Text = b't',
    /// A number, date, time or duration, written in the one way that needs no convention.
    Exact = b'x',
    /// A whole number, a space, and the code that its format makes of it.
    Masked = b'm',
    Boolean = b'b',
    /// A number so long that the spreadsheet has probably rounded it.
    Rounded = b'r',
    /// A number with more digits than a cell can keep.
    Inexact = b'i',
    Error = b'e',
    /// A formula with no saved result.
    Formula = b'f',
}

impl Type {
    fn of(field: &str) -> Self {
        let letter = field.strip_prefix('"').and_then(|rest| rest.bytes().next());
        letter.and_then(Self::from_repr).unwrap_or(Self::Text)
    }
}

pub fn write(row: &mut String, kind: Type, text: &str) {
    if kind == Type::Text && !text.bytes().any(|byte| byte == b'"' || byte.is_ascii_control()) {
        return row.push_str(text);
    }
    row.extend(['"', char::from(kind as u8)]);
    for character in text.chars() {
        match ESCAPES.iter().find(|(plain, _)| *plain == character) {
            Some(&(_, letter)) => row.extend(['\\', letter]),
            None => row.push(character),
        }
    }
    row.push('"');
}

pub struct Cells;

impl Dialect for Cells {
    const HAS_CELLS: bool = true;

    fn unquote<'a>(field: &'a str, buffer: &'a mut Vec<u8>) -> &'a str {
        let escaped = field.get(2..field.len().saturating_sub(1)).unwrap_or_default();
        let escaped = masked(field).map_or(escaped, |(_, code)| code);
        if !escaped.contains('\\') {
            return escaped;
        }
        buffer.clear();
        let mut bytes = escaped.bytes();
        while let Some(byte) = bytes.next() {
            let letter = if byte == b'\\' { bytes.next().map(char::from) } else { None };
            let escape = ESCAPES.iter().find(|escape| Some(escape.1) == letter);
            buffer.push(escape.map_or(byte, |escape| escape.0 as u8));
        }
        str::from_utf8(buffer).unwrap_or_default()
    }

    fn given<'a>(field: &'a str, text: &'a str, kind: &Kind) -> Result<Given<'a>, String> {
        let cell = Type::of(field);
        match fault(cell, kind) {
            Some(fault) => Err(format!("{} {fault}.", shown(text))),
            None if cell == Type::Text => Ok(Given::Bare(text)),
            None if cell == Type::Boolean && *kind == Kind::Json => {
                Ok(Given::Json(if text == "TRUE" { "true" } else { "false" }))
            }
            None => Ok(Given::Exact(Self::text_for(field, text, kind))),
        }
    }

    fn is_error(field: &str) -> bool {
        Type::of(field) == Type::Error
    }

    /// A masked cell gives its code or its number.
    fn text_for<'a>(field: &'a str, text: &'a str, kind: &Kind) -> &'a str {
        let Some((number, _)) = masked(field) else { return text };
        let takes_code = match *kind {
            Kind::Text { limit: Some(limit), .. } => text.chars().count() <= limit as usize,
            Kind::ShortText(limit) => text.len() <= limit as usize,
            _ if kind.is_text() => true,
            _ if is_number(kind) || matches!(kind, Kind::Bool | Kind::Json) => false,
            // Leading zeros count in a time or a string of bits.
            _ => text.parse::<i64>() == number.parse(),
        };
        if takes_code { text } else { number }
    }

    /// A faulty cell is marked wherever its text would pass for a value.
    fn typed_entry(field: &str, text: &str, kind: Option<&Kind>) -> Option<Entry> {
        Some(match (Type::of(field), kind) {
            (Type::Text, _) => return None,
            (Type::Boolean, Some(Kind::Json)) => Entry::Exact(text.to_lowercase()),
            (_, None | Some(Kind::Float4 | Kind::Float8)) => Entry::Exact(text.into()),
            (cell, Some(kind)) if fault(cell, kind).is_none() => Entry::Exact(text.into()),
            (Type::Error, Some(kind)) if !kind.is_text() => Entry::Text(text.into()),
            _ => Entry::Misfit(text.into()),
        })
    }
}

/// A masked cell's number, and its code as escaped.
fn masked(field: &str) -> Option<(&str, &str)> {
    field.strip_prefix('"')?.strip_prefix(char::from(Type::Masked as u8))?.strip_suffix('"')?.split_once(' ')
}

/// Why a cell cannot fill a column of this kind, whatever its text.
fn fault(cell: Type, kind: &Kind) -> Option<&'static str> {
    match (cell, kind) {
        (Type::Text | Type::Exact | Type::Masked | Type::Boolean, _)
        | (Type::Rounded | Type::Inexact, Kind::Float4 | Kind::Float8) => None,
        // With no decimals, it holds longer ids.
        (Type::Rounded, Kind::Numeric(size)) if size.is_none_or(|(_, scale)| scale != 0) => None,
        (Type::Rounded | Type::Inexact, _) => {
            Some("has lost digits to a spreadsheet's rounding. Format the column as text, and enter it again")
        }
        (Type::Error, _) => Some(
            "is an error in the spreadsheet. Correct the cell, clear it, or list the error in the target's values for the column",
        ),
        (Type::Formula, _) => Some(
            "is a formula with no saved result. Open the workbook in a spreadsheet, recalculate it, and save it",
        ),
    }
}
