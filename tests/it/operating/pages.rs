//! What it costs to read the rejects and results of an import that the statistics know nothing of.

use longshore_tests::{Stack, until};

use crate::{PEOPLE, people};

/// The rows of a ledger's table that PostgreSQL reads to answer a request, where it holds `rows` of these values.
fn rows_read(table: &str, values: &str, rows: u64, route: &str) -> u64 {
    let stack = Stack::start(PEOPLE);
    let import = stack.load("table=people&returning=id", people(2000));
    let fetched = || -> u64 {
        // A backend has reported all its counts once it has ended.
        let others = "pg_stat_activity where datname = current_database() and pid <> pg_backend_pid()";
        let pids = stack.rows(&format!("select pid from {others}")).join(",");
        let those = format!("pg_stat_activity where pid = any ('{{{pids}}}')");
        stack.sql(&format!("select pg_terminate_backend(pid) from {those}"));
        until("they have ended", || stack.count(&those) == 0);
        let read =
            format!("select seq_tup_read + idx_tup_fetch from pg_stat_user_tables where relname = '{table}'");
        stack.rows(&read)[0].parse().unwrap()
    };
    stack.sql(&format!(
        "alter table longshore.{table} set (autovacuum_enabled = off); truncate longshore.{table};
         insert into longshore.{table} select id, n, {values} from longshore.imports, generate_series(1, {rows}) n"
    ));
    stack.get(&format!("/v1/imports/{}/{route}", import["id"].as_str().unwrap())).assert_status(200);
    fetched()
}

const REJECT: &str = "n, 'check', 'name', 'No.'";

#[test]
fn each_result_is_read_once() {
    let read = rows_read("results", "'inserted', '{}'", 30_000, "results");
    assert!((30_000..33_000).contains(&read), "{read}");
}

#[test]
fn a_page_of_rejects_reads_no_others() {
    let read = rows_read("rejects", REJECT, 30_000, "rejects?limit=2000");
    assert!((2000..3000).contains(&read), "{read}");
}

#[test]
fn causes_read_only_the_rejects_that_they_count() {
    let read = rows_read("rejects", REJECT, 150_000, "rejects/causes");
    assert!((100_000..110_000).contains(&read), "{read}");
}
