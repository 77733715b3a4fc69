//! Each reason that an import gives for not moving.

use std::net::TcpListener;

use longshore_tests::{Stack, assert_counts, until};

use crate::watch::{ALL_ROLES, QUICK_POLL, until_blocked, until_waiting};
use crate::{PEOPLE, people};

#[track_caller]
fn assert_moves_on(stack: &Stack, id: &str) {
    let import = stack.wait(id);
    assert_counts(&import, &[("inserted", 3)]);
    assert!(import["waiting"].is_null(), "{import}");
}

#[test]
fn no_consumer_and_then_no_coordinator() {
    let stack = Stack::migrated(PEOPLE);
    stack.serve("ingest", &[]);
    let id = stack.submit("table=people", people(3));
    for role in ["consumer", "coordinator"] {
        let waiting = until_waiting(&stack, &id, &format!("no_{role}"))["waiting"].to_string();
        assert!(waiting.contains(&format!("--role {role}")), "{waiting}");
        stack.serve(role, &[]);
    }
    assert_moves_on(&stack, &id);
}

#[test]
fn broker_down() {
    let stack = Stack::migrated(PEOPLE);
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("amqp://{}", silent.local_addr().unwrap());
    let cut_off = stack.serve(ALL_ROLES, &[("LONGSHORE_AMQP_URL", &url), ("LONGSHORE_DRAIN_TIMEOUT", "1s")]);
    let id = stack.submit("table=people", people(3));
    until_waiting(&stack, &id, "broker_down");
    cut_off.signal("TERM");
    cut_off.until_exit();
    stack.serve(ALL_ROLES, &[]);
    assert_moves_on(&stack, &id);
}

#[test]
fn a_lock_with_its_holder_while_staging_or_committing() {
    let stack = Stack::migrated(PEOPLE);
    stack.serve(ALL_ROLES, &[QUICK_POLL]);
    for table in ["longshore.staging_cache", "people"] {
        stack.sql("truncate people");
        let mut holder = stack.session();
        let held = holder.sql(&format!("begin; lock table {table} in share mode; select pg_backend_pid()"));
        let id = stack.submit("table=people", people(3));
        let waiting = until_waiting(&stack, &id, "lock")["waiting"].to_string();
        assert!(waiting.contains(held[0][0].as_deref().unwrap()), "{waiting}");
        drop(holder);
        assert_moves_on(&stack, &id);
    }
}

#[test]
fn the_first_blocker_and_not_one_that_waits_itself() {
    let stack = Stack::migrated(PEOPLE);
    stack.serve(ALL_ROLES, &[QUICK_POLL]);
    let (mut first, mut second) = (stack.session(), stack.session());
    let held = first.sql("begin; select pg_backend_pid() from pg_advisory_xact_lock(1)");
    let first_blocker = format!("process {}.", held[0][0].as_deref().unwrap());
    second.sql("begin; lock people in share mode");
    let queued = std::thread::spawn(move || drop(second.sql("select pg_advisory_xact_lock(1); rollback")));
    until_blocked(&stack, 1);
    let id = stack.submit("table=people", people(3));
    let waiting = until_waiting(&stack, &id, "lock")["waiting"].to_string();
    assert!(waiting.contains(&first_blocker), "{waiting}");
    drop(first);
    queued.join().unwrap();
    assert_moves_on(&stack, &id);
}

#[test]
fn a_lock_that_keeps_an_import_from_being_accepted() {
    let stack = Stack::migrated(
        "create table people (id integer primary key, name text, age integer check (age >= 0)) partition by range (id);
         create table others partition of people default",
    );
    stack.serve(ALL_ROLES, &[("LONGSHORE_API_TIMEOUT", "2s")]);
    for table in ["people", "others"] {
        let mut holder = stack.session();
        let held = holder.sql(&format!("begin; lock only {table}; select pg_backend_pid()"));
        let process = format!("process {}.", held[0][0].as_deref().unwrap());
        stack.upload("table=people", people(3)).assert_problem(503, &[table, "lock", &process]);
        holder.sql("rollback");
    }
}

#[test]
fn a_retry_with_its_cause_for_as_long_as_the_conflict_lasts() {
    let stack = Stack::start(&format!(
        "{PEOPLE}
         create sequence tries; create table busy ();
         create function clash() returns trigger language plpgsql as
             $$ begin perform nextval('tries'); lock busy nowait; return null; end $$;
         create trigger clash before insert on people execute function clash()"
    ));
    let mut holder = stack.session();
    holder.sql("begin; lock busy");
    let id = stack.submit("table=people", people(3));
    let waiting = until_waiting(&stack, &id, "retry")["waiting"].to_string();
    assert!(waiting.contains("could not obtain lock") && !waiting.contains("at line"), "{waiting}");
    until("it has tried more than three times", || stack.count("tries where last_value > 3") == 1);
    drop(holder);
    assert_moves_on(&stack, &id);
}

#[test]
fn consumers_that_are_busy_with_a_blocked_import() {
    let stack = Stack::migrated(&format!("{PEOPLE} create table others (like people including all)"));
    stack.serve(ALL_ROLES, &[QUICK_POLL, ("LONGSHORE_CONCURRENCY", "1")]);
    let mut gate = stack.gate("others", "true");
    stack.submit("table=others", people(1));
    gate.until_reached();
    let id = stack.submit("table=people", people(3));
    until_waiting(&stack, &id, "consumers_busy");
    until("it names the lock", || stack.import(&id)["waiting"].to_string().contains("lock held by"));
    drop(gate);
    assert_moves_on(&stack, &id);
}
