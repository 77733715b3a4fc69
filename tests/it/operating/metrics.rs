//! `/metrics`: exact counts, bounded labels, and a backlog that is fresh or absent.

use std::collections::BTreeMap;

use longshore_tests::{
    BreakableServers, Message, Order, Process, Response, Stack, assert_counts, until, until_some,
};

use crate::watch::{ALL_ROLES, IN_TENS, NO_POLL, mixed_file};
use crate::{PEOPLE, people};

/// Each series, as it is written, and its value.
pub struct Scrape(pub BTreeMap<String, f64>);

impl Scrape {
    pub fn text(stack: &Stack, process: &Process) -> String {
        stack.probe(&format!("{}/metrics", process.url())).assert_status(200).text()
    }

    pub fn of(stack: &Stack, process: &Process) -> Self {
        let text = Self::text(stack, process);
        let samples =
            text.lines().filter(|line| !line.starts_with('#')).filter_map(|line| line.rsplit_once(' '));
        Self(samples.map(|(series, value)| (series.to_owned(), value.parse().unwrap())).collect())
    }

    /// The first scrape in which the series has this value.
    #[track_caller]
    fn when(stack: &Stack, process: &Process, series: &str, value: u64) -> Self {
        let has_it = |scrape: &Self| scrape.get(series) == Some(value);
        until_some(&format!("{series} is {value}"), || Some(Self::of(stack, process)).filter(has_it))
    }

    /// The sum of a metric's series.
    pub fn sum(&self, name: &str) -> u64 {
        let series = self.0.iter().filter(|(series, _)| series.split('{').next() == Some(name));
        series.map(|(_, value)| *value as u64).reduce(|a, b| a + b).unwrap_or_else(|| panic!("no {name}"))
    }

    fn get(&self, series: &str) -> Option<u64> {
        self.0.get(&format!("longshore_{series}")).map(|value| *value as u64)
    }

    fn records(&self) -> [u64; 5] {
        ["inserted", "unchanged", "superseded", "rejected", "unapplied"]
            .map(|outcome| self.get(&format!("records_total{{outcome=\"{outcome}\"}}")).unwrap())
    }

    fn timed(&self, phase: &str) -> u64 {
        self.get(&format!("chunk_duration_seconds_count{{phase=\"{phase}\"}}")).unwrap()
    }

    fn has_backlog(&self) -> bool {
        self.0.keys().any(|series| series.contains("backlog_chunks") || series.contains("outbox"))
    }
}

/// Once this many imports have ended so, and every consumer has finished counting.
#[track_caller]
fn settled(stack: &Stack, process: &Process, status: &str, imports: u64) -> Scrape {
    Scrape::when(stack, process, &format!("imports_ended_total{{status=\"{status}\"}}"), imports);
    Scrape::when(stack, process, "consumer_slots_busy", 0);
    Scrape::of(stack, process)
}

