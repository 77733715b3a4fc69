//! Writing rejects as CSV that is safe in a spreadsheet, and reads again as the original did.

use model::Notice;
use model::catalog::Kind;
use model::chunk::Chunk;
use model::layout::Layout;
use model::limits::Limits;
use model::options::{DecimalMark, Options};
use model::plan::Plan;
use model::reject::Reject;

use super::escape::{ABSENT, MISFIT, escape, guard, passes_for_value};
use super::{ERROR, LINE, Note, json, pick, rows};
use crate::cut::framing::Piece;
use crate::value::{is_ambiguous, is_number, is_swappable, presumes_point};

pub enum Entry {
    Null,
    Absent,
    /// As a person may have typed it.
    Text(String),
    /// A JSON number or a workbook's, whose point is a decimal point under any convention.
    Exact(String),
    /// With what could not be placed.
    Misfit(String),
}

pub struct Column {
    pub name: String,
    /// Of the table's column that it fills.
    pub kind: Option<Kind>,
}

enum Shape {
    Rows(rows::Fields),
    Json(Box<json::Keys>),
}

pub struct RejectSheet {
    layout: Layout,
    options: Options,
    shape: Shape,
    delimiter: char,
}

impl RejectSheet {
    /// `options` are those that the import used.
    pub fn new(plan: &Plan, layout: &Layout, options: &Options) -> Result<Self, Notice> {
        let (shape, delimiter) = match layout {
            // Where people save semicolons, their spreadsheets expect them.
            Layout::Csv(sheet) => {
                (Shape::Rows(rows::Fields::new(plan, sheet)), if sheet.delimiter == b';' { ';' } else { ',' })
            }
            Layout::Ndjson | Layout::Json => (Shape::Json(Box::new(json::Keys::new(plan)?)), ','),
        };
        Ok(Self { layout: layout.clone(), options: options.clone(), shape, delimiter })
    }

    /// Whether every reject must be shown to `learn` before the header is written.
    pub fn lacks_header(&self) -> bool {
        matches!(self.shape, Shape::Json(_))
    }

    /// Takes columns from the fields of these rejects, which are in the chunk.
    pub fn learn(&mut self, chunk: &Chunk, rejects: &[Reject], limits: &Limits) -> Result<(), Notice> {
        let records = self.records(chunk, rejects);
        let Shape::Json(keys) = &mut self.shape else { return Ok(()) };
        records.iter().flatten().try_for_each(|record| keys.learn(record.text, limits))
    }

    /// The header of an import that has no layout, and so no rejects.
    pub fn empty() -> String {
        format!("\u{feff}{LINE},{ERROR}\r\n")
    }

    /// With the byte order mark without which Excel does not read UTF-8.
    pub fn header(&self) -> String {
        let name = |Column { name, .. }: &Column| match name.as_str() {
            "" => String::new(),
            LINE | ERROR => guard(name, true),
            _ => escape(name),
        };
        let mut out = String::from('\u{feff}');
        self.write_row(self.columns().iter().map(name).chain([LINE, ERROR].map(str::to_owned)), &mut out);
        out
    }

    /// The rows of these rejects, which are in the chunk, if it could be read, and in file order.
    pub fn rows(&self, chunk: Option<&Chunk>, rejects: &[Reject]) -> String {
        let mut records = chunk.map(|chunk| self.records(chunk, rejects)).unwrap_or_default().into_iter();
        let mut out = String::new();
        for reject in rejects {
            let Some(rows) = records.next() else {
                let lost = self.columns().iter().map(|_| Entry::Misfit(String::new())).collect();
                self.write_reject(lost, reject.line, reject, &mut out);
                continue;
            };
            for row in rows {
                let entries = match &self.shape {
                    Shape::Rows(fields) => fields.entries(row.text, self.options.null.as_deref()),
                    Shape::Json(keys) => keys.entries(row.text, self.options.null.as_deref()),
                };
                self.write_reject(entries, Some(row.line), reject, &mut out);
            }
        }
        out
    }

    fn columns(&self) -> &[Column] {
        match &self.shape {
            Shape::Rows(fields) => &fields.columns,
            Shape::Json(keys) => &keys.columns,
        }
    }

    fn records<'a>(&self, chunk: &'a Chunk, rejects: &[Reject]) -> Vec<Vec<Piece<'a>>> {
        pick(chunk, &self.layout, &rejects.iter().map(|reject| reject.index).collect::<Vec<_>>())
    }

    fn write_reject(&self, entries: Vec<Entry>, line: Option<u64>, reject: &Reject, out: &mut String) {
        let message = match &reject.column {
            Some(column) if !reject.message.contains(&format!("{column}: ")) => {
                format!("{column}: {}", reject.message)
            }
            _ => reject.message.clone(),
        };
        let error = escape(&(message + &self.note(&entries).written()));
        let cells = entries.into_iter().zip(self.columns()).map(|(entry, column)| self.cell(entry, column));
        self.write_row(cells.chain([line.map(|line| line.to_string()).unwrap_or_default(), error]), out);
    }

    fn note(&self, entries: &[Entry]) -> Note {
        let mut note = Note { options: self.options.clone(), doubts_decimal: false };
        if self.options.decimal.is_some() {
            return note;
        }
        let numbers =
            entries.iter().zip(self.columns()).filter(|(_, c)| c.kind.as_ref().is_some_and(is_number));
        for (entry, _) in numbers {
            match entry {
                Entry::Text(text) if is_ambiguous(text.trim()) => {
                    note.doubts_decimal |= text.contains(',') || !presumes_point(&self.layout);
                }
                Entry::Exact(text) if is_ambiguous(text) => note.options.decimal = Some(DecimalMark::Point),
                _ => {}
            }
        }
        note.options.decimal = note.options.decimal.filter(|_| !note.doubts_decimal);
        note
    }

    fn cell(&self, entry: Entry, column: &Column) -> String {
        let has_comma = self.options.decimal == Some(DecimalMark::Comma);
        match entry {
            Entry::Null => String::new(),
            Entry::Absent => ABSENT.to_owned(),
            Entry::Misfit(text) if text.is_empty() => MISFIT.to_owned(),
            Entry::Misfit(text) => guard(&format!("{MISFIT}: {text}"), false),
            Entry::Exact(text) if has_comma && column.kind.as_ref().is_some_and(is_number) => {
                escape(&text.replace('.', ","))
            }
            Entry::Text(text) | Entry::Exact(text) => {
                // A spreadsheet would save it in its own order, which need not be the one noted.
                let is_year_first = self.options.date_order.is_some()
                    && text.split_once(['-', '/', '.']).is_some_and(|(year, _)| year.len() == 4)
                    && matches!(column.kind, Some(Kind::Date | Kind::Timestamp(_) | Kind::TimestampTz(_)));
                let is_fragile = match &column.kind {
                    Some(Kind::Date | Kind::Timestamp(_) | Kind::TimestampTz(_)) => is_swappable(text.trim()),
                    Some(kind) => kind.is_text() && passes_for_value(&text),
                    None => false,
                };
                let is_literal = is_year_first || is_fragile || self.options.null.as_ref() == Some(&text);
                if is_literal { guard(&text, true) } else { escape(&text) }
            }
        }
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
