//! Calls to the HTTP API.

use reqwest::header::HeaderMap;
use reqwest::{Method, RequestBuilder};
use serde_json::Value;

use crate::{ADMIN_TOKEN, Stack, block_on, until_some};

/// An import as the API gives it. Plain JSON, so that a renamed field fails a test.
pub type Import = Value;

const OUTCOMES: [&str; 7] =
    ["inserted", "updated", "unchanged", "skipped", "superseded", "rejected", "unapplied"];

pub struct Response {
    pub status: u16,
    pub headers: HeaderMap,
    pub body: Vec<u8>,
}

impl Response {
    pub fn try_to(request: RequestBuilder) -> reqwest::Result<Self> {
        block_on(async {
            let response = request.send().await?;
            let (status, headers) = (response.status().as_u16(), response.headers().clone());
            Ok(Self { status, headers, body: response.bytes().await?.to_vec() })
        })
    }

    #[track_caller]
    pub fn to(request: RequestBuilder) -> Self {
        Self::try_to(request).expect("the request is answered")
    }

    /// Empty if there is no such header.
    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).and_then(|value| value.to_str().ok()).unwrap_or_default()
    }

    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.body).into_owned()
    }

    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.body).unwrap_or_else(|error| panic!("{error}: {}", self.text()))
    }

    #[track_caller]
    pub fn assert_status(self, status: u16) -> Self {
        assert_eq!(self.status, status, "{}", self.text());
        self
    }

    /// It is an RFC 9457 problem with a code, whose detail holds these words.
    #[track_caller]
    pub fn assert_problem(self, status: u16, words: &[&str]) {
        let response = self.assert_status(status);
        assert_eq!(response.header("content-type"), "application/problem+json");
        let problem = response.json();
        assert_eq!(problem["status"], status);
        assert_explains(&problem, "detail", words);
    }
}

impl Stack {
    /// A request with no token.
    pub fn anonymous(&self, method: &str, path: &str) -> RequestBuilder {
        let method = Method::from_bytes(method.as_bytes()).expect("the method is valid");
        self.client.request(method, self.url().expect("an ingest runs") + path)
    }

    /// A request from the admin, for [`Response::to`].
    pub fn request(&self, method: &str, path: &str) -> RequestBuilder {
        self.anonymous(method, path).bearer_auth(ADMIN_TOKEN)
    }

    pub fn get(&self, path: &str) -> Response {
        Response::to(self.request("GET", path))
    }

    /// A GET with no token, from any of the stack's processes.
    pub fn probe(&self, url: &str) -> Response {
        Response::to(self.client.get(url))
    }

    /// `query` is as in a URL: `table=people&mode=insert`.
    pub fn upload(&self, query: &str, file: impl AsRef<[u8]>) -> Response {
        let request = self.request("POST", &format!("/v1/imports?{query}"));
        Response::to(request.header("content-type", "application/octet-stream").body(file.as_ref().to_vec()))
    }

    /// Uploads a file, and gives the import's id.
    #[track_caller]
    pub fn submit(&self, query: &str, file: impl AsRef<[u8]>) -> String {
        let import = self.upload(query, file).assert_status(202).json();
        import["id"].as_str().expect("an import has an id").to_owned()
    }

    #[track_caller]
    pub fn import(&self, id: &str) -> Import {
        self.get(&format!("/v1/imports/{id}")).assert_status(200).json()
    }

    /// Waits for an import to end, and checks that its counts add up.
    #[track_caller]
    pub fn wait(&self, id: &str) -> Import {
        let import = until_some(&format!("import {id} ends"), || {
            let import = self.get(&format!("/v1/imports/{id}?wait=5")).assert_status(200).json();
            let has_ended =
                ["completed", "failed", "cancelled"].iter().any(|ended| import["status"] == *ended);
            if !has_ended {
                eprintln!("still running: {import}");
            }
            has_ended.then_some(import)
        });
        let count =
            |name: &str| import["counts"][name].as_u64().unwrap_or_else(|| panic!("no {name}: {import}"));
        assert_eq!(
            count("records"),
            OUTCOMES.map(count).iter().sum::<u64>(),
            "counts do not add up: {import}"
        );
        assert!(import["status"] != "completed" || count("unapplied") == 0, "records are left: {import}");
        import
    }

    #[track_caller]
    pub fn load(&self, query: &str, file: impl AsRef<[u8]>) -> Import {
        self.wait(&self.submit(query, file))
    }

    #[track_caller]
    pub fn rejects(&self, import: &Import) -> Vec<Value> {
        let id = import["id"].as_str().expect("an import has an id");
        let text = self.get(&format!("/v1/imports/{id}/rejects")).assert_status(200).text();
        text.lines().map(|line| serde_json::from_str(line).expect("a reject is JSON")).collect()
    }

    #[track_caller]
    pub fn rejected_lines(&self, import: &Import) -> Vec<u64> {
        self.rejects(import)
            .iter()
            .map(|reject| reject["line"].as_u64().expect("a reject has a line"))
            .collect()
    }

    pub fn put_target(&self, name: &str, toml: &str) -> Response {
        let request = self.request("PUT", &format!("/v1/targets/{name}"));
        Response::to(request.header("content-type", "application/toml").body(toml.to_owned()))
    }

    /// Stores a target, which must be accepted.
    #[track_caller]
    pub fn target(&self, name: &str, toml: &str) {
        let response = self.put_target(name, toml);
        assert!(matches!(response.status, 200 | 201), "{}: {}", response.status, response.text());
    }
}

/// The import completed with these counts, and 0 for every outcome not named.
#[track_caller]
pub fn assert_counts(import: &Import, expected: &[(&str, u64)]) {
    assert_eq!(import["status"], "completed", "{import}");
    assert!(expected.iter().all(|(name, _)| OUTCOMES.contains(name)), "not all are outcomes: {expected:?}");
    for outcome in OUTCOMES {
        let count = expected.iter().find(|(name, _)| *name == outcome).map_or(0, |(_, count)| *count);
        assert_eq!(import["counts"][outcome], count, "{outcome} in {import}");
    }
}

/// The import failed with a code, and a message that holds these words.
#[track_caller]
pub fn assert_failed(import: &Import, words: &[&str]) {
    assert_eq!(import["status"], "failed", "{import}");
    assert_explains(&import["error"], "message", words);
}

#[track_caller]
fn assert_explains(error: &Value, field: &str, words: &[&str]) {
    let [code, text] = ["code", field].map(|name| error[name].as_str().unwrap_or_default());
    assert!(!code.is_empty() && !text.is_empty(), "no code or no {field}: {error}");
    for word in words {
        assert!(text.contains(word), "{word:?} is not in {error}");
    }
}
