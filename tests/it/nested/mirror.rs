//! `mode=mirror`.

use longshore_tests::{Stack, assert_counts, assert_failed};
use serde_json::json;

use super::{ALL_SETS, WORKOUTS, assert_rows, ndjson, session, with_target, workouts};
use crate::{ALL_PEOPLE, PEOPLE, people};

const MIRROR: &str = "table=people&mode=mirror";

#[test]
fn a_mirror_deletes_what_the_file_lacks_but_not_the_rows_of_its_rejects() {
    let stack = Stack::start(PEOPLE);
    stack.load("table=people", people(5));
    let file = "id,age\n1,1\n2,old\n3,-3\n6,6\n";
    assert_rows(&stack.load(&format!("{MIRROR}&dry_run=true"), file), "people", [1, 0, 2]);
    assert_eq!(stack.count("people"), 5);
    let import = stack.load(&format!("{MIRROR}&chunk_records=1"), file);
    assert_counts(&import, &[("inserted", 1), ("unchanged", 1), ("rejected", 2)]);
    assert_rows(&import, "people", [1, 0, 2]);
    assert_eq!(stack.rows(ALL_PEOPLE), ["1|Person 1|1", "2|Person 2|2", "3|Person 3|3", "6|NULL|6"]);
}

#[test]
fn an_empty_cut_or_unreadable_file_changes_nothing() {
    let stack = Stack::start(PEOPLE);
    stack.load("table=people", people(5));
    let before = stack.rows(ALL_PEOPLE);
    for (options, file) in [
        ("", "id,age\n1,9\n2,9\n"),
        ("&max_deletes=0", "id,age\n1,9\n2,9\n3,9\n4,9\n"),
        ("&max_deletes=100%25", ""),
        ("&max_deletes=100%25", "id,age\n"),
        ("&max_deletes=100%25", "[]"),
        ("&max_deletes=100%25", "[{\"id\": 1, \"age\": 9},"),
        ("&max_deletes=100%25", "{\"id\": 1, \"age\": 9}\n{\"id\": 2, \"a"),
        ("&max_deletes=100%25", "id,name,age\n1,A,9\n2,B"),
        ("&max_deletes=100%25", "id,age\n1,9\ntwo,9\n"),
        ("&max_deletes=100%25", "id,age\n1,-1\n"),
        ("&max_deletes=100%25", "id,age\n1,old\n"),
        ("&max_deletes=100%25", "name\nA\n"),
    ] {
        assert_failed(&stack.load(&format!("{MIRROR}{options}"), file), &[]);
        assert_eq!(stack.rows(ALL_PEOPLE), before, "after {file:?}");
    }
    assert_rows(&stack.load(&format!("{MIRROR}&max_deletes=4"), people(1)), "people", [0, 0, 4]);
}

#[test]
fn a_mirror_takes_children_with_it_and_counts_its_share_in_scope() {
    let stack = workouts();
    let file =
        |ids: &[&str]| ndjson(&ids.iter().map(|id| session(id, &[("Squat", &[1, 2])])).collect::<Vec<_>>());
    stack.load("target=workouts&param.user_id=8", file(&["a", "b", "c", "d"]));
    stack.load(WORKOUTS, file(&["a", "b", "c"]));
    let mirror = format!("{WORKOUTS}&mode=mirror");
    assert_failed(&stack.load(&mirror, file(&["a"])), &["2 of 3", "max_deletes"]);
    let import = stack.load(&mirror, file(&["a", "c"]));
    assert_rows(&import, "sessions", [0, 0, 1]);
    assert_rows(&import, "sets", [0, 0, 2]);
    assert_eq!(stack.rows(ALL_SETS).len(), 12);
    assert_eq!(stack.rows("select user_id, sets from user_stats order by 1"), ["7|4", "8|8"]);
}

#[test]
fn a_row_that_cannot_be_deleted_fails_the_mirror() {
    for timing in ["", "deferrable initially deferred"] {
        let stack =
            Stack::start(&format!("{PEOPLE} create table pets (owner integer references people {timing})"));
        stack.load("table=people", people(3));
        stack.sql("insert into pets values (3)");
        let import = stack.load(MIRROR, "id,age\n1,9\n2,9\n");
        assert_failed(&import, &["cannot be deleted", "pets"]);
        assert_eq!(stack.rows("select age from people order by id"), ["1", "2", "3"]);
    }
}

#[test]
fn a_mirror_moves_rows_to_a_new_parent_before_deleting_the_old() {
    let stack = Stack::start(
        "create table staff (id integer primary key, boss integer references staff);
         insert into staff values (1, null), (2, 1)",
    );
    assert_rows(&stack.load("table=staff&mode=mirror", "id,boss\n2,3\n3,\n"), "staff", [1, 1, 1]);
    assert_eq!(stack.rows("table staff order by id"), ["2|3", "3|NULL"]);
}

#[test]
fn a_mirror_keeps_children_that_share_the_root_table() {
    let stack = with_target(
        "create table menu (id integer primary key, parent integer references menu);
         insert into menu values (1, null), (2, 1), (3, null), (4, 3), (5, null)",
        "table = 'menu'\nchildren.items.table = 'menu'",
    );
    let file = ndjson(&[json!({"id": 1, "items": [{"id": 2}, {"id": 6}]}), json!({"id": 5})]);
    stack.load("target=t&mode=mirror&max_deletes=100%25", file);
    assert_eq!(stack.rows("table menu order by id"), ["1|NULL", "2|1", "5|NULL", "6|1"]);
}
