//! The limits on parked and refused requests, and a quorum queue's limit on deliveries.

use lapin::options::{BasicGetOptions, BasicNackOptions, QueueDeclareOptions};
use lapin::types::{AMQPValue, FieldTable};
use longshore_tests::{ADMIN_TOKEN, Stack, assert_counts, block_on, until, until_some};
use serde_json::json;

use super::requester::{REFUSED, Requester, header, person, start};
use crate::PEOPLE;
use crate::watch::{ALL_ROLES, QUICK_POLL};

#[test]
fn a_client_with_too_much_parked_is_refused_and_others_are_not() {
    let (stack, _) = start(&[
        ("LONGSHORE_MAX_OPEN_IMPORTS", "1"),
        ("LONGSHORE_MAX_PARKED_REQUESTS", "2"),
        ("LONGSHORE_MAX_PARKED_BYTES", "1000"),
    ]);
    let (a, b) = (Requester::client(&stack, "a"), Requester::client(&stack, "b"));
    let gate = stack.gate("people", "true");
    let sized = |id, bytes| json!({"target": "people", "records": [{"id": id, "name": "x".repeat(bytes)}]});
    a.send("m1", person(1));
    a.send("m2", sized(2, 500));
    assert_eq!(a.ask("m3", sized(3, 500))["code"], "too_many_parked");
    a.send("m4", person(4));
    // A repeat is not refused, as its first copy will be imported.
    a.send("m4", person(4));
    let problem = a.ask("m5", person(5));
    assert_eq!((&problem["status"], &problem["code"]), (&json!(429), &json!("too_many_parked")));
    assert_eq!([a.amqp.take(REFUSED).json(), a.amqp.take(REFUSED).json()], [sized(3, 500), person(5)]);

    b.send("m6", person(6));
    b.send("m7", sized(7, 500));
    until("the other client's is parked", || stack.count("longshore.parked where client = 'b'") == 1);
    drop(gate);
    assert_counts(&a.reply("m4").json(), &[("inserted", 1)]);
    assert_counts(&b.reply("m7").json(), &[("inserted", 1)]);
    assert_counts(&a.ask("m5", person(5)), &[("inserted", 1)]);
    assert_eq!(stack.rows("select id from people order by id"), ["1", "2", "4", "5", "6", "7"]);
}

#[test]
fn the_refused_queue_keeps_to_its_limits_and_every_refusal_is_answered() {
    let stack = Stack::migrated(PEOPLE);
    let limits = [("LONGSHORE_MAX_REFUSED_REQUESTS", "3"), ("LONGSHORE_MAX_REFUSED_BYTES", "1000")];
    let server = stack.serve(ALL_ROLES, &limits);
    let (stranger, body) = (Requester::with(&stack, "not-a-token"), "x".repeat(400));
    for id in 1..=4 {
        assert_eq!(stranger.ask(&format!("m{id}"), &body)["code"], "unauthorized");
    }
    assert!(server.log().lines().any(|line| line.contains("takes no more") && line.contains("\"m4\"")));
    let doctor = stack.cli(&["doctor", "--max-refused-requests", "3"]).stdout;
    assert!(doctor.contains("requests.refused is full"), "{doctor}");

    assert_eq!(stranger.amqp.depth(REFUSED), 3);
    let kept = [(); 3].map(|()| stranger.amqp.take(REFUSED));
    assert!(kept.iter().map(|kept| kept.body.len()).sum::<usize>() <= 1000);
    assert_eq!((&kept[0].body[..], header(&kept[2], "cut-from")), (body.as_bytes(), json!(400)));
    stranger.send("m5", &body);
    assert_eq!(stranger.amqp.take(REFUSED).body, body.as_bytes());
}

#[test]
fn requests_that_are_refused_at_once_do_not_overfill_the_refused_queue() {
    let stack = Stack::migrated(PEOPLE);
    stack.serve(ALL_ROLES, &[QUICK_POLL, ("LONGSHORE_MAX_REFUSED_REQUESTS", "1")]);
    let stranger = Requester::with(&stack, "not-a-token");
    stranger.send("m", person(1));
    stranger.amqp.take(REFUSED);

    // The lock lines up four parked requests, whose token is unknown.
    let mut lock = stack.session();
    lock.sql("begin; lock table longshore.tokens");
    stack.sql(
        "insert into longshore.parked (client, token_hash, message_id, body)
         select 'c' || n, 'unknown', 'm', '{}' from generate_series(1, 4) n",
    );
    let waiting = "pg_locks where not granted and relation = 'longshore.tokens'::regclass
                   and database = (select oid from pg_database where datname = current_database())";
    until("all wait for the lock", || stack.count(waiting) >= 4);
    lock.sql("rollback");
    until("all are refused", || stack.count("longshore.parked") == 0);
    assert_eq!(stranger.amqp.depth(REFUSED), 1);
}

/// As on a virtual host of RabbitMQ 4 whose default type is quorum.
#[test]
fn a_request_outlasts_the_delivery_limit_of_a_quorum_queue() {
    let stack = Stack::migrated(PEOPLE);
    let amqp = stack.amqp();
    let mut quorum = FieldTable::default();
    quorum.insert("x-queue-type".into(), AMQPValue::LongString("quorum".into()));
    let durable = QueueDeclareOptions { durable: true, ..Default::default() };
    for queue in ["requests", REFUSED] {
        block_on(amqp.channel.queue_declare(amqp.full_name(queue), durable, quorum.clone())).unwrap();
    }
    let admin = Requester::with(&stack, ADMIN_TOKEN);
    admin.send("m", json!({"table": "people", "records": [{"id": 1}]}));
    let next = || {
        let get = || block_on(amqp.channel.basic_get(amqp.full_name("requests"), BasicGetOptions::default()));
        until_some("the request is on its queue", || get().unwrap()).delivery
    };
    let hand_back = |acker: &lapin::Acker| {
        block_on(acker.nack(BasicNackOptions { requeue: true, multiple: false })).unwrap();
    };
    (0..19).for_each(|_| hand_back(&next().acker));

    // The lock has an ingest hold the request, and the broker counts its death as a delivery.
    let mut lock = stack.session();
    lock.sql("begin; lock table longshore.parked");
    let ingest = stack.spawn("ingest", &[("LONGSHORE_API_TIMEOUT", "200ms")]);
    until("it holds the request", || ingest.log().contains("a request must wait"));
    ingest.kill();
    lock.sql("rollback");
    let returned = next();
    let deliveries = returned.properties.headers().as_ref().unwrap().inner().get("x-delivery-count");
    assert_eq!(deliveries, Some(&AMQPValue::LongLongInt(1)));
    hand_back(&returned.acker);

    stack.serve(ALL_ROLES, &[]);
    assert_counts(&admin.reply("m").json(), &[("inserted", 1)]);
    let doctor = stack.cli(&["doctor"]).stdout;
    assert!(doctor.contains("with the broker's delivery limit"), "{doctor}");
}
