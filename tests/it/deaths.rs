//! Work that kills every consumer that takes it, and the work that was only beside it.

use longshore_tests::{Process, Stack, assert_failed, until};

use crate::watch::{IN_TENS, NO_POLL, assert_landed_once, audited, mixed_file};

const ATOMIC: &str = "table=writes&mode=append&commit=atomic";
const DIES_IN_ATOMIC: (&str, &str) = ("LONGSHORE_FAILPOINT", "single.before_commit");

/// Replaces each consumer that dies, as a supervisor would, until the import fails. Gives the survivor.
fn supervise(stack: &Stack, id: &str, env: &[(&str, &str)], mut watch: impl FnMut(&Process)) -> Process {
    for deaths in 0..30 {
        let consumer = stack.spawn("consumer", env);
        until("the consumer dies or the import fails", || {
            watch(&consumer);
            consumer.exit_status().is_some() || stack.import(id)["status"] == "failed"
        });
        if consumer.exit_status().is_none() {
            assert!(deaths >= 20, "given up after only {deaths} deaths");
            assert_failed(&stack.wait(id), &["20 consumers", "memory", "chunk_records"]);
            return consumer;
        }
    }
    panic!("the work has killed 30 consumers");
}

#[test]
fn a_chunk_that_kills_every_consumer_is_set_aside() {
    let stack = Stack::migrated(&audited());
    stack.serve("ingest,coordinator", &[NO_POLL]);
    let id = stack.submit("table=people", mixed_file());
    supervise(&stack, &id, &[("LONGSHORE_FAILPOINT", "stage.before_commit")], |_| {});
    assert!(String::from_utf8_lossy(&stack.amqp().take("dead").body).contains("Wordy"));
}

#[test]
fn deaths_count_after_the_work_has_been_acknowledged() {
    let stack = Stack::migrated(&format!(
        "{} create function dawdle() returns trigger language plpgsql as
                $$ begin perform pg_sleep(0.05); return null; end $$;
            create trigger dawdle after insert on writes execute function dawdle()",
        audited()
    ));
    stack.serve("ingest,coordinator", &[("LONGSHORE_POLL_INTERVAL", "100ms")]);
    let id = stack.submit(ATOMIC, "id\n1\n");
    supervise(&stack, &id, &[DIES_IN_ATOMIC, ("LONGSHORE_ACK_AFTER", "1ms")], |_| {});
    assert_eq!(stack.count("writes"), 0);
}

#[test]
fn a_chunk_that_dies_beside_the_culprit_still_lands() {
    let stack = Stack::migrated(&audited());
    stack.serve("ingest,coordinator", &[NO_POLL]);
    let first = stack.serve("consumer", &[DIES_IN_ATOMIC]);
    let mut gate = stack.gate("people", "new.id = 11");
    let innocent = stack.submit(IN_TENS, mixed_file());
    gate.until_reached();
    let culprit = stack.submit(ATOMIC, "id\n1\n");
    first.until_exit();
    // The chunk stays in flight through every death, until the two are kept apart.
    let mut gate = Some(gate);
    supervise(&stack, &culprit, &[DIES_IN_ATOMIC], |consumer| {
        if consumer.log().contains("working alone") {
            gate = None;
        }
    });
    drop(gate);
    assert_landed_once(&stack, &innocent);
}
