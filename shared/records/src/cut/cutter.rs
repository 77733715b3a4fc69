//! Cuts a file into chunks on record boundaries, without reading its values.

use model::chunk::Chunk;
use model::layout::Layout;
use model::limits::{CHUNK_BYTES, Limits};
use model::options::Options;

use super::framing;
use super::scanner::{Scanner, Syntax};
use crate::open::source::Source;
use crate::sheet::Grouper;
use crate::workbook::Workbook;
use crate::{Input, ReadError};

/// The same file, layout and options always give the same chunks. Nothing follows an error.
pub struct Cutter {
    scanner: Scanner,
    syntax: Syntax,
    grouper: Option<Grouper>,
    chunk_records: u32,
    number: u32,
    index: u64,
    ended: bool,
    /// The last chunk ended for want of records, not of room.
    is_spent: bool,
}

impl Cutter {
    /// `input` is the file from its start.
    pub fn new(input: Input, layout: &Layout, options: &Options, limits: &Limits) -> Result<Self, ReadError> {
        let mut source = Source::open(input, options, limits)?;
        if let Layout::Csv(sheet) = layout {
            if sheet.is_workbook() {
                let scanner = Workbook::open(source, options, limits)?.records(sheet, options)?;
                return Ok(Self::from_first_record(scanner, layout, options.chunk_records()));
            }
            source.skip_to_line(sheet.header_line)?;
        }
        let mut scanner = Scanner::new(source, Syntax::of(layout), limits);
        if let Layout::Csv(_) = layout
            && let Some(header) = scanner.peek()?
        {
            scanner.pass(header);
        }
        Ok(Self::from_first_record(scanner, layout, options.chunk_records()))
    }

    pub(crate) fn from_first_record(scanner: Scanner, layout: &Layout, chunk_records: u32) -> Self {
        let grouper = match layout {
            Layout::Csv(sheet) => Grouper::new(sheet, sheet.group_by()),
            Layout::Ndjson | Layout::Json => None,
        };
        Self {
            scanner,
            syntax: Syntax::of(layout),
            grouper,
            chunk_records,
            number: 0,
            index: 1,
            ended: false,
            is_spent: false,
        }
    }

    pub(crate) fn is_spent(&self) -> bool {
        self.is_spent
    }

    pub(crate) fn into_source(self) -> Source {
        self.scanner.into_source()
    }

    fn cut(&mut self) -> Result<Option<Chunk>, ReadError> {
        let mut chunk = Chunk { number: self.number, first_index: self.index, ..Chunk::default() };
        let (mut last_line, mut record_line, mut record_start) = (0, 0, 0);
        let (limit, mut rows) = (self.scanner.limits.chunk_rows, 0);
        let counts_objects =
            limit.is_some_and(|limit| limit.is_nested) && !matches!(self.syntax, Syntax::Rows { .. });
        self.is_spent = true;
        while let Some(extent) = self.scanner.peek()? {
            let (line, text) = (self.scanner.line(), self.scanner.text(extent));
            let continues = self.grouper.as_mut().is_some_and(|grouper| grouper.continues(text));
            if chunk.records == 0 {
                (chunk.first_line, last_line) = (line, line);
            }
            let gap = (line - last_line) as usize;
            let start = chunk.bytes.len() + gap;
            if chunk.records == 0 || !continues {
                let has_all_rows = limit.is_some_and(|limit| rows >= limit.most);
                if chunk.records > 0
                    && (chunk.records >= self.chunk_records || start > CHUNK_BYTES || has_all_rows)
                {
                    self.is_spent = false;
                    break;
                }
                chunk.records += 1;
                (record_line, record_start) = (line, start);
            } else if start + text.len() - record_start > self.scanner.limits.record_bytes {
                return Err(self.group_too_large(record_line));
            }
            rows += if counts_objects { memchr::memchr_iter(b'{', text.as_bytes()).count() } else { 1 };
            framing::append(&mut chunk, self.syntax, gap, text);
            last_line = line + extent.breaks;
            self.scanner.pass(extent);
        }
        self.number += 1;
        self.index += u64::from(chunk.records);
        Ok((chunk.records > 0).then_some(chunk))
    }

    fn group_too_large(&self, line: u64) -> ReadError {
        let message = format!(
            "The group of rows that starts on line {line} is past the limit of {} bytes. \
             Check the target's group_by, or raise LONGSHORE_MAX_RECORD_BYTES.",
            self.scanner.limits.record_bytes
        );
        ReadError::file("record_too_large", message)
    }
}

impl Iterator for Cutter {
    type Item = Result<Chunk, ReadError>;

    fn next(&mut self) -> Option<Self::Item> {
        if self.ended {
            return None;
        }
        let next = self.cut().transpose();
        self.ended = !matches!(next, Some(Ok(_)));
        next
    }
}
