//! A store of originals that fails.

use std::fs;

use longshore_tests::{Stack, assert_failed};

use super::ready_to_stage;
use crate::retention::files;
use crate::watch::{IN_TENS, NO_POLL, QUICK_POLL, assert_landed_once, audited, mixed_file, until_waiting};

#[test]
fn an_upload_to_a_failing_store_is_refused_and_leaves_no_import() {
    let stack = Stack::start(&audited());
    fs::remove_dir_all(stack.store()).unwrap();
    fs::write(stack.store(), "not a directory").unwrap();
    stack.upload(IN_TENS, mixed_file()).assert_problem(503, &["store"]);
    assert_eq!(stack.count("longshore.imports"), 0);

    fs::remove_file(stack.store()).unwrap();
    fs::create_dir(stack.store()).unwrap();
    assert_landed_once(&stack, &stack.submit(IN_TENS, mixed_file()));
}

#[test]
fn an_import_waits_for_an_original_that_cannot_be_read() {
    let (stack, ingest, id) = ready_to_stage(NO_POLL);
    ingest.signal("TERM");
    ingest.until_exit();
    let (original, mended) = (files(&stack.store()).remove(0), stack.file("mended", mixed_file()));
    fs::remove_file(&original).unwrap();
    // A link to itself cannot be opened, even by root.
    std::os::unix::fs::symlink(&original, &original).unwrap();
    stack.serve("ingest,consumer", &[NO_POLL]);
    let waiting = until_waiting(&stack, &id, "retry")["waiting"].to_string();
    assert!(waiting.contains("store"), "{waiting}");
    fs::rename(mended, original).unwrap();
    assert_landed_once(&stack, &id);
}

#[test]
fn an_import_whose_original_is_gone_fails() {
    let (stack, ingest, id) = ready_to_stage(QUICK_POLL);
    ingest.signal("TERM");
    ingest.until_exit();
    fs::remove_file(files(&stack.store()).remove(0)).unwrap();
    stack.serve("ingest", &[QUICK_POLL]);
    assert_failed(&stack.wait(&id), &["LONGSHORE_STORE_URL"]);
}
