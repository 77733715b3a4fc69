//! `changes` and `undo`, and what the other commands say of them.

use std::process::Command;

use longshore_tests::{Outcome, Response, Stack, assert_counts};
use serde_json::json;

use super::changes::{FEED, ITEMS};
use crate::scene::with_target;
use crate::terminal::on_terminal;

const MIRROR: &str = "import a.csv --table items --mode mirror";
const ALL: &str = "select * from items order by id";

/// With no server running, the command has none.
fn command(stack: &Stack, line: &str) -> Command {
    stack.client_command(&line.split(' ').collect::<Vec<_>>())
}

fn run(stack: &Stack, line: &str) -> Outcome {
    Outcome::of(command(stack, line), b"")
}

#[track_caller]
fn assert_holds(text: &str, parts: &[&str]) {
    let squeezed = text.split(' ').filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ");
    parts.iter().for_each(|part| assert!(squeezed.contains(part), "{part:?} is not in:\n{text}"));
}

/// The id of a mirror of the feed, as its last line tells it.
fn mirror(stack: &Stack) -> String {
    stack.file("a.csv", FEED);
    let text = run(stack, MIRROR).assert_code(0).stdout;
    text.lines().last().unwrap().strip_prefix("To undo it: longshore undo ").expect(&text).to_owned()
}

