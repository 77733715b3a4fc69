//! Messages that RabbitMQ relays and lapin cannot decode, or cannot write again, hold up no others.

use longshore_tests::{assert_counts, until};

use super::requester::{REFUSED, Requester, header, person, start};

const BINARY: &str = r"b'\xf0\xf1'";
const DEEP: &str = "functools.reduce(lambda inner, _: {'k': [inner]}, range(50), 1)";

/// A request as pika sends it, with some of its properties and headers replaced.
fn request(from: &Requester, id: u32, route: &str, properties: &str, headers: &str) -> String {
    let (body, token, replies) = (person(id), &from.token, from.amqp.full_name(&from.queue));
    format!(
        "{route}, '{body}', pika.BasicProperties(**dict(dict(
             message_id='m{id}', correlation_id='about m{id}', reply_to='{replies}',
             headers=dict([{headers} ('authorization', 'Bearer {token}')])), {properties}))"
    )
}

#[test]
fn a_request_is_imported_whatever_is_in_the_parts_that_are_not_read() {
    let (stack, _) = start(&[]);
    let a = Requester::client(&stack, "a");
    let queue = a.amqp.full_name("requests");
    let (direct, copied) = (format!("'', '{queue}'"), format!("'', {BINARY}"));
    let odd = [
        (&direct, format!("content_type={BINARY}, content_encoding={BINARY}, priority=1"), String::new()),
        (&direct, format!("type={BINARY}, app_id={BINARY}, delivery_mode=2, timestamp=1"), String::new()),
        (&direct, String::new(), format!("({BINARY}, 1), ('inner', {{{BINARY}: None}}),")),
        (&direct, String::new(), format!("('a', {DEEP}),")),
        (&direct, String::new(), "('a', 'x' * 130000),".to_owned()),
        (&copied, String::new(), format!("('CC', ['{queue}']),")),
    ];
    let requests =
        odd.iter().zip(1..).map(|((route, set, headers), id)| request(&a, id, route, set, headers));
    a.amqp.publish_with_pika(&requests.collect::<Vec<_>>());
    for id in 1..=odd.len() {
        assert_counts(&a.reply(&format!("m{id}")).json(), &[("inserted", 1)]);
    }
}

#[test]
fn a_request_with_an_id_that_is_not_text_is_refused_by_that_id() {
    let (stack, _) = start(&[]);
    let a = Requester::client(&stack, "a");
    let route = format!("'', '{}'", a.amqp.full_name("requests"));
    for (value, shown) in [(BINARY, r"\xf0\xf1"), (r"'a\0'", r"a\x00")] {
        let codes = [
            ("message_id", "missing_message_id"),
            ("correlation_id", "invalid_request"),
            ("reply_to", "invalid_reply_to"),
        ];
        a.amqp.publish_with_pika(
            &codes.map(|(name, _)| request(&a, 1, &route, &format!("{name}={value}"), "")),
        );
        for (name, code) in codes {
            let kept = a.amqp.take(REFUSED);
            assert_eq!((header(&kept, "code"), kept.json()), (code.into(), person(1)));
            let reason = header(&kept, "reason");
            assert!(reason.as_str().unwrap().starts_with(&format!("The {name} \"{shown}\"")), "{reason}");
            if name != "reply_to" {
                assert_eq!(a.amqp.take(&a.queue).json()["detail"], reason);
            }
        }
    }
    assert_counts(&a.ask("m", person(2)), &[("inserted", 1)]);
    assert_eq!(stack.count("longshore.imports"), 1);
}

#[test]
fn odd_messages_on_longshores_own_queues_are_set_aside() {
    let (stack, _) = start(&[]);
    let a = Requester::client(&stack, "a");
    let odd = [
        format!("type={BINARY}"),
        r"type='\0', headers={'\0': 1}".to_owned(),
        format!("headers={{'a': {DEEP}}}"),
        "headers={'a': 'x' * 131000}".to_owned(),
    ];
    let to = |route: String| odd.clone().map(|odd| format!("{route}, 'junk', pika.BasicProperties({odd})"));
    let queues =
        ["stage", "commit", "coordinate"].map(|queue| to(format!("'', '{}'", a.amqp.full_name(queue))));
    a.amqp.publish_with_pika(&queues.concat());
    until("each is set aside", || a.amqp.depth("dead") == 12);
    assert_counts(&a.ask("m", person(1)), &[("inserted", 1)]);
}
