//! RabbitMQ's direct reply-to, where a name that RabbitMQ cannot decode may close the connection that replies to it.

use futures::{FutureExt, StreamExt};
use lapin::options::BasicConsumeOptions;
use longshore_tests::{Message, Stack, assert_counts, block_on, until, until_some};
use serde_json::json;

use super::requester::{Requester, person};
use crate::PEOPLE;
use crate::watch::{ALL_ROLES, QUICK_POLL};

const DIRECT: &str = "amq.rabbitmq.reply-to";
const UNDECODABLE: &str = "amq.rabbitmq.reply-to.a.b";

#[test]
fn a_bad_name_costs_only_its_own_reply() {
    let stack = Stack::migrated(PEOPLE);
    let server = stack.serve(ALL_ROLES, &[QUICK_POLL]);
    stack.target("people", "name = 'people'\ntable = 'people'");
    let (a, stranger) = (Requester::client(&stack, "a"), Requester::with(&stack, "not-a-token"));
    let no_ack = BasicConsumeOptions { no_ack: true, ..Default::default() };
    let mut replies =
        block_on(a.amqp.channel.basic_consume(DIRECT.into(), "".into(), no_ack, Default::default())).unwrap();
    let mut next = || {
        let delivery = until_some("a direct reply comes", || replies.next().now_or_never().flatten());
        Message::from(delivery.unwrap()).json()
    };

    // An ingest sends the first two replies, and a coordinator the others.
    stranger.send_replying_to(UNDECODABLE, "m1", person(1));
    a.send_replying_to(DIRECT, "m2", "not JSON");
    assert_eq!(next()["status"], 400);
    a.send_replying_to(UNDECODABLE, "m3", person(3));
    a.send_replying_to(DIRECT, "m4", person(4));
    assert_counts(&next(), &[("inserted", 1)]);

    // Good and bad ones that leave the outbox together.
    let to_itself = Message::default().properties.with_reply_to(DIRECT.into());
    a.amqp.publish(&a.queue, &Message { properties: to_itself, ..Message::default() });
    let good = a.amqp.take(&a.queue).properties.reply_to().clone().unwrap();
    let rows = (0..6).map(|number| {
        let queue = if number % 2 == 0 { UNDECODABLE } else { good.as_str() };
        format!(
            "('{}')",
            json!({"reply": {"to": {"queue": queue}, "is_problem": false, "body": number.to_string()}})
        )
    });
    stack.sql(&format!(
        "insert into longshore.outbox (letter) values {}",
        rows.collect::<Vec<_>>().join(", ")
    ));
    let mut numbers = [(); 3].map(|()| next().as_u64());
    numbers.sort_unstable();
    assert_eq!(numbers, [1, 3, 5].map(Some));

    until("the outbox empties", || stack.count("longshore.outbox") + stack.count("longshore.replies") == 0);
    let log = server.log();
    assert!(!log.contains("the broker is down; trying") && !log.contains("exchanges again"), "{log}");
}
