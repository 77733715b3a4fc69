//! Imports that can keep no journal run as ever, and say why there is no undo.

use longshore_tests::{Stack, assert_counts};

use super::{assert_reasons, assert_reversible, undo, warnings};
use crate::scene::assert_rows;
use crate::service::roles::WithRole;
use crate::undo::asking::assert_not_undoable;

#[test]
fn tables_whose_rows_cannot_be_found_again_have_no_journal() {
    let stack = Stack::start(
        "create table keyless (id int); create table nullable (id int unique, name text);
         create table ruled (id int primary key); create rule noted as on insert to ruled do also notify ruled;
         create table elder (id int primary key); create table heir () inherits (elder);
         create table coded (id int primary key, code text unique); insert into coded values (1, 'a');
         create table users (code text references coded (code) on update set null)",
    );
    for (table, file, words) in [
        ("keyless", "id\n1\n", "no unique key"),
        ("nullable&mode=append", "name\na\n", "NULL in its unique key"),
        ("ruled", "id\n1\n", "has rules"),
        ("elder", "id\n1\n", "inherit"),
        ("coded", "id,code\n1,b\n", "clears other rows"),
    ] {
        let import = stack.load(&format!("table={table}"), file);
        assert_counts(&import, &[(if table == "coded" { "updated" } else { "inserted" }, 1)]);
        assert_not_undoable(&stack, &import, "no_journal", &[words]);
    }
}

#[test]
fn a_change_that_foreign_keys_carry_on_as_a_null_keeps_none_and_warns() {
    let stack = Stack::start(
        "create table owners (id int primary key); insert into owners values (1), (2);
         create table items (id int primary key, code text unique, tag text unique,
                             owner int unique references owners on delete set null);
         create table uses (id int primary key, code text references items (code) on update cascade,
                            tag text unique references items (tag) on update cascade,
                            owner int references items (owner) on update cascade);
         create table notes (id int primary key, tag text references uses (tag) on update set null);
         insert into items values (1, 'a', 'a', 2); insert into uses values (1, 'a', 'a', 2); insert into notes values (1, 'a')",
    );
    assert_reversible(&stack, &["items", "uses"], 1, || stack.load("table=items", "id,code\n1,b\n"));
    for (table, file, column) in [
        ("items", "id,code\n1,\n", "code"),
        ("items", "id,tag\n1,b\n", "tag"),
        ("owners&mode=mirror", "id\n1\n", "owner"),
    ] {
        assert!(warnings(&stack.load(&format!("table={table}&dry_run=true"), file)).contains(&"no_journal"));
        let import = stack.load(&format!("table={table}"), file);
        assert_not_undoable(&stack, &import, "no_journal", &[&format!("when {column} of public.items")]);
    }
}

#[test]
fn a_foreign_key_to_a_generated_column_counts_for_those_that_it_is_made_of() {
    let stack = Stack::start(
        "create table t (id int primary key, name text, note text, code text generated always as (upper(name)) stored unique);
         create table uses (id int primary key, code text); insert into t values (1, 'a'), (2, 'c')",
    );
    let earlier = stack.load("table=t", "id,name\n1,b\n");
    stack.sql("alter table uses add foreign key (code) references t (code) on update set null; insert into uses values (1, 'B')");
    assert_reasons(&stack, &undo(&stack, &earlier), &[&["referenced", "public.uses"]]);
    assert_reversible(&stack, &["t", "uses"], 1, || stack.load("table=t", "id,note\n1,new\n"));
    assert_not_undoable(
        &stack,
        &stack.load("table=t", "id,name\n1,d\n"),
        "no_journal",
        &["when name of public.t"],
    );
}

#[test]
fn a_keyless_table_costs_the_journal_only_if_a_cascade_reaches_it() {
    let stack = Stack::start(
        "create table items (id int primary key); insert into items values (1), (2), (3);
         create table log (item_id int references items on delete cascade); insert into log values (2), (2)",
    );
    assert_reversible(&stack, &["items"], 1, || stack.load("table=items&mode=mirror", "id\n1\n2\n"));
    let import = stack.load("table=items&mode=mirror", "id\n1\n");
    assert_rows(&import, "log", [0, 0, 2]);
    assert_not_undoable(&stack, &import, "no_journal", &["public.log has no unique key"]);
}

