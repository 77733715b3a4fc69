//! Telling a download of rejects from other JSON.

use std::collections::HashMap;

use model::Notice;
use model::layout::{Download, Sheet};
use model::limits::Limits;
use model::options::Options;
use model::plan::Plan;
use model::reject::Code;
use serde::Deserialize;

use super::line::Line;
use super::rows::rows_of;
use crate::cut::Piece;
use crate::fields::added::{ADDED, ORIGIN, RECORD};
use crate::fields::{Matcher, Meaning};
use crate::formats::json::syntax::Members;
use crate::formats::sheet;

pub enum Found {
    Rows,
    Json,
    /// Rejects with no `_reject_origin`.
    Bare,
}

/// What rejects the file's first records are, if they are any. A table that is made to hold rejects takes them as data.
pub fn find(records: &[Piece<'_>], plan: &Plan) -> Option<Found> {
    let matcher = Matcher::nested(plan, 0);
    let holds_rejects =
        matches!(matcher.meaning(RECORD), Meaning::Known { columns, .. } if !columns.is_empty());
    let mut origins =
        records.iter().filter(|piece| piece.text.contains(ORIGIN)).map(|p| Line::lenient(p.text).origin);
    if let Some(origin) = origins.find_map(|origin| origin) {
        let is_data = holds_rejects && origin.table != plan.root().table.name.to_string();
        return (!is_data).then_some(if origin.rows { Found::Rows } else { Found::Json });
    }
    (!holds_rejects && records.iter().any(|piece| is_bare(piece.text))).then_some(Found::Bare)
}

fn is_bare(text: &str) -> bool {
    #[derive(Deserialize)]
    struct Coded {
        #[serde(rename = "code")]
        _code: Code,
    }
    let has_fields = |fields: Members<'_>| ["index", "message", RECORD].iter().all(|name| fields.has(name));
    text.contains("\"record\"")
        && serde_json::from_str::<Coded>(text).is_ok()
        && serde_json::from_str(text).is_ok_and(has_fields)
}

/// What the lines hold, if the first records are those of a download.
pub fn detect(
    records: &[Piece<'_>],
    plan: &Plan,
    options: &Options,
    limits: &Limits,
) -> Result<Option<Download>, Notice> {
    match find(records, plan) {
        None => Ok(None),
        Some(Found::Json) => Ok(Some(Download::Json)),
        Some(Found::Rows) => Ok(Some(Download::Rows(sheet_of(records, plan, options, limits)?))),
        Some(Found::Bare) => {
            let message = format!(
                "The file holds rejects, but they have no {ORIGIN}, which says how to read each {RECORD}. \
                 Download the rejects again, and change nothing but each {RECORD}."
            );
            Err(Notice::new(model::Code::RejectsLackOrigin, message))
        }
    }
}

/// A sheet with the fields that these lines' rows have between them.
fn sheet_of(lines: &[Piece<'_>], plan: &Plan, options: &Options, limits: &Limits) -> Result<Sheet, Notice> {
    let (mut names, mut counts) = (Vec::new(), HashMap::<String, usize>::new());
    let opened = lines.iter().filter_map(|line| Line::open(line.text, true).ok());
    for row in opened.filter_map(|(record, origin)| rows_of(record, &origin)).flatten() {
        let mut here = HashMap::<&str, usize>::new();
        for (name, _) in row.fields.iter().filter(|(name, _)| !name.is_empty()) {
            let count = *here.entry(name).and_modify(|count| *count += 1).or_insert(1);
            if counts.get(name).is_none_or(|&most| most < count) {
                counts.insert(name.clone(), count);
                names.push(name.clone());
            }
        }
        if names.len() > limits.columns {
            let message = format!(
                "The records have more than {} fields between them. Remove some, or raise LONGSHORE_MAX_COLUMNS.",
                limits.columns
            );
            return Err(Notice::new(model::Code::TooManyColumns, message));
        }
    }
    if names.is_empty() {
        let message = format!(
            "No {RECORD} of the first rejects has named fields. Make each row an object, with the header's names."
        );
        return Err(Notice::new(model::Code::NoMatchingColumns, message));
    }
    let width = names.len();
    let mut sheet = Sheet {
        delimiter: Sheet::CELLS,
        header_line: lines.first().map_or(1, |first| first.line),
        header: names.iter().cloned().chain(ADDED.map(str::to_owned)).collect(),
        is_partial: true,
        reject_fields: Some([width, width + 1]),
        index_field: Some(width + 2),
        row_field: Some(width + 3),
        ..Sheet::default()
    };
    sheet::bind(&mut sheet, &names, &[], plan, options)?;
    Ok(sheet)
}
