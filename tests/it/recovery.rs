//! Lost, reordered and garbled messages; stopped, frozen and disconnected processes; a failing store.

use std::fs;

use lapin::options::QueueDeclareOptions;
use lapin::types::AMQPValue;
use longshore_tests::{Process, Session, Stack, assert_counts, assert_failed, block_on, until};

use crate::retention::files;
use crate::watch::{
    ALL_ROLES, BLOCKED, IN_TENS, NO_POLL, QUICK_POLL, assert_landed_once, audited, mixed_file, until_blocked,
    until_waiting,
};
use crate::{PEOPLE, people};

/// An import whose first commits wait in their queue, with no consumer running.
pub fn ready_to_commit(query: &str, poll: (&str, &str)) -> (Stack, String) {
    let stack = Stack::migrated(&audited());
    stack.serve("ingest,coordinator", &[poll]);
    let consumer = stack.serve("consumer", &[]);
    let mut gate = stack.gate("people", "true");
    let id = stack.submit(query, mixed_file());
    gate.until_reached();
    consumer.kill();
    (stack, id)
}

/// An import whose first chunks wait to be staged, with no consumer running.
fn ready_to_stage(poll: (&str, &str)) -> (Stack, Process, String) {
    let stack = Stack::migrated(&audited());
    stack.serve("coordinator", &[poll]);
    let ingest = stack.serve("ingest", &[poll]);
    let id = stack.submit(IN_TENS, mixed_file());
    let amqp = stack.amqp();
    until("two chunks are queued", || amqp.depth("stage") >= 2);
    (stack, ingest, id)
}

#[test]
fn a_lost_chunk_is_sent_again() {
    let (stack, _, id) = ready_to_stage(QUICK_POLL);
    stack.amqp().take("stage");
    stack.serve("consumer", &[]);
    assert_landed_once(&stack, &id);
}

#[test]
fn a_lost_commit_is_sent_again() {
    for query in [IN_TENS, "table=people&chunk_records=10&commit=atomic"] {
        let (stack, id) = ready_to_commit(query, QUICK_POLL);
        stack.amqp().take("commit");
        stack.serve("consumer", &[]);
        assert_landed_once(&stack, &id);
    }
}

#[test]
fn deleted_queues_are_refilled_without_polling() {
    let (stack, id) = ready_to_commit(IN_TENS, NO_POLL);
    let (amqp, unstaged) = (stack.amqp(), stack.submit("table=writes&mode=append&dry_run=true", "id\n1\n"));
    until("the chunk is queued", || amqp.depth("stage") == 1);
    amqp.delete_all().unwrap();
    stack.serve("consumer", &[]);
    assert_landed_once(&stack, &id);
    assert_counts(&stack.wait(&unstaged), &[("inserted", 1)]);
}

#[test]
fn a_chunk_may_arrive_after_all_the_others() {
    let (stack, _, id) = ready_to_stage(NO_POLL);
    let amqp = stack.amqp();
    let first = amqp.take("stage");
    stack.serve("consumer", &[]);
    until("the others are staged", || stack.import(&id)["progress"]["staged"] == 33);
    assert_eq!(stack.count("people"), 0);
    amqp.publish("stage", &first);
    assert_landed_once(&stack, &id);
}

#[test]
fn an_unreadable_message_is_set_aside_and_fails_its_import() {
    let (stack, _, id) = ready_to_stage(NO_POLL);
    let amqp = stack.amqp();
    let mut message = amqp.take("stage");
    let mut headers = message.properties.headers().clone().unwrap();
    headers.insert("version".into(), AMQPValue::LongLongInt(99));
    message.properties = message.properties.with_headers(headers);
    amqp.publish("stage", &message);
    stack.serve("consumer", &[]);
    assert_failed(&stack.wait(&id), &["version 99", "same release"]);
    assert_eq!(amqp.take("dead").body, message.body);
    assert_eq!(stack.count("people"), 0);
}

#[test]
fn a_message_that_names_no_import_harms_none() {
    let (stack, _, id) = ready_to_stage(NO_POLL);
    let amqp = stack.amqp();
    ["stage", "commit", "coordinate"].iter().for_each(|queue| amqp.publish(queue, &Default::default()));
    stack.serve("consumer", &[]);
    assert_landed_once(&stack, &id);
    until("all three are set aside", || amqp.depth("dead") == 3);
}

#[test]
fn sigterm_finishes_the_chunk_in_flight_and_takes_no_other() {
    let stack = Stack::migrated(&audited());
    stack.serve("ingest,coordinator", &[NO_POLL]);
    let consumer = stack.serve("consumer", &[]);
    let mut gate = stack.gate("people", "new.id = 11");
    let id = stack.submit(IN_TENS, mixed_file());
    gate.until_reached();
    consumer.signal("TERM");
    until("the consumer drains", || consumer.log().contains("draining"));
    drop(gate);
    assert!(consumer.until_exit().success());
    assert_eq!(stack.rows("select max(id) from people"), ["20"]);
    stack.serve("consumer", &[]);
    assert_landed_once(&stack, &id);
}

#[test]
fn work_that_outlasts_the_drain_is_redone() {
    let stack = Stack::migrated(&audited());
    stack.serve("ingest,coordinator", &[NO_POLL]);
    let consumer = stack.serve("consumer", &[("LONGSHORE_DRAIN_TIMEOUT", "100ms")]);
    let mut gate = stack.gate("people", "new.id = 11");
    let id = stack.submit(IN_TENS, mixed_file());
    gate.until_reached();
    consumer.signal("TERM");
    assert!(consumer.until_exit().success());
    drop(gate);
    stack.serve("consumer", &[]);
    assert_landed_once(&stack, &id);
}

