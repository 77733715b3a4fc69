//! The routes of an import.

use longshore_tests::{ADMIN_TOKEN, Response, Stack, assert_counts};
use serde_json::json;

use crate::{PEOPLE, people};

#[test]
fn an_upload_is_accepted_and_reported_on() {
    let stack = Stack::start(PEOPLE);
    let accepted =
        stack.upload("table=people&filename=staff.csv&chunk_records=2", people(5)).assert_status(202);
    let id = accepted.json()["id"].as_str().unwrap().to_owned();
    assert_eq!(accepted.header("location"), format!("/v1/imports/{id}"));

    let import = stack.get(&format!("/v1/imports/{id}?wait=50")).json();
    assert_counts(&import, &[("inserted", 5)]);
    assert_eq!(import["client"], "admin");
    assert_eq!(import["filename"], "staff.csv");
    assert_eq!(import["progress"], json!({"total": 5, "staged": 5, "committed": 5}));
    assert_eq!(import["tables"], json!({"public.people": {"inserted": 5, "updated": 0, "deleted": 0}}));
    assert_eq!(import["options"]["chunk_records"], 2);
    assert_eq!(import["options"]["key"], json!(["id"]));
    assert!(import["error"].is_null() && import["waiting"].is_null(), "{import}");
    assert!(import["finished_at"].is_string(), "{import}");
}

#[test]
fn every_route_needs_the_token() {
    let stack = Stack::start(PEOPLE);
    stack.target("people", "name = 'people'\ntable = 'people'");
    let import = format!("/v1/imports/{}", stack.submit("table=people", people(1)));
    let routes = [
        ("POST", "/v1/imports?table=people"),
        ("GET", &import),
        ("GET", &format!("{import}/rejects")),
        ("GET", &format!("{import}/original")),
        ("GET", "/v1/targets"),
        ("GET", "/v1/targets/people"),
        ("PUT", "/v1/targets/people"),
        ("DELETE", "/v1/targets/people"),
    ];
    for (method, path) in routes {
        eprintln!("{method} {path}");
        Response::to(stack.anonymous(method, path)).assert_problem(401, &[]);
        for wrong in ["", "wrong", &ADMIN_TOKEN[..ADMIN_TOKEN.len() - 1], &format!("{ADMIN_TOKEN}0")] {
            Response::to(stack.anonymous(method, path).bearer_auth(wrong)).assert_problem(401, &[]);
        }
    }
    stack.get("/v1/targets/people").assert_status(200);
}

#[test]
fn what_does_not_exist_is_a_404_problem() {
    let stack = Stack::start(PEOPLE);
    stack.upload("table=peeple", people(1)).assert_problem(404, &["peeple"]);
    stack.upload("target=nowhere", people(1)).assert_problem(404, &["nowhere"]);
    for route in ["", "/rejects", "/original"] {
        stack
            .get(&format!("/v1/imports/019b0000-0000-7000-8000-000000000000{route}"))
            .assert_problem(404, &[]);
    }
}

#[test]
fn a_bad_request_is_a_400_problem() {
    let stack = Stack::start(PEOPLE);
    for (query, word) in [
        ("table=people&max_reject=1", "max_reject"),
        ("table=people&mode=merge", "upsert"),
        ("table=people&chunk_records=0", "chunk_records"),
        ("table=people&concurrency=many", "concurrency"),
        ("table=people&max_rejects=-1", "max_rejects"),
        ("table=people&timezone=Mars/Olympus", "timezone"),
        ("filename=a.csv", "table"),
    ] {
        stack.upload(query, people(1)).assert_problem(400, &[word]);
    }
    assert_eq!(stack.count("people"), 0);
}

#[test]
fn the_original_comes_back_byte_for_byte() {
    let stack = Stack::start(PEOPLE);
    let odd = b"\xef\xbb\xbfid,name\r\n1,\"a\r\nb\"\r\n\r\n2,x\0y\n3,no end".to_vec();
    let undecodable = b"id,name\n1,\xff\xfe\n".to_vec();
    let large = format!("id,name\n1,{}\n", "x".repeat(3 << 20)).into_bytes();
    for file in [odd, undecodable, large] {
        let id = stack.submit("table=people", &file);
        stack.wait(&id);
        assert!(stack.get(&format!("/v1/imports/{id}/original")).assert_status(200).body == file);
    }
}

#[test]
fn a_reject_says_where_why_and_what() {
    let stack = Stack::start(PEOPLE);
    let file = "id,name,age\n1,\"two\nlines\",30\n\n2,Negative,-1\n3,Wordy,old\n4,Short\n,Keyless,5\n";
    let import = stack.load("table=people&chunk_records=2", file);
    assert_counts(&import, &[("inserted", 1), ("rejected", 4)]);

    let rejects = stack.rejects(&import);
    let places: Vec<_> = rejects.iter().map(|r| json!([r["index"], r["line"], r["code"]])).collect();
    let expected =
        json!([[2, 5, "check"], [3, 6, "invalid_value"], [4, 7, "field_count"], [5, 8, "null_key"]]);
    assert_eq!(json!(places), expected);
    assert_eq!(rejects[1]["column"], "age");
    assert!(rejects[1]["message"].as_str().unwrap().contains("old"), "{}", rejects[1]);
    for (reject, name) in rejects.iter().zip(["Negative", "Wordy", "Short", "Keyless"]) {
        assert!(reject["record"].to_string().contains(name), "{reject}");
    }
}
