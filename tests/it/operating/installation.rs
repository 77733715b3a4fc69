//! What an installed binary offers before it has any server: its version, help, completions and health check.

use std::process::Command;

use longshore_tests::{Outcome, Servers, Stack, until};
use serde_json::Value;

const SHELLS: [&str; 5] = ["bash", "zsh", "fish", "elvish", "powershell"];

/// The help of this command, and of all below it.
fn all_help(stack: &Stack, path: &[&str], env: &[(String, &str)]) -> String {
    let mut command = stack.command(&[path, &["--help"]].concat());
    command.envs(env.iter().cloned());
    let help = Outcome::of(command, b"").assert_code(0).stdout;
    let listed = help.lines().skip_while(|line| *line != "Commands:").take_while(|line| !line.is_empty());
    let names = listed.filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
    let names = names.filter(|name| !["", "help"].contains(name));
    let below: String = names.map(|name| all_help(stack, &[path, &[name]].concat(), env)).collect();
    help + &below
}

#[test]
fn the_version_is_the_packages() {
    let printed = Stack::on(Servers::shared()).cli(&["--version"]).assert_code(0).stdout;
    assert_eq!(printed, concat!("longshore ", env!("CARGO_PKG_VERSION"), "\n"));
}

#[test]
fn cargo_finds_one_binary_to_install() {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["metadata", "--no-deps", "--offline", "--format-version=1"]);
    cargo.current_dir(env!("CARGO_MANIFEST_DIR"));
    let metadata = Outcome::of(cargo, b"").assert_code(0).json();
    let binaries = |package: &Value| {
        let targets = package["targets"].as_array().unwrap().iter();
        let binaries = targets.filter(|target| target["kind"][0] == "bin");
        binaries.map(|target| [package["name"].clone(), target["name"].clone()]).collect::<Vec<_>>()
    };
    let all: Vec<_> = metadata["packages"].as_array().unwrap().iter().flat_map(binaries).collect();
    assert_eq!(all, [["longshore", "longshore"]]);
}

#[test]
fn bash_completes_commands_flags_and_values() {
    let stack = Stack::on(Servers::shared());
    let script = stack.file("longshore.bash", stack.cli(&["completions", "bash"]).assert_code(0).stdout);
    // As bash does at a tab: it calls whichever function is registered for the command.
    let tab = r#"source "$0" && [[ $(complete -p longshore) =~ -F\ ([^ ]+) ]] || exit 1
        COMP_WORDS=(longshore "$@") COMP_CWORD=$#
        "${BASH_REMATCH[1]}" longshore "${COMP_WORDS[$#]}" "${COMP_WORDS[$# - 1]}"
        echo "${COMPREPLY[*]}""#;
    for (typed, offered) in [
        ("imp", "import"),
        ("target ap", "apply"),
        ("import a.csv --max-re", "--max-rejects"),
        ("serve --role coo", "coordinator"),
    ] {
        let mut bash = Command::new("bash");
        bash.args(["-c", tab]).arg(&script).args(typed.split(' '));
        assert_eq!(Outcome::of(bash, b"").assert_code(0).text().trim(), offered, "{typed}");
    }
}

#[test]
fn help_and_completions_show_no_secret_from_the_environment() {
    let stack = Stack::on(Servers::shared());
    let help = all_help(&stack, &[], &[]);
    assert!(help.contains("Usage: longshore token revoke"), "{help}");
    let names = help.split(|c: char| !c.is_ascii_uppercase() && c != '_');
    let secret = names.filter(|name| name.ends_with("_URL") || name.ends_with("_TOKEN"));
    let env: Vec<_> = secret.map(|name| (name.to_owned(), "hunter2")).collect();
    assert!(env.iter().any(|(name, _)| name == "LONGSHORE_ADMIN_TOKEN"));

    assert!(!all_help(&stack, &[], &env).contains("hunter2"));
    for shell in SHELLS {
        let mut command = stack.command(&["completions", shell]);
        command.envs(env.iter().cloned());
        let script = Outcome::of(command, b"").assert_code(0).text();
        assert!(script.contains("max-rejects") && !script.contains("hunter2"), "{shell}");
    }
}

#[test]
fn completions_for_an_unknown_shell_name_the_known_ones() {
    let refusal = Stack::on(Servers::shared()).cli(&["completions", "csh"]).assert_code(2).stderr;
    assert!(SHELLS.iter().all(|shell| refusal.contains(shell)), "{refusal}");
}

#[test]
fn ready_says_whether_a_process_can_work() {
    let stack = Stack::migrated("");
    let consumer = stack.serve("consumer", &[]);
    let listen = consumer.url().replace("http://127.0.0.1", "0.0.0.0");
    let ready = || stack.cli(&["ready", "--listen", &listen]);
    ready().assert_code(0);

    stack.sql("alter table longshore.processes rename to gone");
    until("it is not ready", || ready().code == Some(1));
    assert!(ready().stderr.contains("the database is out of reach"));

    consumer.signal("STOP");
    assert!(ready().assert_code(1).stderr.contains("no answer"));
}
