//! Where CSV's rows and fields end, exactly as `csv_core` has it, but found without copying.
//!
//! A quote opens only at the start of a field. Anywhere else it is text.

use memchr::{memchr, memchr3};

use crate::scanner::Extent;
use crate::source::line_breaks;

/// The row that `bytes` start with. `None` if they end inside quotes.
pub fn row(bytes: &[u8], delimiter: u8) -> Option<Extent> {
    let (mut at, mut breaks) = (0, 0);
    while let Some(found) = memchr3(b'"', b'\n', b'\r', &bytes[at..]).map(|offset| at + offset) {
        if bytes[found] != b'"' {
            return Some(Extent { length: found, breaks });
        }
        at = found + 1;
        if found == 0 || bytes[found - 1] == delimiter {
            at = past_quotes(bytes, found)?;
            breaks += line_breaks(&bytes[found..at]);
        }
    }
    Some(Extent { length: bytes.len(), breaks })
}

fn past_quotes(bytes: &[u8], opening: usize) -> Option<usize> {
    let mut at = opening;
    loop {
        at += memchr(b'"', &bytes[at + 1..])? + 2;
        if bytes.get(at) != Some(&b'"') {
            return Some(at);
        }
    }
}

/// A row's fields, with their quotes still on.
#[inline]
pub fn fields(row: &str, delimiter: u8) -> impl Iterator<Item = &str> {
    let mut rest = Some(row);
    std::iter::from_fn(move || {
        let text = rest?;
        let bytes = text.as_bytes();
        let from = if is_quoted(text) { past_quotes(bytes, 0).unwrap_or(bytes.len()) } else { 0 };
        let end = memchr(delimiter, &bytes[from..]).map_or(bytes.len(), |offset| from + offset);
        rest = text.get(end + 1..);
        Some(&text[..end])
    })
}

#[inline]
pub fn is_quoted(field: &str) -> bool {
    field.as_bytes().first() == Some(&b'"')
}

pub fn is_empty(field: &str) -> bool {
    field == "\"\"" || field.trim_ascii_start().is_empty()
}

#[inline]
pub fn is_blank(row: &str, delimiter: u8) -> bool {
    !row.as_bytes().first().is_some_and(u8::is_ascii_alphanumeric) && fields(row, delimiter).all(is_empty)
}

#[inline]
pub fn is_wider(row: &str, delimiter: u8, columns: usize) -> bool {
    row.len() >= columns && fields(row, delimiter).nth(columns).is_some()
}

pub struct Unquoter {
    reader: Box<csv_core::Reader>,
    buffer: Vec<u8>,
}

impl Unquoter {
    pub fn new(delimiter: u8) -> Self {
        let reader = Box::new(csv_core::ReaderBuilder::new().delimiter(delimiter).build());
        Self { reader, buffer: Vec::new() }
    }

    /// A field's text.
    #[inline]
    pub fn text<'a>(&'a mut self, field: &'a str) -> &'a str {
        let Some(opened) = field.strip_prefix('"') else { return field };
        if let Some(inner) = opened.strip_suffix('"').filter(|inner| !inner.contains('"')) {
            return inner;
        }
        self.buffer.resize(field.len(), 0);
        self.reader.reset();
        let (_, _, length) = self.reader.read_field(field.as_bytes(), &mut self.buffer);
        // Only quotes were taken out, so it is still UTF-8.
        str::from_utf8(&self.buffer[..length]).unwrap_or_default()
    }
}
