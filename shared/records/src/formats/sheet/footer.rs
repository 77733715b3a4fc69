//! `footer_rows`: a row is a record only once that many more have followed it.

use std::collections::VecDeque;
use std::io::{self, Chain, Cursor, Read, Repeat, Take};

use model::layout::Sheet;
use model::options::Options;

use super::dialect::Dialect;
use super::scan::{RowScanner, RowSyntax};
use crate::cut::Scanner;
use crate::error::ReadError;
use crate::open::TextWindow;

/// `rows` is at the first record. Every row keeps its line.
pub fn without_footer<D: Dialect>(
    rows: RowScanner<D>,
    sheet: &Sheet,
    options: &Options,
) -> Result<RowScanner<D>, ReadError> {
    if options.footer_rows() == 0 {
        return Ok(rows);
    }
    let (limits, footer) = (rows.text.limits, options.footer_rows());
    let body = Body { rows, footer, held: VecDeque::new(), line: 1, ready: after_breaks(0, String::new()) };
    Ok(Scanner::new(TextWindow::of_text(Box::new(body), limits)?, RowSyntax::of(sheet)))
}

type Text = Chain<Take<Repeat>, Cursor<String>>;

fn after_breaks(breaks: u64, row: String) -> Text {
    io::repeat(b'\n').take(breaks).chain(Cursor::new(row))
}

struct Body<D> {
    rows: RowScanner<D>,
    footer: usize,
    /// Each with the line breaks before it.
    held: VecDeque<Text>,
    /// The one on which the last row that was held ends.
    line: u64,
    ready: Text,
}

impl<D: Dialect> Read for Body<D> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            let length = self.ready.read(buffer)?;
            if length > 0 || buffer.is_empty() {
                return Ok(length);
            }
            let Some(extent) = self.rows.peek().map_err(io::Error::other)? else { return Ok(0) };
            let (line, row) = (self.rows.text.line(), self.rows.text.rest()[..extent.length].to_owned());
            self.held.push_back(after_breaks(line - self.line, row));
            self.line = line + extent.breaks;
            self.rows.pass(extent);
            if self.held.len() > self.footer
                && let Some(row) = self.held.pop_front()
            {
                self.ready = row;
            }
        }
    }
}
