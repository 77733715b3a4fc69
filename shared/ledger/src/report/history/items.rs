//! Reading a listed row, as far as it can be read: it may be damaged, or from a newer version.

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::{Value, json};
use uuid::Uuid;

use crate::Entry;
use crate::state::salvage::{Fields, columns, fallible};

pub struct Item {
    pub id: Uuid,
    pub fields: Fields,
    /// The columns that could not be read. What comes of them is left out of `fields`.
    pub unreadable: Vec<String>,
}

pub fn event(json: &str) -> (Fields, Vec<String>) {
    let (mut row, mut unreadable) = columns(json);
    match row.get("created_at").map(Timestamp::deserialize) {
        Some(Ok(time)) => drop(row.insert("created_at".to_owned(), json!(time))),
        _ => unreadable.push("created_at".to_owned()),
    }
    let shown = ["id", "type", "created_at", "actor", "client", "target", "import_id", "detail"];
    let readable = shown.into_iter().filter(|column| !unreadable.iter().any(|name| name == column));
    let fields =
        readable.filter_map(|column| Some((column.trim_end_matches("_id").to_owned(), row.remove(column)?)));
    (fields.collect(), unreadable)
}

pub fn import(json: &str) -> (Fields, Vec<String>) {
    let Ok(entry) = Entry::salvage(json) else { return (Fields::new(), vec!["row".to_owned()]) };
    let Value::Object(mut fields) = json!(entry.import()) else { return Default::default() };
    // A page could otherwise hold a million files.
    fields.retain(|name, _| name != "files" || !entry.is_set());
    for (column, _, made_from_it) in fallible() {
        if entry.unreadable.iter().any(|name| name == column) {
            fields.retain(|name, _| !made_from_it.contains(&name.as_str()));
        }
    }
    (fields, entry.unreadable)
}
