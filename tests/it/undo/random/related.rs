//! Shapes whose rows refer to each other.

use super::run::try_out;
use super::shape::{Application, CODE, Node, Shape};

const SKU: (&str, &[&str]) = ("sku", &["a", "b", "c", "d"]);
const KIND: (&str, &[&str]) = ("kind", &["old", "nut", "bolt", "Bolt", "pin", "cog", "rod", "cam", ""]);
const NAME: (&str, &[&str]) = ("name", &["x", "y", "z"]);
const PARENT: (&str, &[&str]) = ("parent", &["", "", "", "", "", "1", "1", "2", "2", "3"]);

#[test]
fn children_by_key_ordinal_and_position() {
    try_out(&Shape {
        schema: "
            create table items (id serial primary key, code text not null unique, TYPES, import_id uuid);
            create table lines (id serial primary key, item_id integer not null references items,
                sku text not null, TYPES, unique (item_id, sku));
            create table parts (line_id integer references lines, position integer, name text, TYPES,
                primary key (line_id, position));
            create table notes (id serial primary key, item_id integer not null references items on delete cascade,
                name text, TYPES)",
        types: 3,
        target: "children.lines = { table = 'lines', key = ['sku'], children.parts = { table = 'parts', \
                     columns.position.ordinal = true } }
                 children.notes.table = 'notes'",
        root: Node {
            fields: &[CODE],
            children: &[
                ("lines", Node { fields: &[SKU], children: &[("parts", Node { fields: &[NAME], children: &[] })] }),
                ("notes", Node { fields: &[NAME], children: &[] }),
            ],
        },
        reaches: &["items delete", "lines update", "lines delete", "parts delete", "notes update", "notes delete"],
        ..Shape::PLAIN
    });
}

#[test]
fn lookups_that_create() {
    try_out(&Shape {
        schema: "
            create table kinds (id integer generated always as identity primary key, name text not null unique,
                created_at timestamptz);
            insert into kinds (name) values ('old');
            create table items (code integer primary key, kind_id integer references kinds, TYPES, import_id uuid);
            create table lines (item integer references items, sku text,
                kind_id integer references kinds on delete cascade, TYPES, primary key (item, sku))",
        types: 2,
        target: "columns.kind_id = { from = 'kind', lookup = 'kind' }
                 children.lines = { table = 'lines', columns.kind_id = { from = 'kind', lookup = 'kind' } }
                 [lookups.kind]
                 table = 'kinds'\nmatch = 'name'\nvalue = 'id'\nmissing = 'create'
                 create.created_at.now = 'insert'",
        root: Node { fields: &[CODE, KIND], children: &[("lines", Node { fields: &[SKU, KIND], children: &[] })] },
        reaches: &["kinds insert", "items update", "lines update"],
        ..Shape::PLAIN
    });
}

#[test]
fn soft_deletes_with_children() {
    try_out(&Shape {
        schema: "
            create table items (code integer primary key, TYPES, import_id uuid, deleted_at timestamptz,
                updated_at timestamptz);
            create table lines (id serial primary key, item integer not null references items, sku text not null,
                TYPES, is_deleted boolean not null default false, unique (item, sku))",
        types: 3,
        target: "soft_delete = 'deleted_at'\ncolumns.updated_at.now = 'change'
                 children.lines = { table = 'lines', key = ['sku'], soft_delete = 'is_deleted' }",
        root: Node { fields: &[CODE], children: &[("lines", Node { fields: &[SKU], children: &[] })] },
        reaches: &["items update", "items delete", "lines update", "lines delete"],
        ..Shape::PLAIN
    });
}

#[test]
fn foreign_keys_that_cascade_and_set_null() {
    try_out(&Shape {
        schema: "
            create table items (id serial primary key, code text not null unique, TYPES, import_id uuid);
            create table reviews (id bigint generated always as identity primary key, step integer,
                item_id integer not null references items on delete cascade,
                other_id integer references items on delete set null, stars numeric, body json);
            create table votes (review_id bigint references reviews on delete cascade, step integer, weight float8,
                primary key (review_id, step));
            create table banners (id serial primary key, step integer,
                item text references items (code) on delete set null,
                review_id bigint references reviews on delete set null)",
        application: Some(Application {
            add: "insert into reviews (step, item_id, other_id, stars, body)
                      select STEP, id, lag(id) over (order by code), 4.50, '{\"b\":  1}' from items order by code;
                  insert into votes select id, STEP, '-0' from reviews where step >= STEP - 1;
                  insert into banners (step, item, review_id)
                      select STEP, code, reviews.id from items join reviews on item_id = items.id and step = STEP",
            take_away: "delete from banners where step = STEP; delete from votes where step = STEP;
                        delete from reviews where step = STEP",
        }),
        reaches: &["items delete", "reviews delete", "reviews update", "votes delete", "banners update"],
        ..Shape::PLAIN
    });
}

#[test]
fn a_table_that_refers_to_itself_and_sets_null() {
    try_out(&Shape {
        schema:
            "create table items (code integer primary key, parent integer references items on delete set null,
                     TYPES, import_id uuid);
                 insert into items (code, parent) values (1, 2), (2, 1), (3, 3)",
        root: Node { fields: &[CODE, PARENT], children: &[] },
        ..Shape::PLAIN
    });
}

#[test]
fn a_table_that_looks_itself_up_and_cascades() {
    try_out(&Shape {
        schema: "create table items (id serial primary key, code text not null unique,
                     parent_id integer references items on delete cascade, TYPES, import_id uuid);
                 insert into items (code, parent_id) values ('1', 2), ('2', 1), ('3', 3), ('13', 1), ('14', 4)",
        target: "columns.parent_id = { from = 'parent', lookup = 'item' }
                 lookups.item = { table = 'items', match = 'code', value = 'id' }",
        root: Node { fields: &[CODE, PARENT], children: &[] },
        ..Shape::PLAIN
    });
}
