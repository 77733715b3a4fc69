//! Finds each row, line or array element of a file in turn, and holds it to the limits.

use model::layout::Layout;
use model::limits::Limits;

use crate::ReadError;
use crate::json::syntax as json;
use crate::open::source::{Source, is_break, line_breaks};
use crate::sheet::syntax as csv;

#[derive(Clone, Copy)]
pub enum Syntax {
    Rows { delimiter: u8 },
    Lines,
    Array,
}

impl Syntax {
    pub fn of(layout: &Layout) -> Self {
        match layout {
            Layout::Csv(sheet) => Self::Rows { delimiter: sheet.delimiter },
            Layout::Ndjson => Self::Lines,
            Layout::Json => Self::Array,
        }
    }
}

/// The size of a piece, without the line break that ends it.
#[derive(Clone, Copy)]
pub struct Extent {
    pub length: usize,
    pub breaks: u64,
}

/// Where the scanner stands in a JSON array.
#[derive(Clone, Copy, PartialEq)]
enum Place {
    Before,
    Opened,
    AtElement,
    AfterElement,
    Closed,
}

pub struct Scanner {
    source: Source,
    syntax: Syntax,
    place: Place,
    pub limits: Limits,
}

impl Scanner {
    pub fn new(source: Source, syntax: Syntax, limits: &Limits) -> Self {
        Self { source, syntax, place: Place::Before, limits: *limits }
    }

    /// Moves to the next piece that is not blank, and stays there until it is passed.
    pub fn peek(&mut self) -> Result<Option<Extent>, ReadError> {
        loop {
            match self.syntax {
                Syntax::Array => self.seek_element()?,
                _ => self.source.skip(is_break)?,
            }
            if self.source.rest().is_empty() {
                return Ok(None);
            }
            let extent = self.measure()?;
            let text = self.text(extent);
            match self.syntax {
                Syntax::Rows { delimiter } if csv::is_blank(text, delimiter) => self.pass(extent),
                Syntax::Lines if text.trim_ascii_start().is_empty() => self.pass(extent),
                _ => return self.check(text).map(|()| Some(extent)),
            }
        }
    }

    pub fn into_source(self) -> Source {
        self.source
    }

    pub fn line(&self) -> u64 {
        self.source.line()
    }

    pub fn text(&self, extent: Extent) -> &str {
        &self.source.rest()[..extent.length]
    }

    pub fn pass(&mut self, extent: Extent) {
        self.source.advance(extent.length, extent.breaks);
        self.place = Place::AfterElement;
    }

    fn measure(&mut self) -> Result<Extent, ReadError> {
        loop {
            let (rest, whole, line) = (self.source.rest(), self.source.is_whole(), self.line());
            let extent = match self.syntax {
                Syntax::Rows { delimiter } => csv::row(rest.as_bytes(), delimiter),
                Syntax::Lines => {
                    let length = memchr::memchr2(b'\n', b'\r', rest.as_bytes()).unwrap_or(rest.len());
                    Some(Extent { length, breaks: 0 })
                }
                Syntax::Array => json::value_length(rest, whole)
                    .map_err(|error| {
                        ReadError::broken_array(
                            line + error.line().max(1) as u64 - 1,
                            &json::cause_in(rest, &error),
                        )
                    })?
                    .map(|length| Extent { length, breaks: line_breaks(&rest.as_bytes()[..length]) }),
            };
            if extent.map_or(rest.len(), |extent| extent.length) > self.limits.record_bytes {
                return Err(ReadError::record_too_large(line, &self.limits));
            }
            match (extent, self.syntax) {
                (Some(extent), _) if whole || extent.length < rest.len() => return Ok(extent),
                _ if !whole => self.source.widen()?,
                (_, Syntax::Array) => return Err(ReadError::broken_array(line, "the file ends in a record")),
                _ => return Err(ReadError::unclosed_quote(line)),
            }
        }
    }

    fn check(&self, text: &str) -> Result<(), ReadError> {
        let limits = &self.limits;
        match self.syntax {
            Syntax::Rows { delimiter } if csv::is_wider(text, delimiter, limits.columns) => {
                Err(ReadError::too_many_columns(self.line(), limits))
            }
            Syntax::Lines | Syntax::Array if json::is_deeper(text, limits.nesting) => {
                Err(ReadError::too_deep(self.line(), limits))
            }
            Syntax::Lines | Syntax::Array if json::is_wider(text, limits.columns) => {
                Err(ReadError::too_many_columns(self.line(), limits))
            }
            _ => Ok(()),
        }
    }

    fn seek_element(&mut self) -> Result<(), ReadError> {
        loop {
            self.source.skip(|byte| matches!(byte, b' ' | b'\t' | b'\n' | b'\r'))?;
            let broken = |why| Err(ReadError::broken_array(self.line(), why));
            self.place = match (self.place, self.source.rest().bytes().next()) {
                (Place::Before, Some(b'[')) => Place::Opened,
                (Place::Before, _) => return broken("the file does not start with ["),
                (Place::Closed, None) => return Ok(()),
                (Place::Closed, Some(_)) => return broken("more follows its closing ]"),
                (_, None) => return broken("the file ends before its closing ]"),
                (Place::Opened | Place::AfterElement, Some(b']')) => Place::Closed,
                (Place::AfterElement, Some(b',')) => Place::AtElement,
                (Place::AfterElement, Some(_)) => return broken("a comma or ] must follow each record"),
                (Place::Opened | Place::AtElement, Some(_)) => return Ok(()),
            };
            self.source.advance(1, 0);
        }
    }
}
