//! Tables that refer to each other.

use longshore_tests::{Stack, assert_counts, assert_failed, zip};

use crate::undo::asking::follow;

const BOTH: &str = "select (select string_agg(id || '>' || boss, ' ' order by id) from stores),
    (select string_agg(id || '>' || store, ' ' order by id) from staff)";

fn tables(schema: &str, boss: &str, key: &str) -> String {
    format!(
        "create schema {schema}; set search_path = {schema};
         create table stores (id integer primary key, boss integer {boss});
         create table staff (id integer primary key, store integer not null references stores, age integer check (age > 0));
         alter table stores add constraint has_boss foreign key (boss) references staff {key};"
    )
}

fn files(stores: &str, staff: &str) -> Vec<u8> {
    zip(&[("stores.csv", format!("id,boss\n{stores}")), ("staff.csv", format!("id,store,age\n{staff}"))])
}

#[test]
fn a_nullable_or_deferrable_key_lets_a_cycle_land_and_no_record_lands_in_part() {
    let schemas = [
        ("nullable", "", ""),
        ("postponed", "not null", "deferrable"),
        ("acting", "", "on delete set null deferrable"),
    ];
    let stack = Stack::start(&schemas.map(|(schema, boss, key)| tables(schema, boss, key)).concat());
    for (schema, ..) in schemas {
        let rows = || stack.rows(&format!("set search_path = {schema}; {BOTH}"));
        let query = format!("schema={schema}&chunk_records=1");
        // Store 2's boss is refused, so the store is too, and then its other member.
        let flawed = files("1,7\n2,8\n", "7,1,30\n8,2,0\n9,2,40\n");
        for options in ["&dry_run=true", ""] {
            assert_counts(
                &stack.load(&format!("{query}{options}"), &flawed),
                &[("inserted", 2), ("rejected", 3)],
            );
        }
        assert_eq!(rows(), ["1>7|7>1"], "{schema}");
        let sound = files("1,9\n2,8\n", "7,1,30\n8,2,20\n9,2,40\n");
        let second = stack.load(&query, &sound);
        assert_counts(&second, &[("inserted", 3), ("updated", 1), ("unchanged", 1)]);
        assert_eq!(rows(), ["1>9 2>8|7>1 8>2 9>2"], "{schema}");
        assert_counts(&stack.load(&query, &sound), &[("unchanged", 5)]);
        assert_eq!(follow(&stack, &second, "undo")["counts"]["rejected"], 0);
        assert_eq!(rows(), ["1>7|7>1"], "{schema}");
    }
}

#[test]
fn a_cycle_that_cannot_land_is_named() {
    let stack = Stack::start(&tables("strict", "not null", ""));
    let import = stack.load("schema=strict", files("1,7\n", "7,1,30\n"));
    assert_failed(&import, &["cycle", "stores", "staff", "has_boss", "DEFERRABLE"]);
}

#[test]
fn a_mirror_deletes_a_chain_that_crosses_the_cycle() {
    let stack = Stack::start(&tables("shop", "", ""));
    stack.load("schema=shop", files("1,1\n2,2\n", "1,1,30\n2,1,30\n3,2,30\n"));
    // Store 2 can go once its member has moved, and its boss only after that.
    let mirror = stack.load("schema=shop&mode=mirror", files("1,1\n", "1,1,30\n3,1,30\n"));
    assert_counts(&mirror, &[("updated", 1), ("unchanged", 2)]);
    assert_eq!(stack.rows(&format!("set search_path = shop; {BOTH}")), ["1>1|1>1 3>1"]);
}
