//! A binary that meets what another release wrote.

use longshore_tests::{Servers, Stack, assert_counts, assert_failed, until};

use crate::recovery::ready_to_commit;
use crate::watch::{ALL_ROLES, IN_TENS, QUICK_POLL, assert_landed_once, post, until_waiting};
use crate::{PEOPLE, people};

#[track_caller]
fn assert_refuses(stack: &Stack, command: &str, words: &str) {
    let outcome = stack.cli(&[command]).assert_code(1);
    assert!(outcome.stderr.contains(words), "{outcome:?}");
}

#[test]
fn serve_refuses_a_database_that_was_never_migrated() {
    let stack = Stack::on(Servers::shared());
    assert_refuses(&stack, "serve", "longshore migrate");
    assert_eq!(stack.count("pg_namespace where nspname = 'longshore'"), 0);
}

#[test]
fn serve_and_migrate_refuse_a_later_or_a_different_migration() {
    for (change, words) in [("version = 9999", "migration 9999"), ("checksum = 'other'", "migration 1,")] {
        let stack = Stack::migrated(&format!("update longshore.migrations set {change} where version = 1"));
        assert_refuses(&stack, "serve", words);
        assert_refuses(&stack, "migrate", words);
    }
}

#[test]
fn a_newer_releases_import_is_left_alone_until_it_is_cancelled() {
    let stack = Stack::migrated(&format!(
        "{PEOPLE} create table others (like people including all);
         create function newer() returns trigger language plpgsql as
             $$ begin new.plan_version := 99; return new; end $$;
         create trigger newer before insert on longshore.imports for each row
             when (new.target like '%people') execute function newer()"
    ));
    stack.serve(ALL_ROLES, &[QUICK_POLL]);
    let id = stack.submit("table=people", people(3));
    assert_counts(&stack.load("table=others", people(3)), &[("inserted", 3)]);
    let import = until_waiting(&stack, &id, "no_coordinator");
    assert!(import["waiting"]["message"].as_str().unwrap().contains("newer release"), "{import}");
    assert_eq!(import["status"], "queued");
    post(&stack, &id, "retry").assert_problem(409, &["newer release"]);

    stack.sql(&format!("update longshore.imports set options = '{{\"new_rule\": 1}}' where id = '{id}'"));
    stack.get(&format!("/v1/imports/{id}/rejects")).assert_problem(409, &["newer version"]);
    post(&stack, &id, "cancel").assert_status(202);
    until("it is cancelled", || stack.count("longshore.imports where status = 'cancelled'") == 1);
    assert_eq!(stack.count("people"), 0);
}

#[test]
fn a_consumer_leaves_a_newer_plan_or_batch_to_one_that_knows_it() {
    let plan = "update longshore.imports set plan_version = plan_version + N";
    let batch = "update longshore.staging_cache
                 set batch = set_byte(batch, length(batch) - 1, get_byte(batch, length(batch) - 1) + N)";
    let atomic = format!("{IN_TENS}&commit=atomic");
    for (query, change) in [(IN_TENS, plan), (IN_TENS, batch), (&atomic, batch)] {
        let (stack, id) = ready_to_commit(query, QUICK_POLL);
        stack.sql(&change.replace('N', "99"));
        stack.serve("consumer", &[]);
        let import = until_waiting(&stack, &id, "retry");
        assert!(import["waiting"]["message"].as_str().unwrap().contains("newer release"), "{import}");
        assert_eq!(stack.count("people"), 0);
        // As if a consumer of that release had started.
        stack.sql(&change.replace('N', "-99"));
        assert_landed_once(&stack, &id);
    }
}

#[test]
fn a_batch_that_is_cut_off_is_not_taken_for_a_newer_one() {
    let (stack, id) = ready_to_commit(IN_TENS, QUICK_POLL);
    stack.sql("update longshore.staging_cache set batch = substring(batch for 40) || '\\x63'::bytea");
    stack.serve("consumer", &[]);
    assert_failed(&stack.wait(&id), &["damaged"]);
}
