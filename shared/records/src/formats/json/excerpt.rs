//! The first JSON records as text.

use model::plan::Plan;
use serde_json::value::RawValue;

use super::download::{self, Line, rows_of};
use super::syntax::Members;
use crate::cut::Piece;
use crate::excerpt::Excerpt;
use crate::value::text_of;

pub fn excerpt(records: &[Piece<'_>], plan: &Plan) -> Excerpt {
    let (mut excerpt, is_download) = (Excerpt::default(), download::find(records, plan).is_some());
    for record in records {
        excerpt.begin_row(record.line);
        for (name, json) in fields(record.text, is_download).unwrap_or_default() {
            if let Some(place) = excerpt.find_field(&name).filter(|_| json.get() != "null") {
                excerpt.put(place, &text_of(json.get()).unwrap_or(json.get().into()));
            }
        }
    }
    excerpt.finish()
}

/// A reject's are those of its record, or of the first of its rows.
fn fields(text: &str, is_download: bool) -> Option<Vec<(String, &RawValue)>> {
    if !is_download {
        return serde_json::from_str(text).ok().map(|Members(fields)| fields);
    }
    let Line { record, origin } = Line::lenient(text);
    rows_of(record?.get(), &origin?)?.into_iter().next().map(|row| row.fields)
}