#[test]
fn long_work_is_acknowledged_while_it_runs_and_lands_even_if_its_consumer_dies() {
    for dies in [false, true] {
        let stack = Stack::migrated(&audited());
        stack.serve("ingest,coordinator", &[NO_POLL]);
        let consumer = stack.serve("consumer", &[("LONGSHORE_ACK_AFTER", "100ms")]);
        let mut gate = stack.gate("people", "new.id = 11");
        let id = stack.submit("table=people&commit=atomic", mixed_file());
        gate.until_reached();
        until("the commit is acknowledged", || {
            consumer.log().lines().any(|line| line.contains("acknowledged") && line.contains("Whole"))
        });
        if dies {
            consumer.kill();
            let (amqp, passive) = (stack.amqp(), QueueDeclareOptions { passive: true, ..Default::default() });
            until("the broker has noticed", || {
                let queue = amqp.channel.queue_declare(amqp.full_name("commit"), passive, Default::default());
                block_on(queue).unwrap().consumer_count() == 0
            });
            assert_eq!(amqp.depth("commit"), 0, "the broker still held the message");
            stack.serve("consumer,coordinator", &[QUICK_POLL]);
        }
        drop(gate);
        assert_landed_once(&stack, &id);
    }
}

/// Takes the 20 s for which PostgreSQL lets a silent transaction stand.
#[test]
fn a_frozen_consumer_is_replaced_and_writes_nothing_when_it_wakes() {
    let stack = Stack::migrated(&audited());
    stack.serve("ingest,coordinator", &[QUICK_POLL]);
    let frozen = stack.serve("consumer", &[("LONGSHORE_CONCURRENCY", "1")]);
    let mut gate = stack.gate("people", "new.id = 11");
    let id = stack.submit(IN_TENS, mixed_file());
    gate.until_reached();
    frozen.signal("STOP");
    stack.serve("consumer", &[]);
    drop(gate);
    assert_landed_once(&stack, &id);

    frozen.signal("CONT");
    frozen.signal("TERM");
    assert!(frozen.until_exit().success());
    assert!(frozen.log().contains("the work failed"), "it was not frozen inside its transaction");
    assert_landed_once(&stack, &id);
}

/// No timeout of PostgreSQL's ends a COPY that waits for its rows.
#[test]
fn a_consumer_frozen_in_a_copy_is_replaced() {
    let stack = Stack::migrated(PEOPLE);
    stack.serve("ingest,coordinator", &[QUICK_POLL]);
    let frozen = stack.serve("consumer", &[("LONGSHORE_CONCURRENCY", "1")]);
    // The table's lock holds the COPY back before it asks for rows.
    let mut holder = stack.session();
    holder.sql("begin; lock people in share mode");
    let id = stack.submit("table=people", people(3));
    let copies = "pg_stat_activity where datname = current_database() and query like 'COPY%STDIN%'";
    until("the COPY waits", || stack.count(&format!("{copies} and wait_event_type = 'Lock'")) == 1);
    frozen.signal("STOP");
    drop(holder);
    stack.serve("consumer", &[]);
    assert_counts(&stack.wait(&id), &[("inserted", 3)]);
}

#[test]
fn broken_connections_spend_no_attempts() {
    let stack = Stack::migrated(&audited());
    stack.serve(ALL_ROLES, &[NO_POLL]);
    let mut gate = stack.gate("people", "new.id = 11");
    let id = stack.submit(IN_TENS, mixed_file());
    for _ in 0..4 {
        gate.until_reached();
        stack.sql(&format!("select pg_terminate_backend(pid, 10000) from {BLOCKED}"));
    }
    drop(gate);
    assert_landed_once(&stack, &id);
}

#[test]
fn a_database_that_is_closed_for_a_while_fails_no_import() {
    let stack = Stack::migrated(&audited());
    stack.serve("ingest,coordinator", &[QUICK_POLL]);
    let consumer = stack.serve("consumer", &[]);
    let mut gate = stack.gate("people", "new.id = 11");
    let id = stack.submit(IN_TENS, mixed_file());
    gate.until_reached();

    let mut admin = Session::open(&stack.servers.database_url).unwrap();
    let name = &stack.name;
    admin.sql(&format!("alter database {name} allow_connections false"));
    admin.sql(&format!(
        "select pg_terminate_backend(pid, 10000) from pg_stat_activity
         where datname = '{name}' and application_name = 'longshore consumer'"
    ));
    until("the work is turned away", || {
        let is_refusal =
            |line: &str| line.contains("the work failed") && line.contains("accepting connections");
        // A pooler keeps trying by itself, and passes no refusal on.
        stack.servers.pooler_url.is_some() || consumer.log().lines().any(is_refusal)
    });
    admin.sql(&format!("alter database {name} allow_connections true"));
    drop(gate);
    assert_landed_once(&stack, &id);
}

#[test]
fn one_cancelled_statement_of_a_coordinator_fails_no_import() {
    let stack = Stack::migrated(&audited());
    stack.serve(ALL_ROLES, &[NO_POLL]);
    let mut holder = stack.session();
    holder.sql("begin; lock table longshore.tallies");
    let id = stack.submit(IN_TENS, mixed_file());
    let cancel = format!(
        "select pg_cancel_backend(pid) from {BLOCKED} and query like '%delete from longshore.tallies%'"
    );
    until("the coordinator's statement is cancelled", || !stack.sql(&cancel).is_empty());
    until_blocked(&stack, 1);
    drop(holder);
    assert_landed_once(&stack, &id);
}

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
