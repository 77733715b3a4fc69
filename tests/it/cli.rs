//! `import`, `status`, `watch` and `rejects`.

use longshore_tests::{Outcome, Stack, assert_counts, assert_failed};

use crate::{ALL_PEOPLE, PEOPLE, people};

const IMPORT: [&str; 4] = ["import", "a.csv", "--table", "people"];

fn import(stack: &Stack, file: &str, flags: &[&str]) -> Outcome {
    stack.file("a.csv", file);
    stack.cli(&[&IMPORT, flags].concat())
}

#[test]
fn a_clean_import_exits_0_with_plain_counts() {
    let text = import(&Stack::start(PEOPLE), &people(137), &[]).assert_code(0).text();
    assert!(text.contains("137") && text.contains("inserted"), "{text}");
    assert!(!text.contains(['\x1b', '\r']), "{text:?}");
}

#[test]
fn rejects_exit_3_and_are_shown() {
    let stack = Stack::start(PEOPLE);
    let file = "id,age\n1,5\n2,elderly\x1b[2J\n";
    let text = import(&stack, file, &[]).assert_code(3).text();
    assert!(text.contains("elderly") && !text.contains('\x1b'), "{text:?}");

    let ended = import(&stack, file, &["--json"]).assert_code(3).json();
    assert_counts(&ended, &[("unchanged", 1), ("rejected", 1)]);
    assert!(stack.cli(&["rejects", ended["id"].as_str().unwrap()]).assert_code(0).stdout.contains("elderly"));
}

#[test]
fn a_reject_names_its_column_once() {
    let text =
        import(&Stack::start(PEOPLE), "id,name,age\n1,Ann,old\n2,Bo,-1\n3,Cy,3\n", &[]).assert_code(3).text();
    assert!(text.contains("line 2, age: \"old\"") && text.contains("line 3, age: the row breaks"), "{text}");
}

#[test]
fn the_summary_counts_lookups() {
    let stack = Stack::start(
        "create table kinds (id serial primary key, name text unique);
         insert into kinds (name) values ('Tea');
         create table items (id integer primary key, kind_id integer references kinds)",
    );
    stack.target(
        "items",
        "name = 'items'\ntable = 'items'\ncolumns.kind_id = { from = 'kind', lookup = 'kind' }
         lookups.kind = { table = 'kinds', match = 'name', value = 'id', missing = 'create' }",
    );
    stack.file("a.csv", "id,kind\n1,Tea\n2,Rum\n3,Gin\n");
    let text = stack.cli(&["import", "a.csv", "--target", "items"]).assert_code(0).text();
    assert!(text.contains("lookup kind: 1 matched, 2 created\n"), "{text}");
}

#[test]
fn a_failed_or_refused_import_exits_1() {
    let stack = Stack::start(PEOPLE);
    assert!(import(&stack, "id,nmae\n1,Ada\n", &[]).assert_code(1).text().contains("nmae"));
    let failed = import(&stack, "id,age\n1,5\n2,old\n", &["--max-rejects", "0", "--json"]).assert_code(1);
    assert_failed(&failed.json(), &["max_rejects"]);
    assert!(stack.cli(&["import", "a.csv", "--table", "peeple"]).assert_code(1).stderr.contains("peeple"));

    let mut stranger = stack.client_command(&IMPORT);
    stranger.env("LONGSHORE_TOKEN", "wrong");
    Outcome::of(stranger, b"").assert_code(1);
    assert_eq!(stack.count("people"), 0);
}

#[test]
fn wrong_usage_exits_2() {
    let stack = Stack::start(PEOPLE);
    import(&stack, &people(1), &["--no-such-flag"]).assert_code(2);
    import(&stack, &people(1), &["--target", "people"]).assert_code(2);
    stack.cli(&["import", "a.csv"]).assert_code(2);
}

#[test]
fn lost_contact_exits_4() {
    let stack = Stack::migrated(PEOPLE);
    let ingest = stack.serve("ingest", &[]);
    stack.serve("consumer,coordinator", &[]);
    let mut gate = stack.gate("people", "true");
    std::thread::scope(|scope| {
        let importing = scope.spawn(|| import(&stack, &people(1), &[]));
        gate.until_reached();
        ingest.kill();
        importing.join().unwrap().assert_code(4);
    });
}

#[test]
fn no_wait_leaves_the_import_to_status_and_watch() {
    let stack = Stack::start(PEOPLE);
    let gate = stack.gate("people", "true");
    let accepted = import(&stack, &people(3), &["--no-wait", "--json"]).assert_code(0).json();
    let id = accepted["id"].as_str().unwrap();
    assert!(accepted["finished_at"].is_null(), "{accepted}");
    assert!(!stack.cli(&["status", id]).assert_code(0).stdout.contains("completed"));

    drop(gate);
    stack.cli(&["watch", id]).assert_code(0);
    assert_eq!(stack.count("people"), 3);
    assert!(stack.cli(&["status", id]).assert_code(0).stdout.contains("completed"));
}

#[test]
fn a_dash_reads_standard_input() {
    let stack = Stack::start(PEOPLE);
    let command = stack.client_command(&["import", "-", "--table", "people", "--json"]);
    assert_counts(
        &Outcome::of(command, people(5000).as_bytes()).assert_code(0).json(),
        &[("inserted", 5000)],
    );
}

#[test]
fn flags_become_options() {
    let stack = Stack::start(PEOPLE);
    let flags = "--mode insert --key id --null n/a --unknown-columns ignore --map name=R&D --chunk-records 1 \
                 --concurrency 1 --timezone Asia/Tokyo --json";
    let flags: Vec<_> = flags.split(' ').collect();
    let ended = import(&stack, "id,R&D,age,shoe\n1,Ada,n/a,38\n", &flags).assert_code(0).json();
    assert_eq!(stack.rows(ALL_PEOPLE), ["1|Ada|NULL"]);
    assert_eq!(ended["options"]["mode"], "insert");
    assert_eq!(ended["options"]["timezone"], "Asia/Tokyo");
    assert_eq!(ended["filename"], "a.csv");
}
