//! A cluster of three nodes loses the one that holds the queues.

use std::net::TcpListener;

use longshore_tests::{BreakableServers, Message, Order, Outcome, Servers, Stack, assert_counts, until};
use serde_json::json;

use super::requester::{REFUSED, Requester, person};
use crate::manual::Page;
use crate::watch::{ALL_ROLES, IN_TENS, audited, mixed_file};
use crate::{PEOPLE, people};

type Settings<'a> = &'a [(&'a str, &'a str)];

/// The status and code of each finding about the broker, once.
fn doctor(stack: &Stack, settings: Settings) -> Vec<String> {
    let mut command = stack.command(&["doctor", "--json"]);
    command.envs(settings.iter().copied());
    let report = Outcome::of(command, b"").json();
    let about_broker = report["findings"].as_array().unwrap().iter().filter(|it| it["check"] == "broker");
    let words = |it: &serde_json::Value| {
        ["status", "code"].iter().filter_map(|key| it[key].as_str()).collect::<Vec<_>>().join(" ")
    };
    let mut found: Vec<_> = about_broker.map(words).collect();
    found.sort();
    found.dedup();
    found
}

fn ask_for(requester: &Requester, id: u32) {
    let message = requester.message(&format!("m{id}"), person(id));
    let persistent = message.properties.clone().with_delivery_mode(2);
    requester.amqp.publish("requests", &Message { properties: persistent, ..message });
}

#[test]
fn a_node_that_is_down_is_passed_over() {
    let stack = Stack::migrated(PEOPLE);
    let hangs_up = TcpListener::bind("127.0.0.1:0").unwrap();
    let urls = format!("amqp://{},{}", hangs_up.local_addr().unwrap(), stack.servers.amqp_url);
    std::thread::spawn(move || hangs_up.incoming().for_each(drop));
    let settings: Settings = &[("LONGSHORE_AMQP_URL", &urls), ("LONGSHORE_AMQP_QUORUM", "true")];
    stack.serve(ALL_ROLES, settings);
    let request = json!({"table": "people", "records": [{"id": 1}]});
    assert_counts(&Requester::admin(&stack).ask("m", request), &[("inserted", 1)]);
    assert_eq!(doctor(&stack, settings), ["warning unreachable"]);
}

/// Two installations share the cluster: one keeps its classic queues, and one moves to quorum queues.
#[test]
#[ignore = "three nodes are slow to start: run deploy/local/test-cluster"]
fn imports_go_on_and_no_request_is_lost() {
    let mut breakable = BreakableServers::start();
    let [second, third] = breakable.grow_cluster();
    let urls = format!("{},{second},{third}", breakable.servers.amqp_url);
    let as_classic: Settings = &[("LONGSHORE_AMQP_URL", &urls)];
    let as_quorum: Settings = &[("LONGSHORE_AMQP_URL", &urls), ("LONGSHORE_AMQP_QUORUM", "true")];
    // The test's own connections go to a node that stays up.
    let servers = Servers { amqp_url: second, ..breakable.servers.clone() };
    let (classic, quorum) =
        (Stack::migrated_on(servers.clone(), &audited()), Stack::migrated_on(servers, PEOPLE));
    let elsewhere = format!("{urls},{}", Servers::shared().amqp_url);
    assert!(
        doctor(&classic, &[("LONGSHORE_AMQP_URL", &elsewhere)]).contains(&"broken not_one_cluster".into())
    );

    let [(classic_ingest, old), (quorum_server, new)] = [&classic, &quorum].map(|stack| {
        let server = stack.serve("ingest", as_classic);
        stack.target("people", "name = 'people'\ntable = 'people'");
        (server, Requester::client(stack, "a"))
    });
    assert_eq!(doctor(&classic, as_classic), ["warning not_replicated"]);
    // These stay connected to a node that lives, and must notice that their queues have gone.
    classic.serve("consumer", &[]);
    classic.serve("coordinator", &[]);
    quorum_server.kill();
    let quorum_server = quorum.serve(ALL_ROLES, as_quorum);
    assert_counts(&new.ask("m1", person(1)), &[("inserted", 1)]);
    let deletion = Page::read("docs/rabbitmq.md").block("sh", "delete_queue").to_owned();
    breakable.on_broker_host(
        &deletion.replace("-p longshore", "").replace("longshore.", &format!("{}.", quorum.name)),
    );
    ["requests", REFUSED].into_iter().for_each(|queue| new.amqp.until_declared(queue));
    assert_eq!(doctor(&quorum, as_quorum), ["ok"]);

    // The node dies under an import, and with requests on both queues.
    let mut gate = classic.gate("people", "new.id = 15");
    let under_way = classic.submit(IN_TENS, mixed_file());
    gate.until_reached();
    let locks = [&classic, &quorum].map(|stack| {
        let mut session = stack.session();
        session.sql("begin; lock table longshore.parked");
        session
    });
    (101..=110).for_each(|id| [&old, &new].into_iter().for_each(|requester| ask_for(requester, id)));
    breakable.order(Order::KillBroker);
    drop((gate, locks));
    until("the import ends", || classic.import(&under_way)["status"] == "completed");
    assert_eq!(classic.rows("select count(*), count(distinct id) from writes where id < 100"), ["40|40"]);
    until("the requests are imported", || quorum.count("people") == 11);
    assert_counts(&new.ask("m2", person(2)), &[("inserted", 1)]);
    assert_eq!(new.ask("m3", "junk")["code"], "invalid_request");
    assert_eq!(new.amqp.take(REFUSED).body, b"junk");
    assert_eq!(
        doctor(&classic, as_classic),
        ["broken queue_down", "warning queue_down", "warning unreachable"]
    );

    // A process that starts now finds the others.
    quorum_server.kill();
    quorum.serve("ingest,coordinator", as_quorum);
    quorum.serve("consumer", as_quorum);
    assert_counts(&quorum.load("table=people", people(3)), &[("inserted", 1), ("updated", 2)]);

    breakable.order(Order::StartBroker);
    until("the classic queue's requests are imported", || classic.count("people where id > 100") == 10);
    assert_counts(&old.ask("m41", person(41)), &[("inserted", 1)]);
    assert_eq!(classic.count("writes where id > 100"), 10);
    assert_eq!(classic_ingest.exit_status(), None);
}
