//! What a set comes in: sound, damaged and oversized archives, and workbooks.

use longshore_tests::{Stack, assert_counts, assert_failed, in_repository, zip};

use super::{FILES, SHOP, SIZES, by_file, shop};
use crate::watch::ALL_ROLES;

/// Sets the flag that says so, in each header.
fn as_encrypted(mut archive: Vec<u8>) -> Vec<u8> {
    for at in 0..archive.len() - 10 {
        match &archive[at..at + 4] {
            b"PK\x03\x04" => archive[at + 6] |= 1,
            b"PK\x01\x02" => archive[at + 8] |= 1,
            _ => {}
        }
    }
    archive
}

#[test]
fn an_archive_that_cannot_be_taken_is_named_for_what_it_is() {
    let stack = Stack::migrated(SHOP);
    stack.serve(ALL_ROLES, &[("LONGSHORE_MAX_FILES", "4")]);
    let sound = shop(&[]);
    let mut flipped = sound.clone();
    flipped[50] ^= 1;
    for (archive, words) in [
        (sound[..sound.len() - 30].to_vec(), &["cut off"][..]),
        (flipped, &["lines.csv"]),
        (as_encrypted(sound.clone()), &["encrypted"]),
        (zip(&[("users.zip", &sound)]), &["users.zip", "nested"]),
        (zip(&[("export.zip", &sound)]), &["export.zip", "nested"]),
        (shop(&[("more/users.csv", "id\n")]), &["4", "LONGSHORE_MAX_FILES"]),
        (zip(&[(".hidden", "")]), &["no file"]),
    ] {
        assert_failed(&stack.load("schema=public", archive), words);
    }
    assert_failed(&stack.load("table=users", sound), &["4 files", "schema"]);
    assert_eq!(stack.rows(SIZES), ["0|0|0|0"]);
}

#[test]
fn a_name_is_no_path_and_a_zip_of_one_file_fills_a_table() {
    let stack = Stack::start(SHOP);
    for name in ["../users.csv", "../../users.csv", "/users.csv"] {
        assert_eq!(stack.load("schema=public", zip(&[(name, FILES[3].1)]))["status"], "completed");
    }
    assert!(stack.store().ancestors().all(|folder| !folder.join("users.csv").exists()));
    assert_counts(&stack.load("table=users", zip(&[("any.txt", FILES[3].1)])), &[("unchanged", 2)]);
}

#[test]
fn each_sheet_of_a_workbook_is_a_file() {
    let stack = Stack::start(
        "create table jan (id integer primary key, name text, qty integer); create table feb (like jan including all)",
    );
    let workbook = std::fs::read(in_repository("shared/records/tests/workbooks/months.xlsx")).unwrap();
    assert_failed(&stack.load("schema=public", &workbook), &["Suppliers", "unknown_files"]);
    let import = stack.load("schema=public&unknown_files=ignore", workbook);
    assert_eq!(
        by_file(&import, "inserted"),
        [format!("Feb {}", stack.count("feb")), format!("Jan {}", stack.count("jan"))]
    );
    assert!(stack.count("jan") > 0 && stack.rows("table jan") != stack.rows("table feb"));
}
