//! One JSON object that holds a whole table, and would otherwise pass for a single record.

use indexmap::IndexMap;
use model::catalog::Kind;
use model::names::shown;
use model::plan::Plan;
use model::{Code, Notice};
use serde_json::value::RawValue;

use crate::fields::{Matcher, Meaning};

type Object<'a> = IndexMap<String, &'a RawValue>;

/// Refuses a file whose only line is such an object.
pub fn refuse_table(line: &str, plan: &Plan, filename: Option<&str>) -> Result<(), Notice> {
    let Some(fields) = object(line) else { return Ok(()) };
    let matcher = Matcher::nested(plan, 0);
    let is_known = |name: &String| matches!(matcher.meaning(name), Meaning::Known { .. });
    let is_record = |json: &RawValue| object(json.get()).is_some_and(|inner| inner.keys().any(is_known));
    let first_of = |json: &RawValue, test: &dyn Fn(&RawValue) -> bool| {
        array(json.get()).is_some_and(|all| all.first().is_some_and(|first| test(first)))
    };
    let is_split = fields
        .get_key_value("columns")
        .is_some_and(|(name, names)| !is_known(name) && first_of(names, &|name| name.get().starts_with('"')))
        && fields.get("data").is_some_and(|rows| first_of(rows, &|row| row.get().starts_with('[')));

    let is_document =
        filename.is_some_and(|name| name.to_lowercase().trim_end_matches(".gz").ends_with(".json"));
    let holds = if is_by_column(&fields, &matcher, plan, is_document) {
        "each column's values under its name".to_owned()
    } else if is_split {
        "the columns' names apart from the rows".to_owned()
    } else if fields.keys().any(is_known) {
        return Ok(());
    } else if let Some((name, _)) = fields.iter().find(|(_, json)| first_of(json, &is_record)) {
        format!("the records in its field {}", shown(name))
    } else if fields.len() > 1 && fields.values().all(|json| is_record(json)) {
        "each record under a label".to_owned()
    } else {
        return Ok(());
    };
    let message = format!(
        "The file is one JSON object that holds {holds}. Send an array with an object for each record, as a \
         data frame saves with orient=\"records\". If the object is itself one record, give format=ndjson."
    );
    Err(Notice::new(Code::InvalidJson, message).offer("format", ["ndjson"]))
}

/// Whether all fields have the same labels or length, and one of them is for a column of single values. A text
/// column may hold a document, so it counts only where the labels are rows' numbers, or the file is named as one
/// document and not as lines.
fn is_by_column(fields: &Object<'_>, matcher: &Matcher, plan: &Plan, is_document: bool) -> bool {
    let takes_one_value = |name: &String, counts_text: bool| match matcher.meaning(name) {
        Meaning::Known { columns, .. } => columns.iter().any(|to| {
            let kind = &plan.staged_type(0, to.column).kind;
            // `[1,5]` is also how a range is written.
            to.pointer.is_empty()
                && !matches!(kind, Kind::Json | Kind::Array(_) | Kind::Range(_) | Kind::Other)
                && (counts_text || !kind.is_text())
        }),
        Meaning::Unknown(_) => false,
    };
    let labels = |json: &&RawValue| -> Option<Vec<String>> {
        let places = || Some((0..array(json.get())?.len()).map(|place| place.to_string()).collect());
        object(json.get()).map(|inner| inner.into_keys().collect()).or_else(places)
    };
    let mut all = fields.values().map(labels);
    let Some(Some(first)) = all.next() else { return false };
    let is_numbered = !first.is_empty() && first.iter().all(|label| label.parse::<u64>().is_ok());
    let is_counted = is_numbered && first.len() > 1;
    let has_rows = match fields.len() {
        1 => {
            fields[0].get().starts_with('{')
                && first.iter().zip(0..).all(|(label, row)| label.parse() == Ok(row))
        }
        _ => is_numbered || is_document && first.len() > 1,
    };
    let is_alike =
        |other: Vec<String>| other == first || (is_counted && other.iter().all(|l| l.parse::<u64>().is_ok()));
    (fields.len() > 1 || is_counted)
        && all.all(|other| other.is_some_and(is_alike))
        && fields.keys().any(|name| takes_one_value(name, has_rows))
}

fn object(json: &str) -> Option<Object<'_>> {
    serde_json::from_str(json).ok()
}

fn array(json: &str) -> Option<Vec<&RawValue>> {
    serde_json::from_str(json).ok()
}
