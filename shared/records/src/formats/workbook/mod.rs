//! xlsx workbooks. A sheet is rewritten as delimited text while it streams, with each cell's type.

mod archive;
mod book;
mod cell;
mod choice;
pub mod field;
mod inspect;
mod mask;
mod masked;
mod package;
mod rows;
mod totals;

use model::layout::{Layout, Sheet};
use model::options::{Format, Options};

use super::sheet::{self, SheetReader};
use crate::error::ReadError;
use crate::open::TextWindow;
use crate::reader::{Evidence, FormatReader, Opened};
use book::Workbook;

/// Whether a file that has just been opened is for [`detect`] to read or refuse.
pub fn claims(file: &TextWindow, options: &Options) -> bool {
    options.format == Some(Format::Xlsx) || package::is_container(file.first_bytes())
}

pub fn detect(file: TextWindow, evidence: Evidence<'_>, options: &mut Options) -> Result<Opened, ReadError> {
    let workbook = Workbook::open(file, options)?;
    let name = choice::choose(&workbook, evidence, options)?;
    let (sheet, _) = choice::header(&workbook, name, evidence, options)?;
    sheet::record_header_row(&sheet, options)?;
    if name.contains('\0') || sheet.header.iter().any(|name| name.contains('\0')) {
        return Err(archive::damaged("a name holds a NUL").into());
    }
    (options.sheet, options.encoding, options.delimiter) = (Some(name.to_owned()), None, None);
    let records = rows::records(&workbook, &sheet, options)?;
    Ok((Layout::Workbook(sheet), Box::new(records)))
}

/// The sheets that are a set's files.
pub fn sheets(file: TextWindow) -> Result<Vec<String>, ReadError> {
    choice::in_use(&Workbook::open(file, &Options::default())?)
}

pub fn reader(sheet: &Sheet) -> impl FormatReader {
    SheetReader {
        sheet,
        scan: |file, sheet, options| rows::records(&Workbook::open(file, options)?, sheet, options),
    }
}
