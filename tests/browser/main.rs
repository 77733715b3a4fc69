//! The dashboard in real browsers. Run them with `deploy/local/test --test browser`.

#![allow(clippy::unwrap_used, reason = "a helper's panic fails its test")]

mod access;
mod browser;
mod changes;
mod connection;
mod embedded;
mod firefox;
mod fixing;
mod follow_example;
mod list;
mod mapping;
mod new_import;
mod one_import;
mod presentation;
mod proxy;
mod rejects;
mod repeats;
mod screenshot;
mod sets;
mod system;
mod targets;
mod undo;

use longshore_tests::{ADMIN_TOKEN, Response, Stack};
use serde_json::Value;

use self::browser::Browser;

const ALL_ROLES: &str = "ingest,consumer,coordinator";
const PEOPLE: &str = "create table people
    (id integer primary key, name text, age integer check (age >= 0), team text, import_id uuid);";
const TARGET: &str = "name = 'people'\ntable = 'people'\ncolumns.import_id = { import_id = true }";
/// Chunks of ten, committed in file order.
const IN_TENS: &str = "table=people&chunk_records=10&concurrency=1";

const ITEMS: &str = "
    create table items (id serial primary key, sku text not null unique, name text, price numeric(8, 2));
    create table reviews (id serial primary key, item_id integer references items on delete cascade, body text);
    insert into items (sku, name, price) values ('A', 'apple', 1), ('B', 'bean', 2), ('C', 'corn', 3), ('D', 'date', 4);
    insert into reviews (item_id, body) values (4, 'sweet'), (4, 'dry');";
/// For `ITEMS`: it changes A, clears B's name, lacks D and adds E.
const FEED: &str = "sku,name,price\nA,apple,1.50\nB,,2\nC,corn,3\nE,egg,5\n";

/// A file of good records for `PEOPLE`, with ids from 1.
fn people(count: u64) -> String {
    let records: Vec<_> = (1..=count).map(|id| format!("{id},Person {id},{}\n", id % 90)).collect();
    format!("id,name,age\n{}", records.concat())
}

/// The dashboard at a route such as `/new`, signed in with this token.
fn sign_in(stack: &Stack, token: &str, route: &str) -> Browser {
    let page = Browser::open(stack, &format!("{}/#{route}", stack.url().unwrap()));
    page.fill("Token", token);
    page.press("Sign in");
    page.see("header", "Sign out");
    page
}

fn as_admin(stack: &Stack, route: &str) -> Browser {
    sign_in(stack, ADMIN_TOKEN, route)
}

/// New import, with a file chosen for this table.
fn with_table(stack: &Stack, table: &str, name: &str, content: impl AsRef<[u8]>) -> Browser {
    let page = as_admin(stack, "/new");
    page.choose("Target", "/table");
    page.fill("Table", table);
    page.attach("Choose a file", &stack.file(name, content));
    page
}

/// Gives the token's id and its secret.
fn create_token(stack: &Stack, request: &Value) -> [String; 2] {
    let request = stack
        .request("POST", "/v1/tokens")
        .header("content-type", "application/json")
        .body(request.to_string());
    let token = Response::to(request).assert_status(201).json();
    ["id", "token"].map(|name| token[name].as_str().unwrap().to_owned())
}
