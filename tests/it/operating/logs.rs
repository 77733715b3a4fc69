//! All that `serve` prints is JSON, names the import and the chunk, and holds no secret.

use longshore_tests::{ADMIN_TOKEN, Process, Response, Stack, until};
use serde_json::Value;

use crate::service::requester::{Requester, person};
use crate::watch::{ALL_ROLES, IN_TENS};
use crate::{PEOPLE, people};

pub fn lines(process: &Process) -> Vec<Value> {
    let log = process.log();
    let whole = log.split_inclusive('\n').filter(|line| line.ends_with('\n'));
    whole.map(|line| serde_json::from_str(line).unwrap_or_else(|_| panic!("not JSON: {line}"))).collect()
}

#[test]
fn a_chunks_lines_name_it_and_its_import() {
    let stack = Stack::migrated(PEOPLE);
    let server = stack.serve(ALL_ROLES, &[]);
    let id = stack.load(IN_TENS, people(20))["id"].clone();
    server.signal("TERM");
    server.until_exit();
    let mut lines = lines(&server);
    lines.retain(|line| line["span"]["import"] == id);
    let said = |message: &str, chunk: Option<u64>| {
        lines
            .iter()
            .filter(|line| line["message"] == message && line["span"]["chunk"].as_u64() == chunk)
            .count()
    };
    for message in ["staged", "committed"] {
        assert_eq!([said(message, Some(0)), said(message, Some(1))], [1, 1], "{lines:#?}");
    }
    assert_eq!([said("accepted", None), said("ended", None)], [1, 1], "{lines:#?}");
    assert!(server.log().lines().all(|line| line.matches("\"target\":").count() == 1), "a key is repeated");
    assert!(!server.log().contains("trace_id"), "traces are off");
}

#[test]
fn a_warning_names_its_chunk_though_only_warnings_are_logged() {
    let stack = Stack::migrated(PEOPLE);
    stack.serve("ingest,coordinator", &[]);
    let consumer = stack.spawn("consumer", &[("LONGSHORE_LOG", "warn"), ("LONGSHORE_WORKER_TIMEOUT", "1s")]);
    let _gate = stack.gate("people", "new.id = 11");
    let id = stack.submit(IN_TENS, people(20));
    let is_it = |line: &Value| line["span"]["import"] == id && line["span"]["chunk"] == 1;
    until("the wait for the lock is logged", || lines(&consumer).iter().any(is_it));
    assert!(lines(&consumer).iter().all(|line| line["level"] == "WARN"));
}

#[test]
fn a_first_start_logs_no_error_unless_the_filter_names_the_broker_library() {
    for (filter, errors) in [("info", false), ("info,lapin=error", true)] {
        let stack = Stack::migrated(PEOPLE);
        let server = stack.serve(ALL_ROLES, &[("LONGSHORE_LOG", filter)]);
        // A process can be ready before it has declared its queues.
        stack.load("table=people", people(1));
        assert_eq!(lines(&server).iter().any(|line| line["level"] == "ERROR"), errors, "{}", server.log());
    }
}

#[test]
fn a_failure_to_start_is_json_whatever_the_filter() {
    let stack = Stack::migrated("select");
    for (name, value, remedy) in [
        ("LONGSHORE_DATABASE_URL", "mysql://me:hunter2@127.0.0.1/db", "LONGSHORE_DATABASE_URL"),
        ("LONGSHORE_AMQP_URL", "http://me:hunter2@127.0.0.1:1", "LONGSHORE_AMQP_URL"),
        ("LONGSHORE_AMQP_PREFIX", "amq", "LONGSHORE_AMQP_PREFIX"),
        ("LONGSHORE_STORE_URL", "ftp://me:hunter2@127.0.0.1", "LONGSHORE_STORE_URL"),
        ("LONGSHORE_INBOX_URL", "ftp://me:hunter2@127.0.0.1", "LONGSHORE_INBOX_URL"),
        ("LONGSHORE_ADMIN_TOKEN", "", "LONGSHORE_ADMIN_TOKEN"),
        ("LONGSHORE_OTLP_URL", "grpc://127.0.0.1/hunter2", "LONGSHORE_OTLP_URL"),
        ("LONGSHORE_OTLP_URL", "http://me:hunter2@127.0.0.1:1", "OTEL_EXPORTER_OTLP_HEADERS"),
    ] {
        let server = stack.spawn(ALL_ROLES, &[(name, value), ("LONGSHORE_LOG", "off")]);
        assert_eq!(server.until_exit().code(), Some(1));
        let [line] = &lines(&server)[..] else { panic!("{}", server.log()) };
        assert!(line["level"] == "ERROR" && line["message"].as_str().unwrap().contains(remedy), "{line}");
        assert!(!server.log().contains("hunter2"));
        assert!(!line.to_string().replace(name, "").contains(&name["LONGSHORE_".len()..]), "{line}");
    }
}

#[test]
fn no_secret_is_logged_at_any_level() {
    let stack = Stack::migrated(PEOPLE);
    let server = stack.serve(ALL_ROLES, &[("LONGSHORE_LOG", "trace")]);
    stack.target("people", "name = 'people'\ntable = 'people'");
    let client = Requester::client(&stack, "a");
    let import = client.ask("m", person(1));
    let events_url = import["events_url"].as_str().unwrap();
    Response::to(stack.anonymous("GET", events_url)).assert_status(200);
    stack.load("table=people", people(1));
    server.signal("TERM");
    server.until_exit();

    let passwords = [&stack.servers.database_url, &stack.servers.amqp_url]
        .map(|url| reqwest::Url::parse(url).unwrap().password().unwrap().to_owned());
    let key = events_url.split_once("key=").unwrap().1;
    let log = Value::from(lines(&server)).to_string();
    for secret in [ADMIN_TOKEN, &client.token, key, &passwords[0], &passwords[1]] {
        // A frame would be printed as a list of bytes.
        let bytes = format!("{:?}", secret.as_bytes());
        assert!(!log.contains(secret) && !log.contains(bytes.trim_matches(['[', ']'])), "{secret} is logged");
    }
}
