//! One trace follows an import through every process, as a collector sees it.

use std::collections::BTreeSet;
use std::net::TcpListener;

use lapin::types::AMQPValue;
use longshore_tests::{Message, Response, Stack, assert_counts, until, until_some};
use serde_json::Value;

use super::collector::{CALLER, Collector, PROMPT, attribute, describe};
use super::logs::lines;
use crate::service::requester::{Requester, person};
use crate::watch::{ALL_ROLES, IN_TENS};
use crate::{PEOPLE, people};

const TRACE: &str = "4bf92f3577b34da6a3ce929d0e0e4736";

fn traces(spans: &[Value]) -> BTreeSet<&str> {
    spans.iter().map(|span| span["traceId"].as_str().unwrap()).collect()
}

fn submit(stack: &Stack, traceparent: &str, file: String) -> String {
    let request = stack.request("POST", &format!("/v1/imports?{IN_TENS}")).header("traceparent", traceparent);
    Response::to(request.body(file)).assert_status(202).json()["id"].as_str().unwrap().to_owned()
}

fn callers() -> String {
    format!("00-{TRACE}-{CALLER}-01")
}

const TWO_CHUNKS: [&str; 7] = [
    "request > cut",
    "cut > stage 0",
    "cut > stage 1",
    "request > dispatch",
    "dispatch > commit 0",
    "dispatch > commit 1",
    "request > end",
];

#[test]
fn a_callers_trace_goes_on_to_each_chunk_and_into_the_logs() {
    let (stack, collector) = (Stack::migrated(PEOPLE), Collector::start());
    // Logs that say little take nothing from the trace.
    let processes =
        [("ingest", "info"), ("consumer", "info"), ("coordinator", "warn,longshore::server=info")]
            .map(|(role, log)| collector.serve(&stack, role, &[("LONGSHORE_LOG", log)]));
    let id = submit(&stack, &callers(), people(20));
    let spans = collector.until_seen(&[&TWO_CHUNKS[..], &["caller > request", "request > settle"]].concat());
    assert_eq!(traces(&spans), [TRACE].into());
    assert!(spans.iter().all(|span| attribute(span, "import").as_ref() == Some(&id)), "{spans:#?}");

    let about_it: Vec<_> =
        processes.iter().flat_map(lines).filter(|line| line["span"]["import"] == id).collect();
    assert!(
        about_it.len() >= 5 && about_it.iter().all(|line| line["span"]["trace_id"] == TRACE),
        "{about_it:#?}"
    );
}

#[test]
fn work_taken_from_the_ledger_by_other_processes_stays_in_the_trace() {
    let (stack, collector) = (Stack::migrated(PEOPLE), Collector::start());
    let ingest = collector.serve(&stack, "ingest", &[]);
    // With no consumer, it cannot finish cutting.
    let id = submit(&stack, "not a traceparent", people(20));
    collector.until_seen(&["none > request"]);
    ingest.signal("TERM");
    ingest.until_exit();
    lose(&stack, "stage");

    let victim =
        collector.serve(&stack, "coordinator", &[("LONGSHORE_FAILPOINT", "coordinator.before_send")]);
    collector.serve(&stack, "consumer", &[]);
    collector.serve(&stack, "ingest", &[]);
    victim.until_exit();
    collector.serve(&stack, "coordinator", &[]);
    assert_counts(&stack.wait(&id), &[("inserted", 20)]);
    let spans = collector.until_seen(&TWO_CHUNKS);
    assert_eq!(traces(&spans).len(), 1);
    assert!(spans.iter().any(|span| attribute(span, "again").is_some_and(|again| again == "true")));
}

fn lose(stack: &Stack, queue: &str) {
    let amqp = stack.amqp();
    amqp.until_declared(queue);
    while amqp.try_take(queue).is_some() {}
}

#[test]
fn a_request_over_amqp_keeps_its_trace_even_when_parked() {
    let (stack, collector) = (Stack::migrated(PEOPLE), Collector::start());
    collector.serve(&stack, "ingest,coordinator", &[("LONGSHORE_MAX_OPEN_IMPORTS", "1")]);
    stack.target("people", "name = 'people'\ntable = 'people'");
    let requester = Requester::admin(&stack);
    for number in [1, 2] {
        let message = requester.message(&number.to_string(), person(number));
        let mut headers = message.properties.headers().clone().unwrap();
        headers.insert(
            "traceparent".into(),
            AMQPValue::LongString(format!("00-{number:032}-{CALLER}-01").into()),
        );
        let properties = message.properties.clone().with_headers(headers);
        requester.amqp.publish("requests", &Message { properties, ..message });
    }
    until("the second is parked", || stack.count("longshore.parked") == 1);
    collector.serve(&stack, "consumer", &[]);
    for number in [1, 2] {
        until(&format!("trace {number} is whole"), || {
            let mut spans = collector.spans();
            spans.retain(|span| span["traceId"] == format!("{number:032}"));
            let seen: Vec<_> = spans.iter().map(|span| describe(span, &spans)).collect();
            let wanted = ["caller > request", "cut > stage 0", "dispatch > commit 0", "request > end"];
            wanted.iter().all(|span| seen.iter().any(|other| other == span))
        });
    }
    assert_eq!(traces(&collector.spans()).len(), 2);
}

