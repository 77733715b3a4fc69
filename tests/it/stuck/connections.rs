//! Sessions that go silent, or that a pooler or the database turns away.

use longshore_tests::{Proxy, Stack, assert_counts, until, until_some};

use crate::watch::{ALL_ROLES, QUICK_POLL, until_blocked};
use crate::{PEOPLE, people};

#[test]
fn work_goes_on_after_a_failover_that_sends_no_reset() {
    let stack = Stack::migrated(PEOPLE);
    let proxy = Proxy::start(stack.database_url().as_str());
    let url = proxy.url();
    let env = [
        ("LONGSHORE_DATABASE_URL", &*url),
        ("LONGSHORE_WORKER_TIMEOUT", "4s"),
        ("LONGSHORE_API_TIMEOUT", "4s"),
    ];
    stack.serve(ALL_ROLES, &env);
    let gate = stack.gate("people", "true");
    stack.submit("table=people&chunk_records=1&concurrency=4", people(8));
    until_blocked(&stack, 4);
    proxy.go_silent();
    drop(gate);
    until("the import completes", || stack.count("longshore.imports where status = 'completed'") == 1);
    assert_eq!(stack.count("people"), 8);
}

#[test]
fn a_process_whose_report_hangs_is_not_ready() {
    let stack = Stack::migrated("");
    let proxy = Proxy::start(stack.database_url().as_str());
    let env = [("LONGSHORE_DATABASE_URL", &*proxy.url()), ("LONGSHORE_API_TIMEOUT", "1h")];
    let ready = format!("{}/readyz", stack.serve("consumer", &env).url());
    proxy.hold("BEGIN");
    until("it says that it is not ready", || stack.probe(&ready).status == 503);
    proxy.release();
    until("it is ready again", || stack.probe(&ready).status == 200);
}

#[test]
fn a_poolers_fatal_error_is_an_outage_whatever_its_code() {
    let stack = Stack::migrated(PEOPLE);
    let proxy = Proxy::start(stack.database_url().as_str());
    stack.serve("ingest,coordinator", &[]);
    let consumer = stack.serve("consumer", &[("LONGSHORE_DATABASE_URL", &proxy.url())]);
    let mut gate = stack.gate("people", "true");
    let id = stack.submit("table=people", people(3));
    gate.until_reached();
    proxy.refuse(Some("XX000"));
    proxy.drop_all();
    until("it has been turned away more than three times", || {
        let log = consumer.log();
        log.contains("could not record the failure") || log.matches("the work failed").count() > 5
    });
    proxy.refuse(None);
    drop(gate);
    assert_counts(&stack.wait(&id), &[("inserted", 3)]);
}

#[test]
fn the_databases_transaction_timeout_is_lifted() {
    let stack = Stack::migrated(
        "create table t (id integer, seen text default current_setting('transaction_timeout', true))",
    );
    // Before PostgreSQL 17 there is no such setting.
    let is_set = stack
        .session()
        .try_sql(&format!("alter database {} set transaction_timeout = '1min'", stack.name))
        .is_ok();
    stack.serve(ALL_ROLES, &[]);
    assert_counts(&stack.load("table=t&commit=atomic", "id\n1\n"), &[("inserted", 1)]);
    assert_eq!(stack.rows("select seen from t"), [if is_set { "0" } else { "NULL" }]);
}

#[test]
fn a_want_of_connections_is_not_called_a_want_of_consumers() {
    let stack = Stack::migrated(PEOPLE);
    let (login, mut url) = (&stack.name, stack.database_url());
    stack.sql(&format!(
        "create role {login} login password 'secret' in role pg_read_all_data, pg_write_all_data"
    ));
    url.set_username(login).and(url.set_password(Some("secret"))).unwrap();
    let env = [("LONGSHORE_DATABASE_URL", url.as_str()), QUICK_POLL];
    stack.serve("ingest", &env);
    let id = stack.submit("table=people", people(3));
    stack.sql(&format!("alter role {login} connection limit 1"));
    let consumer = stack.spawn("consumer", &env);
    // The ingest is under the same limit, and answers 503 whenever its own connections are all in use.
    let waiting = until_some("the import waits for a connection", || {
        let import = stack.get(&format!("/v1/imports/{id}")).json();
        (import["waiting"]["reason"] == "no_connection").then(|| import["waiting"].to_string())
    });
    assert!(waiting.contains("CONNECTION LIMIT (1)"), "{waiting}");
    consumer.kill();
    stack.sql(&format!("drop role {login}"));
}

#[test]
fn parameters_of_the_url_that_have_no_effect_are_named() {
    let stack = Stack::migrated("");
    let mut url = stack.database_url();
    url.set_query(Some(
        "channel_binding=require&target_session_attrs=read-write&sslpassword=hunter2&sslmode=prefer",
    ));
    let log = stack.serve("consumer", &[("LONGSHORE_DATABASE_URL", url.as_str())]).log();
    let commands = ["migrate", "doctor"].map(|command| {
        let output = stack.command(&[command]).env("LONGSHORE_DATABASE_URL", url.as_str()).output().unwrap();
        String::from_utf8([output.stdout, output.stderr].concat()).unwrap()
    });
    for said in commands.iter().chain([&log]) {
        assert_eq!(said.matches("Longshore ignores").count(), 3, "{said}");
        assert!(said.contains("channel_binding") && said.contains("target_session_attrs"), "{said}");
        assert!(!said.contains("hunter2"), "{said}");
    }
}
