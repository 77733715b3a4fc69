//! `timings_ms` says where an import's time went.

use longshore_tests::{Import, Stack};

use crate::watch::{ALL_ROLES, QUICK_POLL, post, until_waiting};
use crate::{PEOPLE, people};

fn keys(import: &Import) -> Vec<&str> {
    import["timings_ms"].as_object().unwrap().keys().map(String::as_str).collect()
}

/// Makes the present wait, and the import, an hour older.
fn age(stack: &Stack, id: &str) {
    stack.sql(&format!(
        "update longshore.imports
         set waiting_at = waiting_at - interval '1 hour', created_at = created_at - interval '1 hour' where id = '{id}'"
    ));
}

fn hours(import: &Import, key: &str) -> Option<u64> {
    import["timings_ms"][key].as_u64().map(|millis| millis / 3_600_000)
}

#[test]
fn each_wait_is_timed_under_its_reason_however_it_ends() {
    let stack = Stack::migrated(PEOPLE);
    stack.serve("ingest,coordinator", &[QUICK_POLL]);
    let gate = stack.gate("people", "true");
    let first = stack.submit("table=people", people(3));
    stack.until_wait_is_noted("no_consumer");
    age(&stack, &first);
    stack.serve("consumer", &[]);
    until_waiting(&stack, &first, "lock");
    age(&stack, &first);
    age(&stack, &first);
    let second = stack.submit("table=people", people(3));
    until_waiting(&stack, &second, "earlier_import");
    age(&stack, &second);

    post(&stack, &second, "cancel");
    assert_eq!(hours(&stack.wait(&second), "wait earlier_import"), Some(1));
    drop(gate);
    let first = stack.wait(&first);
    let found =
        ["wait no_consumer", "wait lock", "wait earlier_import", "total"].map(|key| hours(&first, key));
    assert_eq!(found, [Some(1), Some(2), None, Some(3)], "{first}");
}

#[test]
fn every_kind_of_work_has_its_key_and_the_manual_explains_it() {
    let stack = Stack::migrated(
        "create table towns (id serial primary key, name text unique);
         create table people (id integer primary key, age integer check (age >= 0), town integer references towns);
         create function done(uuid, jsonb) returns void language sql as ''",
    );
    stack.serve(ALL_ROLES, &[("LONGSHORE_POLL_INTERVAL", "1h")]);
    stack.target(
        "people",
        "name = 'people'\ntable = 'people'\nfinalize = 'done'\n[columns]\ntown = { lookup = 'towns' }\n\
         [lookups.towns]\ntable = 'towns'\nmatch = 'name'\nvalue = 'id'\nmissing = 'create'",
    );
    let file = "id,age,town\n2,1,Ely\n1,-1,Ely\n";
    let all = "committing duplicates finalize isolate journal load lookup parse stage staging total write public.people";
    assert_eq!(keys(&stack.load("target=people", file)).join(" "), all);
    let mirror = stack.load("target=people&mode=mirror", file);
    assert_eq!(
        keys(&mirror).join(" "),
        all.replace("duplicates", "delete duplicates").replace("journal ", "")
    );
    for key in keys(&mirror).into_iter().chain(["journal"].map(Into::into)) {
        let key = key.replace("public.people", "SCHEMA.TABLE");
        assert!(include_str!("../../../docs/performance.md").contains(&format!("| `{key}` |")), "{key}");
    }
}
