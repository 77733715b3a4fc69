//! The broker and the database going away, on servers of each test's own.

use longshore_tests::{BreakableServers, Gate, Order, Stack, assert_counts, until};

use crate::people;

/// With no key to hide behind, a chunk that was applied twice shows as extra rows.
const KEYLESS: &str = "create table people (id integer, name text, age integer check (age >= 0))";

/// The safety net is too slow to help: the return of the server must be enough.
fn start(breakable: &BreakableServers) -> Stack {
    let stack = Stack::migrated_on(breakable.servers.clone(), KEYLESS);
    for role in ["ingest", "consumer", "coordinator"] {
        stack.serve(role, &[("LONGSHORE_POLL_INTERVAL", "1h")]);
    }
    stack
}

fn submit(stack: &Stack) -> String {
    stack.submit("table=people&mode=append&chunk_records=10", people(200) + "201,Negative,-1\n")
}

/// An import with some chunks committed, a window of them held at the gate, and the rest not yet sent.
fn submit_and_hold(stack: &Stack) -> (String, Gate) {
    let mut gate = stack.gate("people", "new.id > 50");
    let id = submit(stack);
    gate.until_reached();
    until("the first chunks commit", || stack.count("people") == 50);
    (id, gate)
}

fn until_waiting_for_broker(stack: &Stack, id: &str) {
    until("the import says why it waits", || stack.import(id)["waiting"]["reason"] == "broker_down");
}

#[track_caller]
fn assert_lands_once(stack: &Stack, id: &str) {
    let import = stack.wait(id);
    assert_counts(&import, &[("inserted", 200), ("rejected", 1)]);
    assert!(import["waiting"].is_null(), "{import}");
    assert_eq!(stack.rejected_lines(&import), [202]);
    assert_eq!(stack.rows("select count(*), count(distinct id) from people"), ["200|200"]);
}

#[test]
fn an_upload_is_accepted_while_the_broker_is_down() {
    let mut breakable = BreakableServers::start();
    let stack = start(&breakable);
    breakable.order(Order::KillBroker);
    let id = submit(&stack);
    until_waiting_for_broker(&stack, &id);
    breakable.order(Order::StartBroker);
    assert_lands_once(&stack, &id);
}

fn assert_outlives(loss: Order) {
    let mut breakable = BreakableServers::start();
    let stack = start(&breakable);
    let (id, gate) = submit_and_hold(&stack);
    breakable.order(loss);
    // These chunks commit, and neither their acks nor word of them gets through.
    drop(gate);
    until_waiting_for_broker(&stack, &id);
    breakable.order(Order::StartBroker);
    assert_lands_once(&stack, &id);
}

#[test]
fn an_import_outlives_a_restart_of_the_broker() {
    assert_outlives(Order::KillBroker);
}

#[test]
fn an_import_outlives_a_wiped_broker() {
    assert_outlives(Order::WipeBroker);
}

#[test]
fn an_import_waits_out_a_broker_alarm() {
    let mut breakable = BreakableServers::start();
    let stack = start(&breakable);
    breakable.order(Order::RaiseAlarm);
    let id = submit(&stack);
    until_waiting_for_broker(&stack, &id);
    assert_eq!(stack.count("people"), 0);
    breakable.order(Order::ClearAlarm);
    assert_lands_once(&stack, &id);
}

#[test]
fn an_import_outlives_a_crash_of_the_database() {
    let mut breakable = BreakableServers::start();
    let stack = start(&breakable);
    let (id, _gate) = submit_and_hold(&stack);
    breakable.order(Order::CrashDatabase);
    stack.upload("table=people&mode=append", people(1)).assert_problem(503, &[]);
    breakable.order(Order::StartDatabase);
    until("the API answers again", || stack.get(&format!("/v1/imports/{id}")).status == 200);
    assert_lands_once(&stack, &id);
}
