//! How a chunk holds its pieces: rows, lines or array elements.
//!
//! Each is copied as it stands. Whatever lay between two becomes one LF for each line break, which keeps the
//! line numbers. Array elements may share a line or span several, so each also ends with a separator.

use model::chunk::Chunk;
use model::layout::Layout;

use super::scanner::{Extent, Syntax};
use crate::open::source::line_breaks;
use crate::sheet::syntax as csv;

/// Valid JSON never holds this byte, which is why RFC 7464 separates texts with it.
const RECORD_SEPARATOR: u8 = 0x1e;

pub fn append(chunk: &mut Chunk, syntax: Syntax, breaks_before: usize, text: &str) {
    if matches!(syntax, Syntax::Array) && !chunk.bytes.is_empty() {
        chunk.bytes.push(RECORD_SEPARATOR);
    }
    chunk.bytes.resize(chunk.bytes.len() + breaks_before, b'\n');
    chunk.bytes.extend_from_slice(text.as_bytes());
}

#[derive(Clone, Copy)]
pub struct Piece<'a> {
    pub text: &'a str,
    pub line: u64,
}

pub struct Pieces<'a> {
    rest: &'a str,
    line: u64,
    syntax: Syntax,
}

impl<'a> Pieces<'a> {
    /// `None` for bytes that no cutter wrote.
    pub fn of(chunk: &'a Chunk, layout: &Layout) -> Option<Self> {
        let rest = str::from_utf8(&chunk.bytes).ok()?;
        Some(Self { rest, line: chunk.first_line, syntax: Syntax::of(layout) })
    }
}

impl<'a> Iterator for Pieces<'a> {
    type Item = Piece<'a>;

    fn next(&mut self) -> Option<Piece<'a>> {
        let gap = self.rest.bytes().take_while(|&byte| byte == b'\n').count();
        let (rest, line) = (&self.rest[gap..], self.line + gap as u64);
        let bytes = rest.as_bytes();
        let until = |end| memchr::memchr(end, bytes).unwrap_or(bytes.len());
        let (extent, separator) = match self.syntax {
            Syntax::Rows { delimiter } => (csv::row(bytes, delimiter)?, 0),
            Syntax::Lines => (Extent { length: until(b'\n'), breaks: 0 }, 0),
            Syntax::Array => {
                let length = until(RECORD_SEPARATOR);
                (Extent { length, breaks: line_breaks(&bytes[..length]) }, 1)
            }
        };
        self.rest = rest.get(extent.length + separator..).unwrap_or_default();
        self.line = line + extent.breaks;
        (extent.length > 0).then(|| Piece { text: &rest[..extent.length], line })
    }
}
