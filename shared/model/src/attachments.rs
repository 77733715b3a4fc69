//! Columns whose field names a part of the request, and which get the key of an object with that part's bytes.

use std::collections::{BTreeSet, HashMap};

use serde::{Deserialize, Serialize};
use uuid::Uuid;
use uuid::fmt::Hyphenated;

use crate::batch::Batch;
use crate::catalog::Name;
use crate::cells::{Cell, Cells};
use crate::names::shown;
use crate::plan::{Attachments, Plan};
use crate::reject::{Code, Reject};

const LONGEST_EXTENSION: usize = 8;

/// A column that holds keys.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Holder {
    pub table: Name,
    pub column: String,
}

/// The one piece of a user's text that enters a key, such as `.jpg`.
pub fn extension(name: &str) -> Option<String> {
    let (_, letters) = name.rsplit_once('.')?;
    let is_plain = letters.bytes().all(|byte| byte.is_ascii_alphanumeric());
    (is_plain && (1..=LONGEST_EXTENSION).contains(&letters.len()))
        .then(|| format!(".{}", letters.to_ascii_lowercase()))
}

/// The text, if it ends as a key does: in a UUID and perhaps an extension.
pub fn as_key(text: &[u8]) -> Option<&str> {
    let start = text.len().checked_sub(Hyphenated::LENGTH)?;
    let extension = text.iter().rev().take(1 + LONGEST_EXTENSION).position(|&byte| byte == b'.');
    let start = start.checked_sub(extension.map_or(0, |letters| letters + 1))?;
    let id = &text[start..][..Hyphenated::LENGTH];
    (id[8] == b'-' && Uuid::try_parse_ascii(id).is_ok()).then(|| str::from_utf8(text).ok())?
}

impl Attachments {
    /// A key is the prefix, a UUID and an extension.
    pub fn longest_key(&self) -> usize {
        self.prefix.len() + Hyphenated::LENGTH + 1 + LONGEST_EXTENSION
    }

    pub fn holders(&self, plan: &Plan) -> Vec<Holder> {
        let holder = |&(node, column): &(usize, usize)| {
            let table = &plan.nodes[node].table;
            Holder { table: table.name.clone(), column: table.columns[column].name.clone() }
        };
        self.columns.iter().map(holder).collect()
    }

    /// The parts that a batch's fields name.
    pub fn named_in(&self, batch: &Batch) -> Vec<String> {
        let cells = self.columns.iter().flat_map(|&(node, column)| batch.nodes[node].columns[column].iter());
        let names: BTreeSet<_> = cells.filter_map(Cell::value).collect();
        names.into_iter().map(|name| String::from_utf8_lossy(name).into_owned()).collect()
    }

    /// Puts each part's key in place of its name, and rejects the records that name a part with none.
    pub fn attach(
        &self,
        plan: &Plan,
        keys: &HashMap<String, String>,
        batch: &mut Batch,
        rejects: &mut Vec<Reject>,
    ) {
        for &(node, column) in &self.columns {
            let mut attached = Cells::default();
            for (row, cell) in std::mem::take(&mut batch.nodes[node].columns[column]).iter().enumerate() {
                let Some(name) = cell.value().map(String::from_utf8_lossy) else {
                    attached.push(cell);
                    continue;
                };
                let key = keys.get(name.as_ref());
                attached.push(key.map_or(Cell::Null, |key| Cell::Value(key.as_bytes())));
                let record = batch.record_of(plan, node, row);
                if key.is_none() && batch.records[record].reject() {
                    let message = format!(
                        "The request has no attachment named {}. Send it as a part with that name, or with --attach.",
                        shown(&name)
                    );
                    let place = Some(batch.place(plan, node, row, column));
                    let record = &batch.records[record];
                    rejects.push(Reject::new(record, Code::MissingAttachment, place, message));
                }
            }
            batch.nodes[node].columns[column] = attached;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_is_known_by_its_end() {
        let id = "01a2af2a-44ed-7342-8ebd-0a5ec6da983c";
        for key in [id.to_owned(), format!("{id}.jpg"), format!("a.b/{id}"), format!("a/{id}.markdown")] {
            assert_eq!(as_key(key.as_bytes()), Some(key.as_str()));
        }
        for other in ["photo.jpg".to_owned(), format!("{id}/a"), format!("{}.jpg", &id[1..]), "-".repeat(40)]
        {
            assert_eq!(as_key(other.as_bytes()), None, "{other}");
        }
    }

    #[test]
    fn only_a_short_plain_extension_is_kept() {
        assert_eq!(extension("a.b/Photo.JPG").as_deref(), Some(".jpg"));
        for name in ["photo", "photo.", "a./../b", "a.j g", "a.é", "a.muchtoolong"] {
            assert_eq!(extension(name), None, "{name}");
        }
    }
}
