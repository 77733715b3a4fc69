//! Finds each piece of a file's text in turn, and holds it to the limits.

use model::limits::Limits;

use super::pieces::Extent;
use crate::error::ReadError;
use crate::open::{TextWindow, is_break};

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

pub struct Scanner<S> {
    pub text: TextWindow,
    pub(super) syntax: S,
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
            match self.syntax.admit(
                &self.text.rest()[..extent.length],
                self.text.line(),
                &self.text.limits,
            )? {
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
