//! What the database should hold: every file applied once, record by record, in the order accepted.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::files::{File, Flaw, Lane, Rows};

#[derive(Default)]
pub struct Model {
    stored: BTreeMap<(Lane, u32), Rows>,
    /// By table and operation, as in `sets delete`.
    pub writes: BTreeMap<String, u64>,
    pub exercises: BTreeSet<String>,
}

#[derive(Default)]
pub struct Outcome {
    pub counts: BTreeMap<&'static str, u64>,
    /// Records' places in the file, from 1.
    pub rejects: Vec<u64>,
}

impl Model {
    pub fn apply(&mut self, file: &File) -> Outcome {
        let numbered = || file.records.iter().zip(1..);
        let last: HashMap<u32, u64> = numbered().map(|(record, index)| (record.key, index)).collect();
        let mut outcome = Outcome::default();
        for (record, index) in numbered() {
            let fate = if record.flaw != Flaw::None {
                outcome.rejects.push(index);
                "rejected"
            } else if last[&record.key] != index {
                "superseded"
            } else {
                self.exercises.extend(record.exercises.iter().cloned());
                self.write((file.lane, record.key), &record.rows)
            };
            *outcome.counts.entry(fate).or_default() += 1;
        }
        outcome.counts.insert("records", file.records.len() as u64);
        outcome
    }

    fn write(&mut self, key: (Lane, u32), new: &Rows) -> &'static str {
        let old = self.stored.insert(key, new.clone()).unwrap_or_default();
        for row in old.keys().chain(new.keys()).collect::<BTreeSet<_>>() {
            let operation = match (old.get(row), new.get(row)) {
                (None, _) => "insert",
                (_, None) => "delete",
                (old, new) if old != new => "update",
                _ => continue,
            };
            *self.writes.entry(format!("{} {operation}", row.0)).or_default() += 1;
        }
        match &old {
            old if old.is_empty() => "inserted",
            old if old == new => "unchanged",
            _ => "updated",
        }
    }

    pub fn rows(&self) -> impl Iterator<Item = String> {
        self.stored.values().flatten().map(|((table, key), value)| format!("{table} {key} = {value}"))
    }
}
