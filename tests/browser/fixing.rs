//! Fixing rejects in place.

use longshore_tests::Stack;

use crate::{PEOPLE, as_admin};

#[test]
fn a_cell_and_a_row_that_did_not_fit_are_fixed_and_what_is_still_wrong_comes_back() {
    let stack = Stack::start(PEOPLE);
    let file = "id,name,Years\n1,Ada,36\n2,007,old\n3,Smith, Jo,40\n";
    let id = stack.submit("table=people&map.age=Years&filename=staff.csv", file);
    let page = as_admin(&stack, &format!("/imports/{id}"));
    page.press("Fix them here");
    page.see("#fix li", "Line 3 \"old\" is not a whole number");
    assert_eq!(page.texts("#fix li:first-child label"), ["Years"]);
    page.fill("Years", "41");
    page.press("Import 2 records");
    page.see(".title", "staff-fixed.ndjson Completed Repair");
    page.see(".counts", "Inserted 1 Updated 0 Unchanged 0 Rejected 1");

    page.press("Fix them here");
    for (field, text) in [("name", "Smith, Jo"), ("Years", "40"), ("Extra field 4", "")] {
        page.fill(field, text);
    }
    page.press("Import 1 record");
    page.see(".counts", "Inserted 1 Updated 0 Unchanged 0 Rejected 0");
    assert_eq!(
        stack.rows("select id, name, age from people order by id"),
        ["1|Ada|36", "2|007|41", "3|Smith, Jo|40"]
    );
    page.eval(&format!("location.hash = '/imports/{id}'"));
    page.see(".sequels", "Its rejects were fixed");
    assert!(!page.shows("main", "Fix them here"));
}

#[test]
fn a_nested_record_keeps_its_other_values_exactly() {
    let stack = Stack::start(
        "create table orders (id bigint primary key, note text not null);
         create table lines (order_id bigint references orders, sku text, price numeric, primary key (order_id, sku))",
    );
    stack.target("orders", "name = 'orders'\ntable = 'orders'\nchildren.lines.table = 'lines'");
    let file = r#"[{"id": 9007199254740993, "note": "a\nb", "lines": [{"sku": "A", "price": "dear"}]}, {"id": 2},
        {"id": 3, "note": "c", "lines": []}]"#;
    let page = as_admin(&stack, &format!("/imports/{}", stack.submit("target=orders", file)));
    page.see(".cause", "Record 2");
    page.press("Fix them here");
    page.fill("lines[0].price", "12345678901234567890.10");
    page.fill("note", "found");
    page.press("Import 2 records");
    page.see(".counts", "Inserted 2");
    assert_eq!(
        stack.rows("select id, note, price from orders left join lines on id = order_id order by id"),
        ["2|found|NULL", "3|c|NULL", "9007199254740993|a\nb|12345678901234567890.10"]
    );
}
