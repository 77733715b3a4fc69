//! Delimited text, such as CSV.

use model::Code;
use model::catalog::Kind;
use model::layout::{Layout, Sheet};
use model::names::shown;
use model::options::Options;

use super::sheet::{self, Dialect, RowScanner, RowSyntax, SheetReader, syntax};
use crate::cut::Scanner;
use crate::error::ReadError;
use crate::open::TextWindow;
use crate::reader::{Evidence, FormatReader, Opened};
use crate::value::Given;

pub fn detect(file: TextWindow, evidence: Evidence<'_>, options: &mut Options) -> Result<Opened, ReadError> {
    let Some((sheet, scanner)) = sheet::find_header::<Text>(file, evidence, options)? else {
        let message = "The file is empty. A CSV file needs at least a header that names its columns.";
        return Err(ReadError::file(Code::EmptyFile, message));
    };
    sheet::record_header_row(&sheet, options)?;
    options.delimiter = Some(sheet.delimiter.into());
    let scanner = sheet::without_footer(scanner, &sheet, options)?;
    Ok((Layout::Csv(sheet), Box::new(scanner)))
}

pub fn reader(sheet: &Sheet) -> impl FormatReader {
    SheetReader { sheet, scan }
}

fn scan(mut file: TextWindow, sheet: &Sheet, options: &Options) -> Result<RowScanner<Text>, ReadError> {
    let has_header = !sheet.has_given_names || options.header_row.is_some();
    file.skip_to_line(sheet.header_line + u64::from(!has_header))?;
    let mut scanner = Scanner::new(file, RowSyntax::of(sheet));
    if has_header {
        scanner.peek()?.into_iter().for_each(|header| scanner.pass(header));
    }
    sheet::without_footer(scanner, sheet, options)
}

/// Fields of text, in which a quote is doubled.
struct Text;

impl Dialect for Text {
    const HAS_CELLS: bool = false;

    /// It is shorter than the field only if quotes enclose it.
    #[inline]
    fn unquote<'a>(field: &'a str, buffer: &'a mut Vec<u8>) -> &'a str {
        let opened = &field[1..];
        if let Some(inner) =
            opened.strip_suffix('"').filter(|inner| memchr::memchr(b'"', inner.as_bytes()).is_none())
        {
            return inner;
        }
        buffer.clear();
        let mut rest = opened;
        while let Some(quote) = rest.bytes().position(|byte| byte == b'"') {
            buffer.extend_from_slice(&rest.as_bytes()[..quote]);
            rest = &rest[quote + 1..];
            match rest.strip_prefix('"') {
                Some(after) => {
                    buffer.push(b'"');
                    rest = after;
                }
                None if rest.trim_start().is_empty() => {}
                None => return field,
            }
        }
        buffer.extend_from_slice(rest.as_bytes());
        // Only quotes were taken out, so it is still UTF-8.
        str::from_utf8(buffer).unwrap_or_default()
    }

    #[inline]
    fn given<'a>(field: &'a str, text: &'a str, _: &Kind) -> Result<Given<'a>, String> {
        if text.len() < field.len() {
            Ok(Given::Quoted(text))
        } else if syntax::is_misquoted(field) {
            Err(format!(
                "The field {} has a lone quote between its outer ones. Put quotes around the whole value, \
                 and double each quote inside it.",
                shown(field)
            ))
        } else {
            Ok(Given::Bare(field))
        }
    }
}
