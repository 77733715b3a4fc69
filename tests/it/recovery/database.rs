//! A database that drops connections, refuses them or cancels a statement.

use longshore_tests::{Session, Stack, until};

use crate::watch::{
    ALL_ROLES, BLOCKED, IN_TENS, NO_POLL, QUICK_POLL, assert_landed_once, audited, mixed_file, until_blocked,
};

#[test]
fn broken_connections_spend_no_attempts() {
    let stack = Stack::migrated(&audited());
    stack.serve(ALL_ROLES, &[NO_POLL]);
    let mut gate = stack.gate("people", "new.id = 11");
    let id = stack.submit(IN_TENS, mixed_file());
    for _ in 0..4 {
        gate.until_reached();
        stack.sql(&format!("select pg_terminate_backend(pid, 10000) from {BLOCKED}"));
    }
    drop(gate);
    assert_landed_once(&stack, &id);
}

#[test]
fn a_database_that_is_closed_for_a_while_fails_no_import() {
    let stack = Stack::migrated(&audited());
    stack.serve("ingest,coordinator", &[QUICK_POLL]);
    let consumer = stack.serve("consumer", &[]);
    let mut gate = stack.gate("people", "new.id = 11");
    let id = stack.submit(IN_TENS, mixed_file());
    gate.until_reached();

    let mut admin = Session::open(&stack.servers.database_url).unwrap();
    let name = &stack.name;
    admin.sql(&format!("alter database {name} allow_connections false"));
    admin.sql(&format!(
        "select pg_terminate_backend(pid, 10000) from pg_stat_activity
         where datname = '{name}' and application_name = 'longshore consumer'"
    ));
    until("the work is turned away", || {
        let is_refusal =
            |line: &str| line.contains("the work failed") && line.contains("accepting connections");
        // A pooler keeps trying by itself, and passes no refusal on.
        stack.servers.pooler_url.is_some() || consumer.log().lines().any(is_refusal)
    });
    admin.sql(&format!("alter database {name} allow_connections true"));
    drop(gate);
    assert_landed_once(&stack, &id);
}

#[test]
fn one_cancelled_statement_of_a_coordinator_fails_no_import() {
    let stack = Stack::migrated(&audited());
    stack.serve(ALL_ROLES, &[NO_POLL]);
    let mut holder = stack.session();
    holder.sql("begin; lock table longshore.tallies");
    let id = stack.submit(IN_TENS, mixed_file());
    let cancel = format!(
        "select pg_cancel_backend(pid) from {BLOCKED} and query like '%delete from longshore.tallies%'"
    );
    until("the coordinator's statement is cancelled", || !stack.sql(&cancel).is_empty());
    until_blocked(&stack, 1);
    drop(holder);
    assert_landed_once(&stack, &id);
}
