//! How a file is read, and which field fills which column.

use longshore_tests::{Stack, workbook};

use crate::{PEOPLE, with_table};

#[test]
fn thirty_renamed_columns_land_from_one_upload_and_their_mapping_comes_back() {
    let all = |spell: fn(u32) -> String| Vec::from_iter((1..=30).map(spell)).join(",");
    let stack = Stack::start(&format!(
        "create table wide (id integer primary key, {})",
        all(|n| format!("col_{n} text"))
    ));
    let header = format!("id,{},Extra\n", all(|n| format!("Column {n:02}")).replace("Column 30", "Last"));
    let file = |id: u32| format!("{header}{id},{},x\n", all(|n| n.to_string()));
    let page = with_table(&stack, "wide", "wide.csv", file(1));
    page.see("#mapping", "30 of 32 fields");
    page.see(".unfilled", "col_30 text Not filled");
    assert_eq!(page.texts(".mark.warn"), [vec!["Suggested"; 29], vec!["Dropped"; 2]].concat());
    page.choose("Last", "col_30");
    page.press("Dry run");
    page.see("#trial .dropped", "1 field would be dropped Extra");
    page.press("Start import");
    page.see(".title", "Completed");
    assert_eq!(stack.rows("table wide"), [format!("1|{}", all(|n| n.to_string()).replace(',', "|"))]);
    assert_eq!(std::fs::read_dir(stack.store().join("originals")).unwrap().count(), 1);

    page.press("New import");
    page.fill("Table", "wide");
    page.attach("Choose a file", &stack.file("next.csv", file(2)));
    page.see("#mapping", "the one last used for these fields");
    page.see_value("Last", "col_30");
}

#[test]
fn the_reading_is_shown_and_each_part_of_it_can_be_changed() {
    let stack = Stack::start(
        "create table sales (id integer primary key, code text unique, day date, total numeric, shop text not null)",
    );
    let page = with_table(&stack, "sales", "sales.csv", "Sales\nid;code;day;total\n1;a;03/04/2024;1,50\n");
    page.see(".failure", "date_order");
    page.see(".unfilled", "shop text Required");
    page.choose("Date order", "mdy");
    page.see(".sample tr", "3 1 a 03/04/2024 → 2024-03-04 1,50 → 1.50");
    for (label, value) in [
        ("Encoding", "UTF-8"),
        ("Delimiter", "Semicolon"),
        ("Header line", "2"),
        ("Decimal mark", "Comma: 1.234,5"),
        ("Key", "id"),
    ] {
        page.see_value(label, value);
    }
    page.choose("Date order", "dmy");
    page.see(".sample tr", "→ 2024-04-03");
    // A field gives way to the one that takes its column.
    page.choose("code", "shop");
    page.choose("id", "shop");
    page.see_value("code", "Drop this field");
    page.choose("code", "code");
    page.choose("Key", "code");
    stack.sql("alter table sales alter id set default 9");
    page.try_and_start();
    assert_eq!(stack.rows("table sales"), ["9|a|2024-04-03|1.50|1"]);
}

#[test]
fn a_workbooks_sheet_is_named_at_each_step() {
    let stack = Stack::start(PEOPLE);
    let book = workbook(&[("2025", "id,name,age\n1,Old,30"), ("2026", "id,Full name\n1,New")]);
    let page = with_table(&stack, "people", "staff.xlsx", book);
    page.see_value("Sheet", "2025");
    page.press("Dry run");
    page.see("#trial", "Read from sheet 2025");
    page.choose("Sheet", "2026");
    page.see_value("Full name", "name");
    page.try_and_start();
    page.see("main", "Read from sheet 2026");
    assert_eq!(stack.rows("select name from people"), ["New"]);
}

#[test]
fn json_is_mapped_too_and_the_mapping_is_saved_as_a_target() {
    let stack = Stack::start(PEOPLE);
    let page = with_table(&stack, "people", "staff.json", r#"[{"id": 1, "called": "Ada", "hat": 7}]"#);
    page.choose("called", "name");
    page.press("Save as a target");
    page.fill("Name of the target", "staff");
    page.press("Save");
    page.see("#mapping", "Saved as target staff");
    page.see("#mapping tr", "called Ada name Set by the target");
    page.try_and_start();
    stack.load("target=staff", r#"{"id": 2, "called": "Bo", "hat": 8}"#);
    assert_eq!(stack.rows("select name from people order by id"), ["Ada", "Bo"]);
}

#[test]
fn the_first_of_two_likely_sheets_can_be_chosen_and_is_not_saved_in_a_target() {
    let stack = Stack::start(PEOPLE);
    let book = workbook(&[("Jan", "id,name\n1,Ada"), ("Feb", "id,name\n2,Bo")]);
    let page = with_table(&stack, "people", "staff.xlsx", &book);
    page.see_value("Sheet", "Choose…");
    page.choose("Sheet", "Jan");
    page.press("Save as a target");
    page.fill("Name of the target", "staff");
    page.press("Save");
    page.see("#mapping", "Saved as target staff");
    page.press("Save");
    page.see("dialog", "Replace this target?");
    page.press("Go back");
    page.try_and_start();
    assert_eq!(stack.rows("select name from people"), ["Ada"]);
    assert_eq!(stack.wait(&stack.submit("target=staff", book))["error"]["code"], "ambiguous_sheet");
}

#[test]
fn a_json_field_that_comes_late_can_be_named() {
    let stack = Stack::start("create table people (id integer primary key, name text)");
    let early: Vec<_> = (1..=1100).map(|id| format!("{{\"id\": {id}}}\n")).collect();
    let page = with_table(&stack, "people", "staff.ndjson", early.concat() + r#"{"id": 0, "called": "Ada"}"#);
    page.press("Name a field");
    page.fill("map.name", "called");
    page.try_and_start();
    assert_eq!(stack.rows("select name from people where id = 0"), ["Ada"]);
}
