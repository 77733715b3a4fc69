//! The backlog, and `slots_wanted`, which an autoscaler follows.

use longshore_tests::{Stack, until, until_some};
use model::limits::CHUNK_BYTES;
use serde_json::{Value, json};

use crate::watch::{ALL_ROLES, IN_TENS, NO_POLL, QUICK_POLL, post, until_waiting};
use crate::{PEOPLE, people};

fn backlog(stack: &Stack) -> Value {
    stack.get("/v1/system").assert_status(200).json()["backlog"].take()
}

/// Slots wanted, chunks and records.
fn demand(stack: &Stack) -> [u64; 3] {
    let backlog = backlog(stack);
    ["slots_wanted", "chunks", "records"].map(|name| backlog[name].as_u64().unwrap())
}

/// A file of about this many chunks, by its size.
fn long_file(chunks: usize) -> String {
    let name = "x".repeat(1 << 16);
    (1..=chunks * CHUNK_BYTES / name.len())
        .fold("id,name\n".to_owned(), |file, id| file + &format!("{id},{name}\n"))
}

#[test]
fn it_rises_with_no_consumer_as_far_as_the_files_size_warrants_and_falls_to_nothing() {
    let stack = Stack::migrated(PEOPLE);
    stack.serve("ingest,coordinator", &[]);
    let idle = json!({
        "imports": {"queued": 0, "staging": 0, "committing": 0, "finishing": 0},
        "held": {"paused": 0, "max_rate": 0, "replica_lag": 0, "throttled": 0},
        "chunks": 0, "slots_wanted": 0, "records": 0, "oldest_waiting_seconds": 0.0, "parked_requests": 0,
    });
    assert_eq!(backlog(&stack), idle);
    let small = stack.submit("table=people", people(3));
    until("it is cut", || demand(&stack) == [1, 2, 3]);
    let large = stack.submit("table=people", long_file(6));
    assert_eq!(demand(&stack), [1 + 7, 2 + 14, 3]);
    assert!(stack.import(&large)["progress"]["total"].is_null());

    stack.sql(&format!(
        "update longshore.imports set updated_at = now() - interval '1 hour' where id = '{small}'"
    ));
    assert!(backlog(&stack)["oldest_waiting_seconds"].as_f64().unwrap() >= 3600.0);
    stack.serve("consumer", &[]);
    for id in [small, large] {
        stack.wait(&id);
    }
    assert_eq!(backlog(&stack), idle);
}

#[test]
fn staging_asks_for_no_more_than_the_ingests_can_feed() {
    let stack = Stack::migrated(PEOPLE);
    stack.serve("ingest", &[]);
    let submit = |imports| {
        (0..imports).for_each(|_| drop(stack.submit(IN_TENS, people(100))));
        stack.sql("update longshore.imports set bytes = 1e9");
    };
    for (more, slots) in [(1, 24), (3, 24), (16, 32)] {
        submit(more);
        assert_eq!(demand(&stack)[0], slots);
    }
    stack.serve("ingest", &[]);
    until("the second ingest counts", || demand(&stack)[0] == 40);
}

#[test]
fn the_chunks_staged_so_far_correct_the_estimate() {
    let stack = Stack::migrated(PEOPLE);
    stack.serve(ALL_ROLES, &[NO_POLL, ("LONGSHORE_CONCURRENCY", "1")]);
    let _gate = stack.gate("longshore.staging_cache", "new.number = 3");
    let file = (100..600).fold("id\n".to_owned(), |file, id| file + &format!("{id}\n"));
    let id = stack.submit(IN_TENS, file);
    until("some are staged", || stack.import(&id)["progress"]["staged"].as_u64() > Some(0));
    let [slots, chunks, _] = demand(&stack);
    assert!(slots == 24 && (95..=105).contains(&chunks), "{slots} slots, {chunks} chunks");

    // As for a compressed file, which outgrows its size.
    stack.sql("update longshore.imports set bytes = 1");
    until("it is taken to be half done", || demand(&stack)[..2] == [3, 9]);
}

