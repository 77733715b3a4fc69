//! An application writes the same rows between two statements of an import or of its undo.

use longshore_tests::{Import, Stack, assert_counts, until};

use super::{assert_reasons, changes, undo};
use crate::scene::Scene;
use crate::undo::asking::id;
use crate::watch::{post, until_blocked};

const SCHEMA: &str = "
    create table items (id int primary key, name text); insert into items select n, 'old' from generate_series(1, 2000) n;
    create table notes (id serial primary key, item_id int references items on delete cascade, body text);
    insert into notes (item_id, body) values (1, 'old')";
const BY_TEXT: &str = "
    create table items (id text primary key, name text);
    insert into items values ('c', 'old c'), ('b', 'same'), ('a', 'old a'), ('d', 'old d')";
const AT_READ: &str = "WHERE t.ctid = ANY";

fn scene() -> Scene {
    Scene::on(SCHEMA, "table = 'items'")
}

fn file(ids: impl Iterator<Item = u32>, name: &str) -> String {
    ids.fold("id,name\n".to_owned(), |file, id| format!("{file}{id},{name}\n"))
}

/// `write` stays uncommitted until what `start` begins is waiting for it.
fn while_waiting(stack: &Stack, write: &str, start: impl FnOnce() -> String) -> Import {
    let mut application = stack.session();
    application.sql(&format!("begin; {write}"));
    let id = start();
    until_blocked(stack, 1);
    application.sql("commit");
    stack.wait(&id)
}

fn ask_undo(stack: &Stack, import: &Import) -> String {
    id(&post(stack, id(import), "undo").assert_status(202).json()).to_owned()
}

#[test]
fn the_old_value_is_the_one_that_the_update_replaced() {
    // Many changed rows are read as they are found, and a few by the update itself.
    for last in [2000, 2] {
        let scene = scene();
        let import = scene.load("", &file(1..=last, "new"), "UPDATE \"public\"", |stack| {
            stack.sql("update items set name = 'meanwhile' where id = 1");
        });
        assert_eq!(changes(&scene.stack, &import, "limit=1"), ["update 2 {name:meanwhile} {name:new}"]);
        let submit = || scene.stack.submit("target=t", file(1..=last, "newer"));
        let import = while_waiting(&scene.stack, "update items set name = 'waited for' where id = 1", submit);
        assert_eq!(changes(&scene.stack, &import, "limit=1"), ["update 2 {name:waited for} {name:newer}"]);
    }
}

#[test]
fn old_values_that_are_read_by_address_are_each_rows_own_and_the_latest() {
    let write = "update items set name = 'meanwhile' where id = 'a'";
    for (before, write, old) in [
        (AT_READ, "select", "old a"),
        (AT_READ, write, "meanwhile"),
        ("UPDATE \"public\"", write, "meanwhile"),
    ] {
        let scene = Scene::on(BY_TEXT, "table = 'items'");
        let import =
            scene.load("", "id,name\na,1\nb,same\nc,3\nd,4\n", before, |stack| drop(stack.sql(write)));
        assert_eq!(
            changes(&scene.stack, &import, ""),
            [
                format!("update 2 {{name:{old}}} {{name:1}}"),
                "update 4 {name:old c} {name:3}".to_owned(),
                "update 5 {name:old d} {name:4}".to_owned()
            ]
        );
    }
}

#[test]
fn an_old_value_that_was_read_by_address_gives_way_to_a_write_that_the_update_waited_for() {
    let scene = Scene::on(BY_TEXT, "table = 'items'");
    let submit = || scene.stack.submit("target=t", "id,name\na,1\n");
    let import = while_waiting(&scene.stack, "update items set name = 'waited for' where id = 'a'", submit);
    assert_eq!(changes(&scene.stack, &import, ""), ["update 2 {name:waited for} {name:1}"]);
}

