//! Asking again under an `Idempotency-Key`.

use std::collections::HashSet;
use std::io::Write;

use longshore_tests::{Response, Stack, until, until_some};
use serde_json::json;

use super::clients::{Client, FILE, SCHEMA, at_once, contacts, id_of, start, status_on};
use crate::retention::{files, purge};

const KEY: Option<&str> = Some("k1");

#[test]
fn the_same_request_gives_the_first_import_and_keeps_no_second_file() {
    let stack = start();
    let a = Client::named(&stack, "a");
    let first = id_of(a.upload("&null=NA&timezone=UTC", KEY, FILE).assert_status(202));
    let again =
        Client::named(&stack, "a").upload("&timezone=UTC&param.tenant=a&null=NA", Some("\"k1\""), FILE);
    assert_eq!(again.header("location"), format!("/v1/imports/{first}"));
    assert_eq!(id_of(again.assert_status(200)), first);
    assert_eq!((stack.count("longshore.imports"), files(&stack.store()).len()), (1, 1));
    assert_ne!(
        id_of(Client::named(&stack, "b").upload("&null=NA&timezone=UTC", KEY, FILE).assert_status(202)),
        first
    );
}

#[test]
fn another_request_under_the_key_is_refused() {
    let stack = start();
    let a = Client::named(&stack, "a");
    a.upload("", KEY, FILE).assert_status(202);
    let other_pin =
        Client::with(&stack, json!({"client": "a", "targets": ["contacts"], "params": {"tenant": "z"}}));
    for response in [
        a.upload("", KEY, "email\n"),
        a.upload("&dry_run=true", KEY, FILE),
        a.upload("&filename=b.csv", KEY, FILE),
        other_pin.upload("", KEY, FILE),
    ] {
        response.assert_problem(422, &["new key"]);
    }
    for key in ["", "\"\"", "\"open", &"k".repeat(256)] {
        a.upload("", Some(key), FILE).assert_problem(400, &["Idempotency-Key"]);
    }
    assert_eq!((stack.count("longshore.imports"), files(&stack.store()).len()), (1, 1));
}

#[test]
fn requests_at_once_make_one_import() {
    let stack = start();
    let a = Client::named(&stack, "a");
    let answers = at_once(12, || a.upload("", KEY, FILE));
    assert_eq!(answers.iter().filter(|answer| answer.status == 202).count(), 1);
    let ids: HashSet<_> = answers.into_iter().filter(|answer| answer.status != 409).map(id_of).collect();
    assert_eq!((ids.len(), stack.count("longshore.imports")), (1, 1));
}

#[test]
fn a_key_is_held_while_it_uploads_and_freed_when_that_breaks() {
    let stack = start();
    let a = Client::named(&stack, "a");
    let upload = a.begin_upload("k1");
    let conflict = a.upload("", KEY, FILE);
    assert_ne!(conflict.header("retry-after"), "");
    conflict.assert_problem(409, &["still uploading"]);
    let expiry = || stack.rows("select expires_at from longshore.claims");
    let first_expiry = expiry();
    until("the claim is renewed", || expiry() != first_expiry);
    drop(upload);
    until("the claim is released", || stack.count("longshore.claims") == 0);
    a.upload("", KEY, "email\nother@example.test\n").assert_status(202);
}

#[test]
fn a_crashed_ingest_frees_its_keys() {
    let stack = Stack::migrated(SCHEMA);
    let ingest = stack.serve("ingest", &[]);
    contacts(&stack, "");
    let a = Client::named(&stack, "a");
    let _upload = a.begin_upload("k1");
    ingest.kill();
    stack.serve("ingest", &[]);
    until_some("the key is free", || Some(a.upload("", KEY, FILE)).filter(|answer| answer.status != 409))
        .assert_status(202);
}

#[test]
fn an_upload_that_outlives_its_claim_does_not_import_twice() {
    let stack = start();
    let a = Client::named(&stack, "a");
    let mut slow = a.begin_upload("k1");
    stack.sql("update longshore.claims set expires_at = now() - interval '1 minute'");
    a.upload("", KEY, FILE).assert_status(202);
    slow.write_all(FILE.as_bytes()).unwrap();
    assert_eq!(status_on(&mut slow), "200");
    assert_eq!(stack.count("longshore.imports"), 1);
}

#[test]
fn a_repeat_is_answered_despite_once_the_limit_and_a_deleted_target() {
    let stack = Stack::migrated(SCHEMA);
    stack.serve("ingest", &[("LONGSHORE_MAX_OPEN_IMPORTS", "1")]);
    contacts(&stack, "once = ['tenant']");
    let a = Client::named(&stack, "a");
    let first = id_of(a.upload("", KEY, FILE).assert_status(202));
    assert_eq!(id_of(a.upload("", KEY, FILE)), first);
    Response::to(stack.request("DELETE", "/v1/targets/contacts")).assert_status(204);
    assert_eq!(id_of(a.upload("", KEY, FILE)), first);
}

#[test]
fn a_key_lasts_as_long_as_its_import() {
    let stack = start();
    let a = Client::named(&stack, "a");
    let first = id_of(a.upload("", KEY, FILE));
    stack.wait(&first);
    purge(&stack);
    assert_eq!(id_of(a.upload("", KEY, FILE)), first);
    stack.sql("update longshore.imports set finished_at = now() - interval '1 year'");
    purge(&stack);
    assert_ne!(id_of(a.upload("", KEY, FILE).assert_status(202)), first);
}

#[test]
fn a_retry_or_a_removal_takes_a_key_too() {
    let stack = start();
    let a = Client::named(&stack, "a");
    let id = a.load("");
    let ask = |action| a.send("POST", &format!("/v1/imports/{id}/{action}"), KEY, "");
    assert_eq!(id_of(ask("retry").assert_status(202)), id_of(ask("retry").assert_status(200)));
    ask("remove").assert_problem(422, &["new key"]);
}
