//! JSON whose first records do not show what the rest hold.

use longshore_tests::assert_counts;
use serde_json::{Value, json};

use super::{faults, ndjson, with_target};

fn after_plain_orders(last: Value) -> String {
    ndjson(&(1..2000).map(|id| json!({"id": id, "lines": []})).chain([last]).collect::<Vec<_>>())
}

#[test]
fn children_that_come_late_match_as_early_ones_would() {
    let stack = with_target(
        "create table orders (id integer primary key); insert into orders values (2000);
         create table lines (id serial primary key, order_id integer references orders, sku text, unique (order_id, sku));
         insert into lines (order_id, sku) values (2000, 'a'), (2000, 'b')",
        "table = 'orders'\nchildren.lines = { table = 'lines', absent = 'keep' }",
    );
    stack.load("target=t", after_plain_orders(json!({"id": 2000, "lines": [{"sku": "c"}]})));
    assert_eq!(stack.rows("select sku from lines order by id"), ["a", "b", "c"]);
    stack.load("target=t", after_plain_orders(json!({"id": 2000, "lines": [{"id": 2, "sku": "z"}]})));
    assert_eq!(stack.rows("select sku from lines order by id"), ["a", "z", "c"]);
}

#[test]
fn a_key_that_comes_late_is_still_the_key() {
    let stack = with_target("create table notes (id serial primary key, body text)", "table = 'notes'");
    let file = "{\"body\": \"a\"}\n".repeat(1500) + r#"{"id": 7, "body": "b"}"#;
    assert_counts(&stack.load("target=t", &file), &[("inserted", 1), ("rejected", 1500)]);
}

#[test]
fn sparse_records_of_a_wide_table_come_in_smaller_chunks_and_one_too_large_is_rejected() {
    let columns: Vec<_> = (0..600).map(|n| format!("c{n} integer")).collect();
    let stack = with_target(
        &format!(
            "create table sites (id integer primary key);
             create table readings (site integer references sites, {}); create index on readings (site)",
            columns.join(", ")
        ),
        "table = 'sites'\nchildren.readings.table = 'readings'",
    );
    let site = |id: u32, readings: u32| json!({"id": id, "readings": (0..readings).map(|n| json!({format!("c{}", n % 600): 1})).collect::<Vec<_>>()});
    let import = stack.load("target=t", ndjson(&[site(1, 1000), site(2, 6000), site(3, 1)]));
    assert_counts(&import, &[("inserted", 2), ("rejected", 1)]);
    assert_eq!(faults(&stack, &import), ["2 too_large readings[5001]"]);
    assert_eq!(stack.rows("select chunks from longshore.imports"), ["3"]);
}
