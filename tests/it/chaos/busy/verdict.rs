//! Comparing each import's writes with what its file asked for, and with what it reported.

use std::collections::{BTreeMap, HashMap, HashSet};

use longshore_tests::{Import, Stack};

use super::clients::Sent;
use super::files::{ANY_FILE, File, Record, Scope};
use super::journal::{self, Trace, Version, Write, texts};
use crate::chaos::verdict::compare;

pub fn differences(stack: &Stack, sent: &[Sent]) -> Vec<String> {
    let files: HashMap<_, _> =
        sent.iter().flat_map(|sent| &sent.files).map(|file| (&file.name, file)).collect();
    let mut traces = journal::read(stack);
    let (mut found, mut outcomes, mut writes) = (Vec::new(), BTreeMap::<_, u32>::new(), 0);
    let mut unseen: HashSet<_> = sent.iter().flat_map(|sent| &sent.answered).collect();
    let mut before = HashMap::<Scope, HashSet<Version>>::new();
    // Only the ledger knows which of the unanswered requests were accepted.
    let accepted = stack.sql(
        "select i.id, i.removal_of, upload.filename
         from longshore.imports i join longshore.imports upload on upload.id = coalesce(i.removal_of, i.id)
         where upload.filename like 'busy-%' order by i.created_at, i.id",
    );
    for [id, removal_of, filename] in accepted.into_iter().map(texts) {
        let (import, trace) = (stack.import(&id), traces.remove(&id).unwrap_or_default());
        let removal_of = Some(removal_of.as_str()).filter(|id| !id.is_empty());
        let case = Case { file: files[&filename], removal_of, import: &import, trace: &trace };
        let outcome = import["error"]["code"].as_str().or(import["status"].as_str()).unwrap();
        *outcomes.entry(format!("{} {outcome}", case.kind())).or_default() += 1;
        writes += trace.writes.len();
        unseen.remove(&id);

        let (scope, is_completed) = (case.file.scope, import["status"] == "completed");
        let mut faults = case.wrong_writes();
        if is_completed {
            faults.extend(case.missing_writes(before.entry(scope).or_default()));
            faults.extend(case.wrong_counts());
        } else {
            faults.extend(case.wrong_failure());
        }
        found.extend(faults.iter().map(|fault| format!("{} {id} of {filename}: {fault}", case.kind())));
        if is_completed {
            before.insert(scope, trace.remaining);
        }
    }
    found.extend(unseen.iter().map(|id| format!("lost: import {id} got a 202")));
    found.extend(
        traces.values().flat_map(|trace| &trace.writes).map(|write| format!("by no import: {write:?}")),
    );
    eprintln!("beside the application, checked {writes} writes of {outcomes:?}");
    if writes == 0 {
        found.push("no import wrote beside the application".to_owned());
    }
    found
}

/// One import.
struct Case<'a> {
    /// For a removal, that of the import which it removes.
    file: &'a File,
    removal_of: Option<&'a str>,
    import: &'a Import,
    trace: &'a Trace,
}

impl Case<'_> {
    fn kind(&self) -> &'static str {
        match (self.removal_of, self.file.max_deletes) {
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

    fn wrong_writes(&self) -> Vec<String> {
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
    fn missing_writes(&self, before: &HashSet<Version>) -> Vec<String> {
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

    fn wrong_counts(&self) -> Vec<String> {
        let records = self.records().len();
        let rejected = self.records().iter().filter(|record| record.notes.is_empty()).count();
        let inserted = self.writes("insert").filter(|write| self.is_root(&write.path)).count();
        let updated = (records - rejected).saturating_sub(inserted);
        let mut expected: BTreeMap<_, _> =
            [("records", records), ("rejected", rejected), ("inserted", inserted), ("updated", updated)]
                .map(|(name, count)| (name.to_owned(), count))
                .into();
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
    fn wrong_failure(&self) -> Option<String> {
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
