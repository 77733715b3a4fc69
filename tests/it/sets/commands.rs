//! Sets from the command line, with a server and with none, and over AMQP.

use longshore_tests::{Stack, assert_counts, unzip};
use serde_json::json;

use super::{FILES, SHOP, SIZES, shop};
use crate::in_process::{command, run};
use crate::service::requester::{self, Requester};
use crate::undo::asking::id;

#[test]
fn a_folder_or_several_paths_need_no_server() {
    let stack = Stack::migrated(SHOP);
    std::fs::create_dir(stack.store().with_file_name("export")).unwrap();
    for (name, text) in FILES.into_iter().chain([(".DS_Store", "\0")]) {
        stack.file(&format!("export/{name}"), text);
    }
    let summary = run(&stack, "import export --schema public").assert_code(0).text();
    assert!(
        summary.lines().any(|line| line.contains("lines.csv") && line.contains("3 inserted")),
        "{summary}"
    );
    assert_eq!(stack.rows(SIZES), ["2|2|2|3"]);

    stack.file("users.csv", "id,email\n3,c@x\n4,nobody\n");
    let import = run(&stack, "import export/orders.csv users.csv --schema public --json").json();
    assert_counts(&import, &[("inserted", 1), ("unchanged", 2), ("rejected", 1)]);
    let archive =
        unzip(&command(&stack, &format!("rejects {} --format zip", id(&import))).output().unwrap().stdout);
    assert!(
        matches!(&archive[..], [(name, text)] if name == "users.csv" && text.contains("nobody")),
        "{archive:?}"
    );
}

#[test]
fn a_drafted_set_applies_and_imports_its_archive() {
    // These tables' names have no letter that a target's name may have, or the same ones.
    let odd = ["города", "страны", "é", "e"];
    let tables = odd.map(|name| format!("create table {name} (id integer primary key);")).concat();
    let stack = Stack::start(&format!("{SHOP}{tables}"));
    let names = odd.map(|name| format!("{name}.csv"));
    let mut files = vec![("users-2.csv", "id,email\n3,c@x\n"), ("readme.txt", "Hello")];
    files.extend(names.iter().map(|name| (name.as_str(), "id\n1\n")));
    stack.file("export.zip", shop(&files));
    let draft = stack.cli(&["target", "init", "--from", "export.zip"]).assert_code(0).stdout;
    stack.file("export.toml", &draft);
    stack.cli(&["target", "apply", "export.toml"]).assert_code(0);
    assert_counts(
        &stack.cli(&["import", "export.zip", "--target", "export", "--json"]).json(),
        &[("inserted", 14)],
    );
    assert_eq!(odd.map(|table| stack.count(table)), [1; 4]);
    stack.file("twice.toml", "name = 'a'\ntable = 'users'\n---\nname = 'a'\ntable = 'orders'\n");
    assert!(stack.cli(&["target", "apply", "twice.toml"]).stderr.contains("a name of its own"));
}

#[test]
fn a_request_takes_a_set_from_the_inbox() {
    let (stack, inbox) = requester::start(&[]);
    stack.sql(SHOP);
    std::fs::create_dir(inbox.join("admin")).unwrap();
    std::fs::write(inbox.join("admin/export.zip"), shop(&[])).unwrap();
    let reply = Requester::admin(&stack).ask("1", json!({"schema": "public", "source": "export.zip"}));
    assert_counts(&stack.wait(id(&reply)), &[("inserted", 9)]);
}
