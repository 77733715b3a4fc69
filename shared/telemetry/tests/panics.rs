//! No input makes the binary panic, so this test runs itself as a process that does.

use std::process::Command;

const NAME: &str = "a_panic_is_one_json_line_that_names_the_work";

#[test]
fn a_panic_is_one_json_line_that_names_the_work() {
    if std::env::var_os("PANIC_NOW").is_some() {
        longshore_telemetry::logs::start(None);
        let _stage = tracing::info_span!(target: "longshore", "stage", chunk = 7).entered();
        panic!("two\nlines");
    }
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.args([NAME, "--nocapture"]).envs([
        ("PANIC_NOW", "1"),
        ("LONGSHORE_LOG", "off"),
        ("RUST_BACKTRACE", "1"),
    ]);
    let line: serde_json::Value = serde_json::from_slice(&command.output().unwrap().stderr).unwrap();
    let message = line["message"].as_str().unwrap();
    assert!(message.starts_with("panicked at") && message.ends_with("two\nlines"), "{line}");
    assert!(
        line["level"] == "ERROR" && line["span"]["chunk"] == 7 && line["backtrace"].is_string(),
        "{line}"
    );
}
