//! Staged chunks that the database loses, as it does in a crash or a failover.

use longshore_tests::{BreakableServers, Order, Stack, assert_counts, assert_failed, until};

use crate::watch::{ALL_ROLES, IN_TENS, NO_POLL, QUICK_POLL, assert_landed_once, audited, mixed_file, post};
use crate::{PEOPLE, people};

const LOSE: &str = "delete from longshore.staging_cache";

/// Staged, with no coordinator yet to take it further.
fn staged(schema: &str, query: &str, file: &str, chunks: u64) -> (Stack, String) {
    let stack = Stack::migrated(schema);
    stack.serve("ingest,consumer", &[QUICK_POLL]);
    let id = stack.submit(query, file);
    until("it is staged", || stack.count("longshore.chunks") == chunks);
    until("it is cut", || stack.count("longshore.imports where chunks is not null") == 1);
    (stack, id)
}

#[test]
fn before_duplicates_are_found() {
    let (stack, id) = staged(&audited(), IN_TENS, &mixed_file(), 5);
    stack.sql(&format!("{LOSE} where number in (0, 4)"));
    stack.serve("coordinator", &[NO_POLL]);
    assert_landed_once(&stack, &id);
}

#[test]
fn in_the_middle_of_committing_however_the_import_commits() {
    for options in ["commit=chunk", "commit=atomic"] {
        let stack = Stack::migrated(&audited());
        stack.serve(ALL_ROLES, &[NO_POLL]);
        let mut gate = stack.gate("people", "new.id = 11");
        let id = stack.submit(&format!("{IN_TENS}&{options}"), mixed_file());
        gate.until_reached();
        stack.sql(LOSE);
        drop(gate);
        assert_landed_once(&stack, &id);
        assert_eq!(stack.import(&id)["progress"]["staged"], 43);
    }
}

#[test]
fn a_mirror_deletes_nothing_for_the_lack_of_them() {
    let stack = Stack::start(&format!("{PEOPLE} insert into people select generate_series(1, 41)"));
    let mut holder = stack.session();
    holder.sql("begin; lock table longshore.staging_cache in share mode");
    let id = stack.submit(&format!("{IN_TENS}&mode=mirror"), people(40));
    until("it is being staged", || stack.import(&id)["status"] == "staging");
    // The mirror's first statement on the table waits here, before it has read a chunk.
    holder.sql("commit; begin; lock table people");
    until("it is committing", || stack.import(&id)["status"] == "committing");
    holder.sql(&format!("{LOSE} where number > 1; commit"));
    assert_counts(&stack.wait(&id), &[("updated", 40)]);
    assert_eq!(stack.count("people"), 40);
}

#[test]
fn a_record_has_one_outcome_though_its_type_has_changed_its_mind() {
    let schema = "create type mood as enum ('calm', 'wild'); create table t (id int primary key, mood mood)";
    let (stack, id) = staged(schema, "table=t", "id,mood\n1,calm\n2,wild\n3,glad\n", 1);
    stack.sql(&format!("alter type mood rename value 'wild' to 'glad'; {LOSE}"));
    stack.serve("coordinator", &[NO_POLL]);
    let import = stack.wait(&id);
    assert_counts(&import, &[("inserted", 1), ("rejected", 2)]);
    assert_eq!(
        (stack.rejected_lines(&import), stack.rows("table t")),
        (vec![3, 4], vec!["1|calm".to_owned()])
    );
}

#[test]
fn with_its_original_gone_too_the_import_fails() {
    let (stack, id) = staged(PEOPLE, IN_TENS, &people(20), 2);
    stack.sql(LOSE);
    std::fs::remove_dir_all(stack.store().join("originals")).unwrap();
    stack.serve("coordinator", &[NO_POLL]);
    assert_failed(&stack.wait(&id), &["original"]);
}

#[test]
fn a_crash_and_a_promoted_replica_lose_no_record_and_run_no_sql_twice() {
    let mut breakable = BreakableServers::start();
    // With a key that is no integer, a chunk reads an unlogged table before it writes anything.
    let schema = format!(
        "{}; alter table people alter id type numeric;
         create table tickets (id int primary key, read_at timestamptz)",
        audited()
    );
    let stack = Stack::migrated_on(breakable.servers.clone(), &schema);
    let process = stack.serve(ALL_ROLES, &[QUICK_POLL]);
    stack.target("t", "name = 't'\ntable = 'tickets'\n[columns]\nread_at = { sql = 'clock_timestamp()' }");
    let timed = stack.submit("target=t&max_rate=1&chunk_records=1", "id\n1\n2\n3\n");
    until("it is staged", || stack.import(&timed)["status"] == "committing");
    post(&stack, &timed, "pause").assert_status(202);
    let staged_by = &stack.rows("select now()")[0];

    let mut gate = stack.gate("people", "new.id = 11");
    let id = stack.submit("table=people&chunk_records=10", mixed_file());
    gate.until_reached();
    breakable.order(Order::FailOver);
    until("the work meets the replica", || process.log().contains("unlogged relations during recovery"));
    let unreplayed = || stack.get("/v1/imports/00000000-0000-7000-8000-000000000000");
    until("a replica does not deny an import", || unreplayed().text().contains("is a replica"));
    breakable.order(Order::Promote);
    stack.serve("ingest", &[]);
    unreplayed().assert_status(404);
    assert_landed_once(&stack, &id);
    assert!(process.log().contains("staging them again"));

    breakable.order(Order::CrashDatabase);
    breakable.order(Order::StartDatabase);
    // The others have connections that the crash has broken.
    stack.serve("ingest", &[]);
    post(&stack, &timed, "resume").assert_status(202);
    assert_counts(&stack.wait(&timed), &[("inserted", 3)]);
    assert_eq!(stack.count(&format!("tickets where read_at < '{staged_by}'")), 3);
}

#[test]
fn an_unchanged_file_leaves_little_wal() {
    let breakable = BreakableServers::start();
    let stack =
        Stack::migrated_on(breakable.servers.clone(), "create table t (id int primary key, noise text)");
    stack.serve(ALL_ROLES, &[]);
    let noise = "select n || ',' || string_agg(md5(n || '-' || k), '') from generate_series(1, 5000) n, generate_series(1, 30) k group by n";
    let file = format!("id,noise\n{}\n", stack.rows(noise).join("\n"));
    assert_counts(&stack.load("table=t", &file), &[("inserted", 5000)]);
    let before = &stack.rows("select pg_current_wal_lsn()")[0];
    assert_counts(&stack.load("table=t", &file), &[("unchanged", 5000)]);
    let written: usize = stack.rows(&format!("select pg_current_wal_lsn() - '{before}'"))[0].parse().unwrap();
    assert!(written < file.len() / 20, "{written} bytes for a file of {}", file.len());
}
