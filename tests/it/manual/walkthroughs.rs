//! The pages that a new user types along with.

use longshore_tests::{Outcome, Servers, Stack, assert_counts, until};
use serde_json::Value;

use super::{Page, run, shell};
use crate::PEOPLE;
use crate::terminal::on_terminal;

/// The stack's settings stand in for the example addresses.
fn without_exports(script: &str) -> String {
    script.lines().filter(|line| !line.starts_with("export ")).collect::<Vec<_>>().join("\n")
}

fn with_address(stack: &Stack, script: &str) -> String {
    script.replace("http://127.0.0.1:7480", &stack.url().unwrap())
}

/// The commands of a console block, and what it shows of their output. An ellipsis stands for anything.
fn typed_and_shown(block: &str) -> (String, Vec<&str>) {
    let (typed, shown): (Vec<_>, Vec<_>) = block.lines().partition(|line| line.starts_with("$ "));
    let typed: Vec<_> =
        typed.iter().map(|line| &line[2..]).filter(|line| !line.starts_with("cargo ")).collect();
    let parts = shown.into_iter().flat_map(|line| line.split("01a2af2a-…")).flat_map(|part| part.split('…'));
    (without_exports(&typed.join("\n")), parts.collect())
}

#[track_caller]
fn assert_in_turn(printed: &str, parts: &[&str]) {
    parts.iter().fold(printed, |rest, part| {
        rest.split_once(part).unwrap_or_else(|| panic!("{part:?} is not next in:\n{printed}")).1
    });
}

#[test]
fn the_readmes_first_commands_print_what_is_shown() {
    let stack = Stack::on(Servers::shared());
    let laptop = |script: &str| {
        let mut shell = shell(&stack, script);
        shell
            .env_remove("LONGSHORE_AMQP_URL")
            .env_remove("LONGSHORE_ADMIN_TOKEN")
            .env_remove("LONGSHORE_STORE_URL");
        shell.env("HOME", stack.store());
        shell
    };
    let readme = Page::read("README.md");
    let (typed, shown) = typed_and_shown(readme.blocks("console")[0]);
    let printed = Outcome::of(laptop(&typed), b"").assert_code(3).text();
    assert_in_turn(&printed, &shown);
    assert_eq!(stack.count("airports"), 10);
    assert!(stack.store().join(".local/state/longshore").is_dir());

    let id = printed.split_once("longshore undo ").unwrap().1.split_whitespace().next().unwrap();
    let (typed, shown) = typed_and_shown(readme.blocks("console")[1]);
    let screen = on_terminal(&laptop(&typed.replace("01a2af2a-…", id)), "", "y\n").assert_code(0).stdout;
    assert_in_turn(&screen, &shown);
    assert_eq!(stack.count("airports"), 0);
}

#[test]
fn an_operator_starts_a_server_and_imports_with_curl() {
    let stack = Stack::on(Servers::shared());
    let page = Page::read("docs/operations.md");
    run(&stack, "psql -q $LONGSHORE_DATABASE_URL -f examples/airports/schema.sql").assert_code(0);
    // With exec, the process that the stack stops is the server.
    let start = without_exports(page.block("sh", "longshore migrate"))
        .replace("longshore serve", "exec longshore serve");
    stack.launch("ingest", shell(&stack, &start)).url();

    let listed = run(&stack, &with_address(&stack, page.block("sh", "curl"))).assert_code(0);
    assert_eq!(listed.stdout.matches("airports.csv").count(), 2, "{listed:?}");
    until("the airports land", || stack.count("airports") == 10);
}

#[test]
fn the_guide_builds_a_target_step_by_step() {
    let stack = Stack::start("");
    let guide = Page::read("docs/targets-guide.md");
    let [root, children, lookup, finalize] = guide.blocks("toml")[..] else { panic!("not four steps") };
    let [schema, dry_run, import, flat, take_back] = guide.blocks("sh")[..] else {
        panic!("not five scripts")
    };
    let step = |target: &str, script: &str| {
        run(&stack, &format!("cd examples/workouts\ncat >mine.toml <<'END'\n{target}END\n{script}"))
            .assert_code(0)
    };
    run(&stack, schema).assert_code(0);

    assert!(step(root, dry_run).text().contains("3 inserted"));
    assert_eq!(stack.count("sessions"), 0);

    let whole = [&root.replace("ignore = [\"exercises\"]\n", finalize), children, lookup].concat();
    step(&whole, import);
    assert_eq!(["sessions", "session_exercises", "sets"].map(|table| stack.count(table)), [3, 5, 7]);
    assert_eq!(stack.rows("table user_stats"), ["7|7|1"]);
    assert!(step(&whole, import).text().contains("3 unchanged"));

    step(&whole, flat);
    assert_eq!(stack.count("sessions where user_id = 8"), 2);
    let id = stack.rows("select distinct import_id from sessions where user_id = 7").remove(0);
    step(&whole, &take_back.replace("IMPORT_ID", &id));
    assert_eq!(stack.count(&format!("sessions where import_id = '{id}'")), 0);
    assert_eq!(stack.count("sessions where user_id = 7"), 3, "the mirror brings them back");
}

#[test]
fn rejects_are_saved_fixed_and_imported_again() {
    let stack = Stack::start(PEOPLE);
    let import = stack.load("table=people", "id,name,age\n1,Ada,36\n2,Bob,old\n");
    let save = Page::read("docs/rejects.md")
        .block("sh", "longshore rejects")
        .replace("ID", import["id"].as_str().unwrap());
    let saved = run(&stack, &format!("{save}cat rejects.csv")).assert_code(0).stdout;
    assert_counts(&stack.load("table=people", saved.replacen("old", "70", 1)), &[("inserted", 1)]);
}

#[test]
fn a_token_is_made_with_curl() {
    let stack = Stack::start("create table contacts (tenant text, email text, primary key (tenant, email))");
    let target =
        "name = 'contacts'\ntable = 'contacts'\nparams = ['tenant']\ncolumns.tenant.param = 'tenant'";
    stack.target("contacts", target);
    let script = with_address(&stack, Page::read("docs/security.md").block("sh", "/v1/tokens"));
    let made: Value = run(&stack, &script).assert_code(0).json();
    let token = made["token"].as_str().unwrap();

    stack.file("contacts.csv", "email\nada@example.com\n");
    stack.cli(&["import", "contacts.csv", "--target", "contacts", "--token", token]).assert_code(0);
    assert_eq!(stack.rows("table contacts"), ["acme|ada@example.com"]);
}

#[test]
fn completions_are_saved_where_each_shell_looks() {
    let stack = Stack::on(Servers::shared());
    let save = Page::read("docs/install.md").block("sh", "completions").to_owned();
    let found =
        run(&stack, &format!("HOME=$PWD\n{save}grep -rl dry-run .local .zfunc .config")).assert_code(0);
    assert_eq!(found.stdout.lines().count(), 3, "{found:?}");
}
