//! Records with one key are numbered in file order.

use longshore_tests::{Stack, assert_counts, until};

use crate::scene::{assert_refused, assert_rows, faults, with_target};
use crate::watch::{ALL_ROLES, NO_POLL};

pub const ENTRIES: &str =
    "create table entries (day date, amount numeric, nth smallint, kind int check (kind > 0),
                                                 primary key (day, amount, nth))";
pub const TARGET: &str = "table = 'entries'\ncolumns.nth = { occurrence = true }";

/// As `amount|nth|kind`.
pub fn entries(stack: &Stack) -> Vec<String> {
    stack.rows("select trim_scale(amount), nth, kind from entries order by 1, 2")
}

#[test]
fn the_numbers_follow_the_file_however_it_is_cut_and_committed() {
    let stack = with_target(ENTRIES, TARGET);
    let file = "day,amount,kind\n2026-03-02,3.2,1\n2026-03-02,9,2\n2026-03-02,3.20,bad\n2026-03-02,3.2,-4\n\
                soon,3.2,5\n2026-03-02,3.20,6\n";
    for options in ["chunk_records=1", "chunk_records=4&commit=atomic", "dry_run=false"] {
        stack.sql("truncate entries");
        let query = format!("target=t&{options}");
        assert_counts(&stack.load(&query, file), &[("inserted", 3), ("rejected", 3)]);
        assert_eq!(entries(&stack), ["3.2|1|1", "3.2|4|6", "9|1|2"]);
        let fixed = file.replace("bad", "3").replace("-4", "4");
        assert_counts(&stack.load(&query, fixed), &[("inserted", 2), ("unchanged", 3), ("rejected", 1)]);
    }
    let shorter = "day,amount,kind\n2026-03-02,3.2,1\n2026-03-02,3.2,bad\n";
    assert_rows(
        &stack.load("target=t&mode=mirror&max_deletes=9&chunk_records=1", shorter),
        "entries",
        [0, 0, 3],
    );
    assert_eq!(entries(&stack), ["3.2|1|1", "3.2|2|3"]);
}

#[test]
fn under_expressions_a_reject_counts_and_a_skipped_record_does_not() {
    let rules = "filter = \"state = 'booked'\"\nfields = { state = {}, paid.type = 'numeric' }\ncolumns.amount.sql = '-paid'";
    let stack = with_target(ENTRIES, &format!("{rules}\n{TARGET}"));
    let records =
        ["1,booked", "2,pending", "bad,booked", "4,booked"].map(|rest| format!("2026-03-02,3,{rest}\n"));
    let import = stack.load("target=t", format!("day,paid,kind,state\n{}", records.concat()));
    assert_counts(&import, &[("inserted", 2), ("skipped", 1), ("rejected", 1)]);
    assert_eq!(entries(&stack), ["-3|1|1", "-3|3|4"]);
}

#[test]
fn a_number_too_large_for_its_column_rejects_its_record() {
    let stack = with_target(ENTRIES, TARGET);
    let file = format!("day,amount\n{}", "2026-03-02,3\n".repeat(32_768));
    for (options, outcome) in [("commit=chunk", "inserted"), ("mode=mirror", "unchanged")] {
        let import = stack.load(&format!("target=t&{options}"), &file);
        assert_counts(&import, &[(outcome, 32_767), ("rejected", 1)]);
        assert_eq!(faults(&stack, &import), ["32768 invalid_value nth"]);
    }
}

#[test]
fn a_second_coordinator_finds_the_numbers_given() {
    let stack = Stack::migrated(ENTRIES);
    stack.serve("ingest,consumer", &[]);
    stack.target("t", &format!("name = 't'\n{TARGET}"));
    let victim =
        stack.serve("coordinator", &[NO_POLL, ("LONGSHORE_FAILPOINT", "coordinator.after_duplicates")]);
    let id = stack.submit("target=t&chunk_records=1", "day,amount,kind\n2026-03-02,3,1\n2026-03-02,3,2\n");
    victim.until_exit();
    stack.serve("coordinator", &[]);
    assert_counts(&stack.wait(&id), &[("inserted", 2)]);
    assert_eq!(entries(&stack), ["3|1|1", "3|2|2"]);
}

#[test]
fn a_name_whose_row_appears_between_two_chunks_is_one_key() {
    let stack = Stack::migrated(
        "create table payees (id serial primary key, name text unique);
         create table entries (payee_id int references payees, nth int, kind int, primary key (payee_id, nth))",
    );
    // Holds up the second chunk before it looks for its name.
    stack.sql(
        "create function wait(kind int) returns boolean language sql
             as 'select case when kind = 2 then pg_advisory_xact_lock_shared(7) is not null else true end';
         create domain kind as int check (wait(value)); alter table entries alter kind type kind",
    );
    stack.serve(ALL_ROLES, &[]);
    let lookup = "columns.payee_id = { from = 'payee', lookup = 'payee' }\n\
                  lookups.payee = { table = 'payees', match = 'name', value = 'id', missing = 'create' }";
    stack.target("t", &format!("name = 't'\n{TARGET}\n{lookup}"));
    let mut application = stack.session();
    application.sql("begin; select pg_advisory_xact_lock(7)");
    let id = stack.submit("target=t&chunk_records=1", "payee,kind\nCafe,1\nCafe,2\n");
    until("the first chunk is staged", || stack.count("longshore.staging_cache") == 1);
    stack.sql("insert into payees (name) values ('Cafe')");
    application.sql("commit");
    assert_counts(&stack.wait(&id), &[("inserted", 2)]);
    assert_eq!(stack.rows("select nth, kind from entries order by 1"), ["1|1", "2|2"]);
}

#[test]
fn an_occurrence_that_could_not_work_is_refused_with_its_line() {
    let stack = with_target(
        &format!(
            "{ENTRIES}; alter table entries add id int unique;
             create table notes (entry_id int references entries (id), nth int)"
        ),
        TARGET,
    );
    for (more, words) in [
        ("columns.kind = { occurrence = true }", ["Line 4", "already"]),
        ("key = ['id']", ["Line 3", "must be in the key"]),
        ("options.mode = 'append'", ["Line 4", "mode=append"]),
        ("newer = 'nth'", ["Line 4", "newer"]),
        ("children.notes = { table = 'notes', columns.nth = { occurrence = true } }", ["Line 4", "ordinal"]),
    ] {
        assert_refused(&stack, &format!("{TARGET}\n{more}"), &words);
    }
    assert_refused(&stack, &TARGET.replace("nth", "amount"), &["Line 3", "integer"]);
    for (option, words) in [("mode=append", "mode=append"), ("key=id", "must be in the key")] {
        stack.upload(&format!("target=t&{option}"), "id\n1\n").assert_problem(400, &[words]);
    }
}
