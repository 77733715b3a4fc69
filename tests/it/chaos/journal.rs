//! Comparing each import's `changes` with a trigger's record of its writes, and each undo with what it took back.

use std::collections::HashMap;

use longshore_tests::{Session, Stack};
use serde_json::{Map, Value};

use super::verdict::compare;

pub const SCHEMA: &str = include_str!("journal.sql");

type Cells = Map<String, Value>;

/// As the trigger saw it, with whole rows.
struct Write {
    table: String,
    old: Cells,
    new: Cells,
}

pub fn differences(stack: &Stack) -> Vec<String> {
    let (mut session, mut found, mut compared, mut taken_back) = (stack.session(), Vec::new(), 0, 0);
    // Tables entries and visits have no key, and so no journal.
    let imports = stack.rows(
        "select id, undo_of from longshore.imports where coalesce(filename, '') !~ '^entries-|-visits$'",
    );
    for (id, undo_of) in imports.iter().map(|row| row.split_once('|').unwrap()) {
        let writes = writes(&mut session, id);
        compared += writes.len();
        found.extend(wrong_changes(stack, id, &writes));
        if undo_of != "NULL" {
            taken_back += writes.len();
            found.extend(wrong_undo(id, &writes, self::writes(&mut session, undo_of)));
        }
    }
    let stray = stack
        .rows("select * from audit a where relation !~ 'regions|clubs|members' and not exists (select from pages where transaction = a.transaction)");
    found.extend(compare("writes that committed with no page of a journal", stray, []));
    eprintln!("compared the journals with {compared} writes, of which undos made {taken_back}");
    found.extend((taken_back == 0).then(|| "no undo wrote anything".to_owned()));
    found
}

fn writes(session: &mut Session, import: &str) -> Vec<Write> {
    let query = format!(
        "select relation, old, new from pages join audit using (transaction) where import = '{import}'"
    );
    let row = |text: &Option<String>| {
        text.as_ref().map(|text| serde_json::from_str(text).unwrap()).unwrap_or_default()
    };
    let rows = session.sql(&query);
    rows.iter()
        .map(|own| Write { table: own[0].clone().unwrap(), old: row(&own[1]), new: row(&own[2]) })
        .collect()
}

fn wrong_changes(stack: &Stack, id: &str, writes: &[Write]) -> Option<String> {
    let response = stack.get(&format!("/v1/imports/{id}/changes"));
    if response.status != 200 {
        return Some(format!("{id} has no changes: {}", response.text()));
    }
    let (mut shown, mut keys) = (Vec::new(), HashMap::new());
    for line in response.text().lines() {
        let change: Value = serde_json::from_str(line).unwrap();
        let [table, action] = ["table", "action"].map(|name| change[name].as_str().unwrap());
        let [key, old, new] =
            ["key", "old", "new"].map(|name| change[name].as_object().cloned().unwrap_or_default());
        shown.push(describe(table, action, [&key, &old, &new]));
        keys.insert(table.to_owned(), key.keys().cloned().collect::<Vec<_>>());
    }
    let written =
        writes.iter().map(|write| write.describe(keys.get(&write.table).map_or(&[], Vec::as_slice)));
    compare(&format!("changes of {id}"), shown, written)
}

/// Each write of an undo is the reverse of one of its import's. So it finds just what the import left in the cells
/// that it changes or deletes, and never a later edit.
fn wrong_undo(id: &str, writes: &[Write], undone: Vec<Write>) -> Vec<String> {
    let identity = ["id", "tenant", "code", "sku"].map(str::to_owned);
    let mut allowed = HashMap::<_, u32>::new();
    for Write { table, old, new } in undone {
        *allowed.entry(Write { table, old: new, new: old }.describe(&identity)).or_default() += 1;
    }
    let mut is_wrong =
        |write: &String| allowed.get_mut(write).filter(|left| **left > 0).map(|left| *left -= 1).is_none();
    let wrong = writes.iter().map(|write| write.describe(&identity)).filter(|write| is_wrong(write));
    wrong.map(|write| format!("undo {id} reverses no write of its import: {write}")).take(4).collect()
}

impl Write {
    /// With those of `key` that the table has and, for an update, only the columns that changed.
    fn describe(&self, key: &[String]) -> String {
        let (action, row) = match (self.old.is_empty(), self.new.is_empty()) {
            (true, _) => ("insert", &self.new),
            (_, true) => ("delete", &self.old),
            _ => ("update", &self.new),
        };
        let only = |cells: &Cells, is_kept: &dyn Fn(&String) -> bool| {
            cells.clone().into_iter().filter(|(column, _)| is_kept(column)).collect::<Cells>()
        };
        let [old, new] = [&self.old, &self.new]
            .map(|cells| only(cells, &|column| self.old.get(column) != self.new.get(column)));
        describe(&self.table, action, [&only(row, &|column| key.contains(column)), &old, &new])
    }
}

/// With the key, the old values and the new.
fn describe(table: &str, action: &str, parts: [&Cells; 3]) -> String {
    let [key, old, new] = parts.map(|cells| {
        let mut cells: Vec<_> = cells.iter().map(|(column, value)| format!("{column}={value}")).collect();
        cells.sort();
        cells.join(" ")
    });
    format!("{table} {action} ({key}): ({old}) to ({new})")
}
