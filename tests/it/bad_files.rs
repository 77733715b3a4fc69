//! A bad file fails its import with the cause, and writes nothing.

use longshore_tests::{Stack, assert_counts, assert_failed};

use crate::{PEOPLE, people};

#[track_caller]
fn assert_fails(stack: &Stack, filename: &str, file: impl AsRef<[u8]>, words: &[&str]) {
    assert_failed(&stack.load(&format!("table=people&chunk_records=1&filename={filename}"), file), words);
    assert_eq!(stack.count("people"), 0);
}

#[test]
fn bytes_that_do_not_decode() {
    let stack = Stack::start(PEOPLE);
    assert_fails(&stack, "a.csv", b"id,name\n1,Ada\n2,Zo\xeb\n", &["Line 3", "encoding"]);
    assert_fails(&stack, "a.bin", (0..=255).rev().collect::<Vec<u8>>(), &[]);
}

#[test]
fn a_quote_that_never_closes() {
    assert_fails(&Stack::start(PEOPLE), "a.csv", "id,name\n1,Ada\n2,\"Bo\n3,Cy\n", &["line 3", "quote"]);
}

#[test]
fn a_header_that_names_a_column_twice() {
    assert_fails(&Stack::start(PEOPLE), "a.csv", "id,name,name\n1,Ada,Bo\n", &["name"]);
}

#[test]
fn a_json_array_that_is_cut_off() {
    let stack = Stack::start(PEOPLE);
    for file in [r#"[{"id": 1}, {"id": 2, "na"#, r#"[{"id": 1}, {"id": 2}"#] {
        assert_fails(&stack, "a.json", file, &[]);
    }
}

#[test]
fn a_record_past_the_size_limit() {
    let stack = Stack::migrated(PEOPLE);
    stack.serve("ingest,consumer,coordinator", &[("LONGSHORE_MAX_RECORD_BYTES", "1000")]);
    let long = "x".repeat(5000);
    for (filename, file) in [
        ("a.csv", format!("id,name\n1,Ada\n2,{long}\n")),
        ("a.ndjson", format!("{{\"id\":1}}\n{{\"id\":2,\"name\":\"{long}\"}}\n")),
        ("a.json", format!("[{{\"id\":1}},{{\"id\":2,\"name\":\"{long}\"}}]")),
    ] {
        assert_fails(&stack, filename, file, &["MAX_RECORD_BYTES"]);
    }
}

#[test]
fn bottomless_nesting_does_not_stop_the_next_import() {
    let stack = Stack::start(PEOPLE);
    let file = format!("{{\"id\":1,\"name\":{}{}}}\n", "[".repeat(100_000), "]".repeat(100_000));
    assert_fails(&stack, "a.ndjson", file, &[]);
    assert_counts(&stack.load("table=people", people(2)), &[("inserted", 2)]);
}
