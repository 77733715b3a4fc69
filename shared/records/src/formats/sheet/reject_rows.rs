//! A rejected row of a sheet, as entries under the file's own columns.

use std::marker::PhantomData;

use model::chunk::Chunk;
use model::layout::Sheet;

use super::columns::columns;
use super::dialect::{Dialect, Unquoter};
use super::{group, marks, syntax};
use crate::cut::Piece;
use crate::fields::added::{ERROR, LINE};
use crate::reader::RejectRows;
use crate::repair::escape::{ABSENT, MISFIT, unescape};
use crate::repair::{Column, Entry, Reading, RejectRow};

pub struct Fields<D> {
    columns: Vec<Column>,
    /// Each column's place in the header.
    places: Vec<usize>,
    sheet: Sheet,
    null: Option<String>,
    dialect: PhantomData<D>,
}

impl<D: Dialect> Fields<D> {
    pub fn new(sheet: &Sheet, reading: &Reading) -> Self {
        let (columns, options) = (columns(sheet, reading).into_iter(), &reading.options);
        // An earlier round's lines and errors give way to this one's.
        let is_own = |(place, column): &(usize, Column)| {
            column.kind.is_some()
                || !([LINE, ERROR].contains(&&*column.name)
                    || sheet.has_given_names && column.name.is_empty()
                    || sheet.added_fields().any(|added| added == *place))
        };
        let (places, columns) = columns.enumerate().filter(is_own).unzip();
        Self { columns, places, sheet: sheet.clone(), null: options.null.clone(), dialect: PhantomData }
    }

    /// `index` is the record's place in this file.
    pub fn record(&self, rows: &[Piece<'_>], index: u64) -> Vec<RejectRow> {
        let sheet = &self.sheet;
        let index = marks::original_index::<D>(sheet, rows, index);
        let is_complete = marks::are_complete::<D>(sheet, rows);
        let row = |(&Piece { text, line }, place): (&Piece<'_>, usize)| RejectRow {
            entries: self.entries(text),
            line: Some(line),
            index,
            // Part of a group must not come back as all of one.
            place: if is_complete {
                marks::place(place, rows.len())
            } else {
                marks::given_place::<D>(sheet, text)
            },
            own: marks::note::<D>(sheet, text),
        };
        rows.iter().zip(1..).map(row).collect()
    }

    fn entries(&self, row: &str) -> Vec<Entry> {
        let fields: Vec<_> = syntax::fields(row, self.sheet.delimiter).collect();
        let mut unquoter = Unquoter::<D>::new();
        // A cell beyond the header has no column to stand in.
        let has_stray = D::HAS_CELLS && fields.len() > self.sheet.header.len();
        let lines_up = !has_stray && D::fits(&self.sheet, fields.len(), fields.last().copied());
        let entry = |(&place, column): (&usize, &Column)| match fields.get(place) {
            Some(field) if syntax::is_runaway(field) || syntax::is_misquoted(field) => {
                Entry::Misfit((*field).to_owned())
            }
            Some(field) => self.entry(field, unquoter.text_for(field, column.kind.as_ref()), column),
            None if column.name.is_empty() => Entry::Null,
            None if lines_up && self.sheet.takes_short_rows => Entry::Absent,
            None if lines_up => Entry::Null,
            None => Entry::Misfit(String::new()),
        };
        let mut entries: Vec<_> = self.places.iter().zip(&self.columns).map(entry).collect();
        if !lines_up && let Some(last) = self.columns.iter().rposition(|column| !column.name.is_empty()) {
            let mut kind = self.columns[last].kind.as_ref();
            let rest = fields.iter().skip(self.places[last]);
            let rest = rest.map(|field| unquoter.text_for(field, kind.take()).to_owned());
            entries[last..].fill_with(|| Entry::Null);
            entries[last] = Entry::Misfit(rest.collect::<Vec<_>>().join(" | "));
        }
        entries
    }

    fn entry(&self, field: &str, text: &str, column: &Column) -> Entry {
        if D::is_error(field) && column.replaces(text) {
            return Entry::Text(text.to_owned());
        }
        if let Some(entry) = D::typed_entry(field, text, column.kind.as_ref()) {
            return entry;
        }
        let (is_escaped, null) = (self.sheet.reject_fields.is_some(), self.null.as_deref());
        if let Some(entry) =
            column.ruled_field(text, !D::HAS_CELLS && syntax::is_quoted(field), is_escaped, null)
        {
            return entry;
        }
        let means_null = match &column.kind {
            Some(kind) if kind.is_text() => field.is_empty() || null == Some(field),
            _ => text.is_empty() || null == Some(text.trim()),
        };
        match text.strip_prefix(MISFIT) {
            _ if means_null => Entry::Null,
            _ if !is_escaped => Entry::Text(text.to_owned()),
            Some(rest) => Entry::Misfit(unescape(rest.trim_start_matches([':', ' '])).into_owned()),
            None if text == ABSENT => Entry::Absent,
            None => Entry::Text(unescape(text).into_owned()),
        }
    }
}

impl<D: Dialect> RejectRows for Fields<D> {
    fn columns(&self) -> &[Column] {
        &self.columns
    }

    fn rows(&self, chunk: &Chunk, indexes: &[u64]) -> Vec<Vec<RejectRow>> {
        group::pick::<D, _>(chunk, &self.sheet, indexes, |rows, index| self.record(rows, index))
    }
}
