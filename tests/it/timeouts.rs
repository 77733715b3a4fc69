//! The limits on statements.

use longshore_tests::{Stack, assert_counts, assert_failed, until};

use crate::watch::IN_TENS;
use crate::{PEOPLE, people};

const SHORT: (&str, &str) = ("LONGSHORE_WORKER_TIMEOUT", "500ms");

#[test]
fn workers_have_two_minutes_by_default() {
    let stack = Stack::start(
        "create table t (id integer primary key, seen text default current_setting('statement_timeout'))",
    );
    stack.load("table=t", "id\n1\n");
    assert_eq!(stack.rows("select seen from t"), ["2min"]);
}

#[test]
fn a_chunk_that_cannot_fit_is_set_aside_and_fails_with_the_remedy() {
    let stack = Stack::migrated(&format!(
        "{PEOPLE}
         create sequence tries;
         create function stall() returns trigger language plpgsql as
             $$ begin perform nextval('tries'), pg_sleep(3600); return null; end $$;
         create trigger stall after insert on people for each row when (new.id = 11) execute function stall()"
    ));
    stack.serve("ingest,coordinator", &[]);
    stack.serve("consumer", &[SHORT]);
    let import = stack.load(IN_TENS, people(30));
    assert_failed(&import, &["chunk_records", "LONGSHORE_WORKER_TIMEOUT"]);
    assert_eq!(["inserted", "rejected", "unapplied"].map(|name| &import["counts"][name]), [10, 0, 20]);
    assert_eq!(stack.rows("select last_value from tries"), ["3"]);
    stack.amqp().take("dead");
}

#[test]
fn waiting_for_a_lock_is_not_a_timeout() {
    let stack = Stack::migrated(PEOPLE);
    stack.serve("ingest,coordinator", &[]);
    let consumer = stack.serve("consumer", &[SHORT]);
    let gate = stack.gate("people", "true");
    let id = stack.submit("table=people", people(3));
    until("it has waited more than three times", || consumer.log().matches("lock timeout").count() > 3);
    drop(gate);
    assert_counts(&stack.wait(&id), &[("inserted", 3)]);
}

#[test]
fn the_api_gives_up_on_a_blocked_statement() {
    let stack = Stack::migrated(PEOPLE);
    stack.serve("ingest", &[("LONGSHORE_API_TIMEOUT", "500ms")]);
    let id = stack.submit("table=people", people(3));
    let mut holder = stack.session();
    holder.sql("begin; lock table longshore.imports");
    stack.get(&format!("/v1/imports/{id}")).assert_problem(503, &[]);
    holder.sql("rollback");
    stack.import(&id);
}
