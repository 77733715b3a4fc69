//! Finding a file's rows, of which the first is the header.

use model::Code;
use model::layout::Sheet;
use model::limits::Limits;
use model::options::{Options, ShortRows};

use super::dialect::{Dialect, Unquoter};
use super::group::Grouper;
use super::locate::locate;
use super::syntax;
use crate::cut::{Extent, Scanner, Syntax};
use crate::error::ReadError;
use crate::open::TextWindow;
use crate::reader::Evidence;

pub type RowScanner<D> = Scanner<RowSyntax<D>>;

pub struct RowSyntax<D> {
    delimiter: u8,
    grouper: Option<Grouper<D>>,
}

impl<D: Dialect> RowSyntax<D> {
    pub fn of(sheet: &Sheet) -> Self {
        Self { delimiter: sheet.delimiter, grouper: Grouper::new(sheet, sheet.group_by()) }
    }
}

impl<D: Dialect> Syntax for RowSyntax<D> {
    fn measure(&self, text: &TextWindow) -> Result<Option<Extent>, ReadError> {
        Ok(syntax::row(text.rest().as_bytes(), self.delimiter))
    }

    fn unended(&self, line: u64) -> ReadError {
        let message = format!(
            "The record that starts on line {line} opens a quote that is never closed. Close it, and \
             double any quote inside a quoted field. If the file was cut off, send it again."
        );
        ReadError::file(Code::UnclosedQuote, message)
    }

    fn admit(&self, row: &str, line: u64, limits: &Limits) -> Result<bool, ReadError> {
        let is_blank = syntax::is_blank(row, self.delimiter);
        if !is_blank && syntax::is_wider(row, self.delimiter, limits.columns) {
            return Err(ReadError::too_many_columns(line, limits));
        }
        Ok(!is_blank)
    }

    fn continues(&mut self, row: &str) -> bool {
        self.grouper.as_mut().is_some_and(|grouper| grouper.continues(row))
    }
}

/// The header, and a scanner at the first record. `None` if there is no row.
pub fn find_header<D: Dialect>(
    mut file: TextWindow,
    evidence: Evidence<'_>,
    options: &Options,
) -> Result<Option<(Sheet, RowScanner<D>)>, ReadError> {
    let delimiter = locate::<D>(&mut file, options, evidence)?;
    let mut scanner = Scanner::new(file, RowSyntax { delimiter, grouper: None });
    let mut sheet = Sheet {
        delimiter,
        has_given_names: options.field_names.is_some(),
        takes_short_rows: options.short_rows == Some(ShortRows::Absent),
        ..Sheet::default()
    };
    let Some(extent) = scanner.peek()? else { return Ok(None) };
    let (header_line, text) = (scanner.text.line(), &scanner.text.rest()[..extent.length]);
    let is_binary = |byte: u8| byte.is_ascii_control() && !byte.is_ascii_whitespace() && byte != delimiter;
    if !sheet.has_given_names && text.bytes().any(is_binary) {
        let message = "The file starts with binary data instead of a header. \
                       Send CSV, NDJSON or a JSON array, with the encoding UTF-8.";
        return Err(ReadError::file(Code::UnsupportedFile, message));
    }
    let mut unquoter = Unquoter::<D>::new();
    let own = || syntax::fields(text, delimiter).map(|name| unquoter.name(name).to_owned()).collect();
    sheet.header = options.field_names.clone().unwrap_or_else(own);
    if sheet.has_given_names && options.header_row.is_none() {
        // Only blank lines or a hint of the delimiter are above.
        sheet.header_line = header_line - 1;
    } else {
        sheet.header_line = header_line;
        scanner.pass(extent);
    }
    Ok(Some((sheet, scanner)))
}
