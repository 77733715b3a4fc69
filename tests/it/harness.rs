//! The harness keeps tests apart and cleans up after them.

use longshore_tests::{Message, Servers, Session, Stack};

#[test]
fn a_stack_has_its_own_database_and_takes_it_away() {
    let (first, second) = (Stack::on(Servers::shared()), Stack::on(Servers::shared()));
    first.sql("create table t as select 1 as n, null::date as d, '' as e");
    assert_eq!(first.rows("table t"), ["1|NULL|"]);
    assert_eq!(second.count("pg_tables where tablename = 't'"), 0);

    let (url, store) = (first.database_url(), first.store());
    let _still_connected = first.session();
    drop(first);
    assert!(Session::open(url.as_str()).is_err());
    assert!(!store.exists());
}

#[test]
fn a_gate_holds_a_write_until_it_is_dropped() {
    let stack = Stack::on(Servers::shared());
    stack.sql("create table t (n integer)");
    let mut gate = stack.gate("t", "new.n = 2");
    stack.sql("insert into t values (1)");
    std::thread::scope(|scope| {
        scope.spawn(|| stack.sql("insert into t values (2)"));
        gate.until_reached();
        assert_eq!(stack.count("t"), 1);
        drop(gate);
    });
    assert_eq!(stack.count("t"), 2);
}

#[test]
fn a_message_can_be_taken_and_published_again() {
    let stack = Stack::on(Servers::shared());
    let amqp = stack.amqp();
    amqp.declare("own");
    let properties = lapin::BasicProperties::default().with_message_id("m1".into());
    amqp.publish("own", &Message { properties, body: b"body".to_vec(), ..Message::default() });
    let message = amqp.take("own");
    amqp.publish("own", &message);
    assert_eq!(amqp.depth("own"), 1);
    let again = amqp.take("own");
    assert_eq!(again.body, b"body");
    assert_eq!(again.properties.message_id(), &Some("m1".into()));
}
