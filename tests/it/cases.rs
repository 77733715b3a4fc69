//! Each folder of `tests/cases`, whole and again cut into one record a chunk.

use std::fs;
use std::path::PathBuf;

use longshore_tests::{Stack, assert_failed, in_repository};
use serde_json::{Value, json};

fn cases() -> PathBuf {
    in_repository("tests/cases")
}

fn strings(list: &Value) -> Vec<&str> {
    list.as_array().into_iter().flatten().map(|item| item.as_str().unwrap()).collect()
}

fn run(name: &str) {
    let folder = cases().join(name.replace('_', "-"));
    let case: Value = serde_json::from_slice(&fs::read(folder.join("case.json")).unwrap()).unwrap();
    let schema = fs::read_to_string(folder.join("schema.sql")).unwrap();
    let mut inputs = ["input.csv", "input.ndjson", "input.json", "input.xlsx", "input.xls"].into_iter();
    let filename = inputs.find(|name| folder.join(name).exists()).unwrap();
    let mut query = format!("table={}&filename={filename}", case["table"].as_str().unwrap());
    if case["key"].is_array() {
        query += &format!("&key={}", strings(&case["key"]).join(","));
    }
    for (option, value) in case["options"].as_object().into_iter().flatten() {
        query += &format!("&{option}={}", value.as_str().map_or(value.to_string(), str::to_owned));
    }

    let stack = Stack::start("");
    for query in [query.clone(), query + "&chunk_records=1"] {
        eprintln!("{query}: {}", case["why"]);
        stack.sql(&format!("drop schema public cascade; create schema public; {schema}"));
        let import = stack.load(&query, fs::read(folder.join(filename)).unwrap());
        assert_eq!(import["status"], case["status"], "{import}");
        assert_eq!(json!(stack.sql(case["query"].as_str().unwrap())), case["rows"]);
        if case["status"] == "failed" {
            assert_failed(&import, &strings(&case["error_names"]));
            continue;
        }
        assert_eq!(json!(stack.rejected_lines(&import)), case["rejected_lines"]);
        let rejects = stack.rejects(&import);
        assert_eq!(import["counts"]["rejected"], rejects.len());
        for reject in rejects {
            assert!(["code", "message"].iter().all(|f| !reject[f].as_str().unwrap().is_empty()), "{reject}");
        }
    }
}

macro_rules! cases {
    ($($name:ident)*) => {
        $(#[test] fn $name() { run(stringify!($name)) })*

        #[test]
        fn every_folder_is_run() {
            for entry in fs::read_dir(cases()).unwrap().map(Result::unwrap).filter(|e| e.path().is_dir()) {
                let name = entry.file_name().to_str().unwrap().replace('-', "_");
                assert!([$(stringify!($name)),*].contains(&name.as_str()), "add {name} to {}", file!());
            }
        }
    };
}

cases! {
    backslashes_literal
    bom_before_key
    booleans
    bytea_0x_hex
    check_constraint
    citext_key_case
    composite_key_concatenation
    csv_jsonb_escapes
    date_closing_dot
    deferred_foreign_key
    duplicate_keys_last_wins
    empty_vs_null
    every_record_bad
    fk_violations_among_type_errors
    generated_column_in_file
    header_decomposed_accents
    header_only_file
    header_row_missing
    header_turkish_capitals
    html_named_xls
    index_row_too_large
    integer_key_spellings
    interval_days_before_clock
    interval_decimal_comma
    interval_sign_before_days
    json_array_to_pg_array
    json_bare_nan
    json_by_column_indexed
    json_by_column_labelled
    json_decimal_precision
    json_records_differ_in_keys
    last_duplicate_is_bad
    leading_zeros_text
    loose_header_match
    money_sign_outside_brackets
    not_null_absent_on_update
    nul_byte_csv
    null_in_key
    null_like_words
    offset_into_zoneless_column
    partial_columns_keep_stored
    partitioned_table
    quoted_newlines
    ragged_rows
    self_fk_child_before_parent
    serial_sequence_advanced
    stray_quote
    timestamp_gmt_offset
    timestamp_javascript_string
    trailing_delimiter_everywhere
    trailing_delimiter_on_rows
    trigger_raises
    unknown_header
    varchar_too_long
    whole_valued_decimals
    workbook_mask_zip_plus_four
    workbook_table_totals_row
    workbook_zip_times_differ
}
