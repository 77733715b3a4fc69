//! Server-sent events, and CORS.

use std::collections::BTreeSet;

use longshore_tests::{Import, Response, Stack, assert_counts, block_on, until};
use reqwest::RequestBuilder;

use super::clients::{Client, FILE, contacts, id_of};
use crate::watch::{ALL_ROLES, IN_TENS, QUICK_POLL};
use crate::{PEOPLE, people};

struct Stream {
    response: reqwest::Response,
    unread: Vec<u8>,
}

impl Stream {
    fn open(request: RequestBuilder) -> Self {
        let response = block_on(async { request.send().await }).unwrap();
        assert_eq!(response.status(), 200);
        assert_eq!(response.headers()["content-type"], "text/event-stream");
        Self { response, unread: Vec::new() }
    }

    /// The text up to the next blank line; `None` at a clean end.
    fn block(&mut self) -> Option<String> {
        loop {
            if let Some(end) = self.unread.windows(2).position(|pair| pair == b"\n\n") {
                return String::from_utf8(self.unread.drain(..end + 2).collect()).ok();
            }
            self.unread.extend(block_on(self.response.chunk()).unwrap()?);
        }
    }
}

/// Each event's id and import.
impl Iterator for Stream {
    type Item = (u64, Import);

    fn next(&mut self) -> Option<Self::Item> {
        let block = std::iter::from_fn(|| self.block()).find(|block| block.contains("data:"))?;
        let field = |name| block.lines().find_map(|line| line.strip_prefix(name)).unwrap().trim();
        assert_eq!(field("retry:"), "1000");
        Some((field("id:").parse().unwrap(), serde_json::from_str(field("data:")).unwrap()))
    }
}

fn events_url(stack: &Stack, id: &str) -> String {
    stack.import(id)["events_url"].as_str().unwrap().to_owned()
}

#[test]
fn a_stream_ends_on_shutdown_and_goes_on_from_another_replica_to_the_final_state() {
    let stack = Stack::migrated(PEOPLE);
    stack.serve(ALL_ROLES, &[]);
    let mut gate = stack.gate("people", "new.id = 21");
    let id = stack.submit(IN_TENS, people(40));
    let url = events_url(&stack, &id);
    let replica = stack.serve("ingest", &[("LONGSHORE_KEEP_ALIVE", "50ms")]);
    let mut first = Stream::open(stack.anonymous("GET", &url));
    gate.until_reached();
    let (received, _) = first.find(|(_, import)| import["progress"]["committed"] == 20).unwrap();
    until("a keep-alive comes", || first.block().unwrap().starts_with(':'));

    replica.signal("TERM");
    assert!(first.all(|(_, import)| import["status"] == "committing"));
    assert!(replica.until_exit().success());
    assert!(!replica.log().contains("still in flight"));

    let again = |id: u64| stack.anonymous("GET", &url).header("last-event-id", id);
    let mut second = Stream::open(again(received));
    let mut events = vec![second.next().unwrap()];
    assert!(events[0].0 >= received && events[0].1["progress"]["committed"] == 20, "{events:?}");
    drop(gate);
    events.extend(second);
    assert!(events.is_sorted_by_key(|(id, _)| *id), "{events:?}");
    assert!(events.is_sorted_by_key(|(_, import)| import["progress"]["committed"].as_u64()), "{events:?}");
    let last = events.pop().unwrap();
    assert_counts(&last.1, &[("inserted", 40)]);

    Response::to(again(last.0)).assert_status(204);
    assert_eq!(Stream::open(again(received)).collect::<Vec<_>>(), [last]);
}

#[test]
fn a_replica_without_the_broker_still_ends_with_the_final_state() {
    let stack = Stack::start(PEOPLE);
    let mut gate = stack.gate("people", "new.id = 21");
    let id = stack.submit(IN_TENS, people(40));
    gate.until_reached();
    let silent = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    stack.serve("ingest", &[("LONGSHORE_AMQP_URL", &format!("amqp://{}", silent.local_addr().unwrap()))]);
    let mut stream = Stream::open(stack.request("GET", &format!("/v1/imports/{id}/events")));
    assert_eq!(stream.next().unwrap().1["status"], "committing");
    drop(gate);
    assert_counts(&stream.last().unwrap().1, &[("inserted", 40)]);
}

