//! Requests over AMQP: what is imported, what is refused, and what is answered.

use std::os::unix::fs::symlink;
use std::process::Command;

use longshore_tests::{Message, assert_counts, in_repository, until};
use serde_json::json;

use super::requester::{REFUSED, Requester, header, person, source, start};
use crate::people;

#[test]
fn numbers_keep_every_digit() {
    let (stack, _) = start(&[]);
    stack.sql("create table sums (owner numeric, amount numeric, primary key (owner, amount))");
    stack.target("sums", "name = 'sums'\ntable = 'sums'\nparams = ['owner']\ncolumns.owner.param = 'owner'");
    let body = r#"{"target": "sums", "params": {"owner": 123456789012345678901234567890},
        "options": {"max_rejects": 0, "dry_run": false}, "records": [{"amount": 0.12345678901234567890120}]}"#;
    assert_counts(&Requester::admin(&stack).ask("m", body), &[("inserted", 1)]);
    assert_eq!(stack.rows("table sums"), ["123456789012345678901234567890|0.12345678901234567890120"]);
}

#[test]
fn ten_copies_make_one_import_and_ten_replies() {
    let (stack, _) = start(&[]);
    stack.serve("ingest", &[]);
    let a = Requester::client(&stack, "a");
    (0..10).for_each(|_| a.send("m", person(1)));
    let replies: Vec<_> = (0..10).map(|_| a.reply("m").json()).collect();
    assert_counts(&replies[0], &[("inserted", 1)]);
    assert!(replies.iter().all(|reply| reply["id"] == replies[0]["id"]));
    assert_eq!(stack.count("longshore.imports"), 1);
    assert_eq!(a.ask("m", person(2))["code"], "idempotency_key_reused");
    assert_counts(&Requester::client(&stack, "b").ask("m", person(2)), &[("inserted", 1)]);
}

#[test]
fn a_repeat_is_answered_whatever_became_of_its_source() {
    let (stack, inbox) = start(&[]);
    let (a, elsewhere) = (Requester::client(&stack, "a"), Requester::client(&stack, "a"));
    std::fs::create_dir(inbox.join("a/new")).unwrap();
    let (file, request) = (inbox.join("a/new/100% é.csv"), source("new/100% é.csv"));
    std::fs::write(&file, people(3)).unwrap();
    let first = a.ask("m", &request);
    assert_counts(&first, &[("inserted", 3)]);
    std::fs::write(&file, people(5)).unwrap();
    assert_eq!(a.ask("m", &request), first);
    std::fs::remove_file(&file).unwrap();
    assert_eq!(elsewhere.ask("m", &request), first);
    assert_eq!(a.ask("m", source("other.csv"))["code"], "idempotency_key_reused");
}

#[test]
fn a_source_cannot_leave_its_clients_folder() {
    let (stack, inbox) = start(&[]);
    let theirs = inbox.join("b/c.csv");
    std::fs::write(&theirs, people(1)).unwrap();
    symlink(&theirs, inbox.join("a/link.csv")).unwrap();
    symlink("../b", inbox.join("a/folder")).unwrap();
    std::fs::create_dir(inbox.join("a/empty")).unwrap();
    assert!(Command::new("mkfifo").arg(inbox.join("a/pipe")).status().unwrap().success());
    let a = Requester::client(&stack, "a");
    let tricks =
        ["../b/c.csv", "empty/../../b/c.csv", "%2e%2e/b/c.csv", "..%2Fb%2Fc.csv", "..\\b\\c.csv", ""];
    for path in tricks.into_iter().chain(["link.csv", "folder/c.csv", theirs.to_str().unwrap()]) {
        assert_eq!(a.ask("m", source(path))["code"], "invalid_source", "{path}");
    }
    for path in ["c.csv", "empty", "pipe", "pipe/c.csv"] {
        assert_eq!(a.ask("m", source(path))["code"], "source_not_found", "{path}");
    }
    assert_eq!(stack.count("longshore.imports"), 0);
}

