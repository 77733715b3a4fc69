//! How a journal ends: by expiry, or by erasure.

use longshore_tests::{Stack, assert_counts};

use super::asking::{assert_not_undoable, assert_refused, erase, follow, id, pages};
use crate::in_process::run;
use crate::retention::{age, purge};
use crate::watch::{ALL_ROLES, IN_TENS, post, until_waiting};
use crate::{PEOPLE, people};

/// A page for each record.
const SINGLY: &str = "table=people&chunk_records=1";

#[test]
fn a_journal_expires_after_a_week_and_its_import_stays() {
    let stack = Stack::start(PEOPLE);
    let import = stack.load(SINGLY, people(110));
    age(&stack, id(&import), "6 days 23 hours");
    assert_eq!(purge(&stack)["journal_pages"], 0);
    assert_eq!(stack.import(id(&import))["undoable"], true);
    age(&stack, id(&import), "7 days 1 hour");
    assert_eq!(purge(&stack)["journal_pages"], 110);
    assert_eq!(pages(&stack, &import), 0);
    assert_not_undoable(&stack, &import, "no_journal", &["expired", "LONGSHORE_JOURNAL_RETENTION"]);
}

#[test]
fn a_journal_never_outlives_its_import() {
    let stack = Stack::migrated(PEOPLE);
    stack.serve(ALL_ROLES, &[("LONGSHORE_JOURNAL_RETENTION", "30d"), ("LONGSHORE_IMPORT_RETENTION", "10d")]);
    let import = stack.load(IN_TENS, people(30));
    age(&stack, id(&import), "9 days");
    purge(&stack);
    assert_eq!(pages(&stack, &import), 3);
    age(&stack, id(&import), "11 days");
    purge(&stack);
    assert_eq!([stack.count("longshore.imports"), stack.count("longshore.journal")], [0, 0]);
}

#[test]
fn an_open_undo_keeps_the_journal_and_its_import() {
    let stack = Stack::start(PEOPLE);
    let import = stack.load("table=people", people(2));
    let mut gate = stack.gate("people", "true");
    let ahead = stack.import(&stack.submit("table=people", "id\n3\n"));
    gate.until_reached();
    let undo = post(&stack, id(&import), "undo").assert_status(202).json();
    until_waiting(&stack, id(&undo), "earlier_import");
    age(&stack, id(&import), "91 days");
    purge(&stack);
    assert_refused(erase(&stack, &import), 409, "still_running", &[id(&undo)]);
    assert_refused(erase(&stack, &ahead), 409, "still_running", &["not ended"]);
    drop(gate);
    assert_counts(&stack.wait(id(&undo)), &[("updated", 2)]);
    assert_eq!(purge(&stack)["imports"], 1);
    assert_eq!(pages(&stack, &import), 0);
    assert_refused(post(&stack, id(&undo), "retry"), 409, "no_journal", &["purged"]);
}

#[test]
fn the_pages_of_a_journal_with_a_gap_go_at_the_next_purge() {
    let stack = Stack::start(PEOPLE);
    let mut gate = stack.gate("people", "new.id = 21");
    let import = stack.import(&stack.submit(IN_TENS, people(30)));
    gate.until_reached();
    stack.sql(&format!(
        r#"insert into longshore.tallies (import_id, tally) values ('{}', '{{"journal": {{"gap": "a row hid"}}}}')"#,
        id(&import)
    ));
    drop(gate);
    stack.wait(id(&import));
    assert!(pages(&stack, &import) >= 2);
    purge(&stack);
    assert_eq!(pages(&stack, &import), 0);
    assert_not_undoable(&stack, &import, "no_journal", &["as a row hid"]);
}

#[test]
fn erasing_takes_every_page_of_one_journal_at_once_and_is_audited() {
    let stack = Stack::start(PEOPLE);
    let import = stack.load(SINGLY, people(110));
    let other = stack.load("table=people", "id\n200\n");
    for _ in 0..2 {
        erase(&stack, &import).assert_status(204);
        assert_eq!(pages(&stack, &import), 0);
    }
    assert_not_undoable(&stack, &import, "no_journal", &["erased"]);
    let events =
        stack.rows("select actor, import_id from longshore.events where type like '%journal_erased'");
    assert_eq!(events, [format!("admin|{}", id(&import))]);
    assert_counts(&follow(&stack, &other, "undo"), &[("updated", 1)]);
}

#[test]
fn a_command_purges_the_journals_of_commands_and_leaves_a_servers() {
    let stack = Stack::start(PEOPLE);
    let served = stack.load("table=people", people(1));
    stack.file("a.csv", people(2));
    let own = run(&stack, "import a.csv --table people --json").assert_code(0).json();
    for import in [&served, &own] {
        age(&stack, id(import), "8 days");
    }
    run(&stack, "import a.csv --table people").assert_code(0);
    assert_eq!([pages(&stack, &served), pages(&stack, &own)], [1, 0]);
}
