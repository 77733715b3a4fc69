//! From an opened file to chunks. A format of text gives a [`Syntax`], and the [`Scanner`] does the rest.
//!
//! A chunk of text holds pieces: rows, lines or array elements. Each is copied as it stands. Whatever lay between two
//! becomes one LF for each line break, which keeps the line numbers. Pieces that may share a line also have a
//! separator between them.

use model::Code;
use model::chunk::Chunk;
use model::limits::{Limits, SAMPLE_BYTES};

use crate::error::ReadError;
use crate::open::{TextWindow, is_break};

/// A file's records, from the first that is not yet in a chunk. Only its format knows what a chunk's bytes mean.
pub trait Cut: Send {
    /// Puts up to `most` records into an empty chunk, and says whether any are left.
    fn fill(&mut self, chunk: &mut Chunk, most: u32) -> Result<bool, ReadError>;

    /// Stops early, with an error if the file expands like a bomb.
    fn refuse_bomb(self: Box<Self>) -> Result<(), ReadError>;
}

/// The size of a piece, without the line break that ends it.
#[derive(Clone, Copy)]
pub struct Extent {
    pub length: usize,
    pub breaks: u64,
}

#[derive(Clone, Copy)]
pub struct Piece<'a> {
    pub text: &'a str,
    pub line: u64,
}

/// `measure` finds the piece that some bytes start with. Bytes that no cutter wrote give none.
pub fn pieces(
    chunk: &Chunk,
    separator: Option<u8>,
    measure: impl Fn(&[u8]) -> Option<Extent>,
) -> impl Iterator<Item = Piece<'_>> {
    let (mut rest, mut next_line) = (str::from_utf8(&chunk.bytes).unwrap_or_default(), chunk.first_line);
    std::iter::from_fn(move || {
        let gap = rest.bytes().take_while(|&byte| byte == b'\n').count();
        let (text, line) = (&rest[gap..], next_line + gap as u64);
        let Extent { length, breaks } = measure(text.as_bytes())?;
        rest = text.get(length + usize::from(separator.is_some())..).unwrap_or_default();
        next_line = line + breaks;
        (length > 0).then(|| Piece { text: &text[..length], line })
    })
}

/// Where a format's pieces start and end.
pub trait Syntax: Send {
    /// Moves to where the next piece starts.
    fn seek(&mut self, text: &mut TextWindow) -> Result<(), ReadError> {
        text.skip(is_break)
    }

    /// The piece that the window starts with. `None` if the window ends inside it.
    fn measure(&self, text: &TextWindow) -> Result<Option<Extent>, ReadError>;

    /// The error for a piece inside which the file ends.
    fn unended(&self, line: u64) -> ReadError;

    /// Holds a piece to the limits. False for a blank one.
    fn admit(&self, piece: &str, line: u64, limits: &Limits) -> Result<bool, ReadError>;

    /// What stands between two pieces in a chunk, beside their line breaks.
    fn separator(&self) -> Option<u8> {
        None
    }

    /// Whether a piece is part of the record before it. Showing the same piece again changes nothing.
    fn continues(&mut self, _piece: &str) -> bool {
        false
    }

    /// The most rows that a piece can give a target with children.
    fn nested_rows(&self, _piece: &str) -> usize {
        1
    }
}

/// Finds each piece of a file's text in turn, and holds it to the limits.
pub struct Scanner<S> {
    pub text: TextWindow,
    syntax: S,
    /// The piece at the start of the window, once it has been admitted.
    next: Option<Extent>,
}

impl<S: Syntax> Scanner<S> {
    pub fn new(text: TextWindow, syntax: S) -> Self {
        Self { text, syntax, next: None }
    }

    /// Moves to the next piece that is not blank, and stays there until it is passed.
    pub fn peek(&mut self) -> Result<Option<Extent>, ReadError> {
        while self.next.is_none() {
            self.syntax.seek(&mut self.text)?;
            if self.text.rest().is_empty() {
                break;
            }
            let extent = self.measure()?;
            let piece = &self.text.rest()[..extent.length];
            match self.syntax.admit(piece, self.text.line(), &self.text.limits)? {
                true => self.next = Some(extent),
                false => self.pass(extent),
            }
        }
        Ok(self.next)
    }

    pub fn pass(&mut self, extent: Extent) {
        self.text.advance(extent.length, extent.breaks);
        self.next = None;
    }

    fn measure(&mut self) -> Result<Extent, ReadError> {
        loop {
            let (length, is_last, line) = (self.text.rest().len(), self.text.reaches_end(), self.text.line());
            let extent = self.syntax.measure(&self.text)?;
            if extent.map_or(length, |extent| extent.length) > self.text.limits.record_bytes {
                return Err(ReadError::record_too_large(line, &self.text.limits));
            }
            match extent {
                Some(extent) if is_last || extent.length < length => return Ok(extent),
                _ if is_last => return Err(self.syntax.unended(line)),
                _ => self.text.widen()?,
            }
        }
    }
}

impl<S: Syntax> Cut for Scanner<S> {
    fn fill(&mut self, chunk: &mut Chunk, most: u32) -> Result<bool, ReadError> {
        let (mut last_line, mut record_line, mut record_start) = (0, 0, 0);
        let (limit, mut rows) = (self.text.limits.chunk_rows, 0);
        let most_bytes = self.text.limits.chunk_bytes.unwrap_or(SAMPLE_BYTES);
        let is_nested = limit.is_some_and(|limit| limit.is_nested);
        while let Some(extent) = self.peek()? {
            let (line, text) = (self.text.line(), &self.text.rest()[..extent.length]);
            let continues = self.syntax.continues(text);
            if chunk.records == 0 {
                (chunk.first_line, last_line) = (line, line);
            }
            let gap = (line - last_line) as usize;
            let start = chunk.bytes.len() + gap;
            if chunk.records == 0 || !continues {
                let has_all_rows = limit.is_some_and(|limit| rows >= limit.most);
                if chunk.records > 0 && (chunk.records >= most || start > most_bytes || has_all_rows) {
                    return Ok(true);
                }
                chunk.records += 1;
                (record_line, record_start) = (line, start);
            } else if start + text.len() - record_start > self.text.limits.record_bytes {
                let message = format!(
                    "The group of rows that starts on line {record_line} is past the limit of {} bytes. \
                     Check the target's group_by, or raise LONGSHORE_MAX_RECORD_BYTES.",
                    self.text.limits.record_bytes
                );
                return Err(ReadError::file(Code::RecordTooLarge, message));
            }
            rows += if is_nested { self.syntax.nested_rows(text) } else { 1 };
            chunk.bytes.extend(self.syntax.separator().filter(|_| !chunk.bytes.is_empty()));
            chunk.bytes.resize(chunk.bytes.len() + gap, b'\n');
            chunk.bytes.extend_from_slice(text.as_bytes());
            last_line = line + extent.breaks;
            self.pass(extent);
        }
        Ok(false)
    }

    fn refuse_bomb(self: Box<Self>) -> Result<(), ReadError> {
        self.text.refuse_bomb()
    }
}
