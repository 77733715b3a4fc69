//! Someone else's queue that refuses messages holds up only its own, and has no work sent again.

use lapin::options::QueueDeclareOptions;
use lapin::types::{AMQPValue, FieldTable};
use longshore_tests::{Amqp, Process, Stack, assert_counts, block_on, until};

use super::requester::{Requester, person};
use crate::PEOPLE;
use crate::watch::{ALL_ROLES, QUICK_POLL};

/// With a queue `full`, which refuses everything.
fn start() -> (Stack, Process, Requester) {
    let stack = Stack::migrated(PEOPLE);
    let server = stack.serve(ALL_ROLES, &[QUICK_POLL]);
    stack.target("people", "name = 'people'\ntable = 'people'");
    let a = Requester::client(&stack, "a");
    let mut takes_nothing = FieldTable::default();
    takes_nothing.insert("x-max-length".into(), AMQPValue::LongInt(0));
    takes_nothing.insert("x-overflow".into(), AMQPValue::LongString("reject-publish".into()));
    let private = QueueDeclareOptions { exclusive: true, ..Default::default() };
    block_on(a.amqp.channel.queue_declare(a.amqp.full_name("full"), private, takes_nothing)).unwrap();
    (stack, server, a)
}

fn delete_full(amqp: &Amqp) {
    block_on(amqp.channel.queue_delete(amqp.full_name("full"), Default::default())).unwrap();
}

/// A repair is what makes every role send its work again.
fn assert_no_repair(server: &Process) {
    assert!(!server.log().contains("declared the queues and exchanges again"), "the session was repaired");
}

#[test]
fn a_reply_queue_that_is_missing_or_full_jams_nothing() {
    let (stack, server, a) = start();
    a.send_replying_to(a.amqp.full_name("missing").as_str(), "m1", person(1));
    a.send_replying_to("amq.rabbitmq.reply-to.gone", "m2", person(2));
    a.send_replying_to(a.amqp.full_name("full").as_str(), "m3", person(3));
    assert_counts(&a.ask("m4", person(4)), &[("inserted", 1)]);
    until("the reply is put off", || stack.count("longshore.outbox where attempts > 0") == 1);

    delete_full(&a.amqp);
    a.amqp.declare("full");
    assert_counts(&a.amqp.take("full").json(), &[("inserted", 1)]);
    until("the outbox empties", || stack.count("longshore.outbox") + stack.count("longshore.replies") == 0);
    assert_no_repair(&server);
}

#[test]
fn an_event_that_a_subscriber_refuses_waits_alone_and_is_never_given_up() {
    let (stack, server, a) = start();
    let (full, events) = (a.amqp.full_name("full"), a.amqp.full_name("events"));
    let (pattern, none) = ("import.people.queued".into(), FieldTable::default());
    block_on(a.amqp.channel.queue_bind(full, events, pattern, Default::default(), none)).unwrap();
    assert_counts(&a.ask("m", person(1)), &[("inserted", 1)]);
    until("only the refused event is left", || {
        stack.rows("select (attempts > 0)::text from longshore.outbox") == ["true"]
    });

    // As after weeks of refusals. A delivery under way replaces the row, so an update can miss it.
    until("it is put off again", || {
        stack.sql(
            "update longshore.outbox set attempts = 9000, due_at = now(), late_since = late_since - interval '3 weeks'
             where attempts < 9000",
        );
        stack.count("longshore.outbox where attempts > 9000 and due_at > now() + interval '3 minutes'") == 1
    });
    let outbox = stack.get("/v1/system").json()["outbox"].take();
    assert!(outbox["letters"] == 1 && outbox["lag_seconds"].as_f64() > Some(20.0 * 86_400.0), "{outbox}");
    assert!(server.log().contains("a subscriber's queue refused an event"));

    delete_full(&a.amqp);
    a.amqp.subscribe("heard", "import.people.queued");
    stack.sql("update longshore.outbox set due_at = now()");
    assert_eq!(a.amqp.take("heard").json()["type"], "longshore.import.queued");
    until("the outbox empties", || stack.count("longshore.outbox") == 0);
    assert_no_repair(&server);
}