#[test]
fn an_unsampled_trace_is_not_sent_and_a_failure_is_marked() {
    let (stack, collector) = (Stack::migrated(PEOPLE), Collector::start());
    let server = collector.serve(&stack, ALL_ROLES, &[]);
    stack.wait(&submit(&stack, &format!("00-{:032}-{CALLER}-00", 1), people(20)));
    stack.wait(&submit(&stack, &callers(), "id,nonsense\n1,2\n".to_owned()));
    let spans = collector.until_seen(&["request > end"]);
    let end = spans.iter().find(|span| span["name"] == "end").unwrap();
    assert_eq!(end["status"]["message"], "unknown_column");
    server.signal("TERM");
    server.until_exit();
    assert_eq!(traces(&collector.spans()), [TRACE].into());
}

#[test]
fn a_commit_that_fails_is_marked_and_logged_so_whether_chunked_or_whole() {
    let schema = "create table t (id int primary key);
        create function broken() returns trigger language plpgsql as $$ begin perform missing(); end $$;
        create trigger broken before insert on t for each row execute function broken()";
    let (stack, collector) = (Stack::migrated(schema), Collector::start());
    let server = collector.serve(&stack, ALL_ROLES, &[]);
    for commit in ["chunk", "atomic"] {
        let import = stack.load(&format!("table=t&commit={commit}"), "id\n1\n");
        assert_eq!(import["status"], "failed");
        let is_it = |span: &Value| {
            span["name"] == "commit" && attribute(span, "import").is_some_and(|id| import["id"] == id)
        };
        let span = until_some("the span arrives", || collector.spans().into_iter().find(is_it));
        assert_eq!(span["status"]["message"], import["error"]["code"], "{commit}");
        let mut said = lines(&server);
        said.retain(|line| line["span"]["import"] == import["id"] && line["span"]["name"] == "commit");
        assert!(
            said.len() == 1 && said[0]["level"] == "WARN" && said[0]["message"] == "the work failed",
            "{said:#?}"
        );
    }
}

#[test]
fn the_last_spans_leave_at_shutdown_as_the_standard_variables_say() {
    let (stack, collector) = (Stack::migrated(PEOPLE), Collector::start());
    let server = stack.serve(
        ALL_ROLES,
        &[
            ("LONGSHORE_OTLP_URL", &collector.url),
            ("OTEL_BSP_SCHEDULE_DELAY", "3600000"),
            ("OTEL_SERVICE_NAME", "imports-east"),
            ("OTEL_EXPORTER_OTLP_HEADERS", "x-team=blue"),
        ],
    );
    stack.load("table=people", people(1));
    server.signal("TERM");
    let (head, body) = until_some("the spans arrive", || collector.requests.lock().unwrap().pop());
    for part in ["POST /v1/traces ", "content-type: application/x-protobuf", "x-team: blue"] {
        assert!(head.contains(part), "{head}");
    }
    assert!(String::from_utf8_lossy(&body).contains("imports-east"));
}

#[test]
fn a_collector_that_hangs_or_is_gone_holds_up_neither_an_import_nor_the_exit() {
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", silent.local_addr().unwrap());
    let stack = Stack::migrated(PEOPLE);
    // Anything that waited for an answer would wait an hour.
    let env = [
        ("LONGSHORE_OTLP_URL", &*url),
        PROMPT,
        ("OTEL_EXPORTER_OTLP_TIMEOUT", "3600000"),
        ("OTEL_BSP_MAX_QUEUE_SIZE", "4"),
    ];
    let server = stack.serve(ALL_ROLES, &env);
    assert_counts(&stack.load(IN_TENS, people(100)), &[("inserted", 100)]);
    server.signal("TERM");
    assert!(server.until_exit().success());

    std::thread::spawn(move || silent.incoming().for_each(drop));
    let server = stack.serve(ALL_ROLES, &env[..2]);
    assert_counts(&stack.load(IN_TENS, people(100)), &[("unchanged", 100)]);
    until("the loss is logged", || server.log().contains("spans are dropped"));
    server.signal("TERM");
    assert!(server.until_exit().success());
}