#[test]
fn a_row_that_takes_too_much_with_it_is_still_deleted() {
    let stack = Stack::start(
        "create table items (id int primary key); insert into items values (1), (2);
         create table docs (id int primary key, item_id int references items on delete cascade, body text);
         insert into docs select n, 2, repeat('x', 1 << 22) from generate_series(1, 9) n",
    );
    let import = stack.load("table=items&mode=mirror", "id\n1\n");
    assert_rows(&import, "docs", [0, 0, 9]);
    assert_not_undoable(&stack, &import, "no_journal", &["32 MiB"]);
}

fn with_role(schema: &str, target: &str) -> WithRole {
    let stack = WithRole::start(schema);
    stack.target("t", &stack.toml(target));
    stack
}

#[test]
fn a_role_that_may_write_but_not_read_keeps_none() {
    let stack = with_role(
        "create table t (id int primary key); grant insert on t to $role",
        "options.mode = 'append'",
    );
    let import = stack.load("target=t", "id\n1\n");
    assert_counts(&import, &[("inserted", 1)]);
    assert_not_undoable(&stack, &import, "no_journal", &["may not read table public.t"]);

    stack.run(
        "grant select on t to $role; alter table t enable row level security;
         create policy adds on t for insert with check (id < 9); create policy sees on t for select using (id < 4)",
    );
    let readable = stack.load("target=t", "id\n2\n9\n");
    assert_counts(&readable, &[("inserted", 1), ("rejected", 1)]);
    assert_eq!(readable["undoable"], true);
    let unreadable = stack.load("target=t", "id\n3\n5\n");
    assert_counts(&unreadable, &[("inserted", 2)]);
    assert_not_undoable(&stack, &unreadable, "no_journal", &["policy"]);
}

const HIDDEN: &str = "
    create table t (id int primary key); insert into t values (1), (2), (3); grant all on t to $role;
    create table notes (id int primary key, t_id int references t on delete cascade, is_shown bool);
    insert into notes values (1, 2, false), (2, 3, true);
    grant all on notes to $role; alter table notes enable row level security; create policy shown on notes using (is_shown)";

#[test]
fn a_cascade_into_rows_that_a_policy_hides_is_counted_and_keeps_none() {
    let stack = with_role(HIDDEN, "");
    assert_reversible(&stack, &["t", "notes"], 1, || stack.load("target=t&mode=mirror", "id\n1\n2\n"));
    let import = stack.load("target=t&mode=mirror", "id\n1\n");
    assert_rows(&import, "notes", [0, 0, 1]);
    assert_not_undoable(&stack, &import, "no_journal", &["public.notes", "could not read"]);
}

#[test]
fn taking_an_update_back_clears_no_row_that_it_cannot_see() {
    let stack = with_role(
        "create table t (id int primary key, code text unique); insert into t values (1, null), (2, 'b'), (3, null);
         grant all on t to $role; create table uses (code text references t (code) on update cascade)",
        "",
    );
    let import = stack.load("target=t", "id,code\n1,A\n2,B\n3,C\n");
    stack.sql("insert into uses values ('A'), ('B')");
    assert_reasons(&stack, &undo(&stack, &import), &[&["referenced", "id = 1", "public.uses"]]);
    assert_eq!(stack.rows("select code from uses order by code collate \"C\""), ["A", "b"]);
}

#[test]
fn an_undo_does_not_cascade_into_rows_that_it_cannot_see() {
    for hiding in ["select", "revoke all on notes from $role"] {
        let stack = with_role(&format!("{HIDDEN}; {hiding}"), "");
        let import = stack.load("target=t", "id\n4\n5\n6\n");
        stack.sql("insert into notes values (3, 5, false)");
        assert_reasons(&stack, &undo(&stack, &import), &[&["referenced", "id = 5", "public.notes"]]);
        assert_eq!((stack.count("t"), stack.count("notes")), (4, 3));
    }
}

#[test]
fn a_role_that_may_not_update_still_keeps_one_and_can_undo() {
    let stack = with_role(
        "create table t (id int generated always as identity primary key, name text unique);
         grant select, insert, delete on t to $role; insert into t (name) values ('a')",
        "options.mode = 'insert'",
    );
    assert_reversible(&stack, &["t"], 1, || stack.load("target=t", "name\na\nb\n"));
}
