//! Lost, reordered and garbled messages.

use lapin::types::AMQPValue;
use longshore_tests::{Stack, assert_counts, assert_failed, until};

use super::{ready_to_commit, ready_to_stage};
use crate::watch::{IN_TENS, NO_POLL, QUICK_POLL, assert_landed_once};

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
    let message = with_header(&stack, "chunk", -1);
    stack.serve("consumer", &[]);
    assert_failed(&stack.wait(&id), &["chunk header", "same release"]);
    assert_eq!(stack.amqp().take("dead").body, message);
    assert_eq!(stack.count("people"), 0);
}

#[test]
fn a_newer_releases_message_is_set_aside_and_its_import_goes_on() {
    let (stack, _, id) = ready_to_stage(QUICK_POLL);
    let message = with_header(&stack, "version", 99);
    stack.serve("consumer", &[]);
    assert_landed_once(&stack, &id);
    assert_eq!(stack.amqp().take("dead").body, message);
}

/// Changes a header of the first chunk that waits to be staged, and gives its body.
fn with_header(stack: &Stack, name: &str, value: i64) -> Vec<u8> {
    let amqp = stack.amqp();
    let mut message = amqp.take("stage");
    let mut headers = message.properties.headers().clone().unwrap();
    headers.insert(name.into(), AMQPValue::LongLongInt(value));
    message.properties = message.properties.with_headers(headers);
    amqp.publish("stage", &message);
    message.body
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
