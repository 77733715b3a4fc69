//! Turns rows into records, and draws their children from those rows.

mod fill;

use model::layout::Sheet;
use model::reject::Code;

use super::dialect::{Dialect, Unquoter};
use super::group::Grouper;
use super::{marks, returned, syntax};
use crate::cut::Piece;
use crate::fields::{At, Stage};
use crate::repair;
use crate::repair::escape::MISFIT;

pub struct RowReader<'a, 'p, D> {
    sheet: &'a Sheet,
    stage: &'a mut Stage<'p>,
    unquoter: Unquoter<D>,
    groupers: Vec<Option<Grouper<D>>>,
    has_rules: bool,
    /// The fields of the row `split`.
    fields: Vec<&'a str>,
    split: &'a str,
}

impl<'a, 'p, D: Dialect> RowReader<'a, 'p, D> {
    pub fn new(sheet: &'a Sheet, stage: &'a mut Stage<'p>) -> Self {
        let groupers = sheet.nodes.iter().map(|draw| Grouper::new(sheet, &draw.group_by)).collect();
        Self {
            sheet,
            has_rules: stage.has_rules(),
            stage,
            unquoter: Unquoter::new(),
            groupers,
            fields: Vec::new(),
            split: "",
        }
    }

    pub fn record(&mut self, rows: &[Piece<'a>]) {
        let at = self.stage.begin_unnumbered(rows[0].line);
        let (mut sound, mut first_sound) = (true, None);
        for row in rows {
            if self.check(at, *row) {
                first_sound.get_or_insert(*row);
            } else {
                sound = false;
                self.stage.distrust();
            }
        }
        self.name_line(rows[0]);
        returned::refuse_part::<D>(self.stage, at, self.sheet, rows);
        let index = marks::original_index::<D>(self.sheet, rows, self.stage.index(at));
        repair::number(self.stage, at, index);
        if self.sheet.is_partial {
            repair::trace(self.stage, at, index, || marks::original_import::<D>(self.sheet, rows));
        }
        if let Some(row) = first_sound {
            self.fill(at, row);
            if sound {
                self.children(at, row, rows);
            }
        }
        self.name_line(rows[0]);
        self.stage.end_record(at);
    }

    fn name_line(&mut self, row: Piece<'a>) {
        self.stage.row_line = (!self.sheet.group_by().is_empty()).then_some(row.line);
    }

    fn turn_to(&mut self, row: Piece<'a>) {
        if !std::ptr::eq(self.split, row.text) {
            self.split = row.text;
            self.fields.clear();
            self.fields.extend(syntax::fields(row.text, self.sheet.delimiter));
        }
        self.name_line(row);
    }

    /// Whether the row's fields can be told apart.
    fn check(&mut self, at: At, row: Piece<'a>) -> bool {
        self.turn_to(row);
        let (sheet, count) = (self.sheet, self.fields.len());
        if memchr::memchr2(b'\n', b'\r', row.text.as_bytes()).is_some()
            && let Some(field) = self.fields.iter().position(|field| syntax::is_runaway(field))
        {
            self.stage.reject(at, None, Code::FieldCount, || {
                format!(
                    "Field {} opens a quote that is not closed, and so takes in the lines below it. \
                     Close it, and double any quote inside the value.",
                    field + 1
                )
            });
            return false;
        }
        if !D::fits(sheet, count, self.fields.last().copied()) {
            let (option, advice) = match sheet.row_width() {
                // One column shows no delimiter, so the comma was assumed.
                1 => (Some("delimiter"), " If it is one value, give another delimiter."),
                _ if count < sheet.header.len() => {
                    (Some("short_rows"), " If it only lacks its last fields, give short_rows=absent.")
                }
                _ => (None, ""),
            };
            let message = || {
                format!(
                    "The row has {count} field{} where {} are expected. Give one for each column, \
                     and put quotes around a value that holds the delimiter.{advice}",
                    if count == 1 { "" } else { "s" },
                    sheet.row_width(),
                )
            };

            self.stage.offering(option, |stage| stage.reject(at, None, Code::FieldCount, message));
            return false;
        }
        if sheet.reject_fields.is_some()
            && let Some(field) = self.fields.iter().position(|f| self.unquoter.text(f).starts_with(MISFIT))
        {
            self.stage.reject(at, None, Code::FieldCount, || {
                format!("Field {} is still marked {MISFIT}. Correct the row, and remove the mark.", field + 1)
            });
            return false;
        }
        if let Some(field) = sheet.must_be_empty.iter().find(|&&field| self.has_value(field)) {
            self.stage.reject_unknown(at, None, || {
                format!(
                    "Field {} has a value, but no name in the header. \
                     Name it, or drop it with unknown_columns=ignore.",
                    field + 1
                )
            });
        }
        if D::HAS_CELLS
            && let Some(stray) = self.fields.get(sheet.header.len())
        {
            let cell = self.unquoter.text(stray);
            self.stage.reject_unknown(at, None, || {
                format!(
                    "Cell {cell} has a value, but its column has no name in the header. \
                     Name it, or drop it with unknown_columns=ignore."
                )
            });
        }
        if self.repeats_header() {
            self.stage.reject(at, None, Code::InvalidValue, || {
                "The row repeats the header, as where two files were joined. Remove it.".to_owned()
            });
        }
        true
    }

    /// One column's name alone may well be a value.
    fn repeats_header(&self) -> bool {
        let is_name = |(field, name): (&&str, &String)| field.trim_matches(['"', ' ', '\u{feff}']) == name;
        let own = self.sheet.added_fields().min().unwrap_or(self.fields.len());
        own > 1 && self.fields.iter().zip(&self.sheet.header).take(own).all(is_name)
    }

    fn has_value(&self, field: usize) -> bool {
        let is_escaped = self.sheet.reject_fields.is_some();
        self.fields
            .get(field)
            .is_some_and(|f| !(syntax::is_empty(f) || (is_escaped && returned::is_empty(f))))
    }
}
