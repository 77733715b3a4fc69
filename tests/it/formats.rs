//! CSV, NDJSON and JSON arrays.

use longshore_tests::{Stack, assert_counts};

use crate::{ALL_PEOPLE, PEOPLE};

#[test]
fn each_format_gives_the_same_rows_whatever_its_name() {
    let stack = Stack::start(PEOPLE);
    let records =
        [r#"{"id": 1, "name": "a\"],{\nb", "age": 3}"#, r#"{"age": null, "name": "Zo\u00eb", "id": 2}"#];
    for (format, file) in [
        ("csv", "id,name,age\r\n1,\"a\"\"],{\nb\",3\r\n2,Zoë,".to_owned()),
        ("ndjson", records.join("\r\n\n")),
        ("json", format!("[{}]", records.join(","))),
        ("json", format!("\n[\n  {}\n]\n", records.join(",\n  "))),
    ] {
        for query in [format!("filename=a.{format}"), "chunk_records=1".to_owned()] {
            let import = stack.load(&format!("table=people&{query}"), &file);
            assert_counts(&import, &[("inserted", 2)]);
            assert_eq!(import["options"]["format"], format);
            assert_eq!(stack.rows(ALL_PEOPLE), ["1|a\"],{\nb|3", "2|Zoë|NULL"]);
            stack.sql("delete from people");
        }
    }
}

#[test]
fn a_bad_ndjson_line_is_rejected_alone() {
    let stack = Stack::start(PEOPLE);
    let lines = [
        r#"{"id": 1}"#,
        r#"{"id": 2, "name": "cut"#,
        "",
        r#"{"id": 3, "nmae": "Cy"}"#,
        "[4]",
        r#"{"id": 5, "name": "a\u0000b"}"#,
        r#"{"id": 6}"#,
    ];
    let import = stack.load("table=people&filename=a.ndjson", lines.join("\n"));
    assert_counts(&import, &[("inserted", 2), ("rejected", 4)]);
    assert_eq!(stack.rejected_lines(&import), [2, 4, 5, 6]);
    assert_eq!(stack.rows("select id from people order by id"), ["1", "6"]);
}

#[test]
fn a_bad_element_of_an_array_is_rejected_alone() {
    let stack = Stack::start(PEOPLE);
    let import = stack.load("table=people&filename=a.json", r#"[{"id": 1}, 7, {"id": "x"}, {"id": 4}]"#);
    assert_counts(&import, &[("inserted", 2), ("rejected", 2)]);
    assert_eq!(
        stack.rejects(&import).iter().map(|r| r["index"].as_u64().unwrap()).collect::<Vec<_>>(),
        [2, 3]
    );
}

#[test]
fn an_empty_array_completes() {
    assert_counts(&Stack::start(PEOPLE).load("table=people&filename=a.json", "[ ]"), &[]);
}

#[test]
fn a_file_of_several_megabytes_is_cut_between_records() {
    let stack = Stack::start(PEOPLE);
    let name = "a \"\"quoted\"\",\nline ".repeat(50);
    let records: String = (1..=3000).map(|id| format!("{id},\"{name}\",1\n")).collect();
    let import = stack.load("table=people", format!("id,name,age\n{records}3001,Last,old\n"));
    assert_counts(&import, &[("inserted", 3000), ("rejected", 1)]);
    assert_eq!(stack.rejected_lines(&import), [3000 * 51 + 2]);
    assert_eq!(stack.count("people where name = repeat(E'a \"quoted\",\\nline ', 50)"), 3000);
}