#[test]
fn records_are_counted_once_they_have_committed() {
    let stack = Stack::migrated(PEOPLE);
    let server = stack.serve(ALL_ROLES, &[NO_POLL]);
    assert_eq!(Scrape::of(&stack, &server).records(), [0; 5]);

    assert_counts(
        &stack.load("table=people&dry_run=true", mixed_file()),
        &[("inserted", 40), ("superseded", 1), ("rejected", 2)],
    );
    assert_eq!(stack.load("table=people&dry_run=true", "id,nonsense\n1,2\n")["status"], "failed");
    until("both ends are told", || server.log().matches(r#""message":"ended""#).count() == 2);
    let scrape = settled(&stack, &server, "completed", 0);
    assert_eq!((scrape.records(), scrape.get("imports_ended_total{status=\"failed\"}")), ([0; 5], Some(0)));

    // Its second reject undoes the whole commit.
    stack.load("table=people&commit=atomic&max_rejects=1", mixed_file());
    assert_eq!(settled(&stack, &server, "failed", 1).records(), [0, 0, 0, 2, 41]);

    stack.load(IN_TENS, mixed_file());
    assert_eq!(settled(&stack, &server, "completed", 1).records(), [40, 0, 1, 4, 41]);

    stack.load("table=people&commit=atomic", mixed_file());
    let scrape = settled(&stack, &server, "completed", 2);
    assert_eq!(scrape.records(), [40, 40, 2, 6, 41]);
    assert_eq!(["parse", "stage", "commit", "whole"].map(|phase| scrape.timed(phase)), [8, 8, 5, 3]);
    assert_eq!(scrape.get("import_duration_seconds_count"), Some(2));
}

#[test]
fn a_commit_that_is_refused_is_a_retry_and_no_record() {
    let stack = Stack::migrated(&format!(
        "{PEOPLE} create sequence tries;
         create function clash() returns trigger language plpgsql as
             $$ begin if nextval('tries') <= 2 then raise serialization_failure; end if; return null; end $$;
         create constraint trigger clash after insert on people initially deferred
             for each row execute function clash()"
    ));
    let server = stack.serve(ALL_ROLES, &[NO_POLL]);
    stack.load("table=people", people(5));
    let scrape = settled(&stack, &server, "completed", 1);
    assert_eq!((scrape.records(), scrape.timed("commit")), ([5, 0, 0, 0, 0], 1));
    assert_eq!(scrape.get("retries_total{kind=\"conflict\"}"), Some(2));
}

#[test]
fn a_chunk_that_comes_again_is_not_counted_again() {
    let stack = Stack::migrated(PEOPLE);
    stack.serve("ingest,coordinator", &[NO_POLL]);
    let one_slot = ("LONGSHORE_CONCURRENCY", "1");
    let victim = stack.serve("consumer", &[one_slot, ("LONGSHORE_FAILPOINT", "commit.after_commit")]);
    let id = stack.submit(IN_TENS, people(30));
    victim.until_exit();
    let heir = stack.serve("consumer", &[one_slot]);
    assert_counts(&stack.wait(&id), &[("inserted", 30)]);

    // The heir takes messages in order, so this one is last.
    stack.amqp().publish("commit", &Message { body: b"?".into(), ..Message::default() });
    let scrape = Scrape::when(&stack, &heir, "dead_letters_total", 1);
    assert_eq!(scrape.records(), [20, 0, 0, 0, 0]);
    assert!(scrape.get("retries_total{kind=\"redelivery\"}") >= Some(1));
}

#[test]
fn the_backlog_is_the_ledgers() {
    let stack = Stack::migrated(PEOPLE);
    let ingest = stack.serve("ingest", &[]);
    let consumer = stack.serve("consumer", &[]);
    let mut gate = stack.gate("people", "new.id = 11");
    let id = stack.submit(IN_TENS, people(40));
    Scrape::when(&stack, &ingest, "outbox_letters", 1);
    until("the letter grows old", || Scrape::of(&stack, &ingest).0["longshore_outbox_lag_seconds"] > 0.0);

    let coordinator = stack.serve("coordinator", &[]);
    gate.until_reached();
    for process in [&ingest, &coordinator] {
        let scrape = Scrape::when(&stack, process, "backlog_records", 30);
        let figures = ["backlog_imports{status=\"committing\"}", "backlog_chunks", "backlog_slots_wanted"];
        assert_eq!(figures.map(|series| scrape.get(series)), [1, 3, 1].map(Some));
        assert!(scrape.0["longshore_backlog_oldest_waiting_seconds"] > 0.0);
    }
    let scrape = Scrape::when(&stack, &consumer, "pool_connections{pool=\"consumer\",state=\"in_use\"}", 1);
    assert_eq!(
        ["consumer_slots_busy", "consumer_slots"].map(|series| scrape.get(series)),
        [Some(1), Some(4)]
    );
    assert!(!scrape.has_backlog());

    drop(gate);
    stack.wait(&id);
    Scrape::when(&stack, &coordinator, "backlog_chunks", 0);
    Scrape::when(&stack, &coordinator, "outbox_letters", 0);
}

#[test]
fn many_scrapes_share_one_query_and_leave_the_heartbeat_alone() {
    let stack = Stack::migrated(PEOPLE);
    let server = stack.serve("coordinator", &[NO_POLL]);
    Scrape::when(&stack, &server, "backlog_up", 1);
    // Of a coordinator's queries, only the backlog's reads this table.
    let mut holder = stack.session();
    holder.sql("begin; lock longshore.parked");
    assert!(!Scrape::when(&stack, &server, "backlog_up", 0).has_backlog());

    let heartbeat = || stack.rows("select max(seen_at) from longshore.processes");
    let blocked = "pg_stat_activity where datname = current_database() and wait_event = 'relation'";
    let (before, mut most) = (heartbeat(), 0);
    until("the heartbeat goes on, and a query is seen to wait", || {
        std::thread::scope(|scope| {
            let scrapes: Vec<_> = (0..16).map(|_| scope.spawn(|| Scrape::of(&stack, &server))).collect();
            while !scrapes.iter().all(|scrape| scrape.is_finished()) {
                most = most.max(stack.count(blocked));
            }
        });
        // One that was given up on may linger beside the next.
        assert!(most <= 2, "{most} queries at once");
        most > 0 && heartbeat() != before
    });
    stack.probe(&format!("{}/readyz", server.url())).assert_status(200);
    drop(holder);
    assert!(Scrape::when(&stack, &server, "backlog_up", 1).has_backlog());
}

#[test]
fn an_outage_shows_and_leaves_no_stale_backlog() {
    let mut breakable = BreakableServers::start();
    let stack = Stack::migrated_on(breakable.servers.clone(), PEOPLE);
    let server = stack.serve(ALL_ROLES, &[]);
    Scrape::when(&stack, &server, "broker_up", 1);
    assert!(Scrape::when(&stack, &server, "backlog_up", 1).has_backlog());

    breakable.order(Order::CrashDatabase);
    let scrape = Scrape::when(&stack, &server, "database_up", 0);
    assert!(scrape.get("backlog_up") == Some(0) && !scrape.has_backlog());
    let newcomer = stack.spawn(ALL_ROLES, &[]);
    assert_eq!(Scrape::of(&stack, &newcomer).get("database_up"), Some(0));
    stack.probe(&format!("{}/readyz", newcomer.url())).assert_status(503);

    breakable.order(Order::StartDatabase);
    stack.get("/v1/targets").assert_status(200);
    for process in [&server, &newcomer] {
        assert!(Scrape::when(&stack, process, "backlog_up", 1).has_backlog());
    }

    breakable.order(Order::KillBroker);
    Scrape::when(&stack, &server, "broker_up", 0);
}

#[test]
fn no_request_chooses_a_label() {
    let stack = Stack::migrated(PEOPLE);
    let server = stack.serve(ALL_ROLES, &[]);
    let import = stack.load("table=people&filename=chosen.csv", people(1));
    let id = import["id"].as_str().unwrap();
    for (method, path) in
        [("GET", "/chosen"), ("GET", "/v1/chosen"), ("GET", "/v1/targets/chosen"), ("CHOSEN", "/v1/imports")]
    {
        Response::to(stack.request(method, path));
    }
    let text = Scrape::text(&stack, &server).to_lowercase();
    assert!(["chosen", "people", "admin", id].iter().all(|word| !text.contains(word)), "{text}");

    let scrape = Scrape::of(&stack, &server);
    for (method, route, status, requests) in [
        ("POST", "/v1/imports", "2xx", 1),
        ("POST", "/v1/imports", "5xx", 0),
        ("other", "/v1/imports", "4xx", 1),
        ("GET", "/v1/targets/{name}", "4xx", 1),
    ] {
        let series =
            format!("http_requests_total{{method=\"{method}\",route=\"{route}\",status=\"{status}\"}}");
        assert_eq!(scrape.get(&series), Some(requests), "{series} in {text}");
    }
}
