//! A `record` that was a sheet's rows, as rows again.
//!
//! They are those of a sheet of rejects, with a workbook's typed cells, so one reader and one writer serve both.

use std::collections::HashMap;

use model::layout::Sheet;
use model::names::shown;
use model::options::Options;
use serde_json::value::RawValue;

use super::line::Line;
use crate::cut::Piece;
use crate::fields::added::{ERROR, ORIGIN, RECORD, ROW};
use crate::formats::json::syntax::Members;
use crate::formats::sheet::Grouper;
use crate::formats::workbook::field::{self, Cells, Type};
use crate::repair::escape::{ABSENT, MISFIT, NULL, guard};
use crate::repair::{Note, Origin};
use crate::value::text_of;

pub struct Row<'a> {
    /// Without those that a sheet of rejects had added.
    pub fields: Vec<(String, &'a RawValue)>,
    place: Option<&'a RawValue>,
}

/// `None` for a record that is neither an object nor an array of them.
pub fn rows_of<'a>(record: &'a str, origin: &Origin) -> Option<Vec<Row<'a>>> {
    let objects: Vec<Members<'a>> = match record.starts_with('[') {
        true => serde_json::from_str(record).ok()?,
        false => vec![serde_json::from_str(record).ok()?],
    };
    let row = |Members(mut fields): Members<'a>| {
        let mut place = None;
        for added in &origin.added {
            let field = fields.iter().rposition(|(name, _)| name == added).map(|at| fields.remove(at).1);
            place = field.filter(|_| added == ROW).or(place);
        }
        Row { fields, place }
    };
    (!objects.is_empty()).then(|| objects.into_iter().map(row).collect())
}

pub struct Converter {
    sheet: Sheet,
    /// A header may have a name more than once.
    places: HashMap<String, Vec<usize>>,
    /// Without the added fields.
    width: usize,
    ignoring: bool,
}

impl Converter {
    /// `sheet` is a download's.
    pub fn new(sheet: &Sheet, options: &Options) -> Self {
        let width = sheet.added_fields().min().unwrap_or_default();
        let mut places = HashMap::<_, Vec<_>>::new();
        for (place, name) in sheet.header[..width].iter().enumerate() {
            places.entry(name.clone()).or_default().push(place);
        }
        Self { sheet: sheet.clone(), places, width, ignoring: options.ignores_unknown() }
    }

    /// A line's rows, or else why it has none.
    pub fn rows(&self, line: &str) -> Result<Vec<String>, String> {
        let (record, origin) = Line::open(line, true)?;
        if let Some(cell) = origin.stray.as_ref().filter(|_| !self.ignoring) {
            return Err(format!(
                "Cell {} had a value but no name in the header, so the {RECORD} lacks it. \
                 Add it if it is needed, and remove \"stray\" from {ORIGIN}.",
                shown(cell)
            ));
        }
        // Many rows that name few fields would cost far more to fill out than to send.
        let is_filled = |rows: &Vec<Row<'_>>| (rows.len() - 1) * self.width <= record.len();
        let rows = rows_of(record, &origin).filter(is_filled);
        let rows = rows.ok_or_else(|| {
            format!(
                "The {RECORD} has a row whose values have no names, as when it did not fit the header. \
                 Make each row an object, with the header's names."
            )
        })?;
        let exact: Vec<_> = self.sheet.header.iter().map(|name| origin.exact.contains(name)).collect();
        let index = origin.index.map(|index| index.to_string()).unwrap_or_default();
        let note = Note::parse(&origin.read_with).written();
        let write = |row: &Row<'_>| {
            let mut cells = self.cells(row, &origin, &exact)?;
            let place = row.place.and_then(|place| text_of(place.get())).unwrap_or_default();
            cells.extend(["", &format!("{ERROR}{note}"), &index, &place].map(|text| cell(Type::Text, text)));
            Ok(cells.join(char::from(Sheet::CELLS).encode_utf8(&mut [0; 4])))
        };
        let rows = rows.iter().map(write).collect::<Result<Vec<_>, String>>()?;
        if !self.is_one_record(&rows) {
            return Err(format!(
                "The {RECORD} has rows that the target's group_by does not put together. Give each record a line."
            ));
        }
        Ok(rows)
    }

    fn is_one_record(&self, rows: &[String]) -> bool {
        match Grouper::<Cells>::new(&self.sheet, self.sheet.group_by()) {
            Some(mut grouper) => rows.iter().filter(|row| !grouper.continues(row)).count() == 1,
            None => rows.len() == 1,
        }
    }

    fn cells(&self, row: &Row<'_>, origin: &Origin, exact: &[bool]) -> Result<Vec<String>, String> {
        let mut cells = vec![None; self.width];
        for (name, json) in &row.fields {
            let free = self.places.get(name).into_iter().flatten().find(|&&place| cells[place].is_none());
            match free {
                Some(&place) => cells[place] = Some(value(name, json.get(), origin, exact[place])?),
                None if name.is_empty() && (self.ignoring || is_blank(json.get())) => {}
                None if name.is_empty() => {
                    return Err("A field has a value, but no name. Name it, or remove it.".into());
                }
                None => {
                    return Err(format!(
                        "Field {} is in none of the file's first records. Move this line to the top.",
                        shown(name)
                    ));
                }
            }
        }
        Ok(cells.into_iter().map(|cell| cell.unwrap_or_else(|| ABSENT.to_owned())).collect())
    }
}

/// Rows that all stand on one line.
pub fn pieces(rows: &[String], line: u64) -> Vec<Piece<'_>> {
    rows.iter().map(|text| Piece { text, line }).collect()
}

fn is_blank(json: &str) -> bool {
    json == "null" || text_of(json).is_some_and(|text| text.trim().is_empty())
}

fn cell(kind: Type, text: &str) -> String {
    let mut cell = String::new();
    field::write(&mut cell, kind, text);
    cell
}

fn value(name: &str, json: &str, origin: &Origin, is_exact: bool) -> Result<String, String> {
    let text =
        text_of(json).ok_or_else(|| format!("Field {} is not valid Unicode. Correct it.", shown(name)))?;
    if origin.is_faulty(name, &text) {
        return Err(format!(
            "Field {} is still {}, which was misquoted or was no sound value in its cell. Correct it.",
            shown(name),
            shown(&text)
        ));
    }
    let is_literal = text.is_empty() || origin.is_literal(name, &text);
    let is_exact = is_exact && !is_literal;
    let is_escaped = origin.added.iter().any(|added| added == ERROR);
    let could_mislead = text.contains('\'') || [ABSENT, NULL].contains(&&*text) || text.starts_with(MISFIT);
    Ok(match &*text {
        _ if json == "null" => String::new(),
        _ if json.starts_with(|c: char| c == '-' || c.is_ascii_digit()) => cell(Type::Exact, json),
        "TRUE" | "FALSE" if is_exact => cell(Type::Boolean, &text),
        _ if is_exact && text.parse::<f64>().is_ok() => cell(Type::Exact, &text),
        _ if is_literal || (could_mislead && !is_escaped) => cell(Type::Text, &guard(&text, true)),
        _ => cell(Type::Text, &text),
    })
}
