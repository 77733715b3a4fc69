//! Rejects that come back alone are numbered among their original's records.

use longshore_tests::{Import, Stack, assert_counts, assert_failed};

use super::occurrence::{ENTRIES, TARGET, entries};
use crate::retention::purge;
use crate::scene::{faults, with_target};

const SECOND_IS_BAD: &str = "day,amount,kind\n2026-03-02,3,1\n2026-03-02,3,wrong\n";

fn download(stack: &Stack, import: &Import, format: &str) -> String {
    let id = import["id"].as_str().unwrap();
    stack.get(&format!("/v1/imports/{id}/rejects?format={format}")).assert_status(200).text()
}

#[test]
fn a_reject_keeps_its_number_or_comes_after_the_rest_in_every_round() {
    let stack = with_target(ENTRIES, TARGET);
    let records = [
        ("soon", "5"),
        ("2026-03-02", "1"),
        ("2026-03-02", "wrong"),
        ("2026-03-02", "3"),
        ("later", "worse"),
    ];
    let csv = records.map(|(day, kind)| format!("{day},3,{kind}\n")).concat();
    let json = records
        .map(|(day, kind)| format!("{{\"day\":\"{day}\",\"amount\":3,\"kind\":\"{kind}\"}}\n"))
        .concat();
    let csv = format!("day,amount,kind\n{csv}");
    for (file, formats) in [
        (&csv, ["csv", "ndjson"]),
        (&csv, ["ndjson", "csv"]),
        (&json, ["csv", "csv"]),
        (&json, ["ndjson", "ndjson"]),
    ] {
        stack.sql("truncate entries");
        let load = |file: &str| stack.load("target=t&chunk_records=2", file);
        let rejects = download(&stack, &load(file), formats[0]);
        // Were it real, this would take number 4.
        let trial = stack.load("target=t&dry_run=true", rejects.replace("soon", "2026-03-02"));
        assert_counts(&trial, &[("inserted", 1), ("rejected", 2)]);

        let fixed = rejects.replace("wrong", "2").replace("later", "2026-03-02");
        let second = load(&fixed);
        assert_counts(&second, &[("inserted", 1), ("rejected", 2)]);
        let again = download(&stack, &second, formats[1]).replace("soon", "2026-03-02").replace("worse", "4");
        assert_counts(&load(&again), &[("inserted", 2)]);
        assert_eq!(entries(&stack), ["3|1|1", "3|2|2", "3|3|3", "3|4|4", "3|5|5"], "{again}");

        assert_counts(&load(&again), &[("unchanged", 2)]);
        assert_counts(&load(&fixed), &[("unchanged", 1), ("rejected", 2)]);
    }
}

#[test]
fn a_name_in_the_key_may_gain_its_row_or_a_synonym_before_its_rejects_come_back() {
    let schema = "create table payees (id serial primary key, name text unique); create table aliases (name text, id int);
                  create table entries (payee_id int references payees, nth int, kind int, primary key (payee_id, nth))";
    let target = |lookup: &str| {
        format!(
            "{TARGET}\ncolumns.payee_id = {{ from = 'payee', lookup = 'payee' }}\n\
             lookups.payee = {{ table = 'payees', match = 'name', value = 'id', {lookup} }}"
        )
    };
    let stack = with_target(schema, &target("missing = 'create'"));
    let rows = || stack.rows("select nth, kind from entries order by 1");
    let first = stack.load("target=t", "payee,kind\nCafe,1\nCafe,wrong\nsoon\n");
    let fixed = download(&stack, &first, "ndjson").replace("wrong", "2");
    let fixed = fixed.replace(r#"["soon"]"#, r#"{"payee":"Cafe","kind":"3"}"#);
    assert_counts(&stack.load("target=t", fixed), &[("inserted", 2)]);
    assert_eq!(rows(), ["1|1", "2|2", "3|3"]);

    stack.sql("truncate entries");
    let synonyms = "synonyms = { table = 'aliases', match = 'name', value = 'id' }";
    stack.target("t", &format!("name = 't'\n{}", target(synonyms)));
    let rejects = download(&stack, &stack.load("target=t", "payee,kind\nCaffe,2\nCafe,1\n"), "csv");
    stack.sql("insert into aliases select 'Caffe', id from payees");
    for outcome in ["inserted", "unchanged"] {
        assert_counts(&stack.load("target=t", &rejects), &[(outcome, 1)]);
        assert_eq!(rows(), ["1|1", "2|2"]);
    }
}

#[test]
fn rejects_that_cannot_be_placed_write_nothing() {
    let stack = with_target(ENTRIES, TARGET);
    stack.target("other", &format!("name = 'other'\n{TARGET}"));
    let sheet = || download(&stack, &stack.load("target=t", SECOND_IS_BAD), "csv").replace("wrong", "2");
    let (fixed, another) = (sheet(), sheet());
    let row = |sheet: &str| sheet.split_once('\n').unwrap().1.to_owned();

    assert_failed(&stack.load("target=t", fixed.clone() + &row(&another)), &["each file apart"]);
    assert_failed(&stack.load("target=t", fixed.clone() + &row(&fixed)), &["Record 2", "twice"]);
    assert_failed(&stack.load("target=other", &fixed), &["another target", "whole file"]);
    assert_failed(&stack.load("target=t", "day,amount,_line,_error\n2026-03-02,3,3,No.\n"), &["_index"]);
    let unnamed = stack.load("target=t", fixed.replace("import=", "") + "2026-03-02,3,9,,,\n");
    assert_eq!(faults(&stack, &unnamed), ["1 invalid_value -", "2 invalid_value -"]);
    // Nor do they become records of their own when they are rejected again.
    assert_eq!(faults(&stack, &stack.load("target=t", download(&stack, &unnamed, "csv"))).len(), 2);

    stack.sql("alter table entries alter amount type float8");
    assert_failed(&stack.load("target=t", &fixed), &["types", "whole file"]);
    stack.sql("alter table entries alter amount type numeric");

    stack.sql("update longshore.imports set finished_at = finished_at - interval '1 year'");
    purge(&stack);
    assert_eq!(stack.count("longshore.occurrences"), 0);
    assert_failed(&stack.load("target=t", &fixed), &["purged", "whole file"]);
    assert_eq!(entries(&stack), ["3|1|1"]);
}

#[test]
fn rejects_keep_their_numbers_with_no_server() {
    let stack = Stack::migrated(ENTRIES);
    stack.file("t.toml", format!("name = 't'\n{TARGET}"));
    stack.cli(&["target", "apply", "t.toml"]).assert_code(0);
    stack.file("entries.csv", SECOND_IS_BAD);
    let import = stack.cli(&["import", "--target", "t", "entries.csv", "--json"]).assert_code(3).json();
    let rejects = stack.cli(&["rejects", import["id"].as_str().unwrap(), "--format", "csv"]).assert_code(0);
    stack.file("fixed.csv", rejects.text().replace("wrong", "2"));
    stack.cli(&["import", "--target", "t", "fixed.csv"]).assert_code(0);
    assert_eq!(entries(&stack), ["3|1|1", "3|2|2"]);
}
