//! The examples that follow an import: from a page in a real browser, and with curl.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::os::unix::fs::MetadataExt;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc;

use longshore_tests::{ADMIN_TOKEN, Outcome, PATIENCE, Stack, assert_counts};
use serde_json::Value;

use crate::watch::{ALL_ROLES, IN_TENS};
use crate::{PEOPLE, people};

const PAGE: &str = include_str!("../../../examples/follow/index.html");
/// Tells the page's server what the page shows, and when the browser has stopped connecting.
const REPORTER: &str = r#"<script>
    const report = (text) => fetch("/seen?" + text.replace(/[^\w<>]+/g, "+").replace(/[<>]/g, "_"));
    const shown = () => `${heading.textContent} ${state.textContent}`;
    source.addEventListener("message", () => report(shown()));
    source.addEventListener("error", () => source.readyState === EventSource.CLOSED && report("closed " + shown()));
</script>"#;

/// Serves the page, and passes on the first line of each request.
fn serve_page(listener: TcpListener) -> mpsc::Receiver<String> {
    let (sender, requests) = mpsc::channel();
    std::thread::spawn(move || {
        for mut connection in listener.incoming().flatten() {
            let sender = sender.clone();
            std::thread::spawn(move || {
                let lines = BufReader::new(&connection).lines().map_while(Result::ok);
                let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
                sender.send(head.into_iter().next().unwrap_or_default()).ok();
                let head = "HTTP/1.1 200 OK\r\ncontent-type: text/html\r\nconnection: close";
                write!(connection, "{head}\r\n\r\n{PAGE}{REPORTER}").ok();
            });
        }
    });
    requests
}

struct Browser {
    process: Child,
    _profile: tempfile::TempDir,
}

impl Browser {
    fn open(url: &str) -> Self {
        let profile = tempfile::tempdir().unwrap();
        let is_root = profile.path().metadata().unwrap().uid() == 0;
        let process = Command::new("chromium")
            .args(["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"])
            .args(["--disable-background-networking", "--disable-component-update"])
            // Nothing but this test's servers can be reached.
            .args(["--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"])
            .args(is_root.then_some("--no-sandbox"))
            .arg(format!("--user-data-dir={}", profile.path().display()))
            .arg(url)
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn();
        Self { process: process.expect("chromium is on PATH"), _profile: profile }
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        self.process.kill().and_then(|()| self.process.wait()).ok();
    }
}

#[test]
fn the_page_follows_an_import_from_another_origin_and_then_stops_connecting() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let origin = format!("http://{}", listener.local_addr().unwrap());
    let requests = serve_page(listener);
    let until_shown = |text: &str| while !requests.recv_timeout(PATIENCE).expect(text).contains(text) {};
    let stack = Stack::migrated(PEOPLE);
    let server = stack.serve(ALL_ROLES, &[("LONGSHORE_CORS_ORIGINS", &origin)]);
    let gate = stack.gate("people", "new.id = 21");
    let import = stack.import(&stack.submit(&format!("{IN_TENS}&filename=%3Cb%3E"), people(40)));

    let _browser =
        Browser::open(&format!("{origin}/#{}{}", server.url(), import["events_url"].as_str().unwrap()));
    until_shown("?_b_+committing+20+inserted");
    drop(gate);
    until_shown("?closed+_b_+completed+40+inserted");
}

#[test]
fn the_curl_script_imports_once_and_prints_the_end_and_the_rejects() {
    let stack = Stack::start(PEOPLE);
    stack.target("people", "name = 'people'\ntable = 'people'");
    let file = stack.file("people.csv", people(2) + "3,Wordy,old\n");
    let run = |target: &str| {
        let mut command = Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../examples/curl/import.sh"));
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
