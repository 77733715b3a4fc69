//! Writing rejects as CSV that is safe in a spreadsheet, and reads again as the original did.

use model::Notice;
use model::chunk::Chunk;
use model::layout::{Download, Layout};
use model::limits::Limits;
use model::options::{DecimalMark, Options};
use model::plan::{Fill, Plan};
use model::reject::Reject;

use super::cell::{Column, Entry};
use super::escape::{escape, guard};
use super::lines::{Converter, Line, pieces};
use super::{ADDED, ERROR, LINE, Note, json, marks, pick, rows};
use crate::cut::framing::Piece;
use crate::value::{is_ambiguous, is_number, presumes_point};

enum Shape {
    Rows(rows::Fields),
    /// Rows that came back in NDJSON.
    Lines(rows::Fields, Box<Converter>),
    Json {
        keys: Box<json::Keys>,
        is_download: bool,
    },
}

/// A row of the sheet, but for its reason.
#[derive(Default)]
struct Row {
    entries: Vec<Entry>,
    line: Option<u64>,
    index: Option<u64>,
    place: String,
    /// The note that it came with, if it has been rejected before.
    own: Note,
}

pub struct RejectSheet {
    layout: Layout,
    options: Options,
    shape: Shape,
    delimiter: char,
    /// How many of `ADDED` it has.
    added: usize,
}

impl RejectSheet {
    /// `options` are those that the import used.
    pub fn new(plan: &Plan, layout: &Layout, options: &Options) -> Result<Self, Notice> {
        let shape = match (layout, &plan.download) {
            (Layout::Csv(sheet), _) => Shape::Rows(rows::Fields::new(plan, sheet)),
            (_, Some(Download::Rows(sheet))) => {
                Shape::Lines(rows::Fields::new(plan, sheet), Box::new(Converter::new(sheet, options)))
            }
            (_, download) => {
                Shape::Json { keys: Box::new(json::Keys::new(plan)?), is_download: download.is_some() }
            }
        };
        // Where people save semicolons, their spreadsheets expect them.
        let delimiter =
            if matches!(layout, Layout::Csv(sheet) if sheet.delimiter == b';') { ';' } else { ',' };
        // Where the table has both of the first two, only a third tells a sheet of rejects from its data.
        let is_column = |name: &&str| plan.nodes.iter().any(|node| node.table.position(name).is_some());
        let has_index = plan.root().fills.contains(&Fill::Ordinal) || [LINE, ERROR].iter().all(is_column);
        let added = if plan.root().group_by.is_empty() { 2 + usize::from(has_index) } else { ADDED.len() };
        Ok(Self { layout: layout.clone(), options: options.clone(), shape, delimiter, added })
    }

    /// Whether every reject must be shown to `learn` before the header is written.
    pub fn lacks_header(&self) -> bool {
        matches!(self.shape, Shape::Json { .. })
    }

    /// Takes columns from the fields of these rejects, which are in the chunk.
    pub fn learn(&mut self, chunk: &Chunk, rejects: &[Reject], limits: &Limits) -> Result<(), Notice> {
        let records = self.records(chunk, rejects);
        let Shape::Json { keys, is_download } = &mut self.shape else { return Ok(()) };
        records.iter().flatten().try_for_each(|piece| match is_download {
            true => keys.learn(Line::open(piece.text, false).map_or("", |(record, _)| record), limits),
            false => keys.learn(piece.text, limits),
        })
    }

    /// The header of an import that has no layout, and so no rejects.
    pub fn empty() -> String {
        format!("\u{feff}{LINE},{ERROR}\r\n")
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
        self.write_row(
            self.columns().iter().map(name).chain(added.iter().map(|&name| name.into())),
            &mut out,
        );
        out
    }

    /// The rows of these rejects, which are in the chunk, if it could be read, and in file order.
    pub fn rows(&self, chunk: Option<&Chunk>, rejects: &[Reject]) -> String {
        let mut records = chunk.map(|chunk| self.records(chunk, rejects)).unwrap_or_default().into_iter();
        let mut out = String::new();
        for reject in rejects {
            let rows =
                records.next().map(|pieces| self.rows_of(&pieces, reject.index)).unwrap_or_else(|| {
                    let entries = self.columns().iter().map(|_| Entry::Misfit(String::new())).collect();
                    vec![Row { entries, line: reject.line, ..Row::default() }]
                });
            rows.into_iter().for_each(|row| self.write_reject(row, reject, &mut out));
        }
        out
    }

    fn columns(&self) -> &[Column] {
        match &self.shape {
            Shape::Rows(fields) | Shape::Lines(fields, _) => &fields.columns,
            Shape::Json { keys, .. } => &keys.columns,
        }
    }