#[test]
fn a_key_opens_one_stream_and_reaches_no_event_or_log() {
    let stack = Stack::migrated(PEOPLE);
    let server = stack.serve(ALL_ROLES, &[("LONGSHORE_LOG", "warn,longshore=trace")]);
    let amqp = stack.amqp();
    amqp.subscribe("heard", "import.people.completed");
    let id = stack.submit("table=people", people(1));
    let url = events_url(&stack, &id);
    assert_counts(&Stream::open(stack.anonymous("GET", &url)).last().unwrap().1, &[("inserted", 1)]);

    let (path, key) = url.split_once("?key=").unwrap();
    let other = stack.submit("table=people", people(1));
    for (path, status) in [
        (path.to_owned(), 401),
        (format!("{path}?key="), 401),
        (format!("{path}?key={id}"), 401),
        (format!("/v1/imports/{other}/events?key={key}"), 401),
        (format!("/v1/imports/{id}?key={key}"), 401),
        (format!("/v1/imports/{id}/original?key={key}"), 401),
    ] {
        Response::to(stack.anonymous("GET", &path)).assert_problem(status, &[]);
    }
    let event =
        std::iter::repeat_with(|| amqp.take("heard").json()).find(|event| event["subject"] == id).unwrap();
    assert_eq!(event["data"]["events_url"], path);
    assert!(!stack.get("/v1/events").text().contains(key) && !server.log().contains(key));
}

#[test]
fn a_stream_ends_once_its_token_is_revoked() {
    let stack = Stack::migrated(super::clients::SCHEMA);
    stack.serve("ingest", &[("LONGSHORE_KEEP_ALIVE", "50ms")]);
    contacts(&stack, "");
    let [revoked, kept] = ["a"; 2].map(|name| Client::named(&stack, name));
    let path = format!("/v1/imports/{}/events", id_of(kept.upload("", None, FILE)));
    let [mut closing, staying] = [&revoked, &kept]
        .map(|client| Stream::open(stack.anonymous("GET", &path).bearer_auth(&client.token)));
    Response::to(stack.request("DELETE", &format!("/v1/tokens/{}", revoked.id))).assert_status(204);
    until("the stream ends", || closing.block().is_none());
    stack.serve("consumer,coordinator", &[]);
    assert_eq!(staying.last().unwrap().1["status"], "completed");
}

#[test]
fn many_watchers_of_many_imports_share_one_poller_which_outlasts_an_outage() {
    let stack = Stack::migrated(PEOPLE);
    stack.serve("ingest", &[QUICK_POLL, ("LONGSHORE_API_TIMEOUT", "2s")]);
    let urls: Vec<_> =
        (0..10).map(|_| events_url(&stack, &stack.submit("table=people", people(1)))).collect();
    let open = |url: &String| Stream::open(stack.anonymous("GET", url));
    let streams: Vec<_> = urls.iter().cycle().take(200).map(open).collect();

    // Under this lock, every poller would stand in line to be counted.
    let mut holder = stack.session();
    holder.sql("begin; lock table longshore.imports");
    let mut polls = BTreeSet::new();
    until("three polls have come", || {
        let waiting = stack.rows(&format!(
            "select query_start from {} and query like 'select to_jsonb(i)% where id = any%'",
            crate::watch::BLOCKED
        ));
        assert!(waiting.len() <= 1, "{waiting:?}");
        polls.extend(waiting);
        polls.len() >= 3
    });
    let turned_away = Response::to(stack.anonymous("GET", &urls[0]).header("accept", "text/event-stream"));
    let text = turned_away.assert_status(200).text();
    assert!(text.contains("retry:") && !text.contains("data:"), "{text}");
    drop(holder);

    stack.serve("consumer,coordinator", &[]);
    for stream in streams {
        assert_eq!(stream.last().unwrap().1["status"], "completed");
    }
}

#[test]
fn only_the_listed_origins_are_let_in_and_preflights_need_no_token() {
    const APP: &str = "https://app.example.test";
    let stack = Stack::migrated(PEOPLE);
    let ask = |method, origin| {
        let request = stack.anonymous(method, "/v1/imports").header("origin", origin);
        Response::to(request.header("access-control-request-method", "POST"))
    };
    stack.serve("ingest", &[]);
    assert_eq!(ask("OPTIONS", APP).header("access-control-allow-origin"), "");

    stack.serve("ingest", &[("LONGSHORE_CORS_ORIGINS", "http://localhost:8000, https://app.example.test/")]);
    let preflight = ask("OPTIONS", APP).assert_status(200);
    assert_eq!(preflight.header("access-control-allow-origin"), APP);
    assert!(preflight.header("access-control-allow-headers").contains("idempotency-key"));
    assert_eq!(ask("GET", APP).assert_status(401).header("access-control-allow-origin"), APP);
    assert_eq!(ask("OPTIONS", "https://other.example.test").header("access-control-allow-origin"), "");

    let refused = stack.cli(&["serve", "--cors-origins", "app.example.test/page"]).assert_code(2);
    assert!(refused.stderr.contains("no path"), "{refused:?}");
}
