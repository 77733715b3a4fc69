//! `/changes` and its summary.

mod streaming;
mod values;

use longshore_tests::{Import, Response, Stack};
use serde_json::{Value, json};

use crate::scene::with_target;

pub const ITEMS: &str = "
    create table items (id serial primary key, sku text not null unique, name text, price numeric(8,2));
    insert into items (sku, name, price) values ('A', 'apple', 1), ('B', 'bean', 2), ('C', 'corn', 3), ('D', 'date', 4);
    create table reviews (id serial primary key, item_id int not null references items on delete cascade, body text);
    create table banners (id int primary key, item_id int references items on delete set null);
    insert into reviews (item_id, body) values (4, 'sweet'), (1, 'crisp'); insert into banners values (1, 4)";
pub const FEED: &str = "sku,name,price\nE,egg,5\nA,apple,1.5\nB,,2\nC,corn,3\n";

pub fn get(stack: &Stack, import: &Import, rest: &str) -> Response {
    stack.get(&format!("/v1/imports/{}/changes{rest}", import["id"].as_str().unwrap()))
}

#[track_caller]
fn lines(stack: &Stack, import: &Import, query: &str) -> Vec<String> {
    get(stack, import, &format!("?{query}")).assert_status(200).text().lines().map(String::from).collect()
}

/// Each as `table action line key`.
#[track_caller]
fn rows(stack: &Stack, import: &Import, query: &str) -> Vec<String> {
    let short = |line: String| {
        let change: Value = serde_json::from_str(&line).unwrap();
        let words = ["table", "action", "line", "key"].map(|name| change[name].to_string());
        words.join(" ").replace("public.", "").replace('"', "")
    };
    lines(stack, import, query).into_iter().map(short).collect()
}

