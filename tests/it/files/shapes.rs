//! Files with no header, with a footer, or with rows that end early.

use longshore_tests::{Import, Stack, assert_counts, assert_failed};

use crate::undo::asking::id;
use crate::{ALL_PEOPLE, PEOPLE};

fn rejects_as_csv(stack: &Stack, import: &Import) -> String {
    stack.get(&format!("/v1/imports/{}/rejects?format=csv", id(import))).assert_status(200).text()
}

#[test]
fn a_file_with_no_header_and_a_footer_lands_and_so_do_its_fixed_rejects() {
    let stack = Stack::start(PEOPLE);
    let file = "1;x;Ann, B.;30\n2;y;Bo;old\n3;z;Cy;50\n\n99;;Total;80\n\n";
    let failed = stack.load("table=people", file);
    assert_failed(&failed, &["field_names"]);
    let query = "table=people&field_names=id,,name,age&footer_rows=1&chunk_records=1";
    let import = stack.load(query, zstd::encode_all(file.as_bytes(), 0).unwrap());
    assert_counts(&import, &[("inserted", 2), ("rejected", 1)]);
    assert_eq!(stack.rejected_lines(&import), [2]);
    assert_counts(
        &stack.load(query, rejects_as_csv(&stack, &import).replace(";old", ";40")),
        &[("inserted", 1)],
    );
    assert_eq!(stack.rows(ALL_PEOPLE), ["1|Ann, B.|30", "2|Bo|40", "3|Cy|50"]);
}

#[test]
fn a_short_row_is_offered_its_option_and_then_keeps_what_it_lacks() {
    let stack = Stack::start(&format!("{PEOPLE} insert into people values (2, 'Old', 20)"));
    let file = "id,name,age\n1,Ann,30\n2,Bo\n3\n4,Di,40,more\n";
    let strict = stack.load("table=people&dry_run=true", file);
    assert!(stack.rejects(&strict)[0]["message"].as_str().unwrap().contains("short_rows=absent"));
    assert_counts(
        &stack.load("table=people&short_rows=absent", file),
        &[("inserted", 2), ("updated", 1), ("rejected", 1)],
    );
    assert_eq!(stack.rows(ALL_PEOPLE), ["1|Ann|30", "2|Bo|20", "3|NULL|NULL"]);
}

#[test]
fn zstd_that_is_cut_off_writes_nothing() {
    let stack = Stack::start(PEOPLE);
    let packed = zstd::encode_all(crate::people(500).as_bytes(), 0).unwrap();
    assert_failed(&stack.load("table=people", &packed[..packed.len() - 5]), &["zstd", "cut off"]);
    assert_eq!(stack.count("people"), 0);
}

#[test]
fn two_delimiters_that_fit_the_names_are_offered() {
    let stack = Stack::start("create table entries (note text, amount numeric)");
    let (query, file) = ("table=entries&field_names=note,amount&decimal=,", "Rent;-1234,50\nPay;10,25\n");
    assert_failed(&stack.load(query, file), &["delimiter=comma", "delimiter=semicolon"]);
    stack.load(&format!("{query}&delimiter=semicolon"), file);
    assert_eq!(stack.rows("table entries order by 1"), ["Pay|10.25", "Rent|-1234.50"]);
}