#[test]
fn a_table_that_has_just_come_to_inherit_does_not_lend_its_values_to_the_row_at_the_same_address() {
    let scene = Scene::on(BY_TEXT, "table = 'items'");
    let import = scene.load("", "id,name\nc,1\nz,2\n", "AS verdict", |stack| {
        stack.sql("create table heir () inherits (items); insert into heir values ('z', 'old z')");
    });
    assert_eq!(
        changes(&scene.stack, &import, ""),
        ["update 2 {name:old c} {name:1}", "update 3 {name:old z} {name:2}"]
    );
}

#[test]
fn a_cascade_is_journaled_as_it_was_when_it_was_deleted() {
    for write in
        ["update notes set body = 'late'", "delete from notes; insert into notes values (1, 1, 'late')"]
    {
        let stack = Stack::start(SCHEMA);
        let import =
            while_waiting(&stack, write, || stack.submit("table=items&mode=mirror", file(2..=2000, "old")));
        assert_counts(&undo(&stack, &import), &[("updated", 1)]);
        assert_eq!(stack.rows("select * from notes"), ["1|1|late"]);
    }
}

#[test]
fn a_mirror_deletes_a_row_that_changed_after_it_was_listed_unless_it_left_the_scope() {
    let scene = Scene::on(SCHEMA, "table = 'items'\ncolumns.name = { value = 'old' }");
    let ids = (3..=2000).fold("id\n".to_owned(), |file, id| format!("{file}{id}\n"));
    let import = scene.load("mode=mirror", &ids, "FETCH", |stack| {
        stack
            .sql("update items set name = 'theirs' where id = 1; update items set name = 'old' where id = 2");
    });
    assert_eq!(changes(&scene.stack, &import, ""), ["delete null {id:2,name:old} null"]);
    assert_eq!(scene.stack.rows("select name, body from items, notes where items.id < 3"), ["theirs|old"]);
}

#[test]
fn a_mirror_deletes_a_row_that_got_another_id_after_it_was_listed() {
    let stack = Stack::start(SCHEMA);
    let mirror = || stack.submit("table=items&mode=mirror", file(1..=1998, "old"));
    let import = while_waiting(&stack, "update items set id = 7000 where id = 2000", mirror);
    assert_eq!(
        changes(&stack, &import, ""),
        ["delete null {id:1999,name:old} null", "delete null {id:7000,name:old} null"]
    );
    assert_eq!(stack.count("items"), 1998);
}

#[test]
fn an_undo_sees_an_edit_that_it_had_to_wait_for() {
    let stack = Stack::start(
        "create table items (id int primary key, name text, seen int); insert into items values (1, 'old'), (2, 'old')",
    );
    let import = stack.load("table=items", file(1..=4, "new"));
    let write =
        "update items set name = 'theirs' where id in (1, 3); update items set seen = 1 where id in (2, 4)";
    let undone = while_waiting(&stack, write, || ask_undo(&stack, &import));
    assert_counts(&undone, &[("updated", 2), ("rejected", 2)]);
    assert_eq!(stack.rows("select * from items order by id"), ["1|theirs|NULL", "2|old|1", "3|theirs|NULL"]);

    stack.sql("update items set name = 'new' where id = 3");
    let undone =
        while_waiting(&stack, "update items set seen = 5 where id = 3", || ask_undo(&stack, &import));
    assert_eq!(changes(&stack, &undone, ""), ["delete null {id:3,name:new,seen:5} null"]);
}

#[test]
fn an_undo_spares_a_row_that_is_referred_to_while_it_runs() {
    let Scene { stack, proxy } = scene();
    let import = stack.load("target=t", file(2001..=2001, "new"));
    let undone =
        while_waiting(&stack, "insert into notes (item_id) values (2001)", || ask_undo(&stack, &import));
    assert_reasons(&stack, &undone, &[&["referenced", "public.notes"]]);

    stack.sql("delete from notes");
    proxy.hold("DELETE FROM \"public\"");
    let id = ask_undo(&stack, &import);
    until("the delete is on its way", || proxy.is_holding());
    let late = stack.session().try_sql("set lock_timeout = 1; insert into notes (item_id) values (2001)");
    assert!(late.is_err(), "the row was not locked between the check and the delete");
    proxy.release();
    assert_counts(&stack.wait(&id), &[("updated", 1)]);
}
