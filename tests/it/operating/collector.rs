//! A mock OpenTelemetry collector, on loopback.

use std::collections::BTreeSet;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

use longshore_tests::{Process, Stack, until_some};
use serde_json::Value;

use crate::watch::NO_POLL;

/// The span that a test's request claims as its parent.
pub const CALLER: &str = "00f067aa0ba902b7";
pub const PROMPT: (&str, &str) = ("OTEL_BSP_SCHEDULE_DELAY", "20");

type HeadAndBody = (String, Vec<u8>);

/// Keeps each request.
pub struct Collector {
    pub url: String,
    pub requests: Arc<Mutex<Vec<HeadAndBody>>>,
}

impl Collector {
    pub fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let (url, requests) =
            (format!("http://{}", listener.local_addr().unwrap()), Arc::<Mutex<Vec<_>>>::default());
        let kept = requests.clone();
        std::thread::spawn(move || {
            for mut connection in listener.incoming().flatten() {
                kept.lock().unwrap().extend(Self::read(&connection));
                drop(
                    connection
                        .write_all(b"HTTP/1.1 200 OK\r\ncontent-length: 0\r\nconnection: close\r\n\r\n"),
                );
            }
        });
        Self { url, requests }
    }

    fn read(connection: &TcpStream) -> Option<HeadAndBody> {
        let mut reader = BufReader::new(connection);
        let head: Vec<_> =
            (&mut reader).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
        let mut body =
            vec![0; head.iter().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok())?];
        reader.read_exact(&mut body).ok().map(|()| (head.join("\n"), body))
    }

    pub fn serve(&self, stack: &Stack, role: &str, env: &[(&str, &str)]) -> Process {
        let json = ("OTEL_EXPORTER_OTLP_PROTOCOL", "http/json");
        stack.serve(role, &[&[("LONGSHORE_OTLP_URL", &*self.url), json, PROMPT, NO_POLL], env].concat())
    }

    pub fn spans(&self) -> Vec<Value> {
        let requests = self.requests.lock().unwrap();
        let batches = requests.iter().map(|(_, body)| serde_json::from_slice::<Value>(body).unwrap());
        batches
            .flat_map(|batch| batch["resourceSpans"][0]["scopeSpans"][0]["spans"].as_array().unwrap().clone())
            .collect()
    }

    /// Waits for these spans, each written as `PARENT > NAME` and then its chunk, if any.
    #[track_caller]
    pub fn until_seen(&self, wanted: &[&str]) -> Vec<Value> {
        until_some(&format!("the collector has {wanted:?}"), || {
            let spans = self.spans();
            let seen: BTreeSet<_> = spans.iter().map(|span| describe(span, &spans)).collect();
            wanted.iter().all(|span| seen.contains(*span)).then_some(spans)
        })
    }
}

pub fn attribute(span: &Value, key: &str) -> Option<String> {
    let value = &span["attributes"].as_array()?.iter().find(|pair| pair["key"] == key)?["value"];
    Some(value.as_object()?.values().next()?.to_string().replace('"', ""))
}

pub fn describe(span: &Value, spans: &[Value]) -> String {
    let parent = match span["parentSpanId"].as_str().unwrap_or_default() {
        "" => "none",
        CALLER => "caller",
        id => spans
            .iter()
            .find(|other| other["spanId"] == id)
            .map_or("?", |parent| parent["name"].as_str().unwrap()),
    };
    let chunk = attribute(span, "chunk").unwrap_or_default();
    format!("{parent} > {} {chunk}", span["name"].as_str().unwrap()).trim_end().to_owned()
}
