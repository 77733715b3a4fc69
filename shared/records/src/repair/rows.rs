//! A rejected row of a sheet, as entries under the file's own columns.

use model::catalog::Kind;
use model::layout::Sheet;
use model::plan::Plan;

use super::cell::{Column, Entry};
use super::escape::{ABSENT, MISFIT, unescape};
use super::{ERROR, LINE};
use crate::sheet::fits;
use crate::sheet::syntax::{self, Unquoter};
use crate::workbook::field::{Type, fault, is_typed};

pub struct Fields {
    pub columns: Vec<Column>,
    /// Each column's place in the header.
    places: Vec<usize>,
    pub sheet: Sheet,
}

/// For each field, the kind of the column that it fills.
pub fn kinds(plan: &Plan, sheet: &Sheet) -> Vec<Option<Kind>> {
    let mut kinds = vec![None; sheet.header.len()];
    for (node, draw) in sheet.nodes.iter().enumerate() {
        for binding in &draw.bindings {
            kinds[binding.field] = Some(plan.staged_type(node, binding.column).kind.clone());
        }
    }
    kinds
}

impl Fields {
    pub fn new(plan: &Plan, sheet: &Sheet) -> Self {
        let named = sheet.header.iter().zip(kinds(plan, sheet));
        let columns = named.map(|(name, kind)| Column { name: name.clone(), kind });
        // An earlier round's lines and errors give way to this one's.
        let is_own = |(place, column): &(usize, Column)| {
            column.kind.is_some()
                || !([LINE, ERROR].contains(&&*column.name)
                    || sheet.added_fields().any(|added| added == *place))
        };
        let (places, columns) = columns.enumerate().filter(is_own).unzip();
        Self { columns, places, sheet: sheet.clone() }
    }

    pub fn entries(&self, row: &str, null: Option<&str>) -> Vec<Entry> {
        let fields: Vec<_> = syntax::fields(row, self.sheet.delimiter).collect();
        let mut unquoter = Unquoter::new(self.sheet.delimiter);
        // A workbook's cell beyond the header has no column to stand in.
        let has_stray = self.sheet.is_workbook() && fields.len() > self.sheet.header.len();
        let lines_up = !has_stray
            && fits(&self.sheet, fields.len(), fields.last().is_some_and(|last| syntax::is_empty(last)));
        let entry = |(&place, column): (&usize, &Column)| match fields.get(place) {
            Some(field) if syntax::is_runaway(field) || syntax::is_misquoted(field) => {
                Entry::Misfit((*field).to_owned())
            }
            Some(field) => self.entry(field, unquoter.text_for(field, column.kind.as_ref()), column, null),
            None if lines_up || column.name.is_empty() => Entry::Null,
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

    fn entry(&self, field: &str, text: &str, column: &Column, null: Option<&str>) -> Entry {
        if self.sheet.is_workbook() && is_typed(field) {
            return typed(Type::of(field), text.to_owned(), column.kind.as_ref());
        }
        let is_escaped = self.sheet.reject_fields.is_some();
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

/// A workbook's faulty cell is marked wherever its text would pass for a value.
fn typed(cell: Type, text: String, kind: Option<&Kind>) -> Entry {
    match (cell, kind) {
        (Type::Boolean, Some(Kind::Json)) => Entry::Exact(text.to_lowercase()),
        (_, None | Some(Kind::Float4 | Kind::Float8)) => Entry::Exact(text),
        (_, Some(kind)) if fault(cell, kind).is_none() => Entry::Exact(text),
        (Type::Error, Some(kind)) if !kind.is_text() => Entry::Text(text),
        _ => Entry::Misfit(text),
    }
}
