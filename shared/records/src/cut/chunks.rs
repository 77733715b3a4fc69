//! Fills chunks with records, without reading their values.

use model::Code;
use model::chunk::Chunk;
use model::limits::CHUNK_BYTES;

use super::scanner::{Scanner, Syntax};
use crate::error::ReadError;

/// A file's records, from the first that is not yet in a chunk. Only its format knows what a chunk's bytes mean.
pub trait Cut: Send {
    /// Puts up to `most` records into an empty chunk, and says whether any are left.
    fn fill(&mut self, chunk: &mut Chunk, most: u32) -> Result<bool, ReadError>;

    /// Stops early, with an error if the file expands like a bomb.
    fn refuse_bomb(self: Box<Self>) -> Result<(), ReadError>;
}

impl<S: Syntax> Cut for Scanner<S> {
    fn fill(&mut self, chunk: &mut Chunk, most: u32) -> Result<bool, ReadError> {
        let (mut last_line, mut record_line, mut record_start) = (0, 0, 0);
        let (limit, mut rows) = (self.text.limits.chunk_rows, 0);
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
                if chunk.records > 0 && (chunk.records >= most || start > CHUNK_BYTES || has_all_rows) {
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
