//! What the database should hold: every file and undo applied once, record by record, in the order accepted.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::files::{File, Flaw, Lane, Rows};

#[derive(Default)]
pub struct Model {
    stored: BTreeMap<(Lane, u32), Rows>,
    /// By table and operation, as in `sets delete`.
    pub writes: BTreeMap<String, u64>,
    pub exercises: BTreeSet<String>,
    /// Those that an undo may have deleted. That depends on which lane created each, and on when the other used it.
    pub doubtful_exercises: BTreeSet<String>,
    /// What each lane's last file replaced, by key.
    replaced: BTreeMap<Lane, BTreeMap<u32, Rows>>,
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
        let (mut outcome, mut replaced) = (Outcome::default(), BTreeMap::new());
        for (record, index) in numbered() {
            let fate = if record.flaw != Flaw::None {
                outcome.rejects.push(index);
                "rejected"
            } else if last[&record.key] != index {
                "superseded"
            } else {
                self.exercises.extend(record.exercises.iter().cloned());
                let old = self.stored.get(&(file.lane, record.key)).cloned().unwrap_or_default();
                replaced.extend((old != record.rows).then_some((record.key, old)));
                self.write((file.lane, record.key), &record.rows)
            };
            *outcome.counts.entry(fate).or_default() += 1;
        }
        outcome.counts.insert("records", file.records.len() as u64);
        self.replaced.insert(file.lane, replaced);
        outcome
    }

    /// `file` is its lane's last.
    pub fn undo(&mut self, file: &File) -> Outcome {
        let replaced = self.replaced.remove(&file.lane).unwrap();
        for (key, rows) in &replaced {
            self.write((file.lane, *key), rows);
        }
        self.doubtful_exercises.extend(file.records.iter().flat_map(|record| record.exercises.clone()));
        let count = replaced.len() as u64;
        Outcome { counts: [("records", count), ("updated", count)].into(), rejects: Vec::new() }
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
