//! Writing rejects as CSV that is safe in a spreadsheet, and reads again as the original did.

use model::chunk::Chunk;
use model::layout::Layout;
use model::limits::Limits;
use model::options::{DecimalMark, Options};
use model::plan::Plan;
use model::reject::Reject;
use model::{ImportId, Notice};

use crate::fields::added::{ADDED, ERROR, LINE};
use crate::formats;
use crate::reader::RejectRows;
use crate::repair::escape::{escape, guard};
use crate::repair::{Column, Entry, Note, Reading, RejectRow, needs_places};
use crate::value::{holds_ambiguous, is_number};

pub struct RejectSheet {
    reading: Reading,
    rows: Box<dyn RejectRows>,
    delimiter: char,
    /// How many of `ADDED` it has.
    added: usize,
}

impl RejectSheet {
    /// `options` are those that the import used.
    pub fn new(plan: &Plan, layout: &Layout, options: &Options) -> Result<Self, Notice> {
        let reading = Reading::new(plan, layout, options);
        let rows = formats::reader(layout).reject_rows(&reading)?;
        // Where people save semicolons, their spreadsheets expect them.
        let delimiter = if layout.sheet().is_some_and(|sheet| sheet.delimiter == b';') { ';' } else { ',' };
        // Where the table has both of the first two, only a third tells a sheet of rejects from its data.
        let is_column = |name: &&str| plan.nodes.iter().any(|node| node.table.position(name).is_some());
        let has_index = needs_places(plan) || [LINE, ERROR].iter().all(is_column);
        let added = if plan.root().group_by.is_empty() { 2 + usize::from(has_index) } else { ADDED.len() };
        Ok(Self { reading, rows, delimiter, added })
    }

    /// Names the import, as its rejects must under `occurrence`.
    pub fn of_import(mut self, import: ImportId) -> Self {
        self.reading.import = Some(import);
        self
    }

    /// Whether every reject must be shown to `learn` before the header is written.
    pub fn lacks_header(&self) -> bool {
        self.rows.lacks_header()
    }

    /// Takes columns from the fields of these rejects, which are in the chunk.
    pub fn learn(&mut self, chunk: &Chunk, rejects: &[Reject], limits: &Limits) -> Result<(), Notice> {
        self.rows.learn(chunk, &indexes(rejects), limits)
    }

    /// With the byte order mark without which Excel does not read UTF-8.
    pub fn header(&self) -> String {
        let added = &ADDED[..self.added];
        let name = |Column { name, .. }: &Column| match name.as_str() {
            "" => String::new(),
            own if added.contains(&own) => guard(name, true),
            _ => escape(name),
        };
        let mut out = String::from('\u{feff}');
        let names = self.rows.columns().iter().map(name);
        write_row(self.delimiter, names.chain(added.iter().map(|&name| name.into())), &mut out);
        out
    }

    /// The rows of these rejects, which are in the chunk, if it could be read, and in file order.
    pub fn rows(&self, chunk: Option<&Chunk>, rejects: &[Reject]) -> String {
        let records = self.rows.rows(chunk.unwrap_or(&Chunk::default()), &indexes(rejects));
        let mut out = String::new();
        for (reject, mut rows) in rejects.iter().zip(records) {
            if rows.is_empty() {
                let entries = self.rows.columns().iter().map(|_| Entry::Misfit(String::new())).collect();
                rows.push(RejectRow { entries, line: reject.line, ..RejectRow::default() });
            }
            rows.into_iter().for_each(|row| self.write_reject(row, reject, &mut out));
        }
        out
    }

    fn write_reject(&self, row: RejectRow, reject: &Reject, out: &mut String) {
        let (message, note) = (with_column(reject), self.note(&row));
        let number = |number: Option<u64>| number.map(|number| number.to_string()).unwrap_or_default();
        let place = if row.place.is_empty() { row.place } else { escape(&row.place) };
        let added = [number(row.line), escape(&(message + &note.written())), number(row.index), place];
        let cells = row.entries.into_iter().zip(self.rows.columns());
        let cells = cells.map(|(entry, column)| entry.cell(column, &note.options));
        write_row(self.delimiter, cells.chain(added.into_iter().take(self.added)), out);
    }

    /// An open `decimal` is told only where a value of the row depends on it.
    fn note(&self, row: &RejectRow) -> Note {
        let mut note = self.reading.note(&row.own);
        if note.options.decimal.is_some() {
            return note;
        }
        let presumes = self.reading.layout.presumes_point() && !note.doubts_decimal;
        note.doubts_decimal = false;
        let entries = row.entries.iter().zip(self.rows.columns());
        for (entry, _) in entries.filter(|(_, column)| column.kind.as_ref().is_some_and(is_number)) {
            match entry {
                Entry::Text(text) if holds_ambiguous(text) && (text.contains(',') || !presumes) => {
                    note.doubts_decimal = true;
                }
                Entry::Text(text) | Entry::Exact(text) if holds_ambiguous(text) => {
                    note.options.decimal = Some(DecimalMark::Point);
                }
                _ => {}
            }
        }
        note.options.decimal = note.options.decimal.filter(|_| !note.doubts_decimal);
        note
    }
}

/// Adds a line of CSV, of cells that are escaped already.
pub fn write_row(delimiter: char, cells: impl Iterator<Item = String>, out: &mut String) {
    for (place, cell) in cells.enumerate() {
        out.extend((place > 0).then_some(delimiter));
        if cell.contains([delimiter, '"', '\t', '\r', '\n']) {
            out.extend(["\"", &cell.replace('"', "\"\""), "\""]);
        } else {
            out.push_str(&cell);
        }
    }
    out.push_str("\r\n");
}

pub(super) fn with_column(reject: &Reject) -> String {
    match &reject.column {
        Some(column) if !reject.message.contains(&format!("{column}: ")) => {
            format!("{column}: {}", reject.message)
        }
        _ => reject.message.clone(),
    }
}

fn indexes(rejects: &[Reject]) -> Vec<u64> {
    rejects.iter().map(|reject| reject.index).collect()
}
