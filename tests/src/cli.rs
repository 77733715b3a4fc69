//! Running the client commands.

use std::io::Write;
use std::process::Command;

use serde_json::Value;

use crate::waiting::PATIENCE;
use crate::{ADMIN_TOKEN, Stack, block_on};

/// How a command ended.
#[derive(Debug)]
pub struct Outcome {
    /// `None` after a signal.
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Outcome {
    /// Runs a command to its end, with `input` piped to it.
    pub fn of(command: Command, input: &[u8]) -> Self {
        let description = format!("{:?}", command.get_args().collect::<Vec<_>>());
        let (reader, mut writer) = std::io::pipe().expect("a pipe is made");
        let input = input.to_vec();
        // The command is free to exit without reading it all.
        std::thread::spawn(move || writer.write_all(&input).ok());
        let output = block_on(async {
            let mut command = tokio::process::Command::from(command);
            tokio::time::timeout(PATIENCE, command.stdin(reader).kill_on_drop(true).output()).await
        });
        let output =
            output.unwrap_or_else(|_| panic!("{description} did not end")).expect("the command starts");
        let text = |bytes| String::from_utf8(bytes).expect("the output is UTF-8");
        Self { code: output.status.code(), stdout: text(output.stdout), stderr: text(output.stderr) }
    }

    #[track_caller]
    pub fn assert_code(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{self:#?}");
        self
    }

    /// Standard output, which must be one JSON value and nothing else.
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {self:#?}"))
    }

    /// Both streams.
    pub fn text(&self) -> String {
        format!("{}{}", self.stdout, self.stderr)
    }
}

impl Stack {
    /// As `command`, and pointed at ingest, as the admin, if one runs.
    pub fn client_command(&self, args: &[&str]) -> Command {
        let mut command = self.command(args);
        if let Some(url) = self.url() {
            command.env("LONGSHORE_URL", url).env("LONGSHORE_TOKEN", ADMIN_TOKEN);
        }
        command
    }

    pub fn cli(&self, args: &[&str]) -> Outcome {
        Outcome::of(self.client_command(args), b"")
    }
}
