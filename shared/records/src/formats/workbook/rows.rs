//! One sheet as delimited text, with each row on the line of its number.

use std::collections::BTreeSet;
use std::sync::{Arc, PoisonError};

use calamine::DataRef;
use model::layout::Sheet;
use model::limits::Limits;
use model::options::Options;
use model::{Code, Notice};

use super::archive::{BLOCK, damaged};
use super::book::Workbook;
use super::cell;
use super::field::{self, Cells, Type};
use super::masked::Masked;
use crate::cut::Scanner;
use crate::error::ReadError;
use crate::formats::sheet::{RowScanner, RowSyntax, without_footer};
use crate::open::{Blocks, TextWindow, piped};

const LAST_ROW: u32 = 1 << 20;

/// A scanner at the first record of the sheet that `options` name.
pub fn records(
    workbook: &Arc<Workbook>,
    sheet: &Sheet,
    options: &Options,
) -> Result<RowScanner<Cells>, ReadError> {
    let mut text =
        text(workbook, options.sheet.as_deref().unwrap_or_default(), Some(sheet.clone()), options)?;
    text.skip_to_line(sheet.header_line + 1)?;
    without_footer(Scanner::new(text, RowSyntax::of(sheet)), sheet, options)
}

/// A sheet from its top, with its `layout` once the header is known. Waits for any earlier text of the workbook to be
/// read or dropped.
pub fn text(
    workbook: &Arc<Workbook>,
    name: &str,
    layout: Option<Sheet>,
    options: &Options,
) -> Result<TextWindow, ReadError> {
    // The rows keep to the limit already, but for the field that marks a stray value.
    let limits = Limits { columns: workbook.limits.columns.saturating_add(1), ..workbook.limits };
    let (workbook, name, options) = (Arc::clone(workbook), name.to_owned(), options.clone());
    let write = move |blocks: &Blocks| {
        let (limits, width) = (workbook.limits, layout.as_ref().map_or(0, |sheet| sheet.header.len()));
        let mut writer =
            Writer { blocks, layout, limits, options, width, text: String::new(), row: 0, fields: 0 };
        let end = writer.sheet(&workbook, &name);
        // The rows above a fault may be all that is wanted.
        writer.flush();
        end
    };
    TextWindow::of_text(piped(write, damaged("a sheet cannot be read"))?, limits)
}

/// The columns that are imported. Until the header is bound, any named field may be.
fn imported(sheet: &Sheet) -> BTreeSet<usize> {
    match &sheet.nodes[..] {
        [] => (0..sheet.header.len()).filter(|&field| !sheet.header[field].is_empty()).collect(),
        nodes => nodes.iter().flat_map(|draw| &draw.bindings).map(|binding| binding.field).collect(),
    }
}

struct Writer<'a> {
    blocks: &'a Blocks,
    layout: Option<Sheet>,
    limits: Limits,
    options: Options,
    /// How many fields each row is given: the header's, or else the most so far.
    width: usize,
    text: String,
    /// The row being written, from 0, and how many fields it has so far.
    row: u32,
    fields: usize,
}

impl Writer<'_> {
    fn sheet(&mut self, workbook: &Workbook, name: &str) -> Result<(), Notice> {
        let &Workbook { epoch, awaits_calculation, .. } = workbook;
        let mut book = workbook.book.lock().unwrap_or_else(PoisonError::into_inner);
        let (mut masked, columns) = match &self.layout {
            Some(sheet) => (Masked::find(&mut book, name).map_err(damaged)?, imported(sheet)),
            None => Default::default(),
        };
        // Whoever counts the footer's rows counts a row of totals among them.
        let totals =
            if self.options.footer_rows() == 0 { workbook.totals.of(name, &columns) } else { Vec::new() };
        let mut totals = &totals[..];
        let mut cells = book.worksheet_cells_reader(name).map_err(damaged)?;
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
            match (shown, self.options.null.as_deref()) {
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
        let width = self.layout.as_ref().map_or(self.limits.columns, |sheet| sheet.header.len());
        if column < width {
            self.width = self.width.max(column + 1);
            self.move_to_field(column);
            field::write(&mut self.text, kind, text);
        } else if let Some(sheet) = self.layout.as_ref().filter(|_| !text.trim().is_empty()) {
            if line == sheet.header_line {
                let message = format!(
                    "Cell {} of the header is past the limit of {} columns. \
                     Remove some, or raise LONGSHORE_MAX_COLUMNS.",
                    cell::address(place),
                    self.limits.columns
                );
                return Err(Notice::new(Code::TooManyColumns, message));
            }
            // A row's first value to the right of the header becomes one more field.
            if !self.options.ignores_unknown() && self.fields <= width {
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
        self.blocks.send(std::mem::take(&mut self.text).into_bytes())
    }
}
