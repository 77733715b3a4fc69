//! Finding each line or array element, in a file and in a chunk.

use model::chunk::Chunk;
use model::limits::Limits;
use model::{Code, Notice};

use super::syntax;
use crate::cut::{self, Cut, Extent, Piece, Scanner, Syntax};
use crate::error::ReadError;
use crate::open::{TextWindow, is_break, line_breaks};

/// Valid JSON never holds this byte, which is why RFC 7464 separates texts with it.
const RECORD_SEPARATOR: u8 = 0x1e;

#[derive(Clone, Copy, PartialEq)]
pub enum Json {
    Lines,
    Array,
}

impl Json {
    pub fn scan(self, file: TextWindow) -> Box<dyn Cut> {
        Box::new(Scanner::new(file, JsonSyntax { json: self, place: Place::Before }))
    }

    pub fn records(self, chunk: &Chunk) -> impl Iterator<Item = Piece<'_>> {
        cut::pieces(chunk, self.separator(), move |bytes| {
            let length = memchr::memchr(self.separator().unwrap_or(b'\n'), bytes).unwrap_or(bytes.len());
            let breaks = if self == Self::Array { line_breaks(&bytes[..length]) } else { 0 };
            Some(Extent { length, breaks })
        })
    }

    /// Each of these indexes, which rise, with its record if the chunk has it.
    pub fn pick<'a>(
        self,
        chunk: &'a Chunk,
        indexes: &[u64],
    ) -> impl Iterator<Item = (u64, Option<Piece<'a>>)> {
        let all = self.records(chunk).zip(chunk.first_index..);
        let mut wanted = all.filter(|(_, index)| indexes.binary_search(index).is_ok());
        indexes.iter().map(move |&index| (index, wanted.next().map(|(record, _)| record)))
    }

    fn separator(self) -> Option<u8> {
        (self == Self::Array).then_some(RECORD_SEPARATOR)
    }
}

/// Where the scanner stands in an array, once it has passed the element that it found last.
#[derive(Clone, Copy)]
enum Place {
    Before,
    Opened,
    AtElement,
    AfterElement,
    Closed,
}

struct JsonSyntax {
    json: Json,
    place: Place,
}

impl Syntax for JsonSyntax {
    fn seek(&mut self, text: &mut TextWindow) -> Result<(), ReadError> {
        if self.json == Json::Lines {
            return text.skip(is_break);
        }
        loop {
            text.skip(|byte| matches!(byte, b' ' | b'\t' | b'\n' | b'\r'))?;
            let broken = |why| Err(broken_array(text.line(), why));
            self.place = match (self.place, text.rest().bytes().next()) {
                (Place::Before, Some(b'[')) => Place::Opened,
                (Place::Before, _) => return broken("the file does not start with ["),
                (Place::Closed, None) => return Ok(()),
                (Place::Closed, Some(_)) => return broken("more follows its closing ]"),
                (_, None) => return broken("the file ends before its closing ]"),
                (Place::Opened | Place::AfterElement, Some(b']')) => Place::Closed,
                (Place::AfterElement, Some(b',')) => Place::AtElement,
                (Place::AfterElement, Some(_)) => return broken("a comma or ] must follow each record"),
                (Place::Opened | Place::AtElement, Some(_)) => {
                    self.place = Place::AfterElement;
                    return Ok(());
                }
            };
            text.advance(1, 0);
        }
    }

    fn measure(&self, text: &TextWindow) -> Result<Option<Extent>, ReadError> {
        let rest = text.rest();
        if self.json == Json::Lines {
            let length = memchr::memchr2(b'\n', b'\r', rest.as_bytes()).unwrap_or(rest.len());
            return Ok(Some(Extent { length, breaks: 0 }));
        }
        let length = syntax::value_length(rest, text.reaches_end()).map_err(|error| {
            broken_array(text.line() + error.line().max(1) as u64 - 1, &syntax::cause_in(rest, &error))
        })?;
        Ok(length.map(|length| Extent { length, breaks: line_breaks(&rest.as_bytes()[..length]) }))
    }

    fn unended(&self, line: u64) -> ReadError {
        broken_array(line, "the file ends in a record")
    }

    fn admit(&self, record: &str, line: u64, limits: &Limits) -> Result<bool, ReadError> {
        if syntax::is_deeper(record, limits.nesting) {
            let message = format!(
                "The record that starts on line {line} is past the limit of {} levels of nesting. \
                 Flatten it, or raise LONGSHORE_MAX_NESTING.",
                limits.nesting
            );
            return Err(ReadError::file(Code::NestingTooDeep, message));
        }
        if syntax::is_wider(record, limits.columns) {
            return Err(ReadError::too_many_columns(line, limits));
        }
        Ok(!record.trim_ascii_start().is_empty())
    }

    fn separator(&self) -> Option<u8> {
        self.json.separator()
    }

    fn nested_rows(&self, record: &str) -> usize {
        memchr::memchr_iter(b'{', record.as_bytes()).count()
    }
}

fn broken_array(line: u64, why: &str) -> ReadError {
    let message = format!(
        "The JSON array is broken on line {line}: {why}. Fix it, or send the file again if it was cut \
         off. For one record on each line, give format=ndjson."
    );
    Notice::new(Code::InvalidJson, message).offer("format", ["ndjson"]).into()
}
