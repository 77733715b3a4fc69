//! An import's rejects: their causes, remedies and downloads.

use longshore_tests::Stack;

use crate::{IN_TENS, PEOPLE, as_admin, people};

#[test]
fn causes_are_kept_apart_and_say_each_thing_once() {
    let stack = Stack::start(&format!("{PEOPLE} alter table people add check (age < 150);"));
    let file = people(2) + "3,A,old\n4,B,young\n5,C,old\n6,D,-1\n7,E,200\n";
    let page = as_admin(&stack, &format!("/imports/{}", stack.submit("table=people", file)));
    page.see(".title", "Completed");
    page.see_count(".cause", 3);
    page.see(".cause:first-child", "Invalid value in age 3 records Lines 4, 6 \"old\"");
    page.see(".cause:first-child", "Line 5 \"young\"");
    page.see(".cause", "Check constraint in age 1 record Line 7 The row breaks");
    page.see(".cause", "Check constraint in age 1 record Line 8 The row breaks");
}

#[test]
fn a_csv_is_offered_only_when_there_can_be_one() {
    let stack = Stack::start(&format!("{PEOPLE} {}", include_str!("../../examples/orders/schema.sql")));
    stack.target("orders", include_str!("../../examples/orders/orders.toml"));
    let order = r#"{"number": "1", "customer": "a@example.com", "placed_on": "2026-03-02",
        "lines": [{"sku": "NONE", "quantity": 1, "unit_price": 1}]}"#;
    let nested = stack.submit("target=orders&filename=orders.json", format!("[{order}]"));
    let page = as_admin(&stack, &format!("/imports/{nested}"));
    page.see(".title", "Failed");
    page.see(".cause", "lines[].sku");
    assert!(!page.shows("#rejects", "CSV") && !page.shows(".examples", ".sku"));
    page.press("Download NDJSON");
    assert!(page.downloaded("orders-rejects.ndjson").contains("NONE"));

    let gate = stack.gate("people", "new.id = 21");
    let records: Vec<_> = (0..30).map(|id| format!("{{\"id\": {id}, \"age\": {}}}\n", id - 1)).collect();
    let flat = stack.submit(&format!("{IN_TENS}&filename=flat.ndjson"), records.concat());
    page.eval(&format!("location.hash = '/imports/{flat}'"));
    page.see(".cause", "age");
    assert!(!page.shows("#rejects", "CSV"));
    drop(gate);
    page.press("Download CSV");
    assert!(page.downloaded("flat-rejects.csv").contains("_error"));
}

#[test]
fn a_cause_offers_its_option_in_a_dry_run_and_for_a_retry() {
    let stack = Stack::start("create table births (id integer primary key, born date);");
    let file = "id,born\n1,23/04/85\n2,2020-01-01\n";
    let page = as_admin(&stack, "/new");
    page.attach("Choose a file", &stack.file("births.csv", file));
    page.fill("Table", "births");
    page.press("Dry run");
    page.fill("years_from", "1950");
    page.press("Run again with these options");
    page.see(".counts", "Would insert 2");

    page.eval(&format!("location.hash = '/imports/{}'", stack.submit("table=births", file)));
    page.see(".title", "Completed");
    page.fill("years_from", "1950");
    page.press("Retry with these options");
    page.press("Import again");
    page.see(".title", "Completed Retry");
    assert_eq!(stack.rows("select born from births where id = 1"), ["1985-04-23"]);
}

#[test]
fn counts_that_leave_records_out_say_so() {
    let stack = Stack::start(PEOPLE);
    let records: Vec<_> =
        (1..=2000).map(|id| format!("{id},{}\n", if id % 10 == 0 { "old" } else { "30" })).collect();
    let stopped =
        stack.load("table=people&max_rejects=1&chunk_records=10", format!("id,age\n{}", records.concat()));
    assert!(stopped["progress"]["total"].is_null(), "{stopped}");
    let page = as_admin(&stack, &format!("/imports/{}", stopped["id"].as_str().unwrap()));
    page.see(".counts .unapplied", "+ it stopped before the file's end");
    page.see("#rejects", "may be only some of the file's rejects");
    page.press("Find them all in a dry run");
    page.see(".title", "Completed Dry run");
    page.see(".cause .rejected", "200 records");

    // As the API answers for more rejects than it groups.
    page.eval(
        "void (window.direct = fetch, window.fetch = async (url, init) => {
            const answer = await direct(url, init);
            return url.endsWith('causes') ? Response.json({...await answer.json(), counted: 150, more: true}) : answer;
        })",
    );
    page.eval("location.hash += '?'");
    page.see("#rejects", "the first 150 of 200 records");
    assert!(page.shows(".cause .rejected", "at least"));
}
