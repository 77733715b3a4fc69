//! Commands beside each other, and beside `serve`.

use longshore_tests::{Stack, assert_counts, until};

use super::{IMPORT, IN_TENS, assert_exit, run, start, status, stored};
use crate::{PEOPLE, people};

const OTHERS: &str = "create table others (id integer primary key)";

fn until_waiting(stack: &Stack, id: &str) {
    until("it waits its turn", || stored(stack, id, "waiting ->> 'reason'") == "earlier_import");
}

#[test]
fn two_run_at_once_and_take_turns_at_one_table() {
    let stack = Stack::migrated(&format!("{PEOPLE} {OTHERS}"));
    stack.file("a.csv", people(50));
    stack.file("b.csv", "id,name\n50,Later\n");
    stack.file("c.csv", "id\n1\n");
    let mut gate = stack.gate("people", "new.id = 21");
    let (first, _) = start(&stack, IN_TENS);
    gate.until_reached();
    run(&stack, "import c.csv --table others").assert_code(0);
    let (second, id) = start(&stack, "import b.csv --table people");
    until_waiting(&stack, &id);

    drop(gate);
    assert_exit(&first, 0);
    assert_exit(&second, 0);
    assert_eq!(stack.rows("select name from people where id = 50"), ["Later"]);
}

#[test]
fn one_that_waits_goes_on_when_the_earlier_is_killed() {
    let stack = Stack::migrated(PEOPLE);
    stack.file("a.csv", people(50));
    stack.file("b.csv", "id\n99\n");
    let mut gate = stack.gate("people", "new.id = 21");
    let (first, _) = start(&stack, IN_TENS);
    gate.until_reached();
    let (second, id) = start(&stack, "import b.csv --table people");
    until_waiting(&stack, &id);
    first.kill();
    assert_exit(&second, 0);
    assert_eq!(stack.count("people"), 21);
}

#[test]
fn served_and_in_process_imports_keep_one_order() {
    let stack = Stack::start(PEOPLE);
    stack.file("a.csv", people(50));
    stack.file("b.csv", "id,name\n50,Last\n");
    let mut gate = stack.gate("people", "new.id = 21");
    let (first, _) = start(&stack, IN_TENS);
    gate.until_reached();
    let served = stack.submit("table=people", "id,name,age\n50,Served,7\n");
    until_waiting(&stack, &served);
    let (last, id) = start(&stack, "import b.csv --table people");
    until_waiting(&stack, &id);

    drop(gate);
    assert_counts(&stack.wait(&served), &[("updated", 1)]);
    assert_exit(&first, 0);
    assert_exit(&last, 0);
    assert_eq!(stack.rows("select name, age from people where id = 50"), ["Last|7"]);
}

#[test]
fn it_leaves_a_servers_import_and_letters_alone() {
    let stack = Stack::migrated(&format!("{PEOPLE} {OTHERS}"));
    let ingest = stack.serve("ingest", &[("LONGSHORE_FAILPOINT", "ingest.after_accept")]);
    let upload = stack.request("POST", "/v1/imports?table=others").body("id\n1\n");
    assert!(longshore_tests::Response::try_to(upload).is_err());
    ingest.until_exit();
    stack.sql("update longshore.imports set moved_at = now() - interval '1 day'");
    let served = || {
        stack.rows("select i::text from longshore.imports i where owner is null union all select o::text from longshore.outbox o")
    };
    let before = served();
    assert_eq!(before.len(), 2);

    stack.file("a.csv", people(50));
    run(&stack, IMPORT).assert_code(0);
    assert_eq!(served(), before);
}

#[test]
fn neither_counts_the_others_processes() {
    let stack = Stack::migrated(&format!("{PEOPLE} {OTHERS}"));
    stack.serve("ingest,coordinator", &[]);
    stack.file("a.csv", people(50));
    let mut gate = stack.gate("people", "new.id = 21");
    let (process, id) = start(&stack, IN_TENS);
    gate.until_reached();
    let served = stack.submit("table=others", "id\n1\n");
    assert_eq!(stack.import(&served)["waiting"]["reason"], "no_consumer");
    assert_eq!(status(&stack, &served)["waiting"]["reason"], "no_consumer");
    assert_ne!(stack.import(&id)["waiting"]["reason"], "no_consumer");

    drop(gate);
    assert_exit(&process, 0);
    assert_eq!(stack.count("others"), 0);
}
