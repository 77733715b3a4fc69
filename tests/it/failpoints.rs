//! A process dies at each named point between two durable steps, and another takes its place.

use std::collections::BTreeSet;

use longshore_tests::{Process, Response, Stack, assert_counts, in_repository, until};

use crate::service::requester::{REFUSED, Requester, person};
use crate::watch::{NO_POLL, QUICK_POLL, assert_landed_once, audited, mixed_file};

const CHUNKED: &str = "target=people&chunk_records=10&concurrency=1";
const ATOMIC: &str = "target=people&chunk_records=10&commit=atomic";

/// Makes a test of each row, and the list of the points that they name.
macro_rules! points {
    ($($test:ident: $point:literal, $role:literal, $poll:expr, $scene:expr;)*) => {
        const POINTS: &[&str] = &[$($point),*];
        $(#[test]
        fn $test() {
            $scene(&Crash::prepare($point, $role, $poll));
        })*
    };
}

// Only where ingest dies before it can tell a coordinator is the safety net left on.
points! {
    ingest_after_keep: "ingest.after_keep", "ingest", NO_POLL, leaves_no_import;
    ingest_after_accept: "ingest.after_accept", "ingest", NO_POLL, chunked;
    ingest_after_survey: "ingest.after_survey", "ingest", NO_POLL, chunked;
    ingest_after_send: "ingest.after_send", "ingest", NO_POLL, chunked;
    ingest_before_total: "ingest.before_total", "ingest", NO_POLL, chunked;
    ingest_after_total: "ingest.after_total", "ingest", QUICK_POLL, chunked;
    ingest_after_cancel: "ingest.after_cancel", "ingest", QUICK_POLL, still_cancels;
    request_after_submit: "request.after_submit", "ingest", QUICK_POLL, request_lands_once;
    request_before_ack: "request.before_ack", "ingest", QUICK_POLL, request_lands_once;
    request_after_refuse: "request.after_refuse", "ingest", NO_POLL, request_is_refused;
    request_after_park: "request.after_park", "ingest", QUICK_POLL, parked_request_lands_once;
    request_before_unpark: "request.before_unpark", "ingest", QUICK_POLL, parked_request_lands_once;
    stage_before_commit: "stage.before_commit", "consumer", NO_POLL, chunked;
    stage_after_commit: "stage.after_commit", "consumer", NO_POLL, chunked;
    commit_before_commit: "commit.before_commit", "consumer", NO_POLL, chunked;
    commit_after_commit: "commit.after_commit", "consumer", NO_POLL, chunked;
    single_before_commit: "single.before_commit", "consumer", NO_POLL, atomic;
    single_after_commit: "single.after_commit", "consumer", NO_POLL, atomic;
    finalize_before_commit: "finalize.before_commit", "consumer", NO_POLL, chunked;
    finalize_after_commit: "finalize.after_commit", "consumer", NO_POLL, chunked;
    consumer_before_ack: "consumer.before_ack", "consumer", NO_POLL, chunked;
    coordinator_before_commit: "coordinator.before_commit", "coordinator", NO_POLL, chunked;
    coordinator_after_duplicates: "coordinator.after_duplicates", "coordinator", NO_POLL, chunked;
    coordinator_before_send: "coordinator.before_send", "coordinator", NO_POLL, chunked;
    coordinator_after_end: "coordinator.after_end", "coordinator", NO_POLL, atomic;
    coordinator_before_ack: "coordinator.before_ack", "coordinator", NO_POLL, chunked;
    outbox_after_publish: "outbox.after_publish", "coordinator", NO_POLL, chunked;
}

struct Crash {
    stack: Stack,
    victim: Process,
    role: &'static str,
    poll: (&'static str, &'static str),
}

impl Crash {
    fn prepare(point: &str, role: &'static str, poll: (&'static str, &'static str)) -> Self {
        let finalize = "create table finished (import uuid);
            create function finish(uuid, jsonb) returns void language sql as 'insert into finished values ($1)'";
        let stack = Stack::migrated(&(audited() + finalize));
        let others: Vec<_> =
            ["ingest", "consumer", "coordinator"].into_iter().filter(|r| *r != role).collect();
        stack.serve(&others.join(","), &[poll]);
        let victim = stack.serve(role, &[poll, ("LONGSHORE_FAILPOINT", point)]);
        stack.target("people", "name = 'people'\ntable = 'people'\nfinalize = 'public.finish'");
        Self { stack, victim, role, poll }
    }

