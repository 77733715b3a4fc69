//! Users' functions that fail as an outage or a conflict would.

use longshore_tests::{Stack, assert_counts, assert_failed};

use crate::{PEOPLE, people};

/// A trigger that does this for the second person.
fn with_trigger(body: &str) -> Stack {
    Stack::start(&format!(
        "{PEOPLE} create sequence tries;
         create function odd() returns trigger language plpgsql as $$ begin {body}; return new; end $$;
         create trigger odd before insert on people for each row when (new.id = 2) execute function odd()"
    ))
}

#[test]
fn a_conflict_that_a_trigger_raises_every_time_rejects_its_record() {
    let stack = with_trigger("raise 'stale version' using errcode = '40001'");
    let import = stack.load("table=people", people(3));
    assert_counts(&import, &[("inserted", 2), ("rejected", 1)]);
    let reject = &stack.rejects(&import)[0];
    assert!(reject["line"] == 3 && reject["message"] == "stale version.", "{reject}");
}

#[test]
fn a_conflict_that_passes_rejects_nothing() {
    let stack = with_trigger("if nextval('tries') < 6 then raise serialization_failure; end if");
    assert_counts(&stack.load("table=people", people(3)), &[("inserted", 3)]);
}

#[test]
fn what_finalize_raises_fails_its_import_whatever_the_code() {
    let stack = Stack::start(PEOPLE);
    let ids = ["28000", "08006", "53100", "57P01", "25006", "40001", "55P03"].map(|code| {
        let name = format!("f{}", code.to_lowercase());
        stack.sql(&format!(
            "create function {name}(uuid, jsonb) returns void language plpgsql as
                 $$ begin raise 'not allowed' using errcode = '{code}'; end $$"
        ));
        stack.target(&name, &format!("name = '{name}'\ntable = 'people'\nfinalize = '{name}'"));
        stack.submit(&format!("target={name}&ordered=false"), people(1))
    });
    for id in ids {
        assert_failed(&stack.wait(&id), &["failed: not allowed."]);
    }
}

#[test]
fn work_that_ends_its_own_session_every_time_fails_its_import() {
    let stack = with_trigger("perform pg_terminate_backend(pg_backend_pid()), pg_sleep(60)");
    let import = stack.load("table=people", people(3));
    assert_failed(&import, &["lost its session", "administrator command."]);
    assert_counts(&stack.load("table=people", people(1)), &[("inserted", 1)]);
}

#[test]
fn what_a_domains_check_raises_rejects_its_record_whatever_the_code() {
    let stack = Stack::start(
        "create function allowed(code text) returns boolean language plpgsql as
             $$ begin if code <> 'fine' then raise 'not allowed' using errcode = code; end if; return true; end $$;
         create domain checked as text check (allowed(value));
         create table t (code checked)",
    );
    let import = stack.load("table=t", "code\n28000\nfine\n40001\n53100\n");
    assert_counts(&import, &[("inserted", 1), ("rejected", 3)]);
}
