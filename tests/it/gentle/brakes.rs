//! Holding every import back for the operator's query, or for a replica.

use longshore_tests::{BreakableServers, Outcome, Session, Stack, assert_counts, until};

use super::until_no_work_is_under_way;
use crate::watch::{
    ALL_ROLES, IN_TENS, NO_POLL, assert_landed_once, audited, mixed_file, post, until_waiting,
};
use crate::{PEOPLE, people};

const QUERY: (&str, &str) = ("LONGSHORE_THROTTLE_QUERY", "select why from public.brakes; -- the shop's");

fn with_brakes(schema: &str) -> Stack {
    Stack::migrated(&format!(
        "{schema}; create table brakes (why text); insert into brakes values (null), ('')"
    ))
}

#[track_caller]
fn until_throttled(stack: &Stack, id: &str, words: &str) {
    until(&format!("it is throttled with {words:?}"), || {
        until_waiting(stack, id, "throttled")["waiting"]["message"].as_str().unwrap().contains(words)
    });
}

#[test]
fn the_querys_text_holds_an_import_in_the_middle_and_a_pause_outlasts_it() {
    let stack = with_brakes(&audited());
    stack.serve(ALL_ROLES, &[QUERY, ("LONGSHORE_POLL_INTERVAL", "200ms")]);
    let mut gate = stack.gate("people", "new.id = 11");
    let id = stack.submit(IN_TENS, mixed_file());
    gate.until_reached();
    stack.sql("insert into brakes values ('sale until noon')");
    until_throttled(&stack, &id, "sale until noon");
    drop(gate);
    until_no_work_is_under_way(&stack);
    stack.sql("update brakes set why = 'sale until one' where why <> ''");
    until_throttled(&stack, &id, "sale until one");
    post(&stack, &id, "resume").assert_status(202);
    assert_eq!(
        (stack.import(&id)["waiting"]["reason"].as_str(), stack.count("people")),
        (Some("throttled"), 19)
    );

    post(&stack, &id, "pause").assert_status(202);
    stack.sql("delete from brakes");
    super::let_another_import_pass(&stack);
    assert_eq!(
        (stack.import(&id)["waiting"]["reason"].as_str(), stack.count("people")),
        (Some("paused"), 19)
    );
    post(&stack, &id, "resume").assert_status(202);
    assert_landed_once(&stack, &id);
}

#[test]
fn a_single_transaction_is_held_only_before_it_begins() {
    let stack = with_brakes(PEOPLE);
    stack.serve(ALL_ROLES, &[QUERY, ("LONGSHORE_POLL_INTERVAL", "200ms")]);
    let mut gate = stack.gate("people", "new.id = 11");
    let begun = stack.submit(&format!("{IN_TENS}&commit=atomic"), people(40));
    gate.until_reached();
    stack.sql("insert into brakes values ('not now')");
    let later = stack.submit("table=people&mode=mirror", people(41));
    until_throttled(&stack, &later, "not now");
    drop(gate);
    assert_counts(&stack.wait(&begun), &[("inserted", 40)]);
    assert_eq!(stack.import(&later)["waiting"]["reason"], "throttled");
    stack.sql("delete from brakes");
    assert_counts(&stack.wait(&later), &[("inserted", 1), ("unchanged", 40)]);
}

#[test]
fn a_query_that_is_wrong_holds_imports_and_says_so() {
    for (query, words) in [
        ("select why from nowhere", "nowhere"),
        ("select false", "must give a text"),
        ("delete from people returning name", "read-only"),
    ] {
        let stack = Stack::migrated(&format!("{PEOPLE} insert into people values (0)"));
        stack.serve(ALL_ROLES, &[NO_POLL, ("LONGSHORE_THROTTLE_QUERY", query)]);
        let id = stack.submit("table=people", people(3));
        until_throttled(&stack, &id, words);
        post(&stack, &id, "cancel").assert_status(202);
        assert_eq!((stack.wait(&id)["status"].as_str(), stack.count("people")), (Some("cancelled"), 1));
    }
}

#[test]
fn a_command_with_no_server_is_held_as_well() {
    let stack = with_brakes(PEOPLE);
    stack.sql("insert into brakes values ('not now')");
    stack.file("people.csv", people(3));
    let mut command = stack.command(&["import", "people.csv", "--table", "people", "--json"]);
    command.env(QUERY.0, QUERY.1);
    let importing = std::thread::spawn(|| Outcome::of(command, b""));
    until("it is held", || stack.count("longshore.imports where hold ->> 'reason' = 'throttled'") == 1);
    assert_eq!(stack.count("people"), 0);
    stack.sql("delete from brakes");
    assert_counts(&importing.join().unwrap().assert_code(0).json(), &[("inserted", 3)]);
}

#[test]
fn a_replica_that_falls_behind_holds_imports_until_it_has_caught_up() {
    let mut breakable = BreakableServers::start();
    let stack = Stack::migrated_on(breakable.servers.clone(), PEOPLE);
    let mut replica = Session::open(&breakable.start_replica()).unwrap();
    stack.serve(ALL_ROLES, &[("LONGSHORE_MAX_REPLICA_LAG", "500ms")]);
    assert_counts(&stack.load("table=people", people(10)), &[("inserted", 10)]);

    replica.sql("select pg_wal_replay_pause()");
    let mut gate = stack.gate("people", "new.id = 21");
    let id = stack.submit(IN_TENS, people(40));
    until_waiting(&stack, &id, "replica_lag");
    replica.sql("select pg_wal_replay_resume()");
    gate.until_reached();
    replica.sql("select pg_wal_replay_pause()");
    until_waiting(&stack, &id, "replica_lag");
    drop(gate);
    until("the chunk under way is counted", || stack.import(&id)["progress"]["committed"] == 30);
    assert_eq!(stack.import(&id)["waiting"]["reason"], "replica_lag");
    replica.sql("select pg_wal_replay_resume()");
    assert_counts(&stack.wait(&id), &[("inserted", 30), ("unchanged", 10)]);
}
