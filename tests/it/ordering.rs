//! Imports beside each other, beside the application's writers and beside changes to their table.

use longshore_tests::{Import, Stack, assert_counts, assert_failed, until};

use crate::watch::{ALL_ROLES, IN_TENS, NO_POLL, post, until_blocked, until_waiting};
use crate::{PEOPLE, people};

#[test]
fn imports_commit_in_the_order_accepted_whatever_ends_between_them() {
    let stack = Stack::migrated(PEOPLE);
    stack.serve(ALL_ROLES, &[NO_POLL]);
    stack.serve("coordinator", &[NO_POLL]);
    let mut gate = stack.gate("people", "new.id = 1");
    let first = stack.submit(IN_TENS, people(30));
    gate.until_reached();
    let later = ["Second", "Cancelled", "Last"].map(|name| {
        let id = stack.submit("table=people", format!("id,name\n30,{name}\n"));
        until_waiting(&stack, &id, "earlier_import");
        id
    });
    post(&stack, &later[1], "cancel").assert_status(202);
    assert_eq!(stack.wait(&later[1])["status"], "cancelled");
    assert_eq!(stack.count("people"), 0);

    drop(gate);
    assert_counts(&stack.wait(&first), &[("inserted", 30)]);
    assert_counts(&stack.wait(&later[0]), &[("updated", 1)]);
    assert_counts(&stack.wait(&later[2]), &[("updated", 1)]);
    assert_eq!(stack.rows("select name from people where id = 30"), ["Last"]);
}

#[test]
fn an_unordered_import_and_one_into_another_table_pass_a_blocked_one() {
    let stack = Stack::start(&format!("{PEOPLE} create table pets (id integer primary key)"));
    let mut gate = stack.gate("people", "new.id <= 90");
    let blocked = stack.submit("table=people&chunk_records=10", people(90));
    gate.until_reached();
    assert_counts(&stack.load("table=people&ordered=false", "id\n99\n"), &[("inserted", 1)]);
    assert_counts(&stack.load("table=pets", "id\n1\n"), &[("inserted", 1)]);
    drop(gate);
    assert_counts(&stack.wait(&blocked), &[("inserted", 90)]);
}

#[test]
fn unordered_imports_of_the_same_keys_insert_each_once_and_reject_none() {
    let stack = Stack::start(PEOPLE);
    let rising = people(300);
    let mut falling: Vec<_> = rising.lines().collect();
    falling[1..].reverse();
    let files = [&rising, &falling.join("\n"), &rising];
    let ids = files.map(|file| stack.submit("table=people&ordered=false&chunk_records=50", file));
    let imports = ids.map(|id| stack.wait(&id));
    let sum = |name| imports.iter().map(|import| import["counts"][name].as_u64().unwrap()).sum::<u64>();
    assert_eq!(["inserted", "unchanged", "rejected"].map(sum), [300, 600, 0]);
}

#[test]
fn a_key_that_the_application_inserts_first_is_updated() {
    let stack = Stack::start(PEOPLE);
    for options in ["ordered=true", "ordered=false", "commit=atomic"] {
        stack.sql("truncate people");
        let mut writers = [2, 4].map(|id| {
            let mut writer = stack.session();
            writer.sql(&format!("begin; insert into people values ({id}, 'Theirs', 1)"));
            writer
        });
        let id = stack.submit(&format!("table=people&{options}"), people(5));
        for writer in &mut writers {
            let waits =
                "select from pg_locks where not granted and pg_backend_pid() = any(pg_blocking_pids(pid))";
            until("the import waits for this writer", || !writer.sql(waits).is_empty());
            writer.sql("commit");
        }
        assert_counts(&stack.wait(&id), &[("inserted", 3), ("updated", 2)]);
        assert_eq!(stack.count("people where name = 'Theirs'"), 0);
    }
}

#[test]
fn a_deadlock_with_the_application_is_retried() {
    let stack = Stack::migrated(&format!(
        "{PEOPLE}
         create table totals as select 0 as people;
         create function add_up() returns trigger language plpgsql as
             $$ begin update totals set people = people + 1; return null; end $$;
         create trigger total after insert on people for each row execute function add_up()"
    ));
    let process = stack.serve(ALL_ROLES, &[]);
    let mut gate = stack.gate("people", "true");
    let id = stack.submit("table=people", people(3));
    gate.until_reached();
    // The import holds its keys and will want `totals`. It looks for a deadlock first, so it is the victim.
    let mut application = stack.session();
    application.sql("begin; set local deadlock_timeout = '1h'; update totals set people = people");
    std::thread::scope(|scope| {
        scope.spawn(|| application.sql("insert into people values (2, 'Theirs', 1); commit"));
        until_blocked(&stack, 2);
        drop(gate);
    });
    assert_counts(&stack.wait(&id), &[("inserted", 2), ("updated", 1)]);
    assert_eq!(stack.rows("select * from totals"), ["3"]);
    assert!(process.log().contains("deadlock detected"));
}

/// Makes a change between an import's second chunk and its third.
fn changed_mid_import(change: &str) -> Import {
    let stack = Stack::start(PEOPLE);
    let mut gate = stack.gate("people", "new.id = 11");
    let id = stack.submit(IN_TENS, people(40));
    gate.until_reached();
    std::thread::scope(|scope| {
        scope.spawn(|| stack.sql(change));
        until_blocked(&stack, 2);
        drop(gate);
    });
    stack.wait(&id)
}

#[test]
fn a_table_altered_or_dropped_fails_the_import_and_rejects_nothing() {
    for change in [
        "drop table people",
        "alter table people drop name",
        "alter table people alter name type varchar(3) using 'x'",
        "alter table people alter age type bigint",
        "alter table people alter age type smallint",
        "alter table people drop constraint people_pkey",
    ] {
        let import = changed_mid_import(change);
        assert_failed(&import, &["altered"]);
        assert_eq!(import["error"]["code"], "table_changed", "{change}");
        assert_eq!(["inserted", "rejected", "unapplied"].map(|name| &import["counts"][name]), [20, 0, 20]);
    }
}
