//! Modes and the other options.

use longshore_tests::{Stack, assert_counts, assert_failed};

use crate::{ALL_PEOPLE, PEOPLE, people};

#[track_caller]
fn assert_mode(mode: &str, counts: &[(&str, u64)], rows: &[&str]) {
    let stack = Stack::start(PEOPLE);
    stack.sql("insert into people values (1, 'Same', 1), (2, 'Old', 2), (9, 'Other', 9)");
    assert_counts(
        &stack.load(&format!("table=people&mode={mode}"), "id,name\n1,Same\n2,New\n3,Added\n"),
        counts,
    );
    assert_eq!(stack.rows(ALL_PEOPLE), rows);
}

#[test]
fn upsert_inserts_and_updates() {
    let rows = ["1|Same|1", "2|New|2", "3|Added|NULL", "9|Other|9"];
    assert_mode("upsert", &[("unchanged", 1), ("updated", 1), ("inserted", 1)], &rows);
}

#[test]
fn insert_skips_stored_keys() {
    assert_mode(
        "insert",
        &[("skipped", 2), ("inserted", 1)],
        &["1|Same|1", "2|Old|2", "3|Added|NULL", "9|Other|9"],
    );
}

#[test]
fn update_skips_new_keys() {
    assert_mode(
        "update",
        &[("unchanged", 1), ("updated", 1), ("skipped", 1)],
        &["1|Same|1", "2|New|2", "9|Other|9"],
    );
}

#[test]
fn append_rejects_a_stored_key() {
    assert_mode(
        "append",
        &[("rejected", 2), ("inserted", 1)],
        &["1|Same|1", "2|Old|2", "3|Added|NULL", "9|Other|9"],
    );
}

#[test]
fn with_no_key_records_are_appended_with_a_warning_unless_asked_for() {
    let stack = Stack::start("create table notes (id serial primary key, body text)");
    for (query, warnings) in [("table=notes", 1), ("table=notes&mode=append", 0)] {
        let import = stack.load(query, "body\nsame\nsame\n");
        assert_counts(&import, &[("inserted", 2)]);
        assert_eq!(import["warnings"].as_array().unwrap().len(), warnings, "{import}");
    }
    assert_eq!(stack.count("notes"), 4);
}

#[test]
fn the_key_is_the_one_named_or_the_first_that_the_file_has() {
    let stack = Stack::start(
        "create table users (id serial primary key, email text unique, badge text unique, name text);
         insert into users (email, badge) values ('a@example.com', 'A')",
    );
    assert_counts(&stack.load("table=users", "email,badge\na@example.com,B\n"), &[("updated", 1)]);
    assert_counts(&stack.load("table=users&key=badge", "email,badge\nb@example.com,B\n"), &[("updated", 1)]);
    assert_failed(&stack.load("table=users&key=badge", "email,name\nb@example.com,Bo\n"), &["badge"]);
    assert_eq!(stack.rows("table users"), ["1|b@example.com|B|NULL"]);

    let unindexed = stack.upload("table=users&key=name", "name\nBo\n");
    assert!(
        matches!(unindexed.status, 400 | 422) && unindexed.text().contains("unique"),
        "{}",
        unindexed.text()
    );
}

#[test]
fn max_rejects_is_judged_before_anything_is_written() {
    let stack = Stack::start(PEOPLE);
    let file = people(8) + "9,Bad,old\n10,Bad,old\n";
    let load = |most: &str| stack.load(&format!("table=people&chunk_records=2&max_rejects={most}"), &file);
    for most in ["0", "1", "19%25"] {
        assert_failed(&load(most), &["max_rejects"]);
        assert_eq!(stack.count("people"), 0);
    }
    assert_counts(&load("2"), &[("inserted", 8), ("rejected", 2)]);
    assert_counts(&load("20%25"), &[("unchanged", 8), ("rejected", 2)]);
}

#[test]
fn max_rejects_counts_what_the_database_refuses() {
    let stack = Stack::start(
        "create table teams (id integer primary key);
         create table members (id integer primary key, team integer references teams)",
    );
    let import = stack.load("table=members&max_rejects=0&chunk_records=1", "id,team\n1,\n2,404\n3,\n");
    assert_failed(&import, &["max_rejects"]);
    assert_eq!(import["counts"]["inserted"], stack.count("members"));
}

#[test]
fn unknown_columns_can_be_ignored() {
    let stack = Stack::start(PEOPLE);
    for file in ["id,shoe,name\n1,44,Ada\n", r#"{"id": 2, "shoe": {"eu": 44}, "name": "Bo"}"#] {
        assert_counts(&stack.load("table=people&unknown_columns=ignore", file), &[("inserted", 1)]);
    }
    assert_eq!(stack.rows(ALL_PEOPLE), ["1|Ada|NULL", "2|Bo|NULL"]);
}

#[test]
fn map_names_a_columns_field() {
    let stack = Stack::start(PEOPLE);
    let import = stack.load("table=people&map.id=No.&map.name=Known%20As", "No.,Known As,age\n1,Ada,36\n");
    assert_counts(&import, &[("inserted", 1)]);
    assert_eq!(stack.rows(ALL_PEOPLE), ["1|Ada|36"]);
}

#[test]
fn timezone_places_times_that_have_no_zone() {
    let stack =
        Stack::start("create table times (id integer primary key, instant timestamptz, wall timestamp)");
    let file =
        "id,instant,wall\n1,2024-07-01 12:00,2024-07-01 12:00\n2,2024-07-01T12:00:00Z,2024-07-01T12:00:00Z\n";
    let stored = |query| {
        stack.load(query, file);
        stack.rows("select instant, wall from times order by id")
    };
    assert_eq!(stored("table=times"), ["2024-07-01 12:00:00+00|2024-07-01 12:00:00"; 2]);
    assert_eq!(
        stored("table=times&timezone=Europe/Berlin"),
        ["2024-07-01 10:00:00+00|2024-07-01 12:00:00", "2024-07-01 12:00:00+00|2024-07-01 14:00:00"]
    );
}

#[test]
fn null_names_a_text_that_means_null() {
    let stack = Stack::start(PEOPLE);
    assert_counts(&stack.load("table=people&null=NA", "id,name,age\n1,NA,NA\n2,NAN,\n"), &[("inserted", 2)]);
    assert_eq!(stack.rows(ALL_PEOPLE), ["1|NULL|NULL", "2|NAN|NULL"]);
}

#[test]
fn concurrency_of_one_commits_chunks_in_file_order() {
    let stack =
        Stack::start("create table log (arrival serial, n integer, tx xid8 default pg_current_xact_id())");
    let file: String = (1..=30).map(|n| format!("{n}\n")).collect();
    let import = stack.load("table=log&mode=append&concurrency=1&chunk_records=3", format!("n\n{file}"));
    assert_counts(&import, &[("inserted", 30)]);
    assert_eq!(stack.count("log where (arrival - 1) / 3 <> (n - 1) / 3"), 0);
    assert_eq!(stack.rows("select count(distinct tx) from log"), ["10"]);
}
