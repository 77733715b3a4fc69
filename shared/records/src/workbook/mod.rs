//! xlsx workbooks. A sheet is rewritten as delimited text while it streams, and is then read like any other.

mod cell;
mod choice;
pub mod field;
mod inspect;
mod mask;
mod masked;
mod package;
mod rows;
mod totals;

use std::collections::BTreeSet;
use std::fmt::Display;
use std::fs::File;
use std::io::BufReader;
use std::sync::{Arc, Mutex};

use calamine::{Reader, SheetType, Xlsx};
use model::Notice;
use model::layout::Sheet;
use model::limits::Limits;
use model::options::{Format, Options};

use crate::ReadError;
use crate::cut::scanner::{Scanner, Syntax};
use crate::open::source::Source;
use crate::sheet::{self, Evidence};
use cell::Epoch;
use rows::{Frame, Rows};
use totals::Totals;

type Book = Xlsx<BufReader<File>>;

const DAMAGED: &str = "damaged_workbook";

fn damaged(cause: impl Display) -> Notice {
    // The cause may quote the file.
    let cause: String = cause.to_string().chars().filter(|c| !c.is_control()).take(200).collect();
    let message = format!(
        "The workbook is cut off or damaged ({cause}). Open it in a spreadsheet, save it as .xlsx, and send it again."
    );
    Notice::new(DAMAGED, message)
}

/// Whether a file that has just been opened is for [`Workbook::open`] to read or refuse.
pub fn claims(source: &Source, options: &Options) -> bool {
    options.format == Some(Format::Xlsx) || package::is_container(source.first_bytes())
}

pub struct Workbook {
    book: Arc<Mutex<Book>>,
    sheets: Vec<calamine::Sheet>,
    epoch: Epoch,
    awaits_calculation: bool,
    totals: Totals,
    limits: Limits,
}

impl Workbook {
    pub fn open(source: Source, options: &Options, limits: &Limits) -> Result<Self, ReadError> {
        let file = package::spool(source, limits)?;
        if options.format.is_some_and(|format| format != Format::Xlsx) {
            let message = "The file is a workbook, but format says otherwise. Give format=xlsx, or none.";
            return Err(Notice::new("unsupported_file", message).offer("format", ["xlsx"]).into());
        }
        let awaits_calculation = package::awaits_calculation(&file)?;
        let totals = Totals::find(&file)?;
        let mut book = Book::new(BufReader::new(file)).map_err(damaged)?;
        let application = book.workbook_properties().ok().and_then(|properties| properties.application);
        let epoch = match application {
            _ if book.has_1904_epoch() => Epoch::Mac1904,
            Some(name) if name.contains("LibreOffice") => Epoch::LibreOffice1900,
            _ => Epoch::Excel1900,
        };
        let sheets = book.sheets_metadata().iter().filter(|sheet| sheet.typ == SheetType::WorkSheet);
        Ok(Self {
            sheets: sheets.cloned().collect(),
            book: Arc::new(Mutex::new(book)),
            epoch,
            awaits_calculation,
            totals,
            limits: *limits,
        })
    }

    /// Settles the sheet and its header, and writes them into `options`.
    pub fn survey(&self, evidence: Evidence<'_>, options: &mut Options) -> Result<Sheet, ReadError> {
        let name = choice::choose(self, evidence, options)?;
        let (sheet, _) = self.header(name, evidence, options)?;
        sheet::settle_header_row(&sheet, options)?;
        if name.contains('\0') || sheet.header.iter().any(|name| name.contains('\0')) {
            return Err(damaged("a name holds a NUL").into());
        }
        options.format = Some(Format::Xlsx);
        options.sheet = Some(name.to_owned());
        (options.encoding, options.delimiter) = (None, None);
        Ok(sheet)
    }

    /// A scanner at the first record of the surveyed sheet.
    pub fn records(self, sheet: &Sheet, options: &Options) -> Result<Scanner, ReadError> {
        let frame = Frame {
            header_line: sheet.header_line,
            width: sheet.header.len(),
            drops_strays: options.ignores_unknown(),
        };
        // Until the header is bound, any named field may fill a column.
        let columns = match &sheet.nodes[..] {
            [] => (0..frame.width).filter(|&field| !sheet.header[field].is_empty()).collect(),
            nodes => nodes.iter().flat_map(|draw| &draw.bindings).map(|binding| binding.field).collect(),
        };
        let name = options.sheet.as_deref().unwrap_or_default();
        let rows = Rows::start(&self, name, Some(frame), &columns, options)?;
        let mut source = Source::of_text(Box::new(rows))?;
        source.skip_to_line(sheet.header_line + 1)?;
        Ok(self.scanner(source))
    }

    /// A sheet's header, and a scanner at the row below it.
    fn header(
        &self,
        name: &str,
        evidence: Evidence<'_>,
        options: &Options,
    ) -> Result<(Sheet, Scanner), ReadError> {
        let mut source =
            Source::of_text(Box::new(Rows::start(self, name, None, &BTreeSet::new(), options)?))?;
        source.skip(crate::open::source::is_break)?;
        let search = Options { delimiter: Some(Sheet::CELLS.into()), ..options.clone() };
        let mut sheet =
            Sheet { delimiter: sheet::locate(&mut source, &search, evidence)?, ..Sheet::default() };
        let mut scanner = self.scanner(source);
        if scanner.peek()?.is_none() {
            let message = format!(
                "Sheet {} is empty. It needs at least a header that names its columns.",
                model::names::shown(name)
            );
            return Err(ReadError::file("empty_file", message));
        }
        sheet::read_header(&mut scanner, &mut sheet)?;
        while sheet.header.pop_if(|name| name.is_empty()).is_some() {}
        Ok((sheet, scanner))
    }

    fn scanner(&self, source: Source) -> Scanner {
        // The rows keep to the limit already, but for the field that marks a stray value.
        let limits = Limits { columns: self.limits.columns.saturating_add(1), ..self.limits };
        Scanner::new(source, Syntax::Rows { delimiter: Sheet::CELLS }, &limits)
    }
}
