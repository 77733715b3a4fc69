//! One sheet as delimited text, with each row on the line of its number.

use std::collections::BTreeSet;
use std::io::{self, Cursor, Read};
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::sync::{Arc, PoisonError};
use std::thread::{self, JoinHandle};

use calamine::{DataRef, Dimensions};
use model::layout::Sheet;
use model::limits::Limits;
use model::options::Options;
use model::{Code, Notice};

use super::archive::{BLOCK, Book, damaged};
use super::book::Workbook;
use super::cell::{self, Epoch};
use super::field::{self, Cells, Type};
use super::masked::Masked;
use crate::cut::Scanner;
use crate::error::ReadError;
use crate::formats::sheet::RowSyntax;
use crate::open::TextWindow;

const LAST_ROW: u32 = 1 << 20;

pub type RowScanner = Scanner<RowSyntax<Cells>>;

/// A scanner at the first record of the sheet that `options` name.
pub fn records(workbook: &Workbook, sheet: &Sheet, options: &Options) -> Result<RowScanner, ReadError> {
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
    let rows = Rows::start(workbook, name, Some(frame), &columns, options)?;
    let mut scanner = rows.scan(RowSyntax::of(sheet), &workbook.limits)?;
    scanner.text.skip_to_line(sheet.header_line + 1)?;
    Ok(scanner)
}

/// A scanner at the top of a sheet.
pub fn all(workbook: &Workbook, name: &str, options: &Options) -> Result<RowScanner, ReadError> {
    Rows::start(workbook, name, None, &BTreeSet::new(), options)?
        .scan(RowSyntax::ungrouped(Sheet::CELLS), &workbook.limits)
}

/// Where a sheet's table is, once its header is known.
#[derive(Clone, Copy)]
struct Frame {
    header_line: u64,
    width: usize,
    /// Whether values to the right of the header are dropped. If not, a row's first becomes one more field.
    drops_strays: bool,
}

/// calamine's reader borrows its workbook, so the two live on a thread, which stays one block ahead.
struct Rows {
    /// An empty block is the end.
    blocks: Option<Receiver<Result<String, Notice>>>,
    block: Cursor<String>,
    thread: Option<JoinHandle<()>>,
}

impl Rows {
    /// Waits for any earlier `Rows` of the workbook to be dropped. `columns` are those that are imported.
    fn start(
        workbook: &Workbook,
        sheet: &str,
        frame: Option<Frame>,
        columns: &BTreeSet<usize>,
        options: &Options,
    ) -> io::Result<Self> {
        let (sender, blocks) = sync_channel(1);
        let (book, sheet) = (Arc::clone(&workbook.book), sheet.to_owned());
        let (epoch, limits, null) = (workbook.epoch, workbook.limits, options.null.clone());
        let (awaits_calculation, totals) = (workbook.awaits_calculation, workbook.totals.of(&sheet, columns));
        let width = frame.map_or(0, |frame| frame.width);
        let thread = thread::Builder::new().name("workbook".into()).spawn(move || {
            let mut book = book.lock().unwrap_or_else(PoisonError::into_inner);
            let mut writer =
                Writer { sender, frame, limits, null, width, text: String::new(), row: 0, fields: 0 };
            let end = writer.sheet(&mut book, &sheet, epoch, awaits_calculation, &totals);
            // The rows above a fault may be all that is wanted.
            if writer.flush() {
                _ = writer.sender.send(end.map(|()| String::new()));
            }
        })?;
        Ok(Self { blocks: Some(blocks), block: Cursor::default(), thread: Some(thread) })
    }

    fn scan(self, syntax: RowSyntax<Cells>, limits: &Limits) -> Result<RowScanner, ReadError> {
        // The rows keep to the limit already, but for the field that marks a stray value.
        let limits = Limits { columns: limits.columns.saturating_add(1), ..*limits };
        Ok(Scanner::new(TextWindow::of_text(Box::new(self), limits)?, syntax))
    }
}

impl Read for Rows {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if let Some(blocks) = &self.blocks
            && self.block.position() == self.block.get_ref().len() as u64
        {
            let block = blocks.recv().unwrap_or_else(|_| Err(damaged("a sheet cannot be read")));
            self.block = Cursor::new(block.map_err(|notice| io::Error::other(ReadError::File(notice)))?);
            self.blocks.take_if(|_| self.block.get_ref().is_empty());
        }
        self.block.read(buffer)
    }
}

impl Drop for Rows {
    fn drop(&mut self) {
        self.blocks = None;
        _ = self.thread.take().map(JoinHandle::join);
    }
}

