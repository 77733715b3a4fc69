//! Black-box tests, a module for each topic. Run them with `deploy/local/test`.

#![allow(clippy::unwrap_used, reason = "a helper's panic fails its test")]

mod api;
mod arrays;
mod atomic;
mod bad_files;
mod beside_an_application;
mod cases;
mod chaos;
mod cli;
mod comparison;
mod control;
mod cuts;
mod deaths;
mod deferred;
mod events;
mod failpoints;
mod feeds;
mod files;
mod formats;
mod frozen_broker;
mod gentle;
mod harness;
mod in_process;
mod keys;
mod manual;
mod many_refusals;
mod nested;
mod operating;
mod options;
mod ordering;
mod outages;
mod prescan;
mod ranges;
mod recovery;
mod retention;
mod scene;
mod schemas;
mod service;
mod services;
mod sets;
mod stuck;
mod targets;
mod terminal;
mod timeouts;
mod types;
mod undo;
mod unusual_tables;
mod upgrade;
mod values;
mod versions;
mod waiting;
mod watch;

const PEOPLE: &str = "create table people (id integer primary key, name text, age integer check (age >= 0));";
const ALL_PEOPLE: &str = "select * from people order by id";

/// A file of good records for `PEOPLE`, with ids from 1.
fn people(count: u64) -> String {
    (1..=count).fold("id,name,age\n".to_owned(), |file, id| file + &format!("{id},Person {id},{}\n", id % 90))
}
