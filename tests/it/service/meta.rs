//! The caller's own labels.

use longshore_tests::Response;
use serde_json::json;

use super::clients::{Client, FILE, start};
use super::requester::{self, Requester};
use crate::undo::asking::{follow, id};

#[test]
fn labels_follow_an_import_into_its_retry_and_undo_and_find_it_again() {
    let stack = start();
    stack.file("a.csv", FILE);
    let first = stack
        .cli(&["import", "a.csv", "--target", "contacts", "--param", "tenant=a", "--meta", "job=7", "--json"])
        .json();
    stack.load("target=contacts&param.tenant=a&meta.job=8", FILE);
    assert_eq!(
        [&follow(&stack, &first, "retry")["meta"], &follow(&stack, &first, "undo")["meta"]],
        [&json!({"job": "7"}); 2]
    );
    assert_eq!(
        stack.cli(&["list", "--meta", "job=7", "--json"]).json()["items"].as_array().unwrap().len(),
        3
    );

    let client = Client::named(&stack, "b");
    assert_eq!(client.call("GET", "/v1/imports?meta.job=7").json()["items"], json!([]));
    client.upload("&meta.job=1", Some("k"), FILE).assert_status(202);
    client.upload("&meta.job=2", Some("k"), FILE).assert_status(422);
    let many: String = (0..21).map(|n| format!("&meta.m{n}=1")).collect();
    for (query, word) in
        [(many, "20"), (format!("&meta.a={}", "x".repeat(501)), "500"), ("&meta.a b=1".into(), "name")]
    {
        client.upload(&query, None, FILE).assert_problem(400, &[word]);
    }
    Response::to(stack.request("GET", "/v1/events?meta.job=7")).assert_status(400);
}

#[test]
fn a_request_over_amqp_has_them_too() {
    let (stack, _) = requester::start(&[]);
    stack.sql("create table notes (note text)");
    let reply = Requester::admin(&stack)
        .ask("1", json!({"table": "notes", "meta": {"job": 7}, "records": [{"note": "a"}]}));
    assert_eq!(stack.wait(id(&reply))["meta"], json!({"job": "7"}));
}
