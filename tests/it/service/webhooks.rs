//! Events that are posted to a backend.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::sync::{Arc, Mutex};

use longshore_tests::{Response, Stack, until, until_some};
use reqwest::header::{HeaderMap, HeaderName};
use serde_json::{Value, json};

use super::clients::{Client, FILE, SCHEMA, contacts, id_of, start};

/// In place of a status: it keeps the connection, and says nothing.
const HANG: u16 = 0;

#[derive(Clone)]
struct Post {
    headers: HeaderMap,
    body: Vec<u8>,
}

impl Post {
    /// By the specification's own library.
    fn is_signed_with(&self, secret: &str) -> bool {
        standardwebhooks::Webhook::new(secret).unwrap().verify(&self.body, &self.headers).is_ok()
    }

    fn event(&self) -> Value {
        serde_json::from_slice(&self.body).unwrap()
    }
}

struct Receiver {
    url: String,
    posts: Arc<Mutex<Vec<Post>>>,
}

impl Receiver {
    /// It answers with these in turn, and then always with the last.
    fn start(statuses: &'static [u16]) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let own = Self {
            url: format!("http://{}/hook?key=hush", listener.local_addr().unwrap()),
            posts: Arc::default(),
        };
        let (posts, mut held) = (own.posts.clone(), Vec::new());
        std::thread::spawn(move || {
            for (place, mut connection) in listener.incoming().flatten().enumerate() {
                let mut reader = BufReader::new(&connection);
                let lines =
                    (&mut reader).lines().map_while(Result::ok).skip(1).take_while(|line| !line.is_empty());
                let header = |line: String| {
                    line.split_once(": ")
                        .map(|(name, value)| (name.parse::<HeaderName>().unwrap(), value.parse().unwrap()))
                };
                let headers: HeaderMap = lines.filter_map(header).collect();
                let mut body = vec![0; headers["content-length"].to_str().unwrap().parse().unwrap()];
                reader.read_exact(&mut body).unwrap();
                posts.lock().unwrap().push(Post { headers, body });
                match statuses[place.min(statuses.len() - 1)] {
                    HANG => held.push(connection),
                    status => {
                        _ = write!(
                            connection,
                            "HTTP/1.1 {status} \r\nlocation: /moved\r\nconnection: close\r\n\r\n"
                        )
                    }
                }
            }
        });
        own
    }

    #[track_caller]
    fn until(&self, count: usize) -> Vec<Post> {
        until_some(&format!("{count} posts have come"), || {
            Some(self.posts.lock().unwrap().clone()).filter(|posts| posts.len() >= count)
        })
    }
}

/// Gives its secret.
fn put(stack: &Stack, name: &str, receiver: &Receiver, filters: &[&str]) -> String {
    stack
        .cli(&[&["webhook", "put", name, &receiver.url], filters].concat())
        .assert_code(0)
        .stdout
        .trim()
        .to_owned()
}

#[test]
fn each_gets_the_events_that_it_asked_for_and_a_secret_is_rotated_with_no_gap() {
    let stack = start();
    let [all, failures, others] = [(); 3].map(|()| Receiver::start(&[204]));
    let old = put(&stack, "all", &all, &["--target", "contacts"]);
    put(&stack, "failures", &failures, &["--type", "failed"]);
    put(&stack, "others", &others, &["--client", "b"]);
    assert_eq!(put(&stack, "all", &all, &[]), "", "the secret is shown once");
    let client = Client::named(&stack, "a");
    let id = client.load("&meta.job=7");
    let first = &all.until(1)[0];
    let event = first.event();
    assert!(first.is_signed_with(&old) && first.headers["webhook-id"] == event["id"].as_str().unwrap());
    assert_eq!(
        [&event["type"], &event["subject"], &event["data"]["meta"]["job"]],
        ["longshore.import.completed", &id, "7"]
    );

    let rotate = |overlap: &[&str]| {
        stack.cli(&[&["webhook", "rotate", "all"], overlap].concat()).assert_code(0).stdout.trim().to_owned()
    };
    let new = rotate(&[]);
    stack.wait(&id_of(client.upload("", None, "nonsense\n1\n")));
    assert!([&old, &new].iter().all(|secret| all.until(2)[1].is_signed_with(secret)));
    let last = Response::to(stack.request("POST", "/v1/webhooks/all/rotate?overlap=0")).json();
    Client::named(&stack, "b").upload("&dry_run=true", None, "email\nb@example.test\n");
    let third = &all.until(3)[2];
    assert_eq!(
        [&old, &new, last["secret"].as_str().unwrap()].map(|secret| third.is_signed_with(secret)),
        [false, false, true]
    );
    assert_eq!(
        [&failures.until(1)[0].event()["data"]["status"], &others.until(1)[0].event()["data"]["kind"]],
        ["failed", "dry_run"]
    );
    assert_eq!(stack.count("longshore.deliveries"), 5);
    assert!(["/v1/webhooks", "/v1/events"].iter().all(|path| !stack.get(path).text().contains("whsec_")));
    for body in [
        json!({"url": "file:///etc/passwd"}),
        json!({"url": all.url, "types": ["queued"]}),
        json!({"url": all.url, "targets": []}),
    ] {
        Response::to(stack.request("PUT", "/v1/webhooks/bad").json(&body)).assert_status(422);
    }
}

