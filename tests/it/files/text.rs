//! Delimited text, its encodings, and gzip.

use std::io::Write;

use flate2::Compression;
use flate2::write::GzEncoder;
use longshore_tests::{Response, Stack, assert_counts, assert_failed};

use crate::{ALL_PEOPLE, PEOPLE, people};

pub fn gzip(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes.as_ref()).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn a_titled_utf16_export_shows_what_was_worked_out() {
    let stack = Stack::start(PEOPLE);
    let text = "\u{feff}Staff\t\t\r\n\t\t\r\nID\tName\tAge\r\n1\tZoë\t30\r\n2\tBo\told\r\n";
    let file = gzip(text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    let import = stack.load("table=people&filename=staff.txt.gz", file);
    assert_counts(&import, &[("inserted", 1), ("rejected", 1)]);
    assert_eq!(stack.rows(ALL_PEOPLE), ["1|Zoë|30"]);
    let used = ["format", "encoding", "delimiter", "header_row"].map(|name| &import["options"][name]);
    assert_eq!(serde_json::json!(used), serde_json::json!(["csv", "UTF-16LE", "\t", 3]));
    let reject = &stack.rejects(&import)[0];
    assert_eq!((reject["line"].as_u64(), reject["record"]["Age"].as_str()), (Some(5), Some("old")));
}

#[test]
fn gzip_that_is_cut_off_or_past_its_limit_lands_nothing() {
    let stack = Stack::migrated(PEOPLE);
    stack.serve("ingest,consumer,coordinator", &[("LONGSHORE_MAX_DECOMPRESSED_BYTES", "1000000")]);
    let whole = gzip(people(30_000));
    assert_failed(&stack.load("table=people&chunk_records=2000", &whole[..whole.len() - 4]), &["cut off"]);
    assert_failed(&stack.load("table=people", gzip(people(60_000))), &["LONGSHORE_MAX_DECOMPRESSED_BYTES"]);
    assert_eq!(stack.count("people"), 0);
}

#[test]
fn a_draft_finds_the_header_by_the_tables_columns() {
    let stack = Stack::start(PEOPLE);
    let request = stack.request("POST", "/v1/drafts?table=people");
    let draft = Response::to(request.body("Made by;Payroll;today\nID;Name;Shoe size\n1;Ada;38\n"));
    let draft = draft.assert_status(200).text();
    assert!(draft.contains("Shoe size") && !draft.contains("Payroll"), "{draft}");
}
