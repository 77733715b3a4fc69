//! Where rows and fields end, found without copying.
//!
//! A quote opens only at the start of a field, which spaces may pad. Anywhere else it is text. If text follows the
//! closing quote, as in `"Big" Jim`, the field's quotes are text too.

use memchr::{memchr, memchr3};
use model::chunk::Chunk;

use crate::cut::{self, Extent, Piece};
use crate::open::line_breaks;

/// The row that `bytes` start with. `None` if they end inside quotes.
pub fn row(bytes: &[u8], delimiter: u8) -> Option<Extent> {
    let (mut at, mut breaks) = (0, 0);
    while let Some(found) = memchr3(b'"', b'\n', b'\r', &bytes[at..]).map(|offset| at + offset) {
        if bytes[found] != b'"' {
            return Some(Extent { length: found, breaks });
        }
        at = found + 1;
        if bytes[..found].iter().rfind(|&&byte| byte != b' ').is_none_or(|&byte| byte == delimiter) {
            at = past_quotes(bytes, found)?;
            breaks += line_breaks(&bytes[found..at]);
        }
    }
    Some(Extent { length: bytes.len(), breaks })
}

pub fn rows(chunk: &Chunk, delimiter: u8) -> impl Iterator<Item = Piece<'_>> {
    cut::pieces(chunk, None, move |bytes| row(bytes, delimiter))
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
    std::iter::from_fn(
        #[inline(always)]
        move || {
            let text = rest?;
            let bytes = text.as_bytes();
            let (field, end) = match bytes.first() {
                Some(b'"' | b' ') => quoted_field(text, delimiter),
                _ => {
                    let end = plain_length(bytes, delimiter);
                    (&text[..end], end)
                }
            };
            rest = text.get(end + 1..);
            Some(field)
        },
    )
}

/// The bytes before the first delimiter, found eight at a time. Most fields are too short to repay a call of `memchr`.
#[inline]
fn plain_length(bytes: &[u8], delimiter: u8) -> usize {
    const ONES: u64 = u64::MAX / 0xff;
    let (words, rest) = bytes.as_chunks();
    for (passed, &word) in words.iter().enumerate() {
        let differences = u64::from_le_bytes(word) ^ (ONES * u64::from(delimiter));
        let zeros = differences.wrapping_sub(ONES) & !differences & (ONES << 7);
        if zeros != 0 {
            return 8 * passed + zeros.trailing_zeros() as usize / 8;
        }
    }
    8 * words.len() + rest.iter().take_while(|&&byte| byte != delimiter).count()
}

/// The first field, without the spaces around its quotes if it has any, and where it ends.
fn quoted_field(text: &str, delimiter: u8) -> (&str, usize) {
    let bytes = text.as_bytes();
    let opening = bytes.iter().take_while(|&&byte| byte == b' ').count();
    let is_quoted = bytes.get(opening) == Some(&b'"');
    let closed = if is_quoted { past_quotes(bytes, opening).unwrap_or(bytes.len()) } else { opening };
    let end = memchr(delimiter, &bytes[closed..]).map_or(bytes.len(), |offset| closed + offset);
    let is_padded = is_quoted && bytes[closed..end].iter().all(|&byte| byte == b' ');
    (if is_padded { &text[opening..closed] } else { &text[..end] }, end)
}

#[inline]
pub fn is_quoted(field: &str) -> bool {
    field.as_bytes().first() == Some(&b'"')
}

/// Whether a field's quote ran over a line break, to be closed by one that does not end the field.
pub fn is_runaway(field: &str) -> bool {
    is_quoted(field)
        && past_quotes(field.as_bytes(), 0).is_some_and(|end| end < field.len())
        && field.contains(['\n', '\r'])
}

/// Whether a field is in quotes, with one inside that is not doubled. Nothing says which of them are text.
pub fn is_misquoted(field: &str) -> bool {
    is_quoted(field)
        && past_quotes(field.as_bytes(), 0).is_some_and(|end| field[end..].trim_end().ends_with('"'))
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