struct Writer {
    sender: SyncSender<Result<String, Notice>>,
    frame: Option<Frame>,
    limits: Limits,
    null: Option<String>,
    /// How many fields each row is given: the frame's, or else the most so far.
    width: usize,
    text: String,
    /// The row being written, from 0, and how many fields it has so far.
    row: u32,
    fields: usize,
}

impl Writer {
    fn sheet(
        &mut self,
        book: &mut Book,
        sheet: &str,
        epoch: Epoch,
        awaits_calculation: bool,
        mut totals: &[Dimensions],
    ) -> Result<(), Notice> {
        let mut masked = match self.frame {
            Some(_) => Masked::find(book, sheet).map_err(damaged)?,
            None => Masked::default(),
        };
        let mut cells = book.worksheet_cells_reader(sheet).map_err(damaged)?;
        let mut last = None;
        while let Some(cell) = cells.next_cell_with_formula_metadata().map_err(damaged)? {
            totals = &totals[totals.partition_point(|row| row.end < cell.pos)..];
            if totals.first().is_some_and(|row| row.contains(cell.pos.0, cell.pos.1)) {
                continue;
            }
            // XlsxWriter, and so pandas, saves 0 as the result of every formula.
            let is_stand_in = awaits_calculation && cell.formula.is_some() && cell::is_zero(&cell.value);
            let value = if is_stand_in { &DataRef::Empty } else { &cell.value };
            let Some((kind, text)) = cell::read(value, cell.formula.as_ref(), epoch) else {
                continue;
            };
            if last.replace(cell.pos) >= Some(cell.pos) || cell.pos.0 >= LAST_ROW {
                return Err(damaged(format_args!("cell {} is out of place", cell::address(cell.pos))));
            }
            let is_number = kind == Type::Exact && matches!(value, DataRef::Int(_) | DataRef::Float(_));
            let shown = masked.mask(cell.pos).filter(|_| is_number).and_then(|mask| mask.show(&text));
            // As text, any cell can be what the `null` option names.
            match (shown, self.null.as_deref()) {
                (Some(shown), null) if null == Some(&shown) => self.cell(cell.pos, Type::Text, &shown),
                (Some(shown), null) if null != Some(&text) || shown.parse::<i64>() == text.parse() => {
                    self.cell(cell.pos, Type::Masked, &format!("{text} {shown}"))
                }
                (_, null) if null == Some(&text) => self.cell(cell.pos, Type::Text, &text),
                _ => self.cell(cell.pos, kind, &text),
            }?;
            if self.text.len() >= BLOCK && !self.flush() {
                return Ok(());
            }
        }
        self.move_to_row(self.row + 1);
        Ok(())
    }

    fn cell(&mut self, place: (u32, u32), kind: Type, text: &str) -> Result<(), Notice> {
        let (line, column) = (u64::from(place.0) + 1, place.1 as usize);
        self.move_to_row(place.0);
        let width = self.frame.map_or(self.limits.columns, |frame| frame.width);
        if column < width {
            self.width = self.width.max(column + 1);
            self.move_to_field(column);
            field::write(&mut self.text, kind, text);
        } else if let Some(frame) = self.frame.filter(|_| !text.trim().is_empty()) {
            if line == frame.header_line {
                let message = format!(
                    "Cell {} of the header is past the limit of {} columns. \
                     Remove some, or raise LONGSHORE_MAX_COLUMNS.",
                    cell::address(place),
                    self.limits.columns
                );
                return Err(Notice::new(Code::TooManyColumns, message));
            }
            if !frame.drops_strays && self.fields <= width {
                self.move_to_field(width);
                field::write(&mut self.text, Type::Exact, &cell::address(place));
            }
        }
        Ok(())
    }

    fn move_to_row(&mut self, row: u32) {
        if row > self.row {
            if (1..self.width).contains(&self.fields) {
                self.move_to_field(self.width - 1);
            }
            self.text.extend(std::iter::repeat_n('\n', (row - self.row) as usize));
            (self.row, self.fields) = (row, 0);
        }
    }

    fn move_to_field(&mut self, field: usize) {
        self.text.extend(std::iter::repeat_n(char::from(Sheet::CELLS), field + 1 - self.fields.max(1)));
        self.fields = field + 1;
    }

    /// False once nobody is reading.
    fn flush(&mut self) -> bool {
        self.text.is_empty() || self.sender.send(Ok(std::mem::take(&mut self.text))).is_ok()
    }
}
