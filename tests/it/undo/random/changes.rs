//! Comparing an import's `changes` with what really became of the tables.

use std::collections::BTreeMap;

use longshore_tests::{Import, Stack};
use serde_json::Value;

use super::tables::{Cells, Row, Table, Tables, cells};

/// PostgreSQL works this column out, so no change need show it.
const GENERATED: &str = "generated";
/// No file fills these, so an insert need not show them.
const UNFILLED: [&str; 4] = ["seen", "second_id", "slug", "is_deleted"];

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Change {
    pub table: String,
    pub action: String,
    pub line: Option<u64>,
    pub key: Cells,
    pub old: Cells,
    pub new: Cells,
}

fn get(stack: &Stack, import: &Import, path: &str) -> String {
    stack.get(&format!("/v1/imports/{}/{path}", import["id"].as_str().unwrap())).assert_status(200).text()
}

pub fn read(stack: &Stack, import: &Import) -> Vec<Change> {
    let change = |line| {
        let line = cells(line);
        Change {
            table: line["table"].trim_matches('"').strip_prefix("public.").unwrap().to_owned(),
            action: line["action"].trim_matches('"').to_owned(),
            line: line["line"].parse().ok(),
            key: cells(&line["key"]),
            old: cells(&line["old"]),
            new: cells(&line["new"]),
        }
    };
    get(stack, import, "changes").lines().map(change).collect()
}

/// In order, and without the ids and times that are drawn anew on each run.
pub fn comparable(changes: &[Change], before: &Tables) -> Vec<Change> {
    let mut changes = changes.to_vec();
    for Change { table, key, old, new, .. } in &mut changes {
        for (column, value) in key.iter_mut().chain(old).chain(new) {
            let is_drawn = column == "id" || column.ends_with("_id") || column.ends_with("_at");
            let is_stored = before.0[table].rows.values().any(|row| row.cells[column] == *value);
            if is_drawn && !is_stored && value != "null" {
                *value = "new".to_owned();
            }
        }
    }
    changes.sort();
    changes
}

/// The changes lead from `before` to `after`, and the summary counts them. Gives them.
pub fn assert_true(stack: &Stack, import: &Import, before: &Tables, after: &Tables) -> Vec<Change> {
    let changes = read(stack, import);
    let (mut tables, mut counts) = (before.clone(), BTreeMap::<String, u64>::new());
    for change in &changes {
        let mut count =
            |what: String| *counts.entry(format!("public.{} {what}", change.table)).or_default() += 1;
        count(format!("{}ed", change.action.trim_end_matches('e')));
        let last = replay(change, tables.0.get_mut(&change.table).unwrap(), &after.0[&change.table]);
        for (column, value) in change.new.iter().filter(|_| change.action == "update") {
            count(format!("{column} changed"));
            if value == "null" && last.is_none_or(|row| row.nulls.contains(column)) {
                count(format!("{column} cleared"));
            }
        }
    }
    for (name, table) in &tables.0 {
        let real = &after.0[name].rows;
        assert!(table.rows.keys().eq(real.keys()), "the changes leave other rows in {name}: {changes:#?}");
        for (row, real) in table.rows.values().zip(real.values()) {
            let missed = missed(&row.cells, real);
            assert!(missed.is_empty(), "no change shows {missed:?} of {name} {:?}: {changes:#?}", real.cells);
        }
    }
    assert_eq!(summary(stack, import), counts, "the summary, and the changes");
    changes
}

/// Makes one change to `table`. Gives the row as it really ended, if it is still there.
fn replay<'a>(change: &Change, table: &mut Table, after: &'a Table) -> Option<&'a Row> {
    let Change { action, key, old, new, .. } = change;
    let holds =
        |row: &Cells, cells: &Cells| cells.iter().all(|(column, value)| row.get(column) == Some(value));
    assert!(!key.is_empty(), "no key: {change:?}");
    if action == "insert" {
        let identity = table.identity(new);
        assert!(old.is_empty() && holds(new, key), "{change:?}");
        assert!(
            table.rows.insert(identity.clone(), Row::of(new.clone())).is_none(),
            "it was there: {change:?}"
        );
        return after.rows.get(&identity);
    }
    // A child's key, or a marked row's, may be that of several rows.
    let changed = |row: &Row| row.cells.clone().into_iter().chain(new.clone()).collect::<Cells>();
    let fitting = table.rows.iter().filter(|(_, row)| holds(&row.cells, old) && holds(&changed(row), key));
    let best = fitting.min_by_key(|(identity, row)| {
        after.rows.get(*identity).map_or(1, |real| 2 * missed(&changed(row), real).len())
    });
    let (identity, row) = best.unwrap_or_else(|| panic!("no row held the old values of {change:?}"));
    let (identity, cells, last) = (identity.clone(), changed(row), after.rows.get(identity));
    if action == "delete" {
        assert!(
            row.cells.keys().all(|name| name == GENERATED || old.contains_key(name)),
            "not whole: {change:?}"
        );
    } else {
        let is_null = |row: &Row, column| row.nulls.contains(column);
        let differs = |column| {
            old[column] != new[column]
                || last.is_none_or(|last| is_null(last, column) != is_null(row, column))
        };
        assert!(old.keys().eq(new.keys()) && new.keys().all(differs), "no change: {change:?}");
    }
    // A delete that has new values is a mark.
    match action == "delete" && new.is_empty() {
        true => table.rows.remove(&identity).and(None),
        false => table.rows.get_mut(&identity).map(|row| row.cells = cells).and(last),
    }
}

/// The columns in which a row that the changes have made differs from the real one.
fn missed<'a>(made: &Cells, real: &'a Row) -> Vec<&'a String> {
    let differs = |column: &&String| match made.get(*column) {
        Some(value) => *value != real.cells[*column],
        None => !real.nulls.contains(*column) && !UNFILLED.contains(&column.as_str()),
    };
    real.cells.keys().filter(|column| *column != GENERATED).filter(differs).collect()
}

/// Its counts above 0, under names such as `public.items updated` and `public.items price cleared`.
fn summary(stack: &Stack, import: &Import) -> BTreeMap<String, u64> {
    let summary: Value = serde_json::from_str(&get(stack, import, "changes/summary")).unwrap();
    let mut counts = BTreeMap::new();
    for (table, own) in summary["tables"].as_object().unwrap() {
        for action in ["inserted", "updated", "deleted"] {
            counts.insert(format!("{table} {action}"), own[action].as_u64().unwrap());
        }
        for (column, own) in own["columns"].as_object().unwrap() {
            for what in ["changed", "cleared"] {
                counts.insert(format!("{table} {column} {what}"), own[what].as_u64().unwrap());
            }
        }
    }
    counts.retain(|_, count| *count > 0);
    counts
}
