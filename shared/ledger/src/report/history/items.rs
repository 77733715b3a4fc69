//! Reading a listed row, as far as it can be read: it may be damaged, or from a newer version.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Map, Value, json};
use uuid::Uuid;

use super::Listing;
use crate::Entry;

type Fields = Map<String, Value>;

pub struct Item {
    pub id: Uuid,
    pub fields: Fields,
    /// The columns that could not be read. What comes of them is left out of `fields`.
    pub unreadable: Vec<String>,
}

impl Item {
    pub(super) fn read(listing: Listing, id: Uuid, json: &str) -> Self {
        let mut item = Self { id, fields: Fields::new(), unreadable: Vec::new() };
        // Column by column, as PostgreSQL holds JSON that is too deep, or whose numbers are too large, to read.
        let columns: BTreeMap<String, &RawValue> = serde_json::from_str(json).unwrap_or_default();
        let mut row = Fields::new();
        for (column, raw) in columns {
            match serde_json::from_str(raw.get()) {
                Ok(value) => drop(row.insert(column, value)),
                Err(_) => item.unreadable.push(column),
            }
        }
        item.fields = match listing {
            Listing::Imports => import(row, &mut item.unreadable),
            Listing::Events => event(row, &mut item.unreadable),
        };
        item.fields.insert("id".to_owned(), json!(id));
        item
    }
}

fn event(mut row: Fields, unreadable: &mut Vec<String>) -> Fields {
    match row.get("created_at").map(Timestamp::deserialize) {
        Some(Ok(time)) => drop(row.insert("created_at".to_owned(), json!(time))),
        _ => unreadable.push("created_at".to_owned()),
    }
    let shown = ["id", "type", "created_at", "actor", "client", "target", "import_id", "detail"];
    let readable = shown.into_iter().filter(|column| !unreadable.iter().any(|name| name == column));
    readable
        .filter_map(|column| Some((column.trim_end_matches("_id").to_owned(), row.remove(column)?)))
        .collect()
}

/// Each column that can hold what an [`Entry`] cannot, a value to read in its place, and the fields made from it.
fn fallible() -> [(&'static str, Value, &'static [&'static str]); 21] {
    let time = || json!(Timestamp::UNIX_EPOCH);
    [
        ("status", json!("queued"), &["status", "waiting", "error"]),
        ("options", json!({}), &["options"]),
        ("params", json!({}), &["params"]),
        ("warnings", json!([]), &["warnings"]),
        ("waiting", Value::Null, &["waiting"]),
        ("error", Value::Null, &["error"]),
        ("tally", json!({}), &["progress", "counts", "tables", "lookups"]),
        ("total", Value::Null, &["progress", "counts"]),
        ("whole_progress", json!(0), &["progress"]),
        ("created_at", time(), &["created_at", "timings_ms"]),
        ("updated_at", time(), &["updated_at", "timings_ms"]),
        ("finished_at", Value::Null, &["finished_at", "timings_ms"]),
        ("committing_at", Value::Null, &["timings_ms"]),
        ("waiting_at", Value::Null, &["timings_ms"]),
        ("waits", json!({}), &["timings_ms"]),
        ("bytes", json!(0), &[]),
        ("request", json!({}), &[]),
        ("revision", json!(0), &[]),
        ("stop", Value::Null, &[]),
        ("chunks", Value::Null, &[]),
        ("dispatched", json!(0), &[]),
    ]
}

fn shown(row: &Fields) -> Option<Fields> {
    match serde_json::to_value(Entry::deserialize(row).ok()?.import()) {
        Ok(Value::Object(fields)) => Some(fields),
        _ => None,
    }
}

fn import(row: Fields, unreadable: &mut Vec<String>) -> Fields {
    if unreadable.is_empty()
        && let Some(fields) = shown(&row)
    {
        return fields;
    }
    let mut mended = row.clone();
    mended.extend(fallible().map(|(column, stand_in, _)| (column.to_owned(), stand_in)));
    if shown(&mended).is_none() {
        unreadable.push("row".to_owned());
        return Fields::new();
    }
    let mut lost = Vec::new();
    for (column, stand_in, fields) in fallible() {
        let stored = row.get(column).map(|stored| mended.insert(column.to_owned(), stored.clone()));
        if stored.is_none() || shown(&mended).is_none() {
            mended.insert(column.to_owned(), stand_in);
            unreadable.push(column.to_owned());
            lost.extend(fields);
        }
    }
    unreadable.sort();
    unreadable.dedup();
    let mut fields = shown(&mended).unwrap_or_default();
    fields.retain(|name, _| !lost.contains(&name.as_str()));
    fields
}