#[test]
fn a_dry_run_shows_what_the_mirror_then_does() {
    let stack = Stack::start(ITEMS);
    for dry_run in [true, false] {
        stack.sql("alter sequence items_id_seq restart 5");
        let import = stack.load(&format!("table=items&mode=mirror&dry_run={dry_run}"), FEED);
        let expected = [
            r#"items","action":"delete","line":null,"key":{"sku":"D"},"old":{"id":4,"sku":"D","name":"date","price":4.00},"new":null}"#,
            r#"banners","action":"update","line":null,"key":{"id":1},"old":{"item_id":4},"new":{"item_id":null}}"#,
            r#"reviews","action":"delete","line":null,"key":{"id":1},"old":{"id":1,"item_id":4,"body":"sweet"},"new":null}"#,
            r#"items","action":"insert","line":2,"key":{"sku":"E"},"old":null,"new":{"id":5,"sku":"E","name":"egg","price":5.00}}"#,
            r#"items","action":"update","line":3,"key":{"sku":"A"},"old":{"price":1.00},"new":{"price":1.50}}"#,
            r#"items","action":"update","line":4,"key":{"sku":"B"},"old":{"name":"bean"},"new":{"name":null}}"#,
        ];
        let mut found = lines(&stack, &import, "");
        // The deletes may come before the file's rows or after them.
        found.sort_by_key(|line| !line.contains(r#""line":null"#));
        found[1..3].sort();
        assert_eq!(found, expected.map(|rest| format!(r#"{{"table":"public.{rest}"#)));

        let summary = get(&stack, &import, "/summary").assert_status(200).json();
        let columns = json!({"name": {"changed": 1, "cleared": 1}, "price": {"changed": 1, "cleared": 0}});
        let items = json!({"inserted": 1, "updated": 2, "deleted": 1, "columns": columns});
        assert_eq!(summary["tables"]["public.items"], items);
        assert_eq!(summary["tables"]["public.reviews"]["deleted"], 1);
    }
    let again = stack.load("table=items&mode=mirror", FEED);
    assert_eq!(get(&stack, &again, "/summary").json(), json!({"tables": {}}));
    for query in ["", "table=reviews", "column=body"] {
        assert_eq!(lines(&stack, &again, query), [""; 0]);
    }
}

#[test]
fn filters_narrow_the_rows_and_a_wrong_one_is_refused() {
    let stack = Stack::start(ITEMS);
    let import = stack.load("table=items&mode=mirror&chunk_records=2", FEED);
    let [e, a, b] = ["items insert 2 {sku:E}", "items update 3 {sku:A}", "items update 4 {sku:B}"];
    let (d, review) = ("items delete null {sku:D}", "reviews delete null {id:1}");
    for (query, expected) in [
        ("table=items", &[d, e, a, b][..]),
        ("table=public.Reviews", &[review]),
        ("action=delete", &[d, review]),
        ("column=price", &[d, e, a]),
        ("column=sku&action=update", &[]),
        ("column=NAME&action=update&table=public.items", &[b]),
        ("limit=3&table=items", &[d, e, a]),
        ("limit=1&action=delete", &[d]),
        ("limit=0", &[]),
    ] {
        assert_eq!(rows(&stack, &import, query), expected, "{query}");
    }
    for (query, words) in [
        ("table=itmes", ["itmes", "\"items\""]),
        ("table=pg_class", ["pg_class", "give"]),
        ("column=prise", ["prise", "\"price\""]),
        ("table=items&column=body", ["body", "give"]),
        ("action=upsert", ["upsert", "insert, update or delete"]),
        ("limit=-1", ["limit", "whole number"]),
        ("format=xlsx", ["xlsx", "ndjson or csv"]),
    ] {
        get(&stack, &import, &format!("?{query}")).assert_problem(400, &words);
    }
}

#[test]
fn a_records_rows_come_together_with_the_root_first() {
    let stack = with_target(
        "create table kinds (id serial primary key, name text unique);
         create table orders (id int primary key, kind_id int references kinds, note text);
         create table parts (order_id int references orders, sku text, n int, primary key (order_id, sku));
         insert into orders values (2), (3); insert into parts values (2, 'x', 1), (3, 'y', 1)",
        "table = 'orders'\ncolumns.kind_id = { from = 'kind', lookup = 'kind' }
         lookups.kind = { table = 'kinds', match = 'name', value = 'id', missing = 'create' }
         children.parts = { table = 'parts', key = ['sku'] }",
    );
    let file = r#"{"id": 2, "note": "new", "parts": []}
        {"id": 1, "kind": "rush", "parts": [{"sku": "a", "n": 1}]}
        {"id": 3, "parts": [{"sku": "y", "n": 2}]}"#;
    let import = stack.load("target=t", file);
    let found = rows(&stack, &import, "");
    let starts: Vec<_> = found.iter().map(|row| row.split(" {").next().unwrap()).collect();
    let expected = [
        "orders update 1",
        "parts delete null",
        "orders insert 2",
        "parts insert 2",
        "parts update 3",
        "kinds insert null",
    ];
    assert_eq!(starts, expected);
}

#[test]
fn a_mark_is_a_delete_of_the_whole_row() {
    let stack = with_target(
        "create table t (id int primary key, name text, gone bool); insert into t values (1, 'a'), (2, 'b')",
        "table = 't'\nsoft_delete = 'gone'",
    );
    let import = stack.load("target=t&mode=mirror", "id\n1\n");
    let mark = r#""line":null,"key":{"id":2},"old":{"id":2,"name":"b","gone":null},"new":{"gone":true}}"#;
    assert_eq!(
        lines(&stack, &import, "column=name"),
        [format!(r#"{{"table":"public.t","action":"delete",{mark}"#)]
    );
    assert_eq!(
        lines(&stack, &import, "format=csv")[2..],
        ["name,b,", "gone,_null,true"].map(|rest| format!("public.t,delete,,id=2,{rest}"))
    );
    let counts = json!({"inserted": 0, "updated": 0, "deleted": 1, "columns": {}});
    assert_eq!(get(&stack, &import, "/summary").json()["tables"]["public.t"], counts);
}

#[test]
fn an_undo_and_a_removal_have_changes_too() {
    let stack = with_target(
        "create table t (id int primary key, n int, batch uuid); insert into t values (1, 1)",
        "table = 't'\ncolumns.batch.import_id = true",
    );
    let import = stack.load("target=t", "id,n\n1,5\n2,6\n");
    let after = |action: &str| {
        let path = format!("/v1/imports/{}/{action}", import["id"].as_str().unwrap());
        stack.wait(
            Response::to(stack.request("POST", &path)).assert_status(202).json()["id"].as_str().unwrap(),
        )
    };
    assert_eq!(rows(&stack, &after("remove?dry_run=true"), ""), ["t delete null {id:2}"]);
    let undo = after("undo");
    assert_eq!(rows(&stack, &undo, "action=delete"), ["t delete null {id:2}"]);
    assert!(lines(&stack, &undo, "action=update")[0].ends_with(r#""old":{"n":5},"new":{"n":1}}"#));
}
