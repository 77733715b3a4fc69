//! Sparing a live database.

mod brakes;
mod pause;
mod rate;

use longshore_tests::{Stack, until};

/// No worker of this database holds an import's gate, or any other advisory lock.
fn until_no_work_is_under_way(stack: &Stack) {
    let locks = "pg_locks join pg_stat_activity using (pid)
                 where datname = current_database() and locktype = 'advisory' and application_name like 'longshore%'";
    until("no work is under way", || stack.count(locks) == 0);
}

/// Work is taken in order, so whatever was sent before another import's has been dealt with by its end.
fn let_another_import_pass(stack: &Stack) {
    stack.sql("create table if not exists others (id int)");
    longshore_tests::assert_counts(&stack.load("table=others&mode=append", "id\n1\n"), &[("inserted", 1)]);
}