#[test]
fn a_dry_run_shows_its_changes_only_on_a_terminal() {
    let stack = Stack::start(ITEMS);
    let new: String = (0..20).map(|n| format!("N{n},\u{1b}[2J\u{9b}{},1\n", "x".repeat(500))).collect();
    stack.file("a.csv", FEED.replace("E,egg,5\n", &new));
    let dry_run = format!("{MIRROR} --dry-run");
    let screen = on_terminal(&command(&stack, &dry_run), "", "").assert_code(0).stdout;
    let counts =
        "public.items: 20 inserted, 2 updated, 1 deleted\n name: 1 changed, 1 cleared\n price: 1 changed\n";
    let changes =
        ["22 sku=A price 1.00 1.50", "sku=B name \"bean\" NULL", "delete sku=D", r#""\u001b[2J\u{9b}xx"#];
    assert_holds(&screen, &["Dry run ", counts, "x…\n", "17 more. See them all: longshore changes "]);
    assert_holds(&screen, &changes);
    assert!(
        !screen.contains("\x1b[2J") && !screen.contains('\u{9b}') && !screen.contains("undo"),
        "{screen}"
    );
    assert!(!run(&stack, &dry_run).assert_code(0).text().contains("bean"));

    stack.target("items", "name = 'items'\ntable = 'items'");
    let request = stack.request("POST", "/v1/tokens").header("content-type", "application/json");
    let token =
        Response::to(request.body(json!({"client": "shop", "targets": ["items"]}).to_string())).json();
    let mut clients = command(&stack, "import a.csv --target items --dry-run");
    clients.env("LONGSHORE_TOKEN", token["token"].as_str().unwrap());
    let screen = on_terminal(&clients, "", "").assert_code(0).stdout;
    assert!(
        screen.contains("2 updated") && !screen.contains("bean") && !screen.contains("warning"),
        "{screen}"
    );
}

#[test]
fn changes_are_listed_summed_and_erased_with_a_server_and_without() {
    for stack in [Stack::start(ITEMS), Stack::migrated(ITEMS)] {
        let id = mirror(&stack);
        let changes = |flags: &str| command(&stack, format!("changes {id} {flags}").trim_end());
        let piped = |flags| Outcome::of(changes(flags), b"");
        let one = piped("--table items --action update --column name --limit 5").assert_code(0).json();
        assert_eq!(one["old"], json!({"name": "bean"}));
        assert_holds(&piped("--format csv").stdout, &["public.items,update,3,sku=A,price,1.00,1.50\r\n"]);
        assert_eq!(piped("--summary").json()["tables"]["public.items"]["updated"], 2);
        assert_holds(&piped("--column prise").assert_code(1).stderr, &["\"price\""]);
        piped("--erase --table items").assert_code(2);

        let screen = |flags| on_terminal(&changes(flags), "", "").assert_code(0).stdout;
        assert_holds(
            &screen(""),
            &["TABLE ACTION LINE KEY COLUMN OLD NEW\n", "items update 3 sku=A price 1.00 1.50\n"],
        );
        assert_holds(&screen("--summary"), &["name: 1 changed, 1 cleared"]);
        assert_holds(&screen("--table banners --action insert"), &["No changes."]);

        piped("--erase").assert_code(0);
        assert_holds(&piped("").assert_code(1).stderr, &["erased"]);
        assert_holds(&run(&stack, &format!("status {id}")).stdout, &["cannot be undone"]);
    }
}

#[test]
fn undo_asks_on_a_terminal_with_a_server_and_without() {
    for stack in [Stack::start(ITEMS), Stack::migrated(ITEMS)] {
        let before = stack.rows(ALL);
        let undo = command(&stack, &format!("undo {} --json", mirror(&stack)));
        let after = stack.rows(ALL);
        for typed in ["n\n", "\n", "\x04"] {
            let screen = on_terminal(&undo, "", typed).assert_code(1).stdout;
            assert_holds(
                &screen,
                &["of an undo in", "4 updated", "price 1.50 1.00", "[y/N]", "Nothing was undone."],
            );
            assert_eq!(stack.rows(ALL), after);
        }
        let output = stack.file("output", "");
        on_terminal(&undo, "> output", "Y\n").assert_code(0);
        assert_counts(&serde_json::from_slice(&std::fs::read(output).unwrap()).unwrap(), &[("updated", 4)]);
        assert_eq!(stack.rows(ALL), before);

        let undo = command(&stack, &format!("undo {} --yes", mirror(&stack)));
        assert!(!on_terminal(&undo, "", "").assert_code(0).stdout.contains("[y/N]"));
        assert_eq!(stack.rows(ALL), before);
    }
}

#[test]
fn undo_exits_as_import_does_and_says_how_to_take_back_the_rest() {
    let stack = Stack::start(ITEMS);
    let undo = format!("undo {}", mirror(&stack));
    stack.sql("update items set price = 9 where sku = 'A'");
    let edited = stack.rows(ALL);
    assert_eq!(run(&stack, &format!("{undo} --dry-run --json")).assert_code(3).json()["kind"], "dry_run");
    let strict = command(&stack, &format!("{undo} --max-rejects 0"));
    assert!(!on_terminal(&strict, "", "y\n").assert_code(1).stdout.contains("[y/N]"));
    Outcome::of(strict, b"").assert_code(1);
    assert_eq!(stack.rows(ALL), edited);

    let text = run(&stack, &undo).assert_code(3).stdout;
    assert_holds(&text, &["Undo ", "3 updated", "line 3", "price", &format!("run longshore {undo}\n")]);
    stack.sql("update items set price = 1.5 where sku = 'A'");
    run(&stack, &format!("{undo} --dry-run false")).assert_code(0);
    run(&stack, &undo).assert_code(1);
    assert_holds(
        &run(&stack, "list").stdout,
        &["KIND", " undo completed", " dry_run failed", " import completed"],
    );
}

#[test]
fn an_import_that_wrote_nothing_offers_no_undo() {
    let stack = with_target("create table t (id int primary key); insert into t values (1)", "table = 't'");
    stack.file("same.csv", "id\n1\n");
    let text = run(&stack, "import same.csv --target t").assert_code(0).stdout;
    assert!(text.ends_with("It wrote no row, so there is nothing to undo.\n"), "{text}");
}

#[test]
fn remove_takes_a_dry_run_and_retry_a_version() {
    let stack = with_target(
        "create table t (id int primary key, batch uuid)",
        "table = 't'\ncolumns.batch.import_id = true",
    );
    let dry_run = stack.submit("target=t&dry_run=true&journal=false", "id\n1\n");
    stack.wait(&dry_run);
    let retry = |version| run(&stack, &format!("retry {dry_run} --dry-run=false --target-version {version}"));
    assert_holds(&retry(2).assert_code(1).stderr, &["version"]);
    let text = retry(1).assert_code(0).stdout;
    assert!(text.ends_with("It cannot be undone: it kept no journal.\n"), "{text}");

    let remove = format!("remove {}", text.split(' ').nth(1).unwrap());
    assert_holds(
        &run(&stack, &format!("{remove} --dry-run")).assert_code(0).stdout,
        &["of a removal from t", "1 deleted"],
    );
    assert_eq!(stack.count("t"), 1);
    assert!(run(&stack, &remove).assert_code(0).stdout.starts_with("Removal "));
    assert_eq!(stack.count("t"), 0);
}
