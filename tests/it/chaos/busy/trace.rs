//! What the triggers and `finalize` recorded, by import.

use std::collections::{HashMap, HashSet};

use longshore_tests::Stack;

use crate::chaos::verdict::texts;

#[derive(Debug)]
pub struct Write {
    pub table: String,
    /// `insert`, `update` or `delete`.
    pub operation: String,
    pub path: String,
    /// As written. Empty for a delete.
    pub note: String,
    /// The row's `import_id` before the write.
    pub inserted_by: String,
}

#[derive(PartialEq, Eq, Hash)]
pub struct Version {
    pub path: String,
    xmin: String,
    pub inserted_by: String,
}

#[derive(Default)]
pub struct Trace {
    pub writes: Vec<Write>,
    pub calls_of_finalize: usize,
    /// The rows in its scope as it ended.
    pub remaining: HashSet<Version>,
}

/// By the import's id. Writes that no import accounts for are under the empty one.
pub fn read(stack: &Stack) -> HashMap<String, Trace> {
    let mut traces = HashMap::<_, Trace>::new();
    // A transaction is an import's if it calls its `finalize`, or else writes a note with its file's name.
    let writes = stack.sql(
        "with owners as (
             select transaction, import from endings
             union select transaction, id from trace
                 join longshore.imports on filename = split_part(note, ' ', 1)
                     and removal_of is null and undo_of is null
                 where transaction not in (select transaction from endings))
         select import, relation, operation, path, note, import_id
         from trace left join owners using (transaction)",
    );
    for [import, table, operation, path, note, inserted_by] in writes.into_iter().map(texts) {
        traces.entry(import).or_default().writes.push(Write { table, operation, path, note, inserted_by });
    }
    for import in stack.rows("select import from endings") {
        traces.entry(import).or_default().calls_of_finalize += 1;
    }
    for [import, path, xmin, inserted_by] in stack.sql("table remaining").into_iter().map(texts) {
        traces.entry(import).or_default().remaining.insert(Version { path, xmin, inserted_by });
    }
    traces
}
