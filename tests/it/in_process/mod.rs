//! Commands that have a database URL and nothing else.

mod commands;
mod neighbours;
mod originals;
mod stopping;

use std::path::PathBuf;
use std::process::Command;

use longshore_tests::{Outcome, Process, Stack, until_some};
use serde_json::Value;

const IMPORT: &str = "import a.csv --table people --json";
/// Chunks commit in order, so a gate at `new.id = 21` lets exactly 20 records land.
const IN_TENS: &str = "import a.csv --table people --json --chunk-records 10 --concurrency 1";

fn home(stack: &Stack) -> PathBuf {
    stack.store().with_file_name("home")
}

pub fn command(stack: &Stack, line: &str) -> Command {
    let mut command = stack.command(&line.split(' ').collect::<Vec<_>>());
    command.env_clear().env("HOME", home(stack));
    command.env("LONGSHORE_DATABASE_URL", stack.servers.product_url(&stack.name).as_str());
    command
}

pub fn run(stack: &Stack, line: &str) -> Outcome {
    Outcome::of(command(stack, line), b"")
}

/// The process, and its import's id.
fn start(stack: &Stack, line: &str) -> (Process, String) {
    let process = stack.launch("command", command(stack, line));
    let id = until_some("the import is accepted", || {
        let log = process.log();
        Some(log.strip_prefix("Following import ")?.split_once('\n')?.0.to_owned())
    });
    (process, id)
}

fn status(stack: &Stack, id: &str) -> Value {
    run(stack, &format!("status {id} --json")).assert_code(0).json()
}

/// One column of the import's row. Unlike a command, this ends nothing.
fn stored(stack: &Stack, id: &str, column: &str) -> String {
    stack.rows(&format!("select {column} from longshore.imports where id = '{id}'")).remove(0)
}

#[track_caller]
fn assert_exit(process: &Process, code: i32) {
    assert_eq!(process.until_exit().code(), Some(code), "{}", process.log());
}