#[test]
fn a_failing_one_is_retried_reported_given_up_and_sent_again() {
    let stack = Stack::migrated(SCHEMA);
    let server = stack.serve("ingest,consumer,coordinator", &[]);
    contacts(&stack, "");
    let receiver = Receiver::start(&[307, 500, 500, 204]);
    put(&stack, "app", &receiver, &[]);
    Client::named(&stack, "a").load("");
    let attempts = |count: usize| {
        let listed = || stack.get("/v1/webhooks/app/deliveries").json()["items"].as_array().cloned();
        until_some("the attempts are listed", || listed().filter(|items| items.len() == count))
    };
    assert!(attempts(2)[1]["error"].as_str().unwrap().contains("redirects are not followed"));
    stack.sql("update longshore.deliveries set attempts = 13, due_at = now()");
    let given_up = attempts(3).remove(0);
    assert_eq!((&given_up["outcome"], &given_up["next_attempt_at"]), (&json!("failed"), &Value::Null));
    let metric = "longshore_webhook_deliveries{webhook=\"app\",state=\"given_up\"} 1";
    until("it is in the metrics", || {
        stack.probe(&format!("{}/metrics", server.url())).text().contains(metric)
    });
    assert!(
        stack
            .command(&["doctor"])
            .output()
            .is_ok_and(|out| String::from_utf8_lossy(&out.stdout).contains("1 given up. It answered 500"))
    );

    stack.cli(&["webhook", "resend", "app", given_up["id"].as_str().unwrap()]).assert_code(0);
    assert_eq!(attempts(4)[0]["outcome"], "delivered");
    assert!(receiver.until(4).iter().all(|post| post.event()["id"] == given_up["event_id"]));
    assert_eq!(stack.get("/v1/webhooks/app").json()["given_up"], 0);
    assert!(!server.log().contains("hush"));
}

#[test]
fn one_that_hangs_holds_up_no_other_and_no_transaction_and_a_kill_loses_nothing() {
    let stack = Stack::migrated(SCHEMA);
    stack.serve("ingest,consumer", &[]);
    let coordinator = stack.serve("coordinator", &[]);
    contacts(&stack, "");
    let (hanging, quick) = (Receiver::start(&[HANG]), Receiver::start(&[204]));
    put(&stack, "hanging", &hanging, &[]);
    put(&stack, "quick", &quick, &[]);
    let client = Client::named(&stack, "a");
    (0..10).for_each(|_| _ = client.upload("", None, FILE).assert_status(202));
    quick.until(10);
    assert_eq!(hanging.until(8).len(), 8);
    until("no transaction waits", || {
        stack.count("pg_stat_activity where datname = current_database() and state = 'idle in transaction'")
            == 0
    });

    coordinator.kill();
    let mended = Receiver::start(&[204]);
    put(&stack, "hanging", &mended, &[]);
    stack.sql("update longshore.deliveries set due_at = now() where due_at is not null");
    // With no broker to be had.
    stack.spawn(
        "coordinator",
        &[(
            "LONGSHORE_AMQP_URL",
            &format!("amqp://{}", TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap()),
        )],
    );
    let ids: std::collections::BTreeSet<_> =
        mended.until(10).iter().map(|post| post.event()["subject"].to_string()).collect();
    assert_eq!(ids.len(), 10);
}

#[test]
fn an_event_whose_answer_died_with_its_coordinator_comes_again_under_its_id() {
    let stack = Stack::migrated(SCHEMA);
    stack.serve("ingest,consumer", &[]);
    let victim = stack.serve("coordinator", &[("LONGSHORE_FAILPOINT", "webhook.after_send")]);
    contacts(&stack, "");
    let receiver = Receiver::start(&[204]);
    put(&stack, "app", &receiver, &[]);
    Client::named(&stack, "a").upload("", None, FILE).assert_status(202);
    assert_eq!(victim.until_exit().code(), Some(86));

    // As if its lease had run out.
    stack.sql("update longshore.deliveries set due_at = now() where due_at is not null");
    stack.serve("coordinator", &[]);
    let posts = receiver.until(2);
    assert_eq!(
        (&posts[0].headers["webhook-id"], &posts[0].body),
        (&posts[1].headers["webhook-id"], &posts[1].body)
    );
}
