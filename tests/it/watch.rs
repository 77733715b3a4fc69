//! Watching an import that is being held up, and counting the writes that reach its table.

use longshore_tests::{Import, Response, Stack, assert_counts, until, until_some};

use crate::{PEOPLE, people};

pub const ALL_ROLES: &str = "ingest,consumer,coordinator";
/// Turns the safety net off, so that only messages can move an import.
pub const NO_POLL: (&str, &str) = ("LONGSHORE_POLL_INTERVAL", "1h");
pub const QUICK_POLL: (&str, &str) = ("LONGSHORE_POLL_INTERVAL", "200ms");
/// Chunks of ten, committed in file order.
pub const IN_TENS: &str = "table=people&chunk_records=10&concurrency=1";

/// `PEOPLE`, with a row in `writes` for each write that commits.
pub fn audited() -> String {
    format!(
        "{PEOPLE}
         create table writes (id integer);
         create function audit() returns trigger language plpgsql as
             $$ begin insert into writes values (new.id); return null; end $$;
         create trigger audit after insert or update on people for each row execute function audit();"
    )
}

/// Forty people, a later record for the first, a reject for staging to find and one for the commit.
pub fn mixed_file() -> String {
    people(40) + "1,Last,1\n41,Wordy,old\n42,Negative,-1\n"
}

/// The import of [`mixed_file`] completes, with each record written once or rejected once.
#[track_caller]
pub fn assert_landed_once(stack: &Stack, id: &str) {
    let import = stack.wait(id);
    assert_counts(&import, &[("inserted", 40), ("superseded", 1), ("rejected", 2)]);
    assert_eq!(stack.rejected_lines(&import), [43, 44]);
    assert_eq!(stack.rows("select count(*), count(distinct id) from writes"), ["40|40"]);
    assert_eq!(stack.rows("select count(*), min(name) from people"), ["40|Last"]);
}

pub fn post(stack: &Stack, id: &str, action: &str) -> Response {
    Response::to(stack.request("POST", &format!("/v1/imports/{id}/{action}")))
}

#[track_caller]
pub fn until_waiting(stack: &Stack, id: &str, reason: &str) -> Import {
    until_some(&format!("the import waits with reason {reason}"), || {
        Some(stack.import(id)).filter(|import| import["waiting"]["reason"] == reason)
    })
}

/// What may follow `from`, for the backends of this database that wait for a lock.
pub const BLOCKED: &str = "pg_stat_activity where datname = current_database() and wait_event_type = 'Lock'";

#[track_caller]
pub fn until_blocked(stack: &Stack, backends: u64) {
    until(&format!("{backends} backends wait for a lock"), || stack.count(BLOCKED) >= backends);
}
