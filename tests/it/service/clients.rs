//! Clients with tokens, and a table that they share.

use std::io::Write;
use std::net::TcpStream;

use longshore_tests::{Response, Stack, until};
use serde_json::{Value, json};

pub const SCHEMA: &str = "create table contacts (id serial primary key, tenant text not null, email text unique, name text, import uuid)";
pub const FILE: &str = "email,name\nada@example.test,Ada\n";

/// Stores the target `contacts`, with more keys.
pub fn contacts(stack: &Stack, more: &str) {
    let toml = format!(
        "name = 'contacts'\ntable = 'contacts'\nkey = ['email']\nparams = ['tenant']\n{more}\n\
         [columns]\ntenant = {{ param = 'tenant' }}\nimport = {{ import_id = true }}"
    );
    stack.target("contacts", &toml);
}

pub fn start() -> Stack {
    let stack = Stack::start(SCHEMA);
    contacts(&stack, "");
    stack
}

pub fn id_of(response: Response) -> String {
    response.json()["id"].as_str().unwrap_or_else(|| panic!("no id: {}", response.text())).to_owned()
}

pub struct Client<'a> {
    stack: &'a Stack,
    pub id: String,
    pub token: String,
}

impl<'a> Client<'a> {
    pub fn with(stack: &'a Stack, request: Value) -> Self {
        let made = Response::to(stack.request("POST", "/v1/tokens").json(&request)).assert_status(201).json();
        let [id, token] = ["id", "token"].map(|name| made[name].as_str().unwrap().to_owned());
        Self { stack, id, token }
    }

    /// It imports into `contacts`, as the tenant of its own name.
    pub fn named(stack: &'a Stack, name: &str) -> Self {
        Self::with(stack, json!({"client": name, "targets": ["contacts"], "params": {"tenant": name}}))
    }

    /// With a token or a ticket that has just been made.
    pub fn with_token(&self, made: &Value) -> Self {
        let [id, token] = ["id", "token"].map(|name| made[name].as_str().unwrap().to_owned());
        Self { stack: self.stack, id, token }
    }

    pub fn call(&self, method: &str, path: &str) -> Response {
        self.send(method, path, None, "")
    }

    pub fn send(&self, method: &str, path: &str, key: Option<&str>, body: &str) -> Response {
        let request = self.stack.anonymous(method, path).bearer_auth(&self.token).body(body.to_owned());
        Response::to(key.into_iter().fold(request, |request, key| request.header("idempotency-key", key)))
    }

    /// `more` continues the query, as in `&mode=insert`.
    pub fn upload(&self, more: &str, key: Option<&str>, file: &str) -> Response {
        self.send("POST", &format!("/v1/imports?target=contacts{more}"), key, file)
    }

    /// Imports [`FILE`] to its end, and gives the id.
    #[track_caller]
    pub fn load(&self, more: &str) -> String {
        let id = id_of(self.upload(more, None, FILE).assert_status(202));
        assert_eq!(self.stack.wait(&id)["status"], "completed");
        id
    }

    /// Sends all of a request but its body, which is to be [`FILE`].
    pub fn send_head(&self, key: &str) -> TcpStream {
        let mut stream = TcpStream::connect(self.stack.url().unwrap().trim_start_matches("http://")).unwrap();
        let head = format!(
            "POST /v1/imports?target=contacts HTTP/1.1\r\nhost: localhost\r\nauthorization: Bearer {}\r\n\
             idempotency-key: {key}\r\ncontent-length: {}\r\n\r\n",
            self.token,
            FILE.len()
        );
        stream.write_all(head.as_bytes()).unwrap();
        stream
    }

    /// As `send_head`, and waits until the ingest wants the body.
    pub fn begin_upload(&self, key: &str) -> TcpStream {
        let stream = self.send_head(key);
        until("the upload is claimed", || self.stack.count("longshore.claims") == 1);
        stream
    }
}

/// The status with which a request is answered.
pub fn status_on(stream: &mut TcpStream) -> String {
    let mut line = [0; "HTTP/1.1 200".len()];
    std::io::Read::read_exact(stream, &mut line).unwrap();
    String::from_utf8_lossy(&line["HTTP/1.1 ".len()..]).into_owned()
}

/// Runs `work` on this many threads.
pub fn at_once<T: Send>(threads: usize, work: impl Fn() -> T + Sync) -> Vec<T> {
    std::thread::scope(|scope| {
        let threads: Vec<_> = (0..threads).map(|_| scope.spawn(&work)).collect();
        threads.into_iter().map(|thread| thread.join().unwrap()).collect()
    })
}
