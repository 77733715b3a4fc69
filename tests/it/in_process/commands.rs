//! What the commands do and print.

use longshore_tests::{Outcome, Servers, Stack, assert_counts, assert_failed};

use super::{IMPORT, command, run, start, status};
use crate::{ALL_PEOPLE, PEOPLE, people};

const MIXED: &str = "id,name,age\n1,Ann,old\n2,Bo,-1\n3,Cy,3\n3,Di,4\n";

/// A slow machine prints more of those lines.
fn without_progress(text: &str) -> impl Iterator<Item = &str> {
    let phases = ["queued", "staging", "committing", "finishing"];
    text.lines().filter(move |line| !phases.iter().any(|phase| line.starts_with(phase)))
}

#[test]
fn a_first_import_migrates_and_can_be_read_afterwards() {
    let stack = Stack::on(Servers::shared());
    stack.sql(PEOPLE);
    stack.file("a.csv", MIXED);
    let outcome = run(&stack, &format!("{IMPORT} --returning id")).assert_code(3);
    let import = outcome.json();
    let id = import["id"].as_str().unwrap();
    assert_eq!(without_progress(&outcome.stderr).collect::<Vec<_>>(), [format!("Following import {id}")]);
    assert_eq!(stack.rows(ALL_PEOPLE), ["3|Di|4"]);

    assert_eq!(status(&stack, id), import);
    assert!(run(&stack, &format!("rejects {id}")).assert_code(0).stdout.contains("Ann"));
    assert!(run(&stack, &format!("results {id}")).assert_code(0).stdout.contains("inserted"));
    assert_eq!(run(&stack, "list --json").assert_code(0).json()["items"][0]["id"], id);
    assert_counts(
        &run(&stack, &format!("retry {id} --json")).assert_code(3).json(),
        &[("unchanged", 1), ("superseded", 1), ("rejected", 2)],
    );
    for table in ["staging", "outbox", "processes", "claims", "uploads"] {
        assert_eq!(stack.count(&format!("longshore.{table}")), 0, "{table}");
    }
}

#[test]
fn it_says_and_does_what_a_server_would() {
    let stack = Stack::start(PEOPLE);
    for (file, flags, code) in [
        (MIXED, "--table people", 3),
        (&people(50), "--table people --chunk-records 7", 0),
        (&people(50), "--table people --commit atomic", 0),
        (MIXED, "--table people --max-rejects 0", 1),
        ("id,nmae\n1,Ada\n", "--table people", 1),
        (MIXED, "--table peeple", 1),
    ] {
        stack.file("a.csv", file);
        let line = format!("import a.csv {flags}");
        let effect = |outcome: Outcome| {
            let text = outcome.assert_code(code).text();
            let id = text.split_once("Following import ").map_or("no id", |(_, rest)| &rest[..36]);
            let text = text.replace(id, "ID");
            let untimed = |line: &str| {
                line.split(" in ").next().filter(|_| line.starts_with("Import ID")).unwrap_or(line).to_owned()
            };
            let lines: Vec<_> = without_progress(&text).map(untimed).collect();
            (
                lines,
                stack.rows("with gone as (delete from people returning *) select * from gone order by id"),
            )
        };
        assert_eq!(effect(run(&stack, &line)), effect(stack.cli(&line.split(' ').collect::<Vec<_>>())));
    }
}

#[test]
fn a_stored_target_takes_standard_input() {
    let stack = Stack::on(Servers::shared());
    stack.sql(PEOPLE);
    stack.file("people.toml", run(&stack, "target init people").assert_code(0).stdout);
    run(&stack, "target apply people.toml").assert_code(0);
    assert!(run(&stack, "target list").assert_code(0).stdout.contains("people"));
    let piped = Outcome::of(command(&stack, "import - --target people --json"), people(5000).as_bytes());
    assert_counts(&piped.assert_code(0).json(), &[("inserted", 5000)]);
    run(&stack, "target delete people").assert_code(0);
    run(&stack, "target show people").assert_code(1);
}

#[test]
fn no_wait_is_refused_with_the_reason() {
    let stack = Stack::migrated(PEOPLE);
    stack.file("a.csv", people(1));
    let refusal = run(&stack, &format!("{IMPORT} --no-wait")).assert_code(2).stderr;
    assert!(refusal.contains("--no-wait") && refusal.contains("in this process"), "{refusal}");
    assert_eq!(stack.count("longshore.imports"), 0);
}

#[test]
fn the_servers_settings_hold_and_bad_ones_are_named() {
    let stack = Stack::migrated(PEOPLE);
    stack.file("a.csv", people(3));
    let with = |name: &str, value: &str| {
        let mut command = command(&stack, IMPORT);
        command.env(name, value);
        Outcome::of(command, b"").assert_code(1)
    };
    assert_failed(&with("LONGSHORE_MAX_COLUMNS", "2").json(), &["columns"]);
    assert!(with("LONGSHORE_CONCURRENCY", "many").stderr.contains("concurrency"));
    assert!(with("LONGSHORE_STORE_URL", "nowhere").stderr.contains("LONGSHORE_STORE_URL"));
    let missing = with("LONGSHORE_DATABASE_URL", stack.servers.direct_url("missing").as_str()).stderr;
    assert!(missing.contains("LONGSHORE_DATABASE_URL") && missing.contains("missing"), "{missing}");
}

#[test]
#[cfg(target_os = "linux")]
fn nothing_listens() {
    use std::fs;

    let stack = Stack::migrated(PEOPLE);
    stack.file("a.csv", people(1));
    let mut gate = stack.gate("people", "true");
    let (process, _) = start(&stack, IMPORT);
    gate.until_reached();
    let open = fs::read_dir(format!("/proc/{}/fd", process.id())).unwrap();
    let open: Vec<_> = open.filter_map(|file| fs::read_link(file.ok()?.path()).ok()).collect();
    // Each table's column of states, the state of a listener, and its column of inodes.
    let mut connections = 0;
    for (table, state, listening, inode) in
        [("tcp", 3, "0A", 9), ("tcp6", 3, "0A", 9), ("unix", 3, "00010000", 6)]
    {
        for line in fs::read_to_string(format!("/proc/net/{table}")).unwrap_or_default().lines().skip(1) {
            let cells: Vec<_> = line.split_whitespace().collect();
            if open.contains(&format!("socket:[{}]", cells[inode]).into()) {
                assert_ne!(cells[state], listening, "{line}");
                connections += 1;
            }
        }
    }
    assert!(connections > 0);
}
