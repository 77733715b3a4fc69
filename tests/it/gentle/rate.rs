//! `max_rate`. A slow machine can only make these imports slower, and so cannot fail a test.

use longshore_tests::{Stack, assert_counts};

use crate::watch::{ALL_ROLES, NO_POLL, post, until_waiting};
use crate::{PEOPLE, people};

#[test]
fn the_average_stays_under_the_rate_in_chunks_of_a_second() {
    let stack = Stack::migrated(PEOPLE);
    stack.serve(ALL_ROLES, &[NO_POLL]);
    let import = stack.load("table=people&max_rate=100", people(150));
    assert_counts(&import, &[("inserted", 150)]);
    assert!(import["timings_ms"]["committing"].as_u64().unwrap() >= 1499, "{import}");
    assert_eq!(stack.rows("select count(distinct xmin::text) from people"), ["2"]);
}

#[test]
fn it_says_why_it_waits_and_can_be_cancelled_meanwhile() {
    let stack = Stack::migrated(PEOPLE);
    stack.serve(ALL_ROLES, &[NO_POLL]);
    let id = stack.submit("table=people&max_rate=1&chunk_records=1000", people(1000));
    let waiting = until_waiting(&stack, &id, "max_rate")["waiting"].to_string();
    assert!(waiting.contains("at most 1 "), "{waiting}");
    assert_eq!(stack.get("/v1/system").json()["backlog"]["held"]["max_rate"], 1);
    post(&stack, &id, "cancel").assert_status(202);
    assert_eq!((stack.wait(&id)["status"].as_str(), stack.count("people")), (Some("cancelled"), 0));
}

#[test]
fn a_single_transaction_is_neither_slowed_nor_cut_finer() {
    let stack = Stack::start(PEOPLE);
    for options in ["dry_run=true", "commit=atomic"] {
        let import = stack.load(&format!("table=people&max_rate=1&{options}"), people(1000));
        assert_counts(&import, &[("inserted", 1000)]);
    }
    assert_eq!(stack.count("longshore.imports where chunks = 1"), 2);
}
