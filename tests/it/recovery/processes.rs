//! Stopped, killed and frozen processes.

use lapin::options::QueueDeclareOptions;
use longshore_tests::{Stack, assert_counts, block_on, until};

use crate::watch::{IN_TENS, NO_POLL, QUICK_POLL, assert_landed_once, audited, mixed_file};
use crate::{PEOPLE, people};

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
            consumer
                .log()
                .lines()
                .any(|line| line.contains("acknowledged") && line.contains("SingleTransaction"))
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
