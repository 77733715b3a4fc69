//! What a journal holds of each row, and what an undo does with it.

mod beside_an_application;
mod cascades;
mod conflicts;
mod gaps;

use longshore_tests::{Import, Stack, assert_counts};
use serde_json::Value;

use super::asking::{follow, id};

fn undo(stack: &Stack, import: &Import) -> Import {
    follow(stack, import, "undo")
}

/// Every row of these tables.
fn contents(stack: &Stack, tables: &[&str]) -> Vec<Vec<String>> {
    tables.iter().map(|table| stack.rows(&format!("select t::text from {table} t order by 1"))).collect()
}

/// Undoes what `write` imports, and then that undo, and requires the tables to be as they were each time.
#[track_caller]
fn assert_reversible(stack: &Stack, tables: &[&str], records: u64, write: impl FnOnce() -> Import) -> Import {
    let before = contents(stack, tables);
    let import = write();
    let after = contents(stack, tables);
    assert_ne!(before, after, "{import}");
    let undone = undo(stack, &import);
    assert_counts(&undone, &[("updated", records)]);
    assert!(contents(stack, tables) == before, "the undo left {:?}", contents(stack, tables));
    assert_counts(&undo(stack, &undone), &[("updated", records)]);
    assert!(contents(stack, tables) == after, "undoing the undo left {:?}", contents(stack, tables));
    import
}

/// Each as `action line old new`, with no quotation marks.
fn changes(stack: &Stack, import: &Import, query: &str) -> Vec<String> {
    let short = |line: &str| {
        let change: Value = serde_json::from_str(line).unwrap();
        ["action", "line", "old", "new"].map(|name| change[name].to_string()).join(" ").replace('"', "")
    };
    stack
        .get(&format!("/v1/imports/{}/changes?{query}", id(import)))
        .assert_status(200)
        .text()
        .lines()
        .map(short)
        .collect()
}

/// Each as `code: message`.
fn reasons(stack: &Stack, undo: &Import) -> Vec<String> {
    let reason = |reject: &Value| {
        format!("{}: {}", reject["code"].as_str().unwrap(), reject["message"].as_str().unwrap())
    };
    stack.rejects(undo).iter().map(reason).collect()
}

#[track_caller]
fn assert_reasons(stack: &Stack, undo: &Import, expected: &[&[&str]]) {
    let reasons = reasons(stack, undo);
    let fits = |(reason, words): (&String, &&[&str])| words.iter().all(|word| reason.contains(word));
    assert!(reasons.len() == expected.len() && reasons.iter().zip(expected).all(fits), "{reasons:#?}");
}

fn warnings(import: &Import) -> Vec<&str> {
    import["warnings"].as_array().unwrap().iter().map(|warning| warning["code"].as_str().unwrap()).collect()
}

#[test]
fn a_bpchar_of_no_set_length_keeps_its_trailing_spaces() {
    for key in ["int", "text"] {
        let stack = Stack::start(&format!(
            "create domain code as bpchar; create table t (id {key} primary key, a bpchar, b code);
             insert into t values (1, 'a  ', 'b '), (2, 'a', 'b'), (3, 'a ', 'b '), (4, ' ', null)"
        ));
        let file = "id,a,b\n1,z,\n2,\"z \",\"y  \"\n3,a,b\n";
        let import =
            assert_reversible(&stack, &["t"], 4, || stack.load("table=t&mode=mirror&max_deletes=1", file));
        assert_counts(&import, &[("updated", 3)]);
    }
}
