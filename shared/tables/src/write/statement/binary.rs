//! The binary forms of the commonest types that are staged as text, so that they keep no table from COPY.

use std::borrow::Cow;

use model::catalog::{Kind, ValueType};
use model::cells::{Cell, Cells};

const JSONB_VERSION: &[u8] = &[1];

/// A column as COPY takes it: each value follows the same bytes.
pub struct Binary<'a> {
    pub prefix: &'static [u8],
    pub cells: Cow<'a, Cells>,
}

impl<'a> Binary<'a> {
    /// None if some of the picks need the server to read them. Staging has had it check them all.
    pub fn of(value_type: &ValueType, cells: &'a Cells, picks: &[usize]) -> Option<Self> {
        let prefix = match (&value_type.kind, value_type.base.name.as_str()) {
            (Kind::Json, "jsonb") => JSONB_VERSION,
            (Kind::Json, _) | (Kind::OtherText, "citext") => &[],
            (Kind::Array(_), name) if value_type.base.schema == "pg_catalog" => {
                return Some(Self {
                    prefix: &[],
                    cells: Cow::Owned(arrays(Element::of(name)?, cells, picks)?),
                });
            }
            (kind, _) if value_type.is_enum || !kind.is_read_by_server() => &[],
            _ => return None,
        };
        Some(Self { prefix, cells: Cow::Borrowed(cells) })
    }
}

/// With its type's OID.
#[derive(Clone, Copy)]
enum Element {
    Text = 25,
    Varchar = 1043,
    Int4 = 23,
    Int8 = 20,
}

impl Element {
    fn of(array_type: &str) -> Option<Self> {
        match array_type {
            "_text" => Some(Self::Text),
            "_varchar" => Some(Self::Varchar),
            "_int4" => Some(Self::Int4),
            "_int8" => Some(Self::Int8),
            _ => None,
        }
    }

    fn write(self, text: &str, out: &mut Vec<u8>) -> Option<()> {
        let mut put = |bytes: &[u8]| {
            out.extend_from_slice(&(bytes.len() as u32).to_be_bytes());
            out.extend_from_slice(bytes);
        };
        match self {
            Self::Text | Self::Varchar => put(text.as_bytes()),
            Self::Int4 => put(&text.parse::<i32>().ok()?.to_be_bytes()),
            Self::Int8 => put(&text.parse::<i64>().ok()?.to_be_bytes()),
        }
        Some(())
    }
}

fn arrays(element: Element, literals: &Cells, picks: &[usize]) -> Option<Cells> {
    let (mut arrays, mut bytes) = (Cells::like(literals), Vec::new());
    for &row in picks {
        if let Cell::Value(literal) = literals.get(row) {
            write_array(element, str::from_utf8(literal).ok()?, &mut bytes)?;
            arrays.put(row, Cell::Value(&bytes));
        }
    }
    Some(arrays)
}

/// Only a plain literal: one dimension, no escape, and no space outside quotes.
fn write_array(element: Element, literal: &str, out: &mut Vec<u8>) -> Option<()> {
    const COUNT_AT: usize = 12;
    let mut rest = literal.strip_prefix('{')?.strip_suffix('}').filter(|inner| !inner.contains('\\'))?;
    out.clear();
    // Dimensions, flags, element type, length and lower bound.
    out.extend([1, 0, element as u32, 0, 1].into_iter().flat_map(u32::to_be_bytes));
    let mut count = 0u32;
    while !rest.is_empty() {
        if count > 0 {
            rest = rest.strip_prefix(',')?;
        }
        let text;
        if let Some(quoted) = rest.strip_prefix('"') {
            (text, rest) = quoted.split_once('"')?;
            element.write(text, out)?;
        } else {
            (text, rest) = rest.split_at(rest.find(',').unwrap_or(rest.len()));
            match text {
                _ if text.is_empty() || text.bytes().any(|byte| byte <= b' ' || b"{}\"".contains(&byte)) => {
                    return None;
                }
                _ if text.eq_ignore_ascii_case("null") => out.extend_from_slice(&(-1i32).to_be_bytes()),
                _ => element.write(text, out)?,
            }
        }
        count += 1;
    }
    out[COUNT_AT..COUNT_AT + 4].copy_from_slice(&count.to_be_bytes());
    Some(())
}
