//! Long journals, and those that change while they are read.

use longshore_tests::{Response, Stack, block_on, until};

use super::{get, rows};
use crate::{PEOPLE, people};

#[test]
fn every_row_comes_once_across_pages_and_slices() {
    let stack = Stack::start(PEOPLE);
    let import = stack.load("table=people&chunk_records=4500&concurrency=1", people(10_000));
    let expected: Vec<_> = (1..=10_000).map(|id| format!("people insert {} {{id:{id}}}", id + 1)).collect();
    assert!(rows(&stack, &import, "") == expected);
    assert!(rows(&stack, &import, "limit=6789") == expected[..6789]);
}

#[test]
fn a_running_or_cancelled_import_shows_what_it_has_committed() {
    let stack = Stack::start(PEOPLE);
    let mut gate = stack.gate("people", "new.id = 21");
    let id = stack.submit("table=people&chunk_records=10&concurrency=1", people(50));
    gate.until_reached();
    assert_eq!(rows(&stack, &stack.import(&id), "").len(), 20);
    Response::to(stack.request("POST", &format!("/v1/imports/{id}/cancel"))).assert_status(202);
    let import = stack.wait(&id);
    assert_eq!(rows(&stack, &import, "").len(), 20);
    assert_eq!(get(&stack, &import, "/summary").json()["tables"]["public.people"]["inserted"], 20);
}

#[test]
fn a_journal_that_is_erased_breaks_its_download_off() {
    // Showing a value runs its domain's check, which is a place to hold the download.
    let stack = Stack::start(
        "create function held(int[]) returns bool language sql as
             'select pg_advisory_xact_lock_shared($1[1]); select true';
         create domain numbers as int[] check (held(value));
         create table t (id int primary key, n numbers)",
    );
    let import = stack.load("table=t&chunk_records=1&concurrency=1", "id,n\n1,{1}\n2,{2}\n3,{3}\n");
    let (path, mut holder) = (format!("/v1/imports/{}", import["id"].as_str().unwrap()), stack.session());
    holder.sql("select pg_advisory_lock(2)");
    assert_eq!(rows(&stack, &import, "limit=1").len(), 1, "only the rows asked for are rendered");

    let request = stack.request("GET", &format!("{path}/changes"));
    let response = block_on(async { request.send().await }).unwrap();
    assert_eq!(response.status(), 200);
    let blocked = "select from pg_locks where not granted and pg_backend_pid() = any(pg_blocking_pids(pid))";
    until("the second page is being shown", || !holder.sql(blocked).is_empty());
    Response::to(stack.request("DELETE", &format!("{path}/journal"))).assert_status(204);
    drop(holder);
    assert!(block_on(response.bytes()).is_err(), "the download looks whole");
    for rest in ["", "/summary"] {
        get(&stack, &import, rest).assert_problem(409, &["erased"]);
    }
}

#[test]
fn values_are_read_as_the_targets_role_while_it_exists() {
    let stack = Stack::start(
        "create domain mine as int[] check (current_user <> session_user); create table t (id int primary key, n mine)",
    );
    let role = format!("{}_role", stack.name);
    stack.sql(&format!("create role {role}; grant all on t to {role}"));
    stack.target("t", &format!("name = 't'\ntable = 't'\nrole = '{role}'"));
    let import = stack.load("target=t", "id,n\n1,{1}\n");
    let as_role = get(&stack, &import, "");
    stack.sql(&format!("drop owned by {role}; drop role {role}"));
    assert_eq!(as_role.json()["new"]["n"], serde_json::json!([1]));
    assert_eq!(get(&stack, &import, "").json()["new"]["n"], "{1}");
}
