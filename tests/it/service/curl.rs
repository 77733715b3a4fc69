//! The example that follows an import with curl.

use std::process::Command;

use longshore_tests::{ADMIN_TOKEN, Outcome, Stack, assert_counts, in_repository};
use serde_json::Value;

use crate::{PEOPLE, people};

#[test]
fn the_curl_script_imports_once_and_prints_the_end_and_the_rejects() {
    let stack = Stack::start(PEOPLE);
    stack.target("people", "name = 'people'\ntable = 'people'");
    let file = stack.file("people.csv", people(2) + "3,Wordy,old\n");
    let run = |target: &str| {
        let mut command = Command::new(in_repository("examples/curl/import.sh"));
        command.arg(target).arg(&file).arg(target).env("no_proxy", "*");
        command.env("LONGSHORE_URL", stack.url().unwrap()).env("LONGSHORE_TOKEN", ADMIN_TOKEN);
        Outcome::of(command, b"")
    };
    for _ in 0..2 {
        let printed = run("people").assert_code(0).stdout;
        let lines: Vec<Value> =
            printed.lines().rev().map(|line| serde_json::from_str(line).unwrap()).collect();
        assert_eq!(lines[0]["line"], 4);
        assert_counts(&lines[1], &[("inserted", 2), ("rejected", 1)]);
    }
    assert_eq!(stack.count("longshore.imports"), 1);
    assert!(run("nobody").assert_code(1).stderr.contains("unknown_target"));
}
