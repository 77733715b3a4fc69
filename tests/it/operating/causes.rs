//! Rejects grouped by cause.

use longshore_tests::{Import, Stack};
use serde_json::{Value, json};

use crate::{PEOPLE, people};

fn causes(stack: &Stack, import: &Import) -> Value {
    stack
        .get(&format!("/v1/imports/{}/rejects/causes", import["id"].as_str().unwrap()))
        .assert_status(200)
        .json()
}

fn summary(causes: &Value) -> Value {
    let row = |cause: &Value| json!([cause["code"], cause["column"], cause["constraint"], cause["count"]]);
    causes["items"].as_array().unwrap().iter().map(row).collect()
}

#[test]
fn two_constraints_on_one_column_are_two_causes_in_any_commit() {
    let stack = Stack::start(
        "create table sizes (n integer primary key); insert into sizes values (5), (6);
         create table stocked (n integer primary key); insert into stocked values (5);
         create table parts (
             id integer primary key,
             qty integer constraint low check (qty > 0) constraint high check (qty < 10),
             size integer constraint known references sizes constraint sold references stocked
         )",
    );
    let kinds = [("1,5", 2), ("x,5", 1), ("0,5", 5), ("10,5", 4), ("1,7", 3), ("1,6", 2)];
    let rows = kinds.iter().flat_map(|&(row, times)| std::iter::repeat_n(row, times)).zip(1..);
    let file = rows.fold("id,qty,size\n".to_owned(), |file, (row, id)| file + &format!("{id},{row}\n"));
    for options in ["dry_run=true", "chunk_records=4"] {
        let import = stack.load(&format!("table=parts&{options}"), &file);
        let causes = causes(&stack, &import);
        let expected = json!([
            ["check", "qty", "low", 5],
            ["check", "qty", "high", 4],
            ["foreign_key", "size", "known", 3],
            ["foreign_key", "size", "sold", 2],
            ["invalid_value", "qty", null, 1],
        ]);
        assert_eq!(
            (summary(&causes), &causes["counted"], &causes["more"]),
            (expected, &json!(15), &json!(false))
        );
        let example = |reject: &Value| json!({"index": reject["index"], "line": reject["line"], "message": reject["message"]});
        let examples: Value = stack.rejects(&import)[1..4].iter().map(example).collect();
        assert_eq!(causes["items"][0]["examples"], examples);
    }
}

#[test]
fn positions_in_a_nested_record_do_not_split_a_cause() {
    let stack = Stack::start(
        "create table orders (id integer primary key);
         create table items (order_id integer references orders, qty integer)",
    );
    stack.target("orders", "name = 'orders'\ntable = 'orders'\n[children.items]\ntable = 'items'");
    let file =
        r#"[{"id": 1, "items": [{"qty": "x"}]}, {"id": 2, "items": [{"qty": 1}, {"qty": "y"}]}, {"id": 3}]"#;
    let import = stack.load("target=orders", file);
    assert_eq!(summary(&causes(&stack, &import)), json!([["invalid_value", "items[].qty", null, 2]]));
}

#[test]
fn a_cause_offers_the_option_that_its_messages_name() {
    let stack = Stack::start("create table people (id integer, born date, height numeric)");
    for (query, file, offered) in [
        ("", r#"{"id": 1, "colour": "red"}"#, json!([["unknown_columns", "ignore"]])),
        ("", r#"{"born": "never", "colour": "red"}"#, json!([[null, null]])),
        ("&date_order=dmy", "born,id\n25/03/24,1\nnever,2\n", json!([["years_from", "1950"], [null, null]])),
        ("&date_order=mdy", "born,id\n25/03/2024,1\n", json!([["date_order", "dmy"]])),
        ("&decimal=,", "height,id\n1.5,1\n", json!([["decimal", "."]])),
        ("", "id\n1\n2\n1,5\n", json!([["delimiter", "comma"]])),
    ] {
        let causes = causes(&stack, &stack.load(&format!("table=people{query}"), file));
        let first = |cause: &Value| json!([cause["options"][0]["name"], cause["options"][0]["values"][0]]);
        assert_eq!(
            causes["items"].as_array().unwrap().iter().map(first).collect::<Value>(),
            offered,
            "{causes}"
        );
    }
}

#[test]
fn the_answer_is_bounded_and_says_when_it_is_cut() {
    let stack = Stack::start(PEOPLE);
    let import = stack.load("table=people", people(1));
    let names = json!({"id": "id", "name": "name", "age": "age"});
    assert_eq!(
        causes(&stack, &import),
        json!({"items": [], "counted": 0, "more": false, "csv": true, "fields": names, "header": ["id", "name", "age"]})
    );
    for (rejects, kinds, shown, counted, more) in
        [(50, 50, 50, 50, false), (51, 51, 50, 51, true), (100_001, 2, 2, 100_000, true)]
    {
        stack.sql(&format!(
            "delete from longshore.rejects;
             insert into longshore.rejects select id, n, n, 'check', 'c' || n % {kinds}, 'No.'
             from longshore.imports, generate_series(1, {rejects}) n"
        ));
        let causes = causes(&stack, &import);
        let found = json!([causes["items"].as_array().unwrap().len(), causes["counted"], causes["more"]]);
        assert_eq!(found, json!([shown, counted, more]));
    }
}
