//! Pausing and resuming.

use longshore_tests::{Proxy, Stack, assert_counts, until};

use super::{let_another_import_pass, until_no_work_is_under_way};
use crate::operating::metrics::Scrape;
use crate::watch::{
    ALL_ROLES, BLOCKED, IN_TENS, NO_POLL, assert_landed_once, audited, mixed_file, post, until_waiting,
};
use crate::{PEOPLE, people};

#[test]
fn the_chunk_under_way_finishes_and_the_rest_wait_through_a_restart() {
    let stack = Stack::migrated(&audited());
    let first = stack.serve(ALL_ROLES, &[NO_POLL]);
    let mut gate = stack.gate("people", "new.id = 11");
    let id = stack.submit(IN_TENS, mixed_file());
    gate.until_reached();
    assert_eq!(post(&stack, &id, "pause").assert_status(202).json()["waiting"]["reason"], "paused");
    post(&stack, &id, "pause").assert_status(202);
    drop(gate);
    until("the second chunk is counted", || stack.import(&id)["progress"]["committed"] == 20);
    first.kill();

    let second = stack.serve(ALL_ROLES, &[NO_POLL, ("LONGSHORE_CONCURRENCY", "1")]);
    let_another_import_pass(&stack);
    until_no_work_is_under_way(&stack);
    until_waiting(&stack, &id, "paused");
    assert_eq!(stack.count("people"), 19);
    let scrape = Scrape::of(&stack, &second).0;
    assert_eq!(scrape[r#"longshore_backlog_held_imports{reason="paused"}"#], 1.0);
    assert_eq!(
        scrape["longshore_backlog_slots_wanted"] + scrape["longshore_backlog_oldest_waiting_seconds"],
        0.0
    );

    stack.cli(&["resume", &id]).assert_code(0);
    assert_landed_once(&stack, &id);
    assert!(stack.import(&id)["timings_ms"]["wait paused"].as_u64().unwrap() > 0);
    let events = "select type from longshore.events where type ~ 'paused|resumed' and actor = 'admin' order by created_at";
    assert_eq!(stack.rows(events), ["longshore.import.paused", "longshore.import.resumed"]);
    post(&stack, &id, "pause").assert_problem(409, &["ended"]);
}

#[test]
fn staging_stops_too_and_gives_its_cutter_back() {
    let stack = Stack::migrated(PEOPLE);
    stack.serve("ingest,coordinator", &[NO_POLL]);
    let id = stack.submit(IN_TENS, people(1000));
    until("it is being cut", || stack.import(&id)["status"] == "staging");
    stack.cli(&["pause", &id]).assert_code(0);
    until("the lease is given back", || stack.count("longshore.imports where cutter_until <= now()") == 1);
    stack.serve("consumer", &[]);
    let_another_import_pass(&stack);
    assert!(until_waiting(&stack, &id, "paused")["progress"]["staged"].as_u64().unwrap() < 100);
    post(&stack, &id, "resume").assert_status(202);
    assert_counts(&stack.wait(&id), &[("inserted", 1000)]);
}

#[test]
fn a_pause_that_comes_before_the_first_chunk_gives_the_cutter_back_too() {
    let stack = Stack::migrated(PEOPLE);
    let proxy = Proxy::start(stack.database_url().as_str());
    stack.serve(ALL_ROLES, &[NO_POLL, ("LONGSHORE_DATABASE_URL", &proxy.url())]);
    proxy.hold("select plan, layout");
    let id = stack.submit(IN_TENS, people(40));
    until("its cutter reads the plan", || proxy.is_holding());
    post(&stack, &id, "pause").assert_status(202);
    proxy.release();
    until("the lease is given back", || stack.count("longshore.imports where cutter_until <= now()") == 1);
    post(&stack, &id, "resume").assert_status(202);
    assert_counts(&stack.wait(&id), &[("inserted", 40)]);
}

#[test]
fn a_chunk_under_way_is_not_sent_again_however_often_it_is_resumed() {
    let stack = Stack::migrated(PEOPLE);
    stack.serve(ALL_ROLES, &[NO_POLL, ("LONGSHORE_CONCURRENCY", "3")]);
    let mut gate = stack.gate("people", "new.id = 1");
    let id = stack.submit("table=people", people(3));
    gate.until_reached();
    for _ in 0..2 {
        post(&stack, &id, "pause").assert_status(202);
        post(&stack, &id, "resume").assert_status(202);
        let_another_import_pass(&stack);
        assert_eq!(stack.count(BLOCKED), 1);
    }
    drop(gate);
    assert_counts(&stack.wait(&id), &[("inserted", 3)]);
}

#[test]
fn work_that_was_already_queued_does_not_start() {
    for options in ["commit=chunk", "commit=atomic", "mode=mirror"] {
        let stack = Stack::migrated(PEOPLE);
        stack.serve("ingest", &[NO_POLL]);
        let consumer = stack.serve("consumer", &[]);
        let id = stack.submit(&format!("table=people&chunk_records=20&{options}"), people(40));
        until("it is staged", || stack.count("longshore.chunks") == 2);
        consumer.kill();
        stack.serve("coordinator", &[NO_POLL]);
        until("it is dispatched", || stack.count("longshore.imports where dispatched > 0") == 1);
        post(&stack, &id, "pause").assert_status(202);
        stack.serve("consumer", &[("LONGSHORE_CONCURRENCY", "1")]);
        let_another_import_pass(&stack);
        assert_eq!(stack.count("people"), 0, "{options}");
        post(&stack, &id, "resume").assert_status(202);
        assert_counts(&stack.wait(&id), &[("inserted", 40)]);
    }
}

#[test]
fn a_single_transaction_that_has_begun_cannot_be_paused() {
    let stack = Stack::start(PEOPLE);
    let mut gate = stack.gate("people", "new.id = 11");
    let id = stack.submit(&format!("{IN_TENS}&commit=atomic"), people(40));
    gate.until_reached();
    post(&stack, &id, "pause").assert_problem(409, &["single transaction", "cancel"]);
    drop(gate);
    assert_counts(&stack.wait(&id), &[("inserted", 40)]);
}

#[test]
fn a_paused_import_can_be_cancelled_and_lets_the_next_one_go() {
    let stack = Stack::migrated(PEOPLE);
    stack.serve("ingest,coordinator", &[NO_POLL]);
    let paused = stack.submit("table=people", people(3));
    post(&stack, &paused, "pause").assert_status(202);
    stack.serve("consumer", &[]);
    let next = stack.submit("table=people", people(2));
    until_waiting(&stack, &next, "earlier_import");
    post(&stack, &paused, "cancel").assert_status(202);
    let cancelled = stack.wait(&paused);
    assert!(cancelled["status"] == "cancelled" && cancelled["waiting"].is_null(), "{cancelled}");
    assert_counts(&stack.wait(&next), &[("inserted", 2)]);
}
