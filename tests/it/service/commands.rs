//! `list`, `results`, `token`, and `import --idempotency-key`.

use longshore_tests::{Stack, assert_counts};
use serde_json::{Value, json};

use crate::{PEOPLE, people};

#[test]
fn a_key_imports_once_and_the_import_is_listed_with_its_results() {
    let stack = Stack::start("create table notes (id serial primary key, text text unique)");
    stack.file("a\u{1b}.csv", "text\nfirst\nsecond\n");
    let import = [
        "import",
        "a\u{1b}.csv",
        "--table",
        "notes",
        "--returning",
        "id",
        "--idempotency-key",
        "k",
        "--json",
    ];
    let [first, again] = [(); 2].map(|()| stack.cli(&import).assert_code(0).json());
    assert_counts(&again, &[("inserted", 2)]);
    assert_eq!(stack.cli(&["list", "--json"]).json()["items"], json!([first]));

    let id = first["id"].as_str().unwrap();
    let listed = stack.cli(&["list", "--status", "completed", "--search", ".CSV"]).assert_code(0).stdout;
    assert!(listed.contains(id) && listed.contains(r"a\u{1b}.csv"), "{listed}");
    assert_eq!(stack.cli(&["list", "--status", "failed"]).assert_code(0).stdout, "");

    let results = stack.cli(&["results", id, "--json"]).assert_code(0).stdout;
    let id_of = |line| serde_json::from_str::<Value>(line).unwrap()["values"]["id"].to_string();
    assert_eq!(
        results.lines().map(id_of).collect::<Vec<_>>(),
        stack.rows("select id from notes order by text")
    );
}

#[test]
fn a_token_is_made_used_listed_and_revoked() {
    let stack = Stack::start(PEOPLE);
    stack.target("people", "name = 'people'\ntable = 'people'");
    stack.file("people.csv", people(1));
    let made =
        stack.cli(&["token", "create", "app", "--target", "people", "--expires-in", "2h"]).assert_code(0);
    let token = made.stdout.trim();
    let import = || stack.cli(&["import", "people.csv", "--target", "people", "--token", token, "--json"]);
    assert_eq!(import().assert_code(0).json()["client"], "app");

    let listed = stack.cli(&["token", "list", "--json"]).assert_code(0).json();
    assert!(listed["items"][0]["expires_at"].is_string(), "{listed}");
    let id = listed["items"][0]["id"].as_str().unwrap();
    let table = stack.cli(&["token", "list"]).assert_code(0).stdout;
    assert!(table.contains(id) && !table.contains(token), "{table}");
    stack.cli(&["token", "revoke", id]).assert_code(0);
    assert!(import().assert_code(1).stderr.contains("revoked"));
}
