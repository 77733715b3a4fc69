//! One import's writes, beside what its file asked for and what it reported.

use std::collections::{BTreeMap, HashSet};

use longshore_tests::Import;

use super::files::{ANY_FILE, File, Record, Scope};
use super::trace::{Trace, Version, Write};
use crate::chaos::verdict::compare;

pub struct Case<'a> {
    /// For a removal or an undo, that of the import which it follows.
    pub file: &'a File,
    pub removal_of: Option<&'a str>,
    pub undone: Option<Import>,
    pub import: &'a Import,
    pub trace: &'a Trace,
}

impl Case<'_> {
    pub fn kind(&self) -> &'static str {
        match (self.removal_of, self.file.max_deletes) {
            _ if self.undone.is_some() => "undo",
            (Some(_), _) => "removal",
            (None, Some(_)) => "mirror",
            (None, None) => "upsert",
        }
    }

    fn records(&self) -> &[Record] {
        if self.removal_of.is_some() { &[] } else { &self.file.records }
    }

    fn notes(&self) -> impl Iterator<Item = (&String, &String)> {
        self.records().iter().flat_map(|record| &record.notes)
    }

    fn writes(&self, operation: &str) -> impl Iterator<Item = &Write> {
        self.trace.writes.iter().filter(move |write| write.operation == operation)
    }

    fn is_root(&self, path: &str) -> bool {
        self.file.scope.root_of(path).is_some_and(|root| root == path)
    }

    fn should_delete(&self, path: &str, inserted_by: &str) -> bool {
        let root = self.file.scope.root_of(path);
        if let Some(removed) = self.removal_of {
            let is_line = path.split('/').count() == 4;
            let goes_with_its_order = self.writes("delete").any(|write| Some(&write.path) == root.as_ref());
            // A line has no scope of its own: it goes by its `import_id`, wherever its order has moved.
            return match is_line {
                true => inserted_by == removed || goes_with_its_order,
                false => inserted_by == removed && root.is_some(),
            };
        }
        let Some(root) = root else { return false };
        match self.records().iter().find(|record| record.path == root) {
            Some(record) => !record.notes.is_empty() && !record.notes.contains_key(path),
            None => self.file.max_deletes.is_some(),
        }
    }

    pub fn wrong_writes(&self) -> Vec<String> {
        let (mut found, mut written) = (Vec::new(), HashSet::new());
        for Write { path, note, .. } in self.writes("insert").chain(self.writes("update")) {
            if !self.notes().any(|asked| asked == (path, note)) {
                found.push(format!("misplaced: row {path} was given {note:?}"));
            } else if !written.insert(path) {
                found.push(format!("doubled: row {path} was written twice"));
            }
        }
        let wrong =
            self.writes("delete").filter(|write| !self.should_delete(&write.path, &write.inserted_by));
        found.extend(wrong.map(|write| format!("wrongly deleted: row {}", write.path)));
        let deleted = self.writes("delete").filter(|write| self.is_root(&write.path)).count();
        if let Some(most) = self.file.max_deletes.filter(|&most| self.removal_of.is_none() && deleted > most)
        {
            found.push(format!("too many deletes: {deleted}, with max_deletes={most}"));
        }
        found
    }

    /// `before` has the rows that the previous import in this scope left.
    pub fn missing_writes(&self, before: &HashSet<Version>) -> Vec<String> {
        let is_written = |path, note| self.trace.writes.iter().any(|w| (&w.path, &w.note) == (path, note));
        let lost =
            self.notes().filter(|(path, note)| !note.starts_with(ANY_FILE) && !is_written(*path, *note));
        // Of a row that the application wrote meanwhile, nobody can say whether the import should have seen it.
        let left = self
            .trace
            .remaining
            .intersection(before)
            .filter(|row| self.should_delete(&row.path, &row.inserted_by));
        let lost = lost.map(|(path, _)| format!("lost: row {path} was not written"));
        lost.chain(left.map(|row| format!("lost: row {} was not deleted", row.path))).collect()
    }

    pub fn counts(&self) -> [(&'static str, usize); 4] {
        let records = self.records().len();
        let rejected = self.records().iter().filter(|record| record.notes.is_empty()).count();
        let inserted = self.writes("insert").filter(|write| self.is_root(&write.path)).count();
        let updated = (records - rejected).saturating_sub(inserted);
        [("records", records), ("rejected", rejected), ("inserted", inserted), ("updated", updated)]
    }

    /// Its records are the root rows that the undone import wrote or deleted.
    pub fn counts_of_undo(&self, undone: &Import, rejected: usize) -> [(&'static str, usize); 4] {
        let deleted = &undone["tables"]["public.orders"]["deleted"];
        let counts = [&undone["counts"]["inserted"], &undone["counts"]["updated"], deleted];
        let records = counts.iter().filter_map(|count| count.as_u64()).sum::<u64>() as usize;
        let roots = self.trace.writes.iter().map(|write| self.file.scope.root_of(&write.path));
        let updated = roots.collect::<HashSet<_>>().len();
        let unchanged = records.saturating_sub(updated + rejected);
        [("records", records), ("rejected", rejected), ("updated", updated), ("unchanged", unchanged)]
    }

    pub fn wrong_counts(&self, counts: &[(&str, usize)]) -> Vec<String> {
        let mut expected: BTreeMap<_, _> =
            counts.iter().map(|&(name, count)| (name.to_owned(), count)).collect();
        for Write { table, operation, .. } in &self.trace.writes {
            *expected.entry(format!("public.{table} {}ed", operation.trim_end_matches('e'))).or_default() +=
                1;
        }
        let expected = expected.iter().filter(|(_, count)| **count > 0);

        let mut reported = Vec::new();
        let tables =
            self.import["tables"].as_object().unwrap().iter().map(|(name, c)| (format!("{name} "), c));
        for (table, counts) in tables.chain([(String::new(), &self.import["counts"])]) {
            let counts = counts.as_object().unwrap().iter().filter(|(_, count)| **count != 0);
            reported.extend(counts.map(|(name, count)| format!("{table}{name} {count}")));
        }
        let counts = compare("counts", reported, expected.map(|(name, count)| format!("{name} {count}")));
        let calls = self.trace.calls_of_finalize;
        counts.into_iter().chain((calls != 1).then(|| format!("finalize was called {calls} times"))).collect()
    }

    /// The application may add too many rows for a mirror, or a line to an order that is being deleted.
    pub fn wrong_failure(&self) -> Option<String> {
        let is_excused = match (self.kind(), self.import["error"]["code"].as_str()) {
            ("mirror", Some("too_many_deletes")) => true,
            ("mirror" | "removal", Some("delete_refused")) => self.file.scope != Scope::Stock,
            _ => false,
        };
        match (is_excused, self.trace.writes.len()) {
            (true, 0) => None,
            (true, writes) => Some(format!("it failed, but {writes} of its writes were kept")),
            (false, _) => Some(format!("it has not completed: {}", self.import)),
        }
    }
}
