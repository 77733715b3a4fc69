//! An inbox in a bucket, and a bucket whose refusals quote the request.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};

use longshore_tests::{Response, Stack, assert_counts, block_on, until};
use object_store::ObjectStoreExt;
use object_store::aws::{AmazonS3, AmazonS3Builder};
use reqwest::multipart::Form;

use super::requester::{Requester, source, start};
use crate::watch::ALL_ROLES;
use crate::{PEOPLE, people};

const SESSION_TOKEN: &str = "session-token-9c41d7";

type Env = Vec<(&'static str, String)>;

fn access(endpoint: String, secret: String) -> Env {
    vec![
        ("AWS_ENDPOINT", endpoint),
        ("AWS_ACCESS_KEY_ID", "longshore".to_owned()),
        ("AWS_SECRET_ACCESS_KEY", secret),
        ("AWS_ALLOW_HTTP", "true".to_owned()),
    ]
}

pub fn with<'a>(env: &'a Env, more: &[(&'a str, &'a str)]) -> Vec<(&'a str, &'a str)> {
    env.iter().map(|(name, value)| (*name, value.as_str())).chain(more.iter().copied()).collect()
}

/// The bucket `longshore` of `deploy/local/test-s3`, and the variables that reach it.
pub fn real() -> (AmazonS3, Env) {
    let [endpoint, secret] = ["URL", "SECRET"]
        .map(|name| std::env::var(format!("LONGSHORE_TEST_S3_{name}")).expect("run deploy/local/test-s3"));
    let env = access(endpoint, secret);
    let bucket = env.iter().fold(AmazonS3Builder::new(), |bucket, (name, value)| {
        bucket.with_config(name.to_lowercase().parse().unwrap(), value)
    });
    (bucket.with_bucket_name("longshore").build().unwrap(), env)
}

/// A mock that says every object exists, and refuses all else as S3 does an expired token.
fn refusing() -> Env {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let mut env = access(format!("http://{}", listener.local_addr().unwrap()), "secret".to_owned());
    env.push(("AWS_SESSION_TOKEN", SESSION_TOKEN.to_owned()));
    std::thread::spawn(move || listener.incoming().flatten().for_each(|client| drop(refuse(&client))));
    env
}

fn refuse(mut client: &TcpStream) -> std::io::Result<()> {
    let mut reader = BufReader::new(client);
    let head: Vec<_> =
        (&mut reader).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let header = |name| head.iter().find_map(|line| line.strip_prefix(name));
    reader
        .read_exact(&mut vec![0; header("content-length: ").map_or(0, |length| length.parse().unwrap())])?;
    if head.first().is_some_and(|line| line.starts_with("HEAD")) {
        return write!(client, "HTTP/1.1 200 OK\r\nconnection: close\r\ncontent-length: 9\r\n\r\n");
    }
    let token = header("x-amz-security-token: ").unwrap_or_default();
    let body = format!("<Error><Code>ExpiredToken</Code><Token-0>{token}</Token-0></Error>");
    write!(
        client,
        "HTTP/1.1 400 Bad Request\r\nconnection: close\r\ncontent-length: {}\r\n\r\n{body}",
        body.len()
    )
}

#[test]
fn a_buckets_refusal_is_told_by_its_code_and_without_the_session_token() {
    let (stack, env) = (
        Stack::migrated(&format!("{PEOPLE}; create table items (id int primary key, photo text)")),
        refusing(),
    );
    let in_bucket = with(&env, &[("LONGSHORE_STORE_URL", "s3://bucket/store")]);
    let until_told = |log: &dyn Fn() -> String, message: &str| {
        until(message, || log().lines().any(|line| line.contains(message) && line.contains("ExpiredToken")));
        assert!(!log().contains(SESSION_TOKEN), "{}", log());
    };

    let server = stack.serve("ingest", &with(&env, &[]));
    stack.target(
        "items",
        "name = 'items'\ntable = 'items'\nattachments.store = 's3://bucket/photos'\ncolumns.photo.attachment = true",
    );
    let form = Form::new().text("file", "id,photo\n1,a\n").text("a", "A");
    Response::to(stack.request("POST", "/v1/imports?target=items").multipart(form)).assert_status(202);
    until_told(&|| server.log(), "cutting failed");
    stack.submit("table=people", people(1));
    server.signal("TERM");
    server.until_exit();
    stack.sql("delete from longshore.imports where target = 'items'");

    // It reads that original from the bucket, and writes the next one there.
    let server = stack.serve(ALL_ROLES, &in_bucket);
    stack.upload("table=people", people(1)).assert_problem(503, &["store"]);
    until_told(&|| server.log(), "a request met a store error");
    until_told(&|| server.log(), "cutting failed");

    let doctor = stack.launch("doctor", {
        let mut command = stack.command(&["doctor"]);
        command.envs(in_bucket).env("LONGSHORE_INBOX_URL", "s3://bucket/inbox");
        command
    });
    doctor.until_exit();
    until_told(&|| doctor.log(), "The store failed to write");
    until_told(&|| doctor.log(), "The inbox failed to list");
}

#[test]
#[ignore = "needs deploy/local/test-s3"]
fn s3_sources_come_from_the_clients_own_folder() {
    let ((bucket, env), inbox) = (real(), uuid::Uuid::new_v4());
    let (stack, _) = start(&with(&env, &[("LONGSHORE_INBOX_URL", &format!("s3://longshore/{inbox}"))]));
    // Several ranges long, and with a name that a URL must escape.
    let name = "x".repeat(1000);
    let file = (1..=2500).fold("id,name\n".to_owned(), |file, id| file + &format!("{id},{name}\n"));
    let key = object_store::path::Path::parse(format!("{inbox}/a/2026/é +#1.csv")).unwrap();
    block_on(bucket.put(&key, file.clone().into())).unwrap();

    let (a, b) = (Requester::client(&stack, "a"), Requester::client(&stack, "b"));
    let import = a.ask("m1", source("2026/é +#1.csv"));
    assert_counts(&import, &[("inserted", 2500)]);
    assert!(stack.get(&format!("/v1/imports/{}/original", import["id"].as_str().unwrap())).text() == file);
    assert_eq!(a.ask("m2", source("2026"))["code"], "source_not_found");
    assert_eq!(b.ask("m1", source("2026/é +#1.csv"))["code"], "source_not_found");
    assert_eq!(b.ask("m2", source("../a/2026/é +#1.csv"))["code"], "invalid_source");
}
