//! The limit on each client's open imports.

use std::io::Write;

use longshore_tests::Stack;

use super::clients::{Client, FILE, SCHEMA, at_once, contacts, id_of, status_on};

/// Nothing runs that would end an import.
fn limited_to(most: &str) -> Stack {
    let stack = Stack::migrated(SCHEMA);
    stack.serve("ingest", &[("LONGSHORE_MAX_OPEN_IMPORTS", most)]);
    contacts(&stack, "");
    stack
}

#[test]
fn a_flood_stops_at_the_limit_and_leaves_other_clients_alone() {
    let stack = limited_to("3");
    let (a, b) = (Client::named(&stack, "a"), Client::named(&stack, "b"));
    let (accepted, refused): (Vec<_>, Vec<_>) =
        at_once(16, || a.upload("", None, FILE)).into_iter().partition(|answer| answer.status == 202);
    assert_eq!(accepted.len(), 3);
    for answer in refused {
        assert_ne!(answer.header("retry-after"), "");
        answer.assert_problem(429, &["3 open imports"]);
    }
    b.upload("", None, FILE).assert_status(202);

    stack.serve("consumer,coordinator", &[]);
    stack.wait(&accepted.into_iter().map(id_of).next().unwrap());
    a.upload("", None, FILE).assert_status(202);
}

#[test]
fn an_upload_counts_and_the_next_is_refused_before_its_body() {
    let stack = limited_to("1");
    let a = Client::named(&stack, "a");
    let mut first = a.begin_upload("k1");
    assert_eq!(status_on(&mut a.send_head("k2")), "429");
    first.write_all(FILE.as_bytes()).unwrap();
    assert_eq!(status_on(&mut first), "202");
}

#[test]
fn retries_and_removals_count() {
    let stack = limited_to("1");
    let workers = stack.serve("consumer,coordinator", &[]);
    let a = Client::named(&stack, "a");
    let id = a.load("");
    workers.kill();
    a.call("POST", &format!("/v1/imports/{id}/retry")).assert_status(202);
    a.call("POST", &format!("/v1/imports/{id}/remove")).assert_problem(429, &["limit"]);
}
