//! Reading an import's row as far as it can be read: it may be damaged, or from a newer version.

use std::collections::BTreeMap;

use jiff::Timestamp;
use model::Notice;
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Map, Value, json};

use crate::Entry;
use crate::json::from_text;

pub type Fields = Map<String, Value>;

/// A row's columns, and the names of those that cannot be read.
///
/// One by one, as PostgreSQL holds JSON that is too deep, or whose numbers are too large, to read.
pub fn columns(json: &str) -> (Fields, Vec<String>) {
    let columns: BTreeMap<String, &RawValue> = serde_json::from_str(json).unwrap_or_default();
    let (mut row, mut unreadable) = (Fields::new(), Vec::new());
    for (column, raw) in columns {
        match serde_json::from_str(raw.get()) {
            Ok(value) => drop(row.insert(column, value)),
            Err(_) => unreadable.push(column),
        }
    }
    (row, unreadable)
}

/// Each column that can hold what an [`Entry`] cannot, a value to read in its place, and the fields made from it.
pub fn fallible() -> [(&'static str, Value, &'static [&'static str]); 24] {
    let time = || json!(Timestamp::UNIX_EPOCH);
    [
        ("status", json!("queued"), &["status", "waiting", "error"]),
        ("options", json!({}), &["options"]),
        ("params", json!({}), &["params"]),
        ("warnings", json!([]), &["warnings"]),
        ("waiting", Value::Null, &["waiting"]),
        ("hold", Value::Null, &["waiting"]),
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
        ("request", json!({}), &["meta"]),
        ("revision", json!(0), &[]),
        ("stop", Value::Null, &[]),
        ("chunks", Value::Null, &[]),
        ("dispatched", json!(0), &[]),
        ("handed_back", json!([]), &[]),
        ("paced_until", Value::Null, &[]),
    ]
}

impl Entry {
    /// With a stand-in for each column that cannot be read. Such an entry is fit only to be listed, or stopped.
    pub(crate) fn salvage(json: &str) -> sqlx::Result<Self> {
        from_text(json).or_else(|_| Self::with_stand_ins(columns(json).0))
    }

    fn with_stand_ins(row: Fields) -> sqlx::Result<Self> {
        let (mut mended, mut unreadable) = (row.clone(), Vec::new());
        mended.extend(fallible().map(|(column, stand_in, _)| (column.to_owned(), stand_in)));
        for (column, stand_in, _) in fallible() {
            let stored = row.get(column).map(|stored| mended.insert(column.to_owned(), stored.clone()));
            if stored.is_none() || Self::deserialize(&mended).is_err() {
                mended.insert(column.to_owned(), stand_in);
                unreadable.push(column.to_owned());
            }
        }
        unreadable.sort();
        let mut entry = Self::deserialize(&mended).map_err(|error| sqlx::Error::Decode(error.into()))?;
        entry.unreadable = unreadable;
        Ok(entry)
    }

    /// The error that it must fail with, if some of its row cannot be read.
    pub fn damage(&self) -> Option<Notice> {
        (!self.unreadable.is_empty()).then(|| postgres::unreadable(&self.unreadable.join(", ")))
    }
}
