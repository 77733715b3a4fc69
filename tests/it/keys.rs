//! Sequences, and the indexes and rules that bear on matching.

use longshore_tests::{Stack, assert_counts};

const NEXT: &str = "insert into t default values returning id";

#[test]
fn an_id_at_the_end_of_a_sequence_does_not_exhaust_it() {
    let stack = Stack::start("create sequence wide; create sequence short maxvalue 100");
    for id in ["serial", "int default nextval('wide')", "int default nextval('short')"] {
        stack.sql(&format!(
            "drop table if exists t; create table t (id {id} primary key, n int check (n > 0))"
        ));
        let import = stack.load("table=t", "id,n\n7,1\n2147483647,0\n");
        assert_counts(&import, &[("inserted", 1), ("rejected", 1)]);
        assert_eq!(stack.rows(NEXT), ["8"], "{id}");
    }
}

#[test]
fn a_sequence_behind_a_numeric_column_moves() {
    let stack =
        Stack::start("create sequence s; create table t (id numeric primary key default nextval('s'))");
    assert_counts(&stack.load("table=t", "id\n3\n1200000000\n1e30\nNaN\n-5\n"), &[("inserted", 5)]);
    assert_eq!(stack.rows(NEXT), ["1200000001"]);
}

#[test]
fn a_descending_sequence_moves_down_and_never_back() {
    let stack =
        Stack::start("create table t (id int generated always as identity (increment -1) primary key)");
    stack.load("table=t&chunk_records=1", "id\n-1\n-9\n-4\n5\n");
    assert_eq!(stack.rows(NEXT), ["-10"]);
    stack.load("table=t", "id\n-2\n");
    assert_eq!(stack.rows(NEXT), ["-11"]);
}

#[test]
fn the_warning_of_no_key_names_a_partial_index() {
    let stack = Stack::start(
        "create table t (a int, b int, gone bool); create unique index live on t (a, b) where gone is null",
    );
    let warnings = stack.load("table=t", "a,b\n1,2\n")["warnings"].to_string();
    assert!(["partial", "live", "key=a,b"].iter().all(|word| warnings.contains(word)), "{warnings}");
    assert_counts(&stack.load("table=t&key=a,b", "a,b\n1,2\n"), &[("unchanged", 1)]);
}
