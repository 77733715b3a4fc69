//! What a purge removes, and what it leaves.

use std::io::Write;
use std::net::TcpStream;
use std::path::{Path, PathBuf};

use longshore_tests::{ADMIN_TOKEN, Response, Stack, assert_counts, assert_failed, until};
use serde_json::{Value, json};

use crate::watch::{ALL_ROLES, IN_TENS, post};
use crate::{PEOPLE, people};

/// Every file under a directory.
pub fn files(directory: &Path) -> Vec<PathBuf> {
    let paths = std::fs::read_dir(directory).unwrap().map(|entry| entry.unwrap().path());
    paths.flat_map(|path| if path.is_dir() { files(&path) } else { vec![path] }).collect()
}

pub fn purge(stack: &Stack) -> Value {
    Response::to(stack.request("POST", "/v1/purge")).assert_status(200).json()
}

fn receipt([staged_chunks, imports, rejects, files]: [u64; 4]) -> Value {
    json!({"staged_chunks": staged_chunks, "journal_pages": 0, "imports": imports, "rejects": rejects, "events": 0, "files": files})
}

pub fn age(stack: &Stack, id: &str, by: &str) {
    stack.sql(&format!(
        "update longshore.imports set finished_at = now() - interval '{by}' where id = '{id}'"
    ));
}

/// An import of three chunks and one reject, with no journal.
fn failed_import(stack: &Stack) -> String {
    let id = stack.submit(&format!("{IN_TENS}&max_rejects=0&journal=false"), people(29) + "30,Negative,-1\n");
    assert_failed(&stack.wait(&id), &["max_rejects"]);
    id
}

#[test]
fn a_failed_import_loses_its_staging_after_a_week_and_the_rest_after_ninety_days() {
    let stack = Stack::start(PEOPLE);
    let id = failed_import(&stack);
    age(&stack, &id, "6 days 22 hours");
    assert_eq!(purge(&stack), receipt([0; 4]));

    age(&stack, &id, "7 days 2 hours");
    assert_eq!(purge(&stack), receipt([3, 0, 0, 0]));
    age(&stack, &id, "89 days");
    assert_eq!(purge(&stack), receipt([0; 4]));
    assert_failed(&stack.import(&id), &["max_rejects"]);
    assert_eq!(stack.rejected_lines(&stack.import(&id)), [31]);
    stack.get(&format!("/v1/imports/{id}/original")).assert_status(200);

    age(&stack, &id, "91 days");
    assert_eq!(purge(&stack), receipt([0, 1, 1, 1]));
    stack.get(&format!("/v1/imports/{id}")).assert_status(404);
    for table in ["plans", "chunks", "staging", "tallies", "rejects", "uploads"] {
        assert_eq!(stack.count(&format!("longshore.{table}")), 0, "{table}");
    }
    assert!(files(&stack.store()).is_empty());
}

#[test]
fn an_original_stays_while_a_retry_needs_it() {
    let stack = Stack::start(PEOPLE);
    let id = failed_import(&stack);
    let retry = post(&stack, &id, "retry").assert_status(202).json();
    let retry = retry["id"].as_str().unwrap();
    stack.wait(retry);
    age(&stack, &id, "91 days");
    assert_eq!(purge(&stack), receipt([3, 1, 1, 0]));
    stack.get(&format!("/v1/imports/{retry}/original")).assert_status(200);
    age(&stack, retry, "91 days");
    assert_eq!(purge(&stack), receipt([3, 1, 1, 1]));
}

#[test]
fn a_purge_spares_a_running_import_and_clears_a_completed_one_of_many_batches() {
    let stack = Stack::start(PEOPLE);
    let mut gate = stack.gate("people", "true");
    let id = stack.submit("table=people&chunk_records=1&commit=atomic", people(110));
    gate.until_reached();
    assert_eq!(purge(&stack), receipt([0; 4]));
    drop(gate);
    assert_counts(&stack.wait(&id), &[("inserted", 110)]);
    assert_eq!(purge(&stack), receipt([110, 0, 0, 0]));
}

#[test]
fn coordinators_purge_on_a_schedule_by_the_retention_given() {
    let stack = Stack::migrated(PEOPLE);
    stack.serve(ALL_ROLES, &[("LONGSHORE_PURGE_INTERVAL", "100ms"), ("LONGSHORE_STAGING_RETENTION", "1h")]);
    let id = failed_import(&stack);
    stack.load("table=people", people(1));
    until("only the failed import has staging", || stack.count("longshore.staging_cache") == 3);
    age(&stack, &id, "61 minutes");
    until("none has", || stack.count("longshore.staging_cache") == 0);

    let refused = stack.cli(&["serve", "--staging-retention", "59m"]).assert_code(2);
    assert!(refused.stderr.contains("1h or more"), "{refused:?}");
}

#[test]
fn an_upload_whose_ingest_was_killed_is_removed_once_it_expires() {
    let stack = Stack::migrated(PEOPLE);
    let ingest = stack.serve("ingest", &[]);
    let mut upload = TcpStream::connect(ingest.url().trim_start_matches("http://")).unwrap();
    let head = format!(
        "POST /v1/imports?table=people HTTP/1.1\r\nhost: localhost\r\nauthorization: Bearer {ADMIN_TOKEN}\r\n\
         content-length: 100000000\r\n\r\n"
    );
    upload.write_all(head.as_bytes()).unwrap();
    until("a part is stored", || {
        upload.write_all(&vec![b'x'; 1 << 20]).unwrap();
        !files(&stack.store()).is_empty()
    });
    ingest.kill();

    stack.serve("ingest", &[]);
    assert_eq!(purge(&stack), receipt([0; 4]));
    stack.sql("update longshore.uploads set expires_at = expires_at - interval '1 hour'");
    assert_eq!(purge(&stack), receipt([0, 0, 0, 1]));
    assert!(files(&stack.store()).is_empty());
}
