//! Passing faults delay a request over AMQP, and hold up nobody else's.

use longshore_tests::{
    BreakableServers, Message, Order, Response, Servers, Session, Stack, assert_counts, until,
};
use serde_json::json;

use super::requester::{REFUSED, Requester, person, source, start};
use crate::watch::{ALL_ROLES, NO_POLL};
use crate::{PEOPLE, people};

const ONE_OPEN: (&str, &str) = ("LONGSHORE_MAX_OPEN_IMPORTS", "1");

#[test]
fn a_flood_waits_in_order_while_others_pass() {
    let (stack, _) = start(&[ONE_OPEN]);
    let (a, b) = (Requester::client(&stack, "a"), Requester::client(&stack, "b"));
    let gate = stack.gate("people", "new.id = 1");
    (1..=12).for_each(|id| a.send(&format!("m{id}"), person(id)));
    let request = json!({"target": "people", "options": {"ordered": false}, "records": [{"id": 99}]});
    assert_counts(&b.ask("m", request), &[("inserted", 1)]);
    assert_eq!(stack.get("/v1/system").json()["backlog"]["parked_requests"], 11);
    assert_eq!(stack.count(&format!("longshore.parked p where p::text like '%{}%'", a.token)), 0);
    drop(gate);
    for id in 1..=12 {
        let reply = a.amqp.take(&a.queue);
        assert_eq!(reply.properties.correlation_id(), &Some(format!("about m{id}").into()));
        assert_counts(&reply.json(), &[("inserted", 1)]);
    }
    assert_eq!(a.amqp.depth(REFUSED), 0);
}

#[test]
fn revoking_a_token_refuses_its_parked_requests() {
    let (stack, _) = start(&[ONE_OPEN]);
    let a = Requester::client(&stack, "a");
    let _gate = stack.gate("people", "true");
    a.send("m1", person(1));
    a.send("m2", person(2));
    until("the second is parked", || stack.count("longshore.parked") == 1);
    let token = &stack.rows("select id from longshore.tokens")[0];
    Response::to(stack.request("DELETE", &format!("/v1/tokens/{token}")));
    assert_eq!(a.reply("m2").json()["code"], "unauthorized");
    assert_eq!(a.amqp.take(REFUSED).json(), person(2));
}

#[test]
fn a_request_waits_while_the_ledger_refuses_its_queries() {
    let (stack, _) = start(&[]);
    let a = Requester::client(&stack, "a");
    stack.sql("alter table longshore.imports add constraint broken check (false)");
    stack.upload("target=people", people(1)).assert_problem(500, &["log"]);
    a.send("m", person(1));
    until("it is parked or refused", || stack.count("longshore.parked") == 1 || a.amqp.depth(REFUSED) == 1);
    stack.sql("alter table longshore.imports drop constraint broken");
    assert_counts(&a.reply("m").json(), &[("inserted", 1)]);
    assert_eq!(a.amqp.depth(REFUSED), 0);
}

#[test]
fn a_request_that_the_database_cannot_hold_is_refused() {
    let stack = Stack::on(Servers::shared());
    let (mut server, name) = (Session::open(&stack.servers.database_url).unwrap(), &stack.name);
    server.sql(&format!("drop database {name}"));
    server.sql(&format!("create database {name} encoding 'LATIN1' locale 'C' template template0"));
    stack.cli(&["migrate"]).assert_code(0);
    stack.sql(PEOPLE);
    stack.serve(ALL_ROLES, &[]);
    stack.upload("table=people&filename=€.csv", people(1)).assert_problem(422, &["encoding"]);
    assert_counts(&stack.load("table=people&filename=é.csv", people(1)), &[("inserted", 1)]);

    let (admin, request) = (Requester::admin(&stack), json!({"table": "people", "records": [{"id": 2}]}));
    let message = admin.message("m", &request);
    let properties = message.properties.clone().with_correlation_id("about €".into());
    admin.amqp.publish("requests", &Message { properties, ..message });
    assert_eq!(admin.reply("€").json()["status"], 422);
    assert_counts(&admin.ask("é", request), &[("inserted", 1)]);
}

#[test]
fn a_source_waits_for_its_inbox() {
    let (stack, inbox) = start(&[]);
    let (a, away) = (Requester::client(&stack, "a"), inbox.with_file_name("away"));
    std::fs::write(inbox.join("a/c.csv"), people(2)).unwrap();
    std::fs::rename(&inbox, &away).unwrap();
    a.send("m", source("c.csv"));
    assert_counts(&Requester::client(&stack, "b").ask("m", person(9)), &[("inserted", 1)]);
    std::fs::rename(&away, &inbox).unwrap();
    assert_counts(&a.reply("m").json(), &[("inserted", 2)]);
}

#[test]
fn a_request_waits_for_the_store_and_the_database() {
    let mut breakable = BreakableServers::start();
    let stack = Stack::migrated_on(breakable.servers.clone(), PEOPLE);
    let process = stack.serve(ALL_ROLES, &[NO_POLL]);
    stack.target("people", "name = 'people'\ntable = 'people'");
    let a = Requester::client(&stack, "a");
    let until_waiting_for = |what| {
        let says_so = |line: &str| line.contains("a request must wait") && line.contains(what);
        until("the request waits", || process.log().lines().any(says_so));
    };

    std::fs::remove_dir_all(stack.store()).unwrap();
    std::fs::write(stack.store(), "in the way").unwrap();
    a.send("m1", person(1));
    until_waiting_for("store");
    std::fs::remove_file(stack.store()).unwrap();
    std::fs::create_dir(stack.store()).unwrap();
    assert_counts(&a.reply("m1").json(), &[("inserted", 1)]);

    breakable.order(Order::CrashDatabase);
    a.send("m2", person(2));
    until_waiting_for("database");
    breakable.order(Order::StartDatabase);
    assert_counts(&a.reply("m2").json(), &[("inserted", 1)]);
    assert_eq!(a.amqp.depth(REFUSED), 0);
}
