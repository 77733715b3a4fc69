//! Imports land once through faults of each part.

mod database;
mod messages;
mod processes;
mod restaging;
mod store;

use longshore_tests::{Process, Stack, until};

use crate::watch::{IN_TENS, audited, mixed_file};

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