#[test]
fn a_refused_request_is_kept_with_its_reason_and_without_its_token() {
    let (stack, _) = start(&[]);
    let a = Requester::client(&stack, "a");
    let with = |name: &str, value| {
        let mut body = person(1);
        body[name] = value;
        body.to_string()
    };
    for (body, code) in [
        ("[1".to_owned(), "invalid_request"),
        (json!({"target": "people"}).to_string(), "invalid_request"),
        (with("source", json!("c.csv")), "invalid_request"),
        (with("records", json!({})), "invalid_request"),
        (with("target", json!("a\0")), "invalid_request"),
        (with("token", json!(a.token)), "invalid_request"),
        (with("params", json!({"p": {}})), "invalid_request"),
        (with("target", json!(a.token)), "target_not_allowed"),
        (with("options", json!({"mode": "mirror"})), "option_not_allowed"),
        (with("options", json!({"colour": 1})), "unknown_option"),
    ] {
        let problem = a.ask("m", &body);
        assert_eq!(problem["code"], code, "{body}");
        let kept = a.amqp.take(REFUSED);
        assert_eq!(
            [header(&kept, "code"), header(&kept, "reason")],
            [json!(code), problem["detail"].clone()]
        );
        assert!(!format!("{:?}{problem}", kept.properties).contains("authorization"));
        assert!(!problem.to_string().contains(&a.token));
        assert_eq!(kept.body, body.replace(&a.token, &"*".repeat(a.token.len())).as_bytes());
    }
    assert_eq!(Requester::with(&stack, "not-a-token").ask("m", person(1))["code"], "unauthorized");
    assert_eq!(a.ask("", person(1))["code"], "missing_message_id");
    a.amqp.publish("requests", &Message::default());
    until("all three are kept", || a.amqp.depth(REFUSED) == 3);
    assert_eq!(stack.count("longshore.imports"), 0);
}

#[test]
fn every_token_in_a_refused_body_is_hidden() {
    let (stack, _) = start(&[]);
    let (a, b) = (Requester::client(&stack, "a"), Requester::client(&stack, "b"));
    a.send("m", json!({"tokens": [a.token, b.token]}));
    let kept = String::from_utf8(a.amqp.take(REFUSED).body).unwrap();
    assert!(!kept.contains(&a.token) && !kept.contains(&b.token), "{kept}");
}

#[test]
fn no_reply_goes_to_longshores_own_queues() {
    let (stack, _) = start(&[]);
    let a = Requester::client(&stack, "a");
    for queue in ["stage", "commit", "coordinate", "dead", "requests", REFUSED, "changes.x"] {
        a.send_replying_to(a.amqp.full_name(queue).as_str(), "m", person(1));
        assert_eq!(header(&a.amqp.take(REFUSED), "code"), "invalid_reply_to");
    }
    assert_counts(&a.ask("m", person(1)), &[("inserted", 1)]);
    assert_eq!([a.amqp.depth("dead"), a.amqp.depth(REFUSED)], [0, 0]);
}

#[test]
fn the_python_example_prints_its_import() {
    let (stack, _) = start(&[]);
    let a = Requester::client(&stack, "a");
    let has_pika = |python: &&str| {
        Command::new(python).args(["-c", "import pika"]).output().is_ok_and(|run| run.status.success())
    };
    let python =
        ["/usr/bin/python3", "python3"].into_iter().find(has_pika).expect("python3-pika is installed");
    let run = |target, urls: &String| {
        let mut command = Command::new(python);
        command.arg(in_repository("examples/request.py")).args([target, "batch-1"]);
        command.arg(stack.file("people.json", r#"[{"id": 1, "name": "Ada"}]"#)).envs([
            ("LONGSHORE_AMQP_URL", urls),
            ("LONGSHORE_AMQP_PREFIX", &stack.name),
            ("LONGSHORE_TOKEN", &a.token),
        ]);
        command.output().unwrap()
    };
    let url = &stack.servers.amqp_url;
    let (refused, done) = (run("nowhere", url), run("people", &format!("{url},{url}")));
    assert!(!refused.status.success() && String::from_utf8_lossy(&refused.stderr).contains("nowhere"));
    assert!(done.status.success(), "{done:?}");
    assert_counts(&serde_json::from_slice(&done.stdout).unwrap(), &[("inserted", 1)]);
}