    fn records<'a>(&self, chunk: &'a Chunk, rejects: &[Reject]) -> Vec<Vec<Piece<'a>>> {
        pick(chunk, &self.layout, &rejects.iter().map(|reject| reject.index).collect::<Vec<_>>())
    }

    fn rows_of(&self, record: &[Piece<'_>], index: u64) -> Vec<Row> {
        let (Piece { text, line }, null) = (record[0], self.options.null.as_deref());
        let entries = match &self.shape {
            Shape::Rows(fields) => return self.sheet_rows(fields, record, index),
            Shape::Json { keys, is_download: false } => {
                let entries = keys.entries(text, null);
                return vec![Row { entries, line: Some(line), index: Some(index), ..Row::default() }];
            }
            Shape::Lines(fields, converter) => match converter.rows(text) {
                Ok(rows) => return self.sheet_rows(fields, &pieces(&rows, line), index),
                Err(_) => None,
            },
            Shape::Json { keys, .. } => {
                Line::open(text, false).ok().map(|(record, _)| keys.entries(record, null))
            }
        };
        let returned = Line::lenient(text);
        let misfit =
            || Entry::misfit(returned.record.map_or(text, |record| record.get()), self.columns().len());
        let index = returned.origin.as_ref().and_then(|origin| origin.index);
        vec![Row {
            entries: entries.unwrap_or_else(misfit),
            line: Some(line),
            index,
            own: returned.note(),
            ..Row::default()
        }]
    }

    fn sheet_rows(&self, fields: &rows::Fields, rows: &[Piece<'_>], index: u64) -> Vec<Row> {
        let sheet = &fields.sheet;
        let (index, is_whole) = (marks::original_index(sheet, rows, index), marks::are_whole(sheet, rows));
        let row = |(row, place): (&Piece<'_>, usize)| Row {
            entries: fields.entries(row.text, self.options.null.as_deref()),
            line: Some(row.line),
            index,
            // Part of a group must not come back as a whole one.
            place: if is_whole {
                marks::place(place, rows.len())
            } else {
                marks::given_place(sheet, row.text)
            },
            own: marks::note(sheet, row.text),
        };
        rows.iter().zip(1..).map(row).collect()
    }

    fn write_reject(&self, row: Row, reject: &Reject, out: &mut String) {
        let message = match &reject.column {
            Some(column) if !reject.message.contains(&format!("{column}: ")) => {
                format!("{column}: {}", reject.message)
            }
            _ => reject.message.clone(),
        };
        let note = self.note(&row);
        let number = |number: Option<u64>| number.map(|number| number.to_string()).unwrap_or_default();
        let place = if row.place.is_empty() { row.place } else { escape(&row.place) };
        let added = [number(row.line), escape(&(message + &note.written())), number(row.index), place];
        let cells = row
            .entries
            .into_iter()
            .zip(self.columns())
            .map(|(entry, column)| entry.cell(column, &note.options));
        self.write_row(cells.chain(added.into_iter().take(self.added)), out);
    }

    /// An open `decimal` is told only where a value of the row depends on it.
    fn note(&self, row: &Row) -> Note {
        let unsure = match &self.shape {
            Shape::Rows(fields) | Shape::Lines(fields, _) => &fields.sheet.unsure_decimals[..],
            Shape::Json { .. } => &[],
        };
        let mut note = Note::of(&self.options, &row.own, unsure);
        if note.options.decimal.is_some() {
            return note;
        }
        let presumes = presumes_point(&self.layout) && !note.doubts_decimal;
        note.doubts_decimal = false;
        let numbers =
            row.entries.iter().zip(self.columns()).filter(|(_, c)| c.kind.as_ref().is_some_and(is_number));
        for (entry, _) in numbers {
            match entry {
                Entry::Text(text) if is_ambiguous(text.trim()) && (text.contains(',') || !presumes) => {
                    note.doubts_decimal = true;
                }
                Entry::Text(text) | Entry::Exact(text) if is_ambiguous(text.trim()) => {
                    note.options.decimal = Some(DecimalMark::Point);
                }
                _ => {}
            }
        }
        note.options.decimal = note.options.decimal.filter(|_| !note.doubts_decimal);
        note
    }

    fn write_row(&self, cells: impl Iterator<Item = String>, out: &mut String) {
        for (place, cell) in cells.enumerate() {
            out.extend((place > 0).then_some(self.delimiter));
            if cell.contains([self.delimiter, '"', '\t', '\r', '\n']) {
                out.extend(["\"", &cell.replace('"', "\"\""), "\""]);
            } else {
                out.push_str(&cell);
            }
        }
        out.push_str("\r\n");
    }
}
