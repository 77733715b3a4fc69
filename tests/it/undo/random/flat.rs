//! Shapes with one table.

use super::run::try_out;
use super::shape::{Node, Shape};
use super::types::TYPES;

#[test]
fn every_type_under_an_integer_key() {
    try_out(&Shape {
        schema: "create table items (code integer primary key, TYPES, import_id uuid, seen integer default 7,
                     generated integer generated always as (amount * 2) stored)",
        types: TYPES.len(),
        ..Shape::PLAIN
    });
}

#[test]
fn a_serial_id_with_a_text_key_and_times() {
    try_out(&Shape {
        schema: "create table items (id serial primary key, code text not null unique, TYPES, import_id uuid,
                     second_id bigint generated always as identity, created_at timestamptz, updated_at timestamp)",
        target: "columns.created_at.now = 'insert'\ncolumns.updated_at.now = 'change'",
        ..Shape::PLAIN
    });
}

#[test]
fn tenants() {
    try_out(&Shape {
        schema: "create table items (tenant integer, code integer, TYPES, import_id uuid, primary key (tenant, code));
                 insert into items (tenant, code, amount) select 3, n, n from generate_series(1, 12) n",
        target: "params = ['tenant']\ncolumns.tenant.param = 'tenant'",
        params: &["&param.tenant=1", "&param.tenant=2"],
        ..Shape::PLAIN
    });
}

#[test]
fn appends_with_no_key_in_the_file() {
    try_out(&Shape {
        schema: "create table items (id bigint generated always as identity primary key, code integer, TYPES,
                     import_id uuid)",
        modes: &["append", "append", "remove"],
        reaches: &["items insert", "items delete"],
        ..Shape::PLAIN
    });
}

#[test]
fn a_trigger_that_rewrites_rows_under_a_key_that_ignores_case() {
    try_out(&Shape {
        schema: "create table items (code citext primary key, name text, slug text, TYPES, import_id uuid);
                 create function tidy() returns trigger language plpgsql as $$ begin
                     new.name := upper(new.name); new.slug := concat(lower(new.name), '-', new.amount); return new;
                 end $$;
                 create trigger tidy before insert or update on items for each row execute function tidy()",
        root: Node {
            fields: &[
                ("code", &["a", "A", "b", "B", "c", "C", "d", "e", "f", "g", "h"]),
                ("name", &["ada", "ADA", "bo", ""]),
            ],
            children: &[],
        },
        ..Shape::PLAIN
    });
}

#[test]
fn soft_deletes_under_a_partial_index() {
    try_out(&Shape {
        schema: "create table items (id serial primary key, code text not null, TYPES, import_id uuid,
                     deleted_at timestamptz);
                 create unique index on items (code) where deleted_at is null",
        target: "key = ['code']\nsoft_delete = 'deleted_at'",
        ..Shape::PLAIN
    });
}

#[test]
fn partitions() {
    try_out(&Shape {
        schema:
            "create table items (code integer primary key, TYPES, import_id uuid) partition by range (code);
                 create table low partition of items for values from (1) to (6);
                 create table high partition of items for values from (6) to (12)",
        ..Shape::PLAIN
    });
}
