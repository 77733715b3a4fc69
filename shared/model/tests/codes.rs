//! Codes and notices, as they are stored and sent.

use std::error::Error;

use longshore_model::problem::Problem;
use longshore_model::{Code, Notice, reject};
use serde_json::{from_value, json};
use strum::VariantArray;

#[test]
fn a_notice_keeps_its_cause_to_itself() {
    let plain = Notice::new(Code::TemporaryFile, "No room.");
    let caused = plain.clone().caused_by(std::io::Error::other("disk full"));
    assert_eq!(caused.source().unwrap().to_string(), "disk full");
    assert_eq!(caused, plain);
    assert_eq!(json!(caused), json!({"code": "temporary_file", "message": "No room."}));
    assert_eq!(from_value::<Notice>(json!(caused)).unwrap(), plain);
}

#[test]
fn a_newer_servers_problem_is_passed_on() {
    let sent = json!({"title": "too new", "status": 418, "code": "too_new", "detail": "Upgrade."});
    assert_eq!(json!(from_value::<Problem>(sent.clone()).unwrap()), sent);
}

#[test]
fn a_rejects_code_is_read_as_it_is_written() {
    for &code in reject::Code::VARIANTS {
        assert_eq!(from_value::<reject::Code>(json!(<&str>::from(code))).unwrap(), code);
    }
}
