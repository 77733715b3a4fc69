//! Running a command as a person at a terminal would.

use std::process::Command;

use longshore_tests::Outcome;

/// Runs it under `script`, so `stdout` is the screen. `tail` follows it in the shell.
pub fn on_terminal(command: &Command, tail: &str, typed: &str) -> Outcome {
    let words = std::iter::once(command.get_program()).chain(command.get_args());
    let line: String = words.map(|word| format!("'{}' ", word.display())).collect();
    let mut script = Command::new("script");
    script.args(["-qec", &(line + tail), "/dev/null"]).current_dir(command.get_current_dir().unwrap());
    script.env_clear().envs(command.get_envs().filter_map(|(name, value)| Some((name, value?))));
    let outcome = Outcome::of(script, typed.as_bytes());
    Outcome { stdout: outcome.stdout.replace("\r\n", "\n"), ..outcome }
}
