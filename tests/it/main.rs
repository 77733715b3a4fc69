//! Black-box tests, a module for each topic. Run them with `deploy/local/test`.

#![allow(clippy::unwrap_used, reason = "a helper's panic fails its test")]

mod api;
mod bad_files;
mod cases;
mod cli;
mod cuts;
mod events;
mod formats;
mod harness;
mod options;
mod schemas;
mod services;
mod targets;
mod values;

const PEOPLE: &str = "create table people (id integer primary key, name text, age integer check (age >= 0));";
const ALL_PEOPLE: &str = "select * from people order by id";

/// A file of good records for `PEOPLE`, with ids from 1.
fn people(count: u64) -> String {
    (1..=count).fold("id,name,age\n".to_owned(), |file, id| file + &format!("{id},Person {id},{}\n", id % 90))
}
