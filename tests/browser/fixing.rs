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
    let file = r#"[{"id": 9007199254740993, "note": "a\nb", "lines": [{"sku": "A", "price": "dear"}]}, {"id": 2}, {"id": 3, "note": "c", "lines": []}]"#;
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

#[test]
fn a_fix_asks_before_it_overwrites_or_deletes_or_meets_another_target() {
    let stack = Stack::start(
        "create table orders (id integer primary key, note text, n integer);
         create table lines (order_id integer references orders, sku text, primary key (order_id, sku))",
    );
    let target = "name = 'orders'\ntable = 'orders'\ngroup_by = ['id']\nchildren.lines.table = 'lines'";
    stack.target("orders", target);
    let id = stack.submit("target=orders", "id,note,sku\n1,new,A\n1,new,B\n1x,old,C\n");
    let page = as_admin(&stack, &format!("/imports/{id}"));
    page.press("Fix them here");
    page.fill("Row 1.id", "1y");
    page.press("Import 1 record");
    page.see("#fix .cause", "\"1y\"");
    page.fill("Row 1.id", "1");
    page.reload();
    page.press("Fix them here");
    stack.target("orders", &format!("ignore = ['hat']\n{target}"));
    page.press("Import 1 record");
    for doubt in ["The target has changed", "overwrite 1 row", "delete 2 rows"] {
        page.see(".doubts", doubt);
    }
    page.see("#fix .diff", "new old");
    assert_eq!(stack.rows("select sku from lines order by 1"), ["A", "B"]);
    page.press("Import them");
    page.see(".title", "Completed Repair");
    assert_eq!(stack.rows("select sku from lines"), ["C"]);
}

#[test]
fn a_row_that_did_not_fit_loses_no_value() {
    let stack = Stack::start(&format!("{PEOPLE} insert into people values (2, 'Bo', 20, 'red')"));
    let file = "id,name,team\n1,Ada,red\n2,B\n3,Smith, Jo,blue\n";
    let id = stack.submit("table=people&unknown_columns=ignore", file);
    let page = as_admin(&stack, &format!("/imports/{id}"));
    page.press("Fix them here");
    page.fill("name", "Bob");
    page.eval("document.querySelector('#fix-1-1').focus()");
    page.keys(", Jo");
    page.press("Import 2 records");
    page.press("Import them");
    page.see(".counts", "Inserted 0 Updated 1 Unchanged 0 Rejected 1");
    assert_eq!(stack.rows("select name, team from people order by id"), ["Ada|red", "Bob|red"]);
}
