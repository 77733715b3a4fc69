//! `/v1/system`: processes, the outbox and throughput. And `/v1/me`.

use longshore_tests::{Response, Stack, until, until_some};
use serde_json::{Value, json};

use crate::watch::IN_TENS;
use crate::{PEOPLE, people};

fn system(stack: &Stack) -> Value {
    stack.get("/v1/system").assert_status(200).json()
}

/// Records staged and committed.
fn throughput(stack: &Stack) -> [u64; 2] {
    let system = system(stack);
    let points = system["throughput"]["points"].as_array().unwrap();
    ["staged", "committed"].map(|name| points.iter().map(|point| point[name].as_u64().unwrap()).sum())
}

#[test]
fn processes_are_listed_by_role_until_they_stop() {
    let stack = Stack::migrated(PEOPLE);
    stack.serve("ingest,coordinator", &[]);
    let consumer = stack.serve("consumer", &[("LONGSHORE_CONCURRENCY", "3")]);
    let processes = || system(&stack)["processes"].as_array().unwrap().clone();
    let both = until_some("both have the broker", || {
        Some(processes()).filter(|all| all.len() == 2 && all.iter().all(|one| one["broker_up"] == true))
    });
    let roles: Vec<_> = both.iter().map(|one| json!([one["roles"], one["consumer_slots"]])).collect();
    assert_eq!(json!(roles), json!([[["ingest", "coordinator"], 0], [["consumer"], 3]]));
    assert_eq!(both[0]["version"], env!("CARGO_PKG_VERSION"));
    assert_ne!(both[0]["host"], "");
    until("it reports again", || processes()[0]["seen_at"] != both[0]["seen_at"]);
    assert_eq!(processes()[0]["started_at"], both[0]["started_at"]);
    consumer.signal("TERM");
    until("the consumer has left", || processes().len() == 1);
}

#[test]
fn the_outbox_lags_until_a_coordinator_runs() {
    let stack = Stack::migrated(PEOPLE);
    stack.serve("ingest", &[]);
    stack.submit("table=people", people(1));
    let lag_after = |due: &str| {
        stack.sql(&format!("update longshore.outbox set due_at = now() + interval '{due}'"));
        let outbox = system(&stack)["outbox"].take();
        assert_eq!(outbox["letters"], 1);
        outbox["lag_seconds"].as_f64().unwrap()
    };
    assert_eq!(lag_after("1 hour"), 0.0);
    assert!(lag_after("-1 hour") >= 3600.0);
    stack.serve("coordinator", &[]);
    until("it is delivered", || system(&stack)["outbox"] == json!({"letters": 0, "lag_seconds": 0.0}));
}

#[test]
fn throughput_counts_each_record_once_across_processes_and_forgets_the_old() {
    let stack = Stack::start(PEOPLE);
    stack.serve("consumer,coordinator", &[]);
    assert_eq!(throughput(&stack), [0, 0]);
    let ids = [(); 3].map(|()| stack.submit("table=people&chunk_records=7&ordered=false", people(50)));
    ids.iter().for_each(|id| drop(stack.wait(id)));
    assert_eq!(throughput(&stack), [150, 150]);

    let shown = system(&stack)["throughput"].take();
    let times: Vec<_> = shown["points"].as_array().unwrap().iter().map(|point| &point["at"]).collect();
    let [first, last] = [times[0], times[times.len() - 1]].map(|time| time.as_str().unwrap());
    let span = stack.rows(&format!(
        "select '{last}'::timestamptz - '{first}', '{last}' between now() - interval '5 min' and now()"
    ));
    assert_eq!((&shown["step_seconds"], times.len(), &span[0][..]), (&json!(10), 90, "00:14:50|t"));

    stack.sql("update longshore.throughput set step = step - 100");
    stack.load("table=people", people(2));
    Response::to(stack.request("POST", "/v1/purge")).assert_status(200);
    assert_eq!(throughput(&stack), [2, 2]);
    assert_eq!(stack.rows("select sum(staged) from longshore.throughput"), ["2"]);
}

#[test]
fn a_whole_commit_shows_in_the_throughput_as_it_goes_and_only_once() {
    // A whole commit reports after a chunk only if some time has passed.
    let stack = Stack::start(&format!(
        "{PEOPLE}
         create function dawdle() returns trigger language plpgsql as $$ begin perform pg_sleep(0.3); return null; end $$;
         create trigger dawdle after insert on people for each row when (new.id = 20) execute function dawdle()"
    ));
    let mut gate = stack.gate("people", "new.id = 21");
    let id = stack.submit(&format!("{IN_TENS}&commit=atomic"), people(40));
    gate.until_reached();
    assert_eq!(throughput(&stack), [40, 20]);
    assert_eq!(system(&stack)["backlog"]["chunks"], 2);
    drop(gate);
    stack.wait(&id);
    assert_eq!(throughput(&stack), [40, 40]);
}

#[test]
fn a_token_is_told_whose_it_is() {
    let stack = Stack::start(PEOPLE);
    let admin = json!({"client": "admin", "admin": true, "params": {}, "restricted_options": []});
    assert_eq!(stack.get("/v1/me").json(), admin);
    let grant = json!({"client": "shop", "targets": ["people"], "params": {"tenant": "7"}});
    let made = Response::to(stack.request("POST", "/v1/tokens").json(&grant)).assert_status(201).json();
    let me = Response::to(stack.anonymous("GET", "/v1/me").bearer_auth(made["token"].as_str().unwrap()));
    let mut me = me.json();
    let restricted = me.as_object_mut().unwrap().remove("restricted_options").unwrap();
    assert_eq!(me, json!({"client": "shop", "admin": false, "params": {"tenant": "7"}}));
    let has = |option: &str| restricted.as_array().unwrap().contains(&json!(option));
    assert!(has("mode") && !has("encoding"), "{restricted}");
}
