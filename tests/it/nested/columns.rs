//! Where values come from, and what a file may set.

use longshore_tests::{assert_counts, assert_failed};
use serde_json::json;

use super::{faults, ndjson, with_target};

#[test]
fn every_source_fills_its_column() {
    let stack = with_target(
        "create table notes (id integer primary key, copy text, city text, first text, owner integer,
             origin text, since date, place integer, batch uuid, short text)",
        "table = 'notes'\nparams = ['owner']\nignore = ['junk']\n[columns]
         id = { from = 'Ref' }\ncopy = { from = 'Ref' }
         city = { from = '/at/city' }\nfirst = { from = '/at/a~1b/0' }
         owner = { param = 'owner' }\norigin = { value = \"it's\" }\nsince = { value = 2026-01-02 }
         place = { ordinal = true }\nbatch = { import_id = true }\nshort = { truncate_bytes = 4 }",
    );
    let file = ndjson(&[
        json!({"Ref": 5, "at": {"city": "Oslo", "a/b": ["x", "y"]}, "short": "abcé", "junk": [1]}),
        json!({"Ref": 6, "short": "abé"}),
    ]);
    let first = stack.load("target=t&param.owner=07&chunk_records=1", &file);
    assert_eq!(
        stack.rows("select id, copy, city, first, owner, origin, since, place, short from notes order by id"),
        ["5|5|Oslo|x|7|it's|2026-01-02|1|abc", "6|6|NULL|NULL|7|it's|2026-01-02|2|abé"]
    );
    assert!(first["warnings"][0]["message"].as_str().unwrap().contains("short: 1"), "{first}");

    let second = stack.load("target=t&param.owner=7", file.replace("Oslo", "Bergen"));
    assert_counts(&second, &[("updated", 1), ("unchanged", 1)]);
    assert_eq!(stack.rows("select distinct batch from notes"), [first["id"].as_str().unwrap()]);
}

#[test]
fn a_file_sets_only_writable_columns() {
    let stack = with_target(
        "create table users (email text primary key, name text, admin boolean default false)",
        "table = 'users'\nkey = ['email']\nwritable = ['name']",
    );
    let file = "email,name,admin\na@example.com,A,true\n";
    assert_failed(&stack.load("target=t", file), &["admin", "not writable"]);
    stack.upload("target=t&map.admin=name", file).assert_problem(400, &["admin"]);
    let json = ndjson(&[json!({"email": "b@example.com", "Admin": true}), json!({"email": "c@example.com"})]);
    assert_eq!(faults(&stack, &stack.load("target=t", json)), ["1 unknown_field Admin"]);
    assert_counts(&stack.load("target=t&unknown_columns=ignore", file), &[("inserted", 1)]);
    assert_eq!(stack.rows("table users order by 1"), ["a@example.com|A|f", "c@example.com|NULL|f"]);
}

#[test]
fn a_column_named_in_capitals_is_the_same_column_throughout() {
    let stack = with_target(
        "create table users (email text primary key, name text, admin boolean default false)",
        "table = 'users'\nkey = ['email']\nwritable = []\ncolumns.NAME.from = 'Full name'",
    );
    let file = "email,Full name\na@example.com,A\n";
    assert_counts(&stack.load("target=t", file), &[("inserted", 1)]);
    assert_eq!(stack.rows("table users"), ["a@example.com|A|f"]);
    stack.upload("target=t&map.ADMIN=email", file).assert_problem(400, &["not writable"]);
}

#[test]
fn a_date_param_is_never_guessed_at() {
    const OPTIONS: &str = "timezone=Asia/Seoul&date_order=dmy";
    let stack = with_target(
        "create table sales (day date, at timestamptz, n integer)",
        "table = 'sales'\nparams = ['day', 'at']\ncolumns.day.param = 'day'\ncolumns.at.param = 'at'",
    );
    let query = |day: &str, at: &str| format!("target=t&param.day={day}&param.at={at}&{OPTIONS}");
    for day in ["01/02/2024", "24-01-02", "2024-01-02T10:00"] {
        stack.upload(&query(day, "2024-01-02"), "n\n1\n").assert_problem(400, &[day]);
    }
    stack.upload(&query("2024-01-02", "01/02/2024"), "n\n1\n").assert_problem(400, &["01/02/2024"]);
    // No option has a say, or a client could move the scope that its token pins.
    stack.load(&query("2024-01-02", "2024-01-02T09:00"), "n\n1\n");
    assert_eq!(
        stack.rows("select day, at at time zone 'UTC' from sales"),
        ["2024-01-02|2024-01-02 09:00:00"]
    );
}

#[test]
fn a_param_scopes_every_match_update_and_delete() {
    let stack = with_target(
        "create table docs (id serial primary key, owner integer, code text unique, body text);
         insert into docs (owner, code, body) values (1, 'a', 'mine'), (1, 'b', 'mine'), (2, 'c', 'theirs');",
        "table = 'docs'\nparams = ['owner']\ncolumns.owner.param = 'owner'",
    );
    stack.upload("target=t", "code\na\n").assert_problem(400, &["owner"]);
    stack.upload("target=t&param.owner=me", "code\na\n").assert_problem(400, &["me"]);
    assert_failed(&stack.load("target=t&param.owner=1", "code,owner\na,2\n"), &["owner"]);
    assert_failed(&stack.load("target=t&param.owner=1", "id,code\n3,z\n"), &["id", "not writable"]);

    let import = stack.load("target=t&param.owner=1&mode=mirror", "code,body\na,new\nc,new\n");
    assert_eq!(faults(&stack, &import), ["2 unique code"]);
    assert_eq!(stack.rows("select owner, code, body from docs order by code"), ["1|a|new", "2|c|theirs"]);
}
