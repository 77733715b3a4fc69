//! Workbooks that LibreOffice saved.

use longshore_tests::{Stack, assert_counts, assert_failed, in_repository};
use serde_json::json;

use super::text::gzip;

const PARTS: &str = "create table parts (id integer primary key, name text, qty integer)";

fn saved(name: &str) -> Vec<u8> {
    std::fs::read(in_repository("shared/records/tests/workbooks").join(name)).unwrap()
}

#[test]
fn a_gzipped_workbook_shows_its_sheet_and_its_rejects() {
    let stack = Stack::start(PARTS);
    let import = stack.load("table=parts&chunk_records=2", gzip(saved("report.xlsx")));
    assert_counts(&import, &[("inserted", 4), ("rejected", 3)]);
    let used = ["format", "sheet", "header_row"].map(|name| &import["options"][name]);
    assert_eq!(json!(used), json!(["xlsx", "Parts", 3]));
    let reject = &stack.rejects(&import)[1];
    assert_eq!((&reject["line"], &reject["record"]["Qty"]), (&json!(8), &json!("#DIV/0!")));
    assert_failed(&stack.load("table=parts", saved("months.xlsx")), &["Jan", "Feb", "sheet"]);
}

#[test]
fn typed_cells_land_as_their_types() {
    let stack = Stack::start(
        "create table moments (id integer primary key, value timestamp);
         create table spans (id integer primary key, value interval);
         create table times (id integer primary key, value time)",
    );
    for (table, rows) in [
        ("moments", &["1|2024-03-04 00:00:00", "2|2024-03-04 14:30:15"][..]),
        ("spans", &["3|14:30:00", "4|36:30:00"]),
        ("times", &["3|14:30:00"]),
    ] {
        stack.load(&format!("table={table}"), saved("dates-1904.xlsx"));
        assert_eq!(stack.rows(&format!("select id, value::text from {table} order by id")), rows);
    }
}
