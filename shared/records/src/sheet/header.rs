//! Reading the header.

use model::layout::Sheet;
use model::options::Options;

use super::syntax::{self, Unquoter};
use crate::ReadError;
use crate::cut::scanner::Scanner;

/// Leaves the scanner at the first record.
pub fn read_header(scanner: &mut Scanner, sheet: &mut Sheet) -> Result<(), ReadError> {
    let Some(extent) = scanner.peek()? else {
        let message = "The file is empty. A CSV file needs at least a header that names its columns.";
        return Err(ReadError::file("empty_file", message));
    };
    let text = scanner.text(extent);
    if text
        .bytes()
        .any(|byte| byte.is_ascii_control() && !byte.is_ascii_whitespace() && byte != sheet.delimiter)
    {
        let message = "The file starts with binary data instead of a header. \
                       Send CSV, NDJSON or a JSON array, with the encoding UTF-8.";
        return Err(ReadError::file("unsupported_file", message));
    }
    let mut unquoter = Unquoter::new(sheet.delimiter);
    let names = syntax::fields(text, sheet.delimiter).map(|name| unquoter.name(name).to_owned());
    sheet.header = names.collect();
    sheet.header_line = scanner.line();
    scanner.pass(extent);
    Ok(())
}

/// Writes the header's line into `options`, unless they name another.
pub fn settle_header_row(sheet: &Sheet, options: &mut Options) -> Result<(), ReadError> {
    if let Some(given) = options.header_row.map(u64::from).filter(|&line| line != sheet.header_line) {
        return Err(ReadError::no_header_on(given));
    }
    options.header_row = sheet.header_line.try_into().ok();
    Ok(())
}
