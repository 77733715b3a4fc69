//! A real Firefox, driven by its own protocol, Marionette. Debian has no geckodriver.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::Command;

use longshore_tests::{PATIENCE, Stack, until_some};
use serde_json::{Value, json};
use tempfile::TempDir;

/// With no names resolved, nothing but the test's servers can be reached.
const PREFERENCES: &str = r#"user_pref("marionette.port", 0); user_pref("network.dns.disabled", true);
    user_pref("network.proxy.type", 0); user_pref("fission.autostart", false);"#;

pub struct Firefox {
    stream: BufReader<TcpStream>,
    _home: TempDir,
}

impl Firefox {
    pub fn open(stack: &Stack, url: &str) -> Self {
        let home = tempfile::tempdir().unwrap();
        std::fs::write(home.path().join("user.js"), PREFERENCES).unwrap();
        let mut command = Command::new("firefox");
        command
            .args(["--headless", "--marionette", "--no-remote", "--profile"])
            .arg(home.path())
            .env("HOME", home.path());
        stack.launch("firefox", command);
        let port = || {
            std::fs::read_to_string(home.path().join("MarionetteActivePort")).ok()?.trim().parse::<u16>().ok()
        };
        let stream = TcpStream::connect(("127.0.0.1", until_some("Firefox listens", port))).unwrap();
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        let mut firefox = Self { stream: BufReader::new(stream), _home: home };
        firefox.receive();
        firefox.call("NewSession", &json!({})).unwrap();
        firefox.call("Navigate", &json!({"url": url})).unwrap();
        firefox
    }

    /// A message is its length, a colon, and JSON.
    fn receive(&mut self) -> Value {
        let mut length = Vec::new();
        self.stream.read_until(b':', &mut length).unwrap();
        let length = String::from_utf8_lossy(&length).trim_end_matches(':').parse().unwrap();
        serde_json::from_reader((&mut self.stream).take(length)).unwrap()
    }

    fn call(&mut self, command: &str, parameters: &Value) -> Result<Value, Value> {
        let message = json!([0, 1, format!("WebDriver:{command}"), parameters]).to_string();
        write!(self.stream.get_mut(), "{}:{message}", message.len()).unwrap();
        let mut answer = self.receive();
        if answer[2].is_null() { Ok(answer[3].take()) } else { Err(answer[2].take()) }
    }

    /// Waits until an element is there and takes the command.
    #[track_caller]
    fn with(&mut self, path: &str, command: &str, text: &str) {
        until_some(&format!("{path} takes {command}"), || {
            let found = self.call("FindElement", &json!({"using": "xpath", "value": path})).ok()?;
            let id = found["value"].as_object()?.values().next()?.clone();
            self.call(command, &json!({"id": id, "text": text})).ok()
        });
    }

    #[track_caller]
    pub fn see(&mut self, text: &str) {
        self.with(&format!("//main[contains(., '{text}')]"), "GetElementTagName", "");
    }

    #[track_caller]
    pub fn press(&mut self, label: &str) {
        self.with(
            &format!("//*[self::button or self::a][. = '{label}'][not(@aria-disabled)]"),
            "ElementClick",
            "",
        );
    }

    /// For a file, its path.
    #[track_caller]
    pub fn fill(&mut self, label: &str, text: &str) {
        self.with(&field(label), "ElementSendKeys", text);
    }

    #[track_caller]
    pub fn choose(&mut self, label: &str, value: &str) {
        self.with(&format!("{}/option[@value = '{value}']", field(label)), "ElementClick", "");
    }
}

fn field(label: &str) -> String {
    format!("//*[@id = //label[. = '{label}']/@for]")
}
