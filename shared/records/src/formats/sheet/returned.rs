//! Reading a sheet of rejects that has come back.

use model::layout::Sheet;
use model::names::shown;
use model::plan::{Fill, Plan};
use model::reject::Code;

use super::dialect::Dialect;
use super::marks;
use crate::cut::Piece;
use crate::fields::added::{ERROR, INDEX, LINE, ROW};
use crate::fields::{At, Stage};
use crate::repair::escape::{ABSENT, NULL, unescape};
use crate::value::{Given, holds_ambiguous, is_number};

/// Notes whether the header is that of a sheet of rejects, and gives the names to match with columns.
pub fn recognise(sheet: &mut Sheet, plan: &Plan) -> Vec<String> {
    let place = |name| sheet.header.iter().rposition(|field| field == name);
    let is_data = |name| {
        let names = |fill: &Fill| matches!(fill, Fill::Field(field) if field.from.as_deref() == Some(name));
        plan.nodes.iter().any(|node| node.table.position(name).is_some() || node.fills.iter().any(names))
            && !sheet.header.iter().any(|field| field.strip_prefix('\'') == Some(name))
    };
    // Other programs add a `_line` too, but a sheet of rejects has both.
    let has_both = place(LINE).is_some() && place(ERROR).is_some();
    let is_ignored =
        |name| !has_both && plan.nodes.iter().flat_map(|node| &node.ignore).any(|one| one == name);
    let is_added = |name| place(name).is_some() && !is_data(name) && !is_ignored(name);
    // The file's own columns come first, whatever their names.
    let first = place(LINE).or(place(ERROR));
    let after = |name| place(name).filter(|&field| first.is_some_and(|first| field > first));
    if !(is_added(LINE) || is_added(ERROR) || after(INDEX).is_some() && is_added(INDEX)) {
        return sheet.header.clone();
    }
    let (fields, index, row) = (place(LINE).zip(place(ERROR)), after(INDEX), after(ROW));
    sheet.is_partial = true;
    (sheet.reject_fields, sheet.index_field, sheet.row_field) = (fields.map(Into::into), index, row);
    if fields.is_some() {
        sheet.header = sheet.header.iter().map(|name| unescape(name).into_owned()).collect();
    }
    let mut names = sheet.header.clone();
    sheet.added_fields().for_each(|field| names[field].clear());
    names
}

/// Rejects part of a group, which would replace the children of all of it.
pub fn refuse_part<D: Dialect>(stage: &mut Stage<'_>, at: At, sheet: &Sheet, rows: &[Piece<'_>]) {
    if sheet.row_field.is_some() && !marks::are_complete::<D>(sheet, rows) {
        stage.reject(at, None, Code::WrongShape, || {
            format!(
                "By {ROW}, some of this record's rows are missing or out of order, so stored children could be lost. \
                 Restore them, and sort by {INDEX} and {ROW}. If these rows are all that it should have, clear their {ROW}."
            )
        });
    }
}

/// Rejects a number with two readings, in a row whose note is not how the file is being read.
pub fn refuse_unsure<D: Dialect>(
    stage: &mut Stage<'_>,
    at: At,
    column: usize,
    text: &str,
    sheet: &Sheet,
    row: &str,
) {
    let text = text.trim_start_matches('\'').trim();
    if is_number(stage.kind(at.node, column))
        && holds_ambiguous(text)
        && marks::note::<D>(sheet, row).is_among(&sheet.unsure_decimals)
    {
        let message =
            || format!("{} can be read in two ways. Give decimal=. or decimal=, to say which.", shown(text));
        stage.offering(Some("decimal"), |stage| stage.reject_value(at, column, Code::InvalidValue, message));
    }
}

/// Whether a field, with its quotes on, stands for the empty string or for no value at all.
pub fn is_empty(field: &str) -> bool {
    matches!(field, "'" | "\"'\"" | ABSENT)
}

/// Hands on a field as it was before it was escaped.
pub fn restore(given: Given<'_>, put: impl FnOnce(Given<'_>)) {
    match given.text() {
        ABSENT => {}
        NULL => put(Given::Json("null")),
        text if text.contains('\'') => put(Given::Quoted(&unescape(text))),
        _ => put(given),
    }
}
