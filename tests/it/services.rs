//! Migrating, roles as processes, and repeated messages.

use longshore_tests::{ADMIN_TOKEN, Outcome, Servers, Stack, assert_counts, until};

use crate::{PEOPLE, people};

#[test]
fn migrate_is_safe_to_run_concurrently_and_again() {
    let stack = Stack::on(Servers::shared());
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| stack.cli(&["migrate"]).assert_code(0));
        }
    });
    assert_eq!(stack.count("pg_class where relnamespace = 'public'::regnamespace"), 0);

    stack.sql(PEOPLE);
    stack.serve("ingest,consumer,coordinator", &[]);
    let id = stack.submit("table=people", people(2));
    stack.wait(&id);
    stack.cli(&["migrate"]).assert_code(0);
    assert_counts(&stack.import(&id), &[("inserted", 2)]);
}

#[test]
fn ingest_needs_an_admin_token() {
    let stack = Stack::migrated("");
    let mut command = stack.command(&["serve", "--role", "ingest"]);
    command.env_remove("LONGSHORE_ADMIN_TOKEN");
    let outcome = Outcome::of(command, b"");
    assert!(outcome.code != Some(0) && outcome.stderr.contains("ADMIN_TOKEN"), "{outcome:?}");
}

#[test]
fn roles_run_as_separate_processes_in_any_number() {
    let stack = Stack::migrated(PEOPLE);
    let roles = ["consumer", "consumer", "coordinator", "coordinator", "ingest", "ingest"];
    let processes = roles.map(|role| stack.serve(role, &[]));
    let id = stack.submit("table=people&chunk_records=20", people(500) + "501,Bad,-1\n");
    assert_counts(&stack.wait(&id), &[("inserted", 500), ("rejected", 1)]);
    assert_eq!(stack.count("people"), 500);

    let password = stack.database_url().password().unwrap_or(ADMIN_TOKEN).to_owned();
    for (role, process) in roles.iter().zip(&processes) {
        stack.probe(&format!("{}/healthz", process.url())).assert_status(200);
        let api = stack.probe(&format!("{}/v1/imports/{id}", process.url()));
        api.assert_status(if *role == "ingest" { 401 } else { 404 });
        assert!(!process.log().contains(ADMIN_TOKEN) && !process.log().contains(&password), "{role}");
    }
    let consumed = processes[0].log() + &processes[1].log();
    assert!(consumed.lines().any(|line| line.contains(&id) && line.contains("chunk")), "{consumed}");
}

/// With no key to hide behind, a chunk that was applied twice shows as extra rows.
const KEYLESS: &str = "create table people (id integer, name text, age integer check (age >= 0))";

/// Takes a message from a queue, and repeats it both before and after its import ends.
fn assert_repeats_do_nothing(stack: &Stack, queue: &str, id: &str) {
    let amqp = stack.amqp();
    let message = amqp.take(queue);
    (0..3).for_each(|_| amqp.publish(queue, &message));
    let consumer = stack.serve("consumer", &[]);
    let ended = stack.wait(id);
    assert_counts(&ended, &[("inserted", 3), ("rejected", 2)]);

    (0..3).for_each(|_| amqp.publish(queue, &message));
    until("the repeats are delivered", || amqp.depth(queue) == 0);
    // A consumer finishes what it holds before it exits.
    consumer.signal("TERM");
    consumer.until_exit();
    assert_eq!(stack.rows("select id from people order by id"), ["1", "2", "3"]);
    assert_eq!(stack.import(id)["counts"], ended["counts"]);
    assert_eq!(stack.rejected_lines(&ended), [5, 6]);
}

fn submit_with_two_rejects(stack: &Stack) -> String {
    stack.submit("table=people&mode=append", people(3) + "4,Wordy,old\n5,Negative,-1\n")
}

#[test]
fn a_repeated_stage_message_does_nothing() {
    let stack = Stack::migrated(KEYLESS);
    stack.serve("ingest,coordinator", &[]);
    assert_repeats_do_nothing(&stack, "stage", &submit_with_two_rejects(&stack));
}

#[test]
fn a_repeated_commit_message_does_nothing() {
    let stack = Stack::migrated(KEYLESS);
    stack.serve("ingest,coordinator", &[]);
    let consumer = stack.serve("consumer", &[]);
    let mut gate = stack.gate("people", "true");
    let id = submit_with_two_rejects(&stack);
    gate.until_reached();
    // The broker puts a dead consumer's message back, where the test can take it.
    consumer.kill();
    drop(gate);
    assert_repeats_do_nothing(&stack, "commit", &id);
}
