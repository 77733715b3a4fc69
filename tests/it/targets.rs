//! Targets, by route and by command.

use longshore_tests::{Response, Stack, assert_counts};
use serde_json::json;

use crate::{ALL_PEOPLE, PEOPLE, people};

const STAFF: &str = "name = 'staff'\ntable = 'people'\n";

#[test]
fn a_target_is_stored_replaced_and_deleted() {
    let stack = Stack::start(PEOPLE);
    stack.target("staff", STAFF);
    let first = stack.load("target=staff", people(1));
    assert_eq!((&first["target"], &first["target_version"]), (&json!("staff"), &json!(1)));

    let replacement = json!({"name": "staff", "table": "people", "ignore": ["shoe"]});
    Response::to(stack.request("PUT", "/v1/targets/staff").json(&replacement)).assert_status(200);
    assert_eq!(stack.get("/v1/targets/staff").json()["ignore"], json!(["shoe"]));
    assert_eq!(stack.load("target=staff", people(1))["target_version"], 2);

    assert!(matches!(Response::to(stack.request("DELETE", "/v1/targets/staff")).status, 200 | 204));
    stack.get("/v1/targets/staff").assert_problem(404, &["staff"]);
    stack.upload("target=staff", people(1)).assert_problem(404, &["staff"]);
    assert_eq!(stack.import(first["id"].as_str().unwrap())["status"], "completed");
}

#[test]
fn a_wrong_target_is_refused_with_what_is_wrong() {
    let stack = Stack::start(PEOPLE);
    stack.put_target("staff", "name = 'staff'\ntable = 'peeple'").assert_problem(422, &["peeple"]);
    for (extra, word) in [
        ("key = ['name']", "unique"),
        ("key = ['badge']", "badge"),
        ("ignroe = ['x']", "ignroe"),
        ("[columns]\nshoe = { from = 'Shoe' }", "shoe"),
        ("[options]\nmax_reject = 1", "max_reject"),
    ] {
        stack.put_target("staff", &format!("{STAFF}{extra}")).assert_problem(422, &[word]);
    }
    stack.get("/v1/targets/staff").assert_problem(404, &[]);
}

#[test]
fn a_target_gives_the_key_the_fields_and_default_options() {
    let stack =
        Stack::start("create table users (id serial primary key, email text unique, name text unique)");
    stack.target(
        "users",
        "name = 'users'\ntable = 'users'\nkey = ['name']\nignore = ['Notes']\n\
         [options]\nmode = 'insert'\n[columns]\nemail = { from = 'Contact' }",
    );
    let file = |email| format!("name,Contact,Notes\nAda,{email},whatever\n");
    assert_counts(&stack.load("target=users", file("a@example.com")), &[("inserted", 1)]);
    assert_counts(&stack.load("target=users", file("b@example.com")), &[("skipped", 1)]);
    assert_counts(&stack.load("target=users&mode=upsert", file("c@example.com")), &[("updated", 1)]);
    assert_eq!(stack.rows("table users"), ["1|c@example.com|Ada"]);
}

#[test]
fn an_import_keeps_the_version_that_it_started_with() {
    let stack = Stack::migrated(PEOPLE);
    stack.serve("ingest,coordinator", &[]);
    stack.target("staff", STAFF);
    let id = stack.submit("target=staff", people(1));
    stack.target("staff", &format!("{STAFF}ignore = ['name']"));
    stack.serve("consumer", &[]);
    assert_eq!(stack.wait(&id)["target_version"], 1);
    assert_eq!(stack.rows(ALL_PEOPLE), ["1|Person 1|1"]);
}

#[test]
fn a_drafted_target_applies_and_is_listed_shown_and_deleted() {
    let stack = Stack::start(PEOPLE);
    stack.file("a.csv", people(2));
    let draft = stack.cli(&["target", "init", "people"]).assert_code(0).stdout;
    assert!(draft.contains('#') && draft.contains("age"), "{draft}");
    stack.file("people.toml", draft);
    stack.cli(&["target", "apply", "people.toml"]).assert_code(0);
    stack.cli(&["import", "a.csv", "--target", "people"]).assert_code(0);
    assert_eq!(stack.count("people"), 2);

    assert!(stack.cli(&["target", "list"]).assert_code(0).stdout.contains("people"));
    stack.file("shown.toml", stack.cli(&["target", "show", "people"]).assert_code(0).stdout);
    stack.cli(&["target", "delete", "people"]).assert_code(0);
    stack.cli(&["target", "show", "people"]).assert_code(1);
    stack.cli(&["target", "apply", "shown.toml"]).assert_code(0);
}

#[test]
fn a_draft_from_a_file_names_the_fields_that_match_nothing() {
    let stack = Stack::start(PEOPLE);
    stack.file("a.csv", "ID,Name,Shoe Size\n1,Ada,38\n");
    let draft = stack.cli(&["target", "init", "people", "--from", "a.csv"]).assert_code(0).stdout;
    assert!(draft.contains("Shoe Size"), "{draft}");
    stack.file("people.toml", draft);
    stack.cli(&["target", "apply", "people.toml"]).assert_code(0);
}
