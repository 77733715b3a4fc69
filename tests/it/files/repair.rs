//! Downloading the rejects as CSV, fixing them, and importing that file.

use longshore_tests::{Stack, assert_counts};

const ORDERS: &str = "create table orders (id integer primary key, note text, total numeric, placed date)";

#[test]
fn fixed_rejects_land_as_the_original_meant_them() {
    let stack = Stack::start(ORDERS);
    let file = "id;note;total;placed\n1;a;7,25;25.03.2024\nx2;=1+1;1.500;03.04.2024\nx3;\"\";-1;\n";
    let import = stack.load("table=orders&chunk_records=2", file);
    assert_eq!([&import["options"]["decimal"], &import["options"]["date_order"]], [",", "dmy"]);

    let id = import["id"].as_str().unwrap();
    let response = stack.get(&format!("/v1/imports/{id}/rejects?format=csv")).assert_status(200);
    assert_eq!(response.header("content-type"), "text/csv; charset=utf-8");
    let sheet = stack.cli(&["rejects", id, "--format", "csv"]).assert_code(0).text();
    assert!(sheet.starts_with("\u{feff}id;note;total;placed;_line;_error\r\nx2;'=1+1;"), "{sheet}");

    assert_counts(&stack.load("table=orders", sheet.replace("\nx", "\n")), &[("inserted", 2)]);
    let rows =
        stack.rows("select quote_nullable(note), total, quote_nullable(placed) from orders order by id");
    assert_eq!(rows, ["'a'|7.25|'2024-03-25'", "'=1+1'|1500|'2024-04-03'", "''|-1|NULL"]);
    stack.get(&format!("/v1/imports/{id}/rejects?format=xml")).assert_problem(400, &["ndjson or csv"]);
}

#[test]
fn a_field_that_a_json_record_lacked_keeps_its_stored_value() {
    let stack = Stack::start(&format!("{ORDERS}; insert into orders values (2, 'kept'), (3, 'lost')"));
    let file = "{\"id\":1}\n{\"id\":2,\"total\":\"lots\"}\n{\"id\":3,\"total\":\"lots\",\"note\":null}\n";
    let import = stack.load("table=orders&chunk_records=2", file);
    let sheet =
        stack.get(&format!("/v1/imports/{}/rejects?format=csv", import["id"].as_str().unwrap())).text();
    assert_counts(&stack.load("table=orders", sheet.replace("lots", "5")), &[("updated", 2)]);
    let rows = stack.rows("select quote_nullable(note), total from orders where id > 1 order by id");
    assert_eq!(rows, ["'kept'|5", "NULL|5"]);
}
