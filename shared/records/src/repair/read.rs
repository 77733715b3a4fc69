//! Reading a sheet of rejects that has come back.

use model::layout::Sheet;
use model::plan::Plan;
use model::reject::Code;

use super::escape::{ABSENT, MISFIT, unescape};
use super::{ERROR, LINE};
use crate::sheet::syntax::Unquoter;
use crate::stage::{At, Stage};
use crate::value::Given;

/// Notes whether the header is that of a sheet of rejects, and gives the names to match with columns.
pub fn recognise(sheet: &mut Sheet, plan: &Plan) -> Vec<String> {
    let place = |name| sheet.header.iter().rposition(|field| field == name);
    let is_data = |name| {
        plan.nodes.iter().any(|node| node.table.position(name).is_some())
            && !sheet.header.iter().any(|field| field.strip_prefix('\'') == Some(name))
    };
    let fields = place(LINE).zip(place(ERROR)).filter(|_| !(is_data(LINE) && is_data(ERROR)));
    let Some((line, error)) = fields else { return sheet.header.clone() };
    sheet.reject_fields = Some([line, error]);
    sheet.header = sheet.header.iter().map(|name| unescape(name).into_owned()).collect();
    let mut names = sheet.header.clone();
    names[line].clear();
    names[error].clear();
    names
}

/// Whether a field, with its quotes on, stands for the empty string.
pub fn is_empty(field: &str) -> bool {
    matches!(field, "'" | "\"'\"")
}

/// Rejects a row that is still marked as not fitting, and says whether it did.
pub fn refuse_misfit(stage: &mut Stage<'_>, at: At, fields: &[&str], unquoter: &mut Unquoter) -> bool {
    let marked = fields.iter().position(|field| unquoter.text(field).starts_with(MISFIT));
    if let Some(field) = marked {
        stage.reject(at, None, Code::FieldCount, || {
            format!("Field {} is still marked {MISFIT}. Correct the row, and remove the mark.", field + 1)
        });
    }
    marked.is_some()
}

/// Stages a field as it was before it was escaped.
pub fn put(stage: &mut Stage<'_>, at: At, column: usize, given: Given<'_>) {
    match given.text() {
        ABSENT => {}
        text if text.contains('\'') => stage.put(at, column, Given::Quoted(&unescape(text))),
        _ => stage.put(at, column, given),
    }
}