    /// A dying ingest may not answer.
    fn post(&self, path: &str, body: String) {
        Response::try_to(self.stack.request("POST", path).body(body)).ok();
    }

    fn replace_victim(&self) {
        assert_eq!(self.victim.until_exit().code(), Some(86));
        self.stack.serve(self.role, &[self.poll]);
    }

    fn lands_once(&self, query: &str) {
        let (stack, amqp) = (&self.stack, self.stack.amqp());
        amqp.subscribe("ends", "import.people.completed");
        self.post(&format!("/v1/imports?{query}"), mixed_file());
        self.replace_victim();
        let ids = stack.rows("select id from longshore.imports");
        assert_landed_once(stack, &ids[0]);
        assert_eq!(stack.rows("select * from finished"), ids);
        assert_eq!(amqp.take("ends").json()["subject"], ids[0]);
    }
}

fn chunked(crash: &Crash) {
    crash.lands_once(CHUNKED);
}

fn atomic(crash: &Crash) {
    crash.lands_once(ATOMIC);
}

fn request_lands_once(crash: &Crash) {
    let admin = Requester::admin(&crash.stack);
    admin.send("m", person(1));
    assert_answered_once_replaced(crash, &admin);
}

fn parked_request_lands_once(crash: &Crash) {
    let (stack, admin) = (&crash.stack, Requester::admin(&crash.stack));
    stack.sql(
        "insert into longshore.claims (import_id, client, expires_at)
         select gen_random_uuid(), 'admin', 'infinity' from generate_series(1, 1000)",
    );
    admin.send("m", person(1));
    until("the request is parked", || stack.count("longshore.parked") == 1);
    stack.sql("delete from longshore.claims");
    assert_answered_once_replaced(crash, &admin);
}

fn assert_answered_once_replaced(crash: &Crash, admin: &Requester) {
    crash.replace_victim();
    assert_counts(&admin.reply("m").json(), &[("inserted", 1)]);
    // It comes after whatever was left of the first.
    assert_counts(&admin.ask("last", person(2)), &[("inserted", 1)]);
    assert_eq!((crash.stack.count("longshore.imports"), crash.stack.count("writes")), (2, 2));
}

fn request_is_refused(crash: &Crash) {
    let admin = Requester::admin(&crash.stack);
    admin.send("m", "nonsense");
    crash.replace_victim();
    assert_eq!(admin.reply("m").json()["code"], "invalid_request");
    assert_eq!(admin.amqp.take(REFUSED).body, b"nonsense");
}

fn leaves_no_import(crash: &Crash) {
    crash.post(&format!("/v1/imports?{CHUNKED}"), mixed_file());
    crash.replace_victim();
    let stack = &crash.stack;
    assert_eq!((stack.count("longshore.imports"), crate::retention::files(&stack.store()).len()), (0, 1));
    stack.sql("update longshore.uploads set expires_at = now()");
    assert_eq!(crate::retention::purge(stack)["files"], 1);
    assert!(crate::retention::files(&stack.store()).is_empty());
}

fn still_cancels(crash: &Crash) {
    let stack = &crash.stack;
    let mut gate = stack.gate("people", "true");
    let id = stack.submit(CHUNKED, mixed_file());
    gate.until_reached();
    crash.post(&format!("/v1/imports/{id}/cancel"), String::new());
    crash.replace_victim();
    assert_eq!(stack.wait(&id)["status"], "cancelled");
    assert_eq!(stack.count("writes"), 0);
}

#[test]
fn every_point_in_the_source_has_a_test() {
    let files =
        ["services", "shared"].map(|directory| crate::retention::files(&in_repository(directory))).concat();
    let mut named = BTreeSet::new();
    for file in files.iter().filter(|file| file.extension().is_some_and(|extension| extension == "rs")) {
        let source = std::fs::read_to_string(file).unwrap();
        let calls = source.split("failpoint(\"").skip(1);
        named.extend(calls.map(|rest| rest.split('"').next().unwrap().to_owned()));
    }
    // These need attachments or a webhook, and are tested with those.
    let elsewhere = ["ingest.after_attachment", "webhook.after_send"];
    assert_eq!(named, POINTS.iter().chain(&elsewhere).map(ToString::to_string).collect());
}
