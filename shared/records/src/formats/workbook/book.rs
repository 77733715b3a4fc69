//! An open workbook, and what holds for all its sheets.

use std::io::{BufReader, Seek};
use std::sync::{Arc, Mutex};

use calamine::{Reader, SheetType};
use model::limits::Limits;
use model::options::{Format, Options};
use model::{Code, Notice};

use super::archive::{Archive, Book, damaged};
use super::cell::Epoch;
use super::package;
use super::totals::Totals;
use crate::error::ReadError;
use crate::open::TextWindow;

pub struct Workbook {
    pub book: Mutex<Book>,
    pub sheets: Vec<calamine::Sheet>,
    pub epoch: Epoch,
    pub awaits_calculation: bool,
    pub totals: Totals,
    pub limits: Limits,
}

impl Workbook {
    pub fn open(original: TextWindow, options: &Options) -> Result<Arc<Self>, ReadError> {
        let limits = original.limits;
        let mut file = package::spool(original, &limits)?;
        if options.format.is_some_and(|format| format != Format::Xlsx) {
            let message = "The file is a workbook, but format says otherwise. Give format=xlsx, or none.";
            return Err(Notice::new(Code::UnsupportedFile, message).offer("format", ["xlsx"]).into());
        }
        let mut archive = Archive::new(BufReader::new(&file)).map_err(damaged)?;
        let awaits_calculation = package::awaits_calculation(&mut archive)?;
        let totals = Totals::find(&mut archive)?;
        file.rewind()?;
        let mut book = Book::new(BufReader::new(file)).map_err(damaged)?;
        let application = book.workbook_properties().ok().and_then(|properties| properties.application);
        let epoch = match application {
            _ if book.has_1904_epoch() => Epoch::Mac1904,
            Some(name) if name.contains("LibreOffice") => Epoch::LibreOffice1900,
            _ => Epoch::Excel1900,
        };
        let sheets = book.sheets_metadata().iter().filter(|sheet| sheet.typ == SheetType::WorkSheet);
        let sheets = sheets.cloned().collect();
        Ok(Arc::new(Self { book: Mutex::new(book), sheets, epoch, awaits_calculation, totals, limits }))
    }
}
