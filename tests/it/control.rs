//! Cancelling, retrying and stopping early.

use longshore_tests::{Stack, assert_counts, assert_failed, until};

use crate::watch::{ALL_ROLES, IN_TENS, NO_POLL, post};
use crate::{PEOPLE, people};

#[test]
fn cancel_ends_blocked_sql_with_exact_counts() {
    let stack = Stack::migrated(PEOPLE);
    stack.serve("ingest,coordinator", &[NO_POLL]);
    let consumer = stack.serve("consumer", &[]);
    let mut gate = stack.gate("people", "new.id = 21");
    let id = stack.submit(IN_TENS, people(50));
    gate.until_reached();
    post(&stack, &id, "cancel").assert_status(202);
    let cancelled = stack.wait(&id);
    assert_eq!(cancelled["status"], "cancelled");
    assert!(cancelled["counts"]["inserted"] == 20 && cancelled["counts"]["unapplied"] == 30, "{cancelled}");

    drop(gate);
    consumer.signal("TERM");
    consumer.until_exit();
    post(&stack, &id, "cancel").assert_problem(409, &["cancelled"]);
    assert_eq!((stack.count("people"), stack.import(&id)), (20, cancelled));
}

#[test]
fn chunks_still_queued_at_a_cancel_write_nothing() {
    let stack = Stack::migrated(PEOPLE);
    stack.serve("coordinator,ingest", &[NO_POLL]);
    let consumer = stack.serve("consumer", &[]);
    let mut gate = stack.gate("people", "true");
    let id = stack.submit("table=people&chunk_records=10", people(50));
    gate.until_reached();
    consumer.kill();
    post(&stack, &id, "cancel").assert_status(202);
    let cancelled = stack.wait(&id);
    drop(gate);

    let amqp = stack.amqp();
    until("the chunks are back in their queue", || amqp.depth("commit") > 0);
    let consumer = stack.serve("consumer", &[]);
    assert_counts(&stack.load("table=people", "id\n99\n"), &[("inserted", 1)]);
    consumer.signal("TERM");
    consumer.until_exit();
    assert_eq!((stack.count("people"), stack.import(&id)), (1, cancelled));
}

#[test]
fn retry_is_a_new_import_of_the_whole_original() {
    let stack = Stack::start(PEOPLE);
    let mut gate = stack.gate("people", "new.id = 21");
    let id = stack.submit(IN_TENS, people(50));
    gate.until_reached();
    post(&stack, &id, "retry").assert_problem(409, &["not ended"]);
    post(&stack, &id, "cancel").assert_status(202);
    let cancelled = stack.wait(&id);
    drop(gate);

    let retry = post(&stack, &id, "retry").assert_status(202).json();
    assert_eq!(retry["retry_of"], id);
    assert_counts(&stack.wait(retry["id"].as_str().unwrap()), &[("inserted", 30), ("unchanged", 20)]);
    assert_eq!(stack.import(&id), cancelled);
}

#[test]
fn retry_meets_the_table_as_it_is_now_and_never_appends_twice() {
    let stack = Stack::start("create table notes (body text)");
    let id = stack.submit("table=notes&mode=append", "body,author\nHello,Ada\n");
    assert_failed(&stack.wait(&id), &["author"]);
    stack.sql("alter table notes add author text");

    let retry = post(&stack, &id, "retry").assert_status(202).json();
    let retry = retry["id"].as_str().unwrap();
    assert_counts(&stack.wait(retry), &[("inserted", 1)]);
    post(&stack, retry, "retry").assert_problem(409, &["appended"]);
    assert_eq!(stack.rows("select * from notes"), ["Hello|Ada"]);
}

#[test]
fn max_rejects_stops_at_the_chunk_that_passes_it() {
    let stack = Stack::start(PEOPLE);
    let file = people(50).replace("Person 12,12", "A,-1").replace("Person 13,13", "B,-1");
    let import = stack.load(&format!("{IN_TENS}&max_rejects=1"), file);
    assert_failed(&import, &["max_rejects"]);
    assert_eq!(["inserted", "rejected", "unapplied"].map(|name| &import["counts"][name]), [18, 2, 30]);
    assert_eq!(stack.count("people"), 18);
}

#[test]
fn max_rejects_stops_staging_before_the_end_of_the_file() {
    let stack = Stack::migrated(PEOPLE);
    stack.serve(ALL_ROLES, &[NO_POLL]);
    let import = stack.load(&format!("{IN_TENS}&max_rejects=0"), people(5000).replace("Person 2,2", "A,old"));
    assert_failed(&import, &["max_rejects"]);
    assert!(import["progress"]["staged"].as_u64().unwrap() < 5000, "{import}");
    assert_eq!(stack.count("people"), 0);
}
