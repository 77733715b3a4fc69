//! What the added columns of a sheet of rejects say of a row: its record's place, its own, and how it was read.

use model::ImportId;
use model::layout::Sheet;

use super::dialect::{Dialect, Unquoter};
use super::syntax;
use crate::cut::Piece;
use crate::repair::Note;

/// Empty in a row whose fields have shifted.
fn cell<D: Dialect>(sheet: &Sheet, row: &str, field: Option<usize>) -> String {
    let Some(field) = field else { return String::new() };
    let fields: Vec<_> = syntax::fields(row, sheet.delimiter).collect();
    let field = fields.get(field).filter(|_| D::fits(sheet, fields.len(), fields.last().copied()));
    Unquoter::<D>::new().text(field.unwrap_or(&"")).trim().to_owned()
}

/// The index that the row's record had in the original.
pub fn index<D: Dialect>(sheet: &Sheet, row: &str) -> Option<u64> {
    let text = cell::<D>(sheet, row, Some(sheet.index_field?));
    // A data frame saves a column with a gap in it as floats.
    text.strip_suffix(".0").unwrap_or(&text).parse().ok().filter(|&index| index > 0)
}

/// As `index`, for a record that is the `own`th of any sheet.
pub fn original_index<D: Dialect>(sheet: &Sheet, rows: &[Piece<'_>], own: u64) -> Option<u64> {
    if sheet.reject_fields.is_none() && sheet.index_field.is_none() {
        return Some(own);
    }
    rows.iter().find_map(|row| index::<D>(sheet, row.text))
}

/// The import that the record was first rejected from. A row that was added to its group does not say.
pub fn original_import<D: Dialect>(sheet: &Sheet, rows: &[Piece<'_>]) -> Option<ImportId> {
    rows.iter().find_map(|row| note::<D>(sheet, row.text).original)
}

pub fn note<D: Dialect>(sheet: &Sheet, row: &str) -> Note {
    Note::in_error(&cell::<D>(sheet, row, sheet.reject_fields.map(|[_, error]| error)))
}

/// A row's place among its group's, such as `02 of 12`, which sorts as text.
pub fn place(row: usize, rows: usize) -> String {
    format!("{row:0digits$} of {rows}", digits = rows.to_string().len())
}

pub fn given_place<D: Dialect>(sheet: &Sheet, row: &str) -> String {
    cell::<D>(sheet, row, sheet.row_field)
}

/// Whether each group that these rows were part of is here, in order. A row may have been added or copied.
pub fn are_complete<D: Dialect>(sheet: &Sheet, rows: &[Piece<'_>]) -> bool {
    let read = |text: String| {
        let (row, of) = text.split_once(" of ")?;
        Some((row.parse::<u32>().ok()?, of.parse::<u32>().ok()?))
    };
    let mut last = (0, 0);
    for (row, of) in rows.iter().filter_map(|row| read(given_place::<D>(sheet, row.text))) {
        let follows =
            if last.0 == last.1 { row == 1 } else { of == last.1 && row.checked_sub(1) == Some(last.0) };
        if !follows && (row, of) != last {
            return false;
        }
        last = (row, of);
    }
    last.0 == last.1
}
