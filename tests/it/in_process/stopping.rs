//! Commands that are interrupted or killed.

use std::io::Write;
use std::process::Stdio;

use longshore_tests::{Stack, assert_counts, assert_failed, until};

use super::{IMPORT, IN_TENS, assert_exit, command, run, start, status, stored};
use crate::{PEOPLE, people};

const ONCE: &str =
    "name = 'once'\ntable = 'people'\nparams = ['name']\nonce = ['name']\ncolumns.name = { param = 'name' }";

/// Kills an import whose third chunk is being written, and gives its id.
fn killed(stack: &Stack, line: &str) -> String {
    let mut gate = stack.gate("people", "new.id = 21");
    let (process, id) = start(stack, line);
    gate.until_reached();
    process.kill();
    id
}

#[test]
fn ctrl_c_and_sigterm_cancel_with_exact_counts() {
    let stack = Stack::migrated(PEOPLE);
    stack.file("a.csv", people(50));
    let mut gate = stack.gate("people", "new.id = 21");
    for signal in ["INT", "TERM"] {
        stack.sql("delete from people");
        let (process, id) = start(&stack, IN_TENS);
        gate.until_reached();
        process.signal(signal);
        assert_exit(&process, 1);
        assert!(process.log().contains("\"cancelled\""), "{}", process.log());
        let counts = &status(&stack, &id)["counts"];
        assert!(counts["inserted"] == 20 && counts["unapplied"] == 30, "{counts}");
        assert_eq!(stack.count("people"), 20);
    }
}

#[test]
fn ctrl_c_while_the_file_is_read_imports_nothing() {
    let stack = Stack::migrated(PEOPLE);
    let mut command = command(&stack, "import - --table people");
    let mut child = command.stdin(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut input = child.stdin.take().unwrap();
    input.write_all(people(5).as_bytes()).unwrap();
    until("the upload has begun", || stack.count("longshore.claims") == 1);
    let mut kill = std::process::Command::new("sh");
    assert!(kill.args(["-c", r#"kill -s INT "$0""#, &child.id().to_string()]).status().unwrap().success());
    let output = child.wait_with_output().unwrap();
    assert_eq!(output.status.code(), Some(1), "{output:?}");
    assert_eq!((stack.count("longshore.imports"), stack.count("longshore.claims")), (0, 0));
}

#[test]
fn the_next_import_fails_a_killed_one_whose_statement_still_runs() {
    let stack = Stack::migrated(PEOPLE);
    stack.file("a.csv", people(50));
    let mut gate = stack.gate("people", "new.id = 21");
    let (process, id) = start(&stack, IN_TENS);
    gate.until_reached();
    process.kill();

    stack.file("a.csv", "id\n99\n");
    run(&stack, IMPORT).assert_code(0);
    assert_eq!(stored(&stack, &id, "status"), "failed");
    let failed = status(&stack, &id);
    assert_failed(&failed, &["was killed"]);
    assert!(failed["counts"]["inserted"] == 20 && failed["counts"]["unapplied"] == 30, "{failed}");
    assert_eq!(stack.count("people"), 21);
}

#[test]
fn a_server_never_resumes_a_killed_import_and_is_not_blocked_by_it() {
    let stack = Stack::migrated(&format!("{PEOPLE} create table others (id integer primary key)"));
    stack.file("a.csv", people(50));
    let id = killed(&stack, IN_TENS);
    stack.serve("ingest,consumer,coordinator", &[("LONGSHORE_POLL_INTERVAL", "50ms")]);
    assert_counts(&stack.load("table=others", "id\n1\n"), &[("inserted", 1)]);
    let left = stack.import(&id);
    assert_eq!(left["status"], "committing");
    assert!(left["waiting"]["message"].as_str().unwrap().contains("died"), "{left}");

    assert_counts(&stack.load("table=people", "id\n99\n"), &[("inserted", 1)]);
    assert_failed(&stack.import(&id), &["was killed"]);
    assert_eq!(stack.count("people"), 21);
}

#[test]
fn a_server_cancels_an_import_whether_its_process_lives_or_not() {
    let stack = Stack::start(PEOPLE);
    stack.file("a.csv", people(50));
    let dead = killed(&stack, IN_TENS);
    stack.cli(&["cancel", &dead]).assert_code(0);
    assert_eq!(stored(&stack, &dead, "status"), "cancelled");

    let mut gate = stack.gate("people", "new.id = 21");
    let (process, id) = start(&stack, IN_TENS);
    gate.until_reached();
    stack.cli(&["cancel", &id]).assert_code(0);
    assert_exit(&process, 1);
}

#[test]
fn a_killed_import_gives_up_its_once_key() {
    let stack = Stack::start(PEOPLE);
    stack.target("once", ONCE);
    stack.file("a.csv", "id\n21\n");
    let line = |name: &str| format!("import a.csv --target once --param name={name}");
    killed(&stack, &line("served"));
    until("its session has ended", || {
        stack.count("pg_stat_activity where datname = current_database() and application_name = 'longshore in-process'") == 0
    });
    assert_counts(&stack.load("target=once&param.name=served", "id\n1\n"), &[("inserted", 1)]);

    killed(&stack, &line("local"));
    run(&stack, &line("local")).assert_code(0);
    assert!(run(&stack, &line("local")).assert_code(1).stderr.contains("came first"));
}

#[test]
fn an_import_outlives_the_loss_of_its_connections() {
    let stack = Stack::migrated(PEOPLE);
    stack.file("a.csv", people(50));
    let mut gate = stack.gate("people", "new.id = 21");
    let (process, id) = start(&stack, IN_TENS);
    gate.until_reached();
    let own =
        "pg_stat_activity where datname = current_database() and application_name = 'longshore in-process'";
    let old =
        stack.rows(&format!("select pid from (select pid, pg_terminate_backend(pid) from {own}) ended"));
    let present = format!(
        "pg_locks where locktype = 'advisory' and mode = 'ExclusiveLock' and granted and pid not in ({})
         and pid in (select pid from {own})",
        old.join(",")
    );
    until("it shows that it lives", || stack.count(&present) == 1);
    assert_eq!(status(&stack, &id)["status"], "committing");
    drop(gate);
    assert_exit(&process, 0);
    assert_eq!(stack.count("people"), 50);
}