#[test]
fn a_commit_asks_for_its_widest_window_whatever_the_fleet() {
    let stack = Stack::migrated(PEOPLE);
    // With no safety net, nobody notices that the gate is a lock.
    stack.serve(ALL_ROLES, &[NO_POLL, ("LONGSHORE_CONCURRENCY", "1")]);
    for (options, expected) in [
        ("chunk_records=1", [32, 40, 40]),
        ("chunk_records=10", [4, 4, 40]),
        ("chunk_records=4&concurrency=3", [3, 10, 40]),
        ("chunk_records=4&commit=atomic", [1, 10, 40]),
        ("chunk_records=4&dry_run=true", [1, 10, 40]),
    ] {
        stack.sql("truncate people");
        let mut gate = stack.gate("people", "true");
        let id = stack.submit(&format!("table=people&{options}"), people(40));
        gate.until_reached();
        assert_eq!(demand(&stack), expected, "{options}");
        assert_eq!(backlog(&stack)["imports"]["committing"], 1);
        drop(gate);
        stack.wait(&id);
    }
}

#[test]
fn a_blocked_import_keeps_one_slot_and_one_that_waits_its_turn_has_none() {
    let stack = Stack::migrated(PEOPLE);
    stack.serve(ALL_ROLES, &[QUICK_POLL, ("LONGSHORE_CONCURRENCY", "6")]);
    let _gate = stack.gate("people", "true");
    let first = stack.submit("table=people&chunk_records=10&concurrency=4", people(100));
    until_waiting(&stack, &first, "lock");
    assert_eq!(demand(&stack), [1, 10, 100]);
    let second = stack.submit("table=people&chunk_records=10", people(50));
    until_waiting(&stack, &second, "earlier_import");
    assert_eq!(demand(&stack), [1, 15, 150]);
    assert_eq!(
        backlog(&stack)["imports"],
        json!({"queued": 0, "staging": 1, "committing": 1, "finishing": 0})
    );
}

#[test]
fn finalize_asks_for_one_slot() {
    let stack = Stack::start(&format!(
        "{PEOPLE} create table calls ();
         create function done(uuid, jsonb) returns void language sql as 'insert into calls default values'"
    ));
    stack.target("people", "name = 'people'\ntable = 'people'\nfinalize = 'done'");
    let mut gate = stack.gate("calls", "true");
    stack.submit("target=people&chunk_records=1", people(5));
    gate.until_reached();
    assert_eq!((demand(&stack), &backlog(&stack)["imports"]["finishing"]), ([1, 0, 0], &json!(1)));
}

#[test]
fn an_import_that_is_stopping_or_damaged_asks_for_nothing() {
    let stack = Stack::migrated(PEOPLE);
    stack.serve("ingest", &[]);
    let [cancelled, damaged, _] = [(); 3].map(|()| stack.submit("table=people", people(3)));
    until("they are cut", || demand(&stack) == [3, 6, 9]);
    post(&stack, &cancelled, "cancel").assert_status(202);
    stack.sql(&format!("update longshore.imports set options = '7' where id = '{damaged}'"));
    assert_eq!(demand(&stack), [1, 2, 3]);
}

#[test]
fn a_commands_own_import_is_no_work_for_the_fleet() {
    let stack = Stack::start(PEOPLE);
    let mut gate = stack.gate("people", "true");
    stack.file("people.csv", people(3));
    let command = stack.launch("import", stack.command(&["import", "people.csv", "--table", "people"]));
    gate.until_reached();
    let backlog = backlog(&stack);
    assert_eq!((demand(&stack), &backlog["imports"]["committing"]), ([0; 3], &json!(0)));
    drop(gate);
    assert!(until_some("the command ends", || command.exit_status()).success());
}
