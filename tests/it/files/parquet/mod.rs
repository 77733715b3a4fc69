//! Parquet from several writers. `make.py` wrote the sound files.

use longshore_tests::{Stack, assert_counts, assert_failed, in_repository, zip};
use serde_json::{Value, json};

use crate::scene::with_target;
use crate::undo::asking::id;

const THINGS: &str = "
    create table things (id integer primary key, big numeric, price numeric, ratio float8, day date, at timestamptz,
        note text, raw bytea, tags text[], more jsonb);
    create table parts (thing_id integer references things, sku text, qty integer check (qty > 0),
        primary key (thing_id, sku))";

fn written_by(writer: &str) -> Vec<u8> {
    std::fs::read(in_repository(format!("tests/it/files/parquet/{writer}.parquet"))).unwrap()
}

#[test]
fn each_writers_values_land_with_no_loss_and_a_reject_can_be_fixed() {
    let stack = with_target(THINGS, "table = 'things'\nchildren.parts.table = 'parts'");
    for writer in ["pyarrow", "polars", "duckdb"] {
        stack.sql("truncate things cascade");
        let import = stack.load("target=t&chunk_records=2", written_by(writer));
        assert_counts(&import, &[("inserted", 2), ("rejected", 1)]);
        assert_eq!(
            stack.rows("set timezone = utc; select * from things order by id"),
            [
                "1|18446744073709551615|12345678901234567890.123456789|0.1|0001-01-01|1969-12-31 23:59:59.999999+00|\
                 a \"b\"\\\n|\\x00ff|{x,NULL}|{\"n\": 1, \"s\": [\"a\"]}",
                "2|NULL|-0.010000000|NaN|2024-02-29|NULL||\\x|{}|NULL"
            ],
            "{writer}"
        );
        assert_eq!(stack.rows("select * from parts order by sku"), ["1|a|1", "1|b|2"]);
        let reject = &stack.rejects(&import)[0];
        assert_eq!((&reject["index"], &reject["line"]), (&json!(3), &Value::Null));
        let fixed = stack
            .get(&format!("/v1/imports/{}/rejects", id(&import)))
            .text()
            .replace("\"qty\":-1", "\"qty\":1");
        assert_counts(&stack.load("target=t", fixed), &[("inserted", 1)]);
    }
}

#[test]
fn old_times_have_no_zone_plain_bytes_are_text_and_damage_is_named() {
    let stack = Stack::start("create table old (id integer primary key, at timestamp, note text)");
    let file = written_by("int96");
    let import = stack.load("schema=public", zip(&[("old.snappy.parquet", &file)]));
    assert_counts(&import, &[("inserted", 1), ("rejected", 1)]);
    assert_eq!(stack.rows("table old"), ["1|2024-03-04 05:06:07.000008|ok"]);
    assert!(stack.rejects(&import)[0]["message"].as_str().unwrap().contains("UTF-8"));
    // What stands for the bytes must not land as their text.
    for format in ["ndjson", "csv"] {
        let rejects = stack
            .get(&format!("/v1/imports/{}/rejects?format={format}&file=old.snappy.parquet", id(&import)));
        assert_failed(
            &stack.load("table=old", rejects.assert_status(200).text()),
            &["Every record was rejected"],
        );
    }
    for length in [0, 3, file.len() - 9] {
        assert_failed(
            &stack.load("table=old&filename=old.parquet", &file[..length]),
            &["Parquet", "cut off"],
        );
    }
    assert_failed(&stack.load("table=old", file.repeat(2)), &["Parquet", "joined"]);
    assert_failed(&stack.load("table=old", written_by("duckdb")), &["big", "unknown_columns"]);
    let mut flipped = written_by("pyarrow");
    flipped[30] ^= 1;
    assert_failed(&stack.load("table=old&unknown_columns=ignore", flipped), &["Parquet", "damaged"]);
}

/// The fuzzer made this file. Its dictionary of 13 bytes claims five million values.
#[test]
fn a_dictionary_gets_no_memory_for_values_that_it_cannot_hold() {
    let stack = Stack::start("create table t (id integer primary key)");
    let import = stack.load("table=t&unknown_columns=ignore", written_by("overstated"));
    assert_failed(&import, &["damaged", "a dictionary lacks some of its values"]);
}

#[test]
fn delta_encoded_text_is_read_and_gets_no_memory_on_a_pages_word() {
    /// The block size and the miniblocks that each list of lengths starts with. Its count follows.
    const LIST: &[u8] = &[0x80, 0x01, 0x04];
    const TRILLION: &[u8] = &[0x80, 0x80, 0x80, 0x80, 0x80, 0x20];
    let stack = Stack::start("create table t (id integer primary key, a text, b text[])");
    for version in ["deltas1", "deltas2"] {
        let sound = written_by(version);
        stack.sql("truncate t");
        assert_counts(&stack.load("table=t", sound.clone()), &[("inserted", 300)]);
        assert_eq!(stack.rows("select * from t where id = 299"), ["299|xxxx89401|{xxxx89401,xxxx89401}"]);

        let lists: Vec<_> = (0..sound.len()).filter(|&at| sound[at..].starts_with(LIST)).collect();
        assert_eq!(lists.len(), 3);
        for at in lists {
            let mut damaged = sound.clone();
            damaged[at + LIST.len()..][..TRILLION.len()].copy_from_slice(TRILLION);
            assert_failed(&stack.load("table=t", damaged), &["damaged", "a page lacks some of its values"]);
        }
    }
}

#[test]
fn a_page_gets_no_memory_past_its_columns_size() {
    const GIBIBYTE: [u8; 5] = [0x80, 0x80, 0x80, 0x80, 0x08];
    let stack = Stack::start("create table t (id integer primary key, a text, b text[])");
    let mut file = written_by("deltas1");
    // The first page's unpacked size, after the magic and the page's type.
    file.splice(7..9, GIBIBYTE);
    assert_failed(&stack.load("table=t", file), &["damaged", "a page is larger than its column"]);
}

/// Each file has some 500 bytes. Its page and its footer agree on 2 Gi bytes, or as many lengths.
#[test]
fn a_footer_that_backs_a_pages_claim_is_held_to_the_limits() {
    let stack = Stack::start("create table t (a text)");
    for file in ["overstated_bytes", "overstated_lengths"] {
        assert_failed(
            &stack.load("table=t&mode=append", written_by(file)),
            &["LONGSHORE_MAX_COMPRESSION_RATIO"],
        );
    }
}
