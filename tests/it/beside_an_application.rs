//! An application writes the same rows between two of an import's statements.

use longshore_tests::{Import, Stack, assert_counts, assert_failed, until};

use crate::scene::Scene;
use crate::undo::changes;
use crate::watch::until_blocked;

const SCHEMA: &str = "
    create table orders (id integer primary key, shop text not null default 'ours', note text);
    create table lines (id serial primary key, order_id integer not null references orders on delete cascade,
                        sku text, amount integer, unique (order_id, sku));";
const FLAT: &str = "table = 'orders'\ncolumns.shop = { value = 'ours' }\n";
const NESTED: &str = "table = 'orders'\ncolumns.shop = { value = 'ours' }\nchildren.lines.table = 'lines'\n";
const ORDERS: &str = "select * from orders order by id";
const LINES: &str = "select order_id, sku, amount from lines order by 1, id";
/// Options, and words of the statement before which the application writes.
const AT_UPDATE: (&str, &str) = ("", "UPDATE \"public\"");
const AT_DELETE: (&str, &str) = ("journal=false", "DELETE FROM \"public\"");

impl Scene {
    fn new(rows: &str, target: &str) -> Self {
        Self::on(&format!("{SCHEMA}{rows}"), target)
    }

    /// The import finds `doomed`, which is then deleted, and the row that `heir` inserts takes its slot.
    fn load_with_slot_reused(
        &self,
        file: &str,
        (options, before): (&str, &str),
        (table, doomed): (&str, &str),
        heir: &str,
    ) -> Import {
        let slot = self.stack.rows(&format!("select ctid from {table} where {doomed}"));
        // Older than the import's transaction, or that would keep the slot from being freed.
        let mut application = self.stack.session();
        application.sql(&format!("begin; delete from {table} where {doomed}"));
        self.load(options, file, before, |stack| {
            application.sql("commit");
            until("the slot is taken again", || {
                stack.sql(&format!("vacuum (index_cleanup on, truncate off) {table}"));
                let is_taken =
                    application.sql(&format!("begin; {heir} returning ctid"))[0][0].as_ref() == slot.first();
                application.sql(if is_taken { "commit" } else { "rollback" });
                is_taken
            });
        })
    }
}

#[test]
fn an_update_spares_the_row_with_another_key_that_took_its_slot() {
    let scene = Scene::new("insert into orders values (1), (2)", "table = 'orders'");
    let heir = "insert into orders values (9, 'ours', 'theirs')";
    let import = scene.load_with_slot_reused("id,note\n1,new\n", AT_UPDATE, ("orders", "id = 1"), heir);
    assert_counts(&import, &[("inserted", 1)]);
    assert_eq!(scene.stack.rows(ORDERS), ["1|ours|new", "2|ours|NULL", "9|ours|theirs"]);
}

#[test]
fn the_journal_has_nothing_of_the_row_that_took_the_slot_before_the_old_values_were_read() {
    let scene = Scene::new("insert into orders values (1), (2)", FLAT);
    let (at_read, heir) = (("", "WHERE t.ctid = ANY"), "insert into orders values (9, 'other', 'secret')");
    let import = scene.load_with_slot_reused("id,note\n1,new\n", at_read, ("orders", "id = 1"), heir);
    assert_counts(&import, &[("inserted", 1)]);
    let changes = changes::get(&scene.stack, &import, "").text();
    assert!(changes.contains("new") && !changes.contains("secret"), "{changes}");
    assert_eq!(scene.stack.rows(ORDERS), ["1|ours|new", "2|ours|NULL", "9|other|secret"]);
}

#[test]
fn the_journal_has_the_row_that_took_the_slot_and_the_key_after_the_old_values_were_read() {
    let scene = Scene::new("insert into orders values (1, 'ours', 'first'), (2, 'ours', null)", FLAT);
    let heir = "insert into orders values (1, 'ours', 'second')";
    let import = scene.load_with_slot_reused("id,note\n1,new\n", AT_UPDATE, ("orders", "id = 1"), heir);
    assert_counts(&import, &[("updated", 1)]);
    let changes = changes::get(&scene.stack, &import, "").text();
    assert!(changes.contains("second") && !changes.contains("first"), "{changes}");
}

#[test]
fn an_update_spares_another_tenants_row_that_took_its_slot_and_its_key() {
    let scene = Scene::new("insert into orders values (1), (2)", FLAT);
    let heir = "insert into orders values (1, 'theirs')";
    let import = scene.load_with_slot_reused("id,note\n1,new\n2,\n", AT_UPDATE, ("orders", "id = 1"), heir);
    assert_counts(&import, &[("unchanged", 1), ("rejected", 1)]);
    assert_eq!(scene.stack.rows(ORDERS), ["1|theirs|NULL", "2|ours|NULL"]);
    let message = scene.stack.rejects(&import)[0]["message"].to_string();
    assert!(message.contains("outside the import's scope, with another shop"), "{message}");
}

const TWO_LINES: &str =
    "insert into orders values (1), (2); insert into lines (order_id, sku) values (1, 'a'), (1, 'b')";

#[test]
fn a_delete_spares_another_parents_child_that_took_its_slot() {
    let (file, heir) =
        (r#"{"id": 1, "lines": [{"sku": "b"}]}"#, "insert into lines (order_id, sku) values (2, 'z')");
    // For the journal, rows are locked and read before they are deleted.
    for moment in [AT_DELETE, ("", "FOR UPDATE OF t")] {
        let scene = Scene::new(TWO_LINES, NESTED);
        let import = scene.load_with_slot_reused(file, moment, ("lines", "sku = 'a'"), heir);
        assert_counts(&import, &[("unchanged", 1)]);
        assert_eq!(scene.stack.rows(LINES), ["1|b|NULL", "2|z|NULL"]);
    }
}

#[test]
fn a_child_that_is_matched_by_position_spares_the_sibling_that_took_its_slot() {
    let scene = Scene::new(TWO_LINES, NESTED);
    let file = r#"{"id": 1, "lines": [{"amount": 1}, {"amount": 2}]}"#;
    let heir = "insert into lines (order_id, sku) values (1, 'z')";
    scene.load_with_slot_reused(file, AT_UPDATE, ("lines", "sku = 'a'"), heir);
    assert_eq!(scene.stack.rows(LINES), ["1|b|1", "1|z|2"]);
}

#[test]
fn children_are_not_written_under_a_parent_that_has_passed_to_another_tenant() {
    let scene = Scene::new(TWO_LINES, NESTED);
    let file = "{\"id\": 1, \"lines\": [{\"sku\": \"c\"}]}\n{\"id\": 2}";
    let import = scene.load("", file, "FROM \"public\".\"lines\"", |stack| {
        stack.sql(
            "delete from orders where id = 1;
             insert into orders values (1, 'theirs'); insert into lines (order_id, sku) values (1, 'z')",
        );
    });
    assert_counts(&import, &[("unchanged", 1), ("rejected", 1)]);
    assert_eq!(scene.stack.rows(LINES), ["1|z|NULL"]);
}

#[test]
fn a_child_that_the_file_names_is_never_taken_for_absent() {
    let scene = Scene::new(TWO_LINES, NESTED);
    let file = r#"{"id": 1, "lines": [{"sku": "c"}]}"#;
    scene.load("", file, "OFFSET 0", |stack| {
        stack.sql("insert into lines (order_id, sku, amount) values (1, 'c', 5)");
    });
    assert_eq!(scene.stack.rows(LINES), ["1|c|5"]);
}

#[test]
fn a_mirror_is_held_to_the_rows_that_it_really_deletes() {
    for (options, before) in [AT_DELETE, ("", "DECLARE longshore_doomed")] {
        let scene = Scene::new("insert into orders values (1), (2)", FLAT);
        let import =
            scene.load(&format!("mode=mirror&max_deletes=1&{options}"), "id\n1\n", before, |stack| {
                stack.sql("insert into orders select generate_series(3, 10)");
            });
        assert_failed(&import, &["delete 9 of 10", "max_deletes"]);
        assert_eq!(scene.stack.count("orders"), 10);
    }
}

/// A mirror that lacks order 1 meets the application's open transaction.
fn mirror_behind(rows: &str, open: &str) -> (Stack, Import) {
    let Scene { stack, proxy: _proxy } = Scene::new(&format!("{TWO_LINES}; {rows}"), NESTED);
    let mut application = stack.session();
    application.sql(&format!("begin; {open}"));
    let id = stack.submit("target=t&mode=mirror", r#"{"id": 2}"#);
    until_blocked(&stack, 1);
    application.sql("commit");
    let import = stack.wait(&id);
    (stack, import)
}

#[test]
fn a_mirror_leaves_the_children_of_a_row_that_has_just_left_its_scope() {
    let (stack, import) = mirror_behind("", "update orders set shop = 'theirs' where id = 1");
    assert_counts(&import, &[("unchanged", 1)]);
    assert_eq!(stack.rows(LINES), ["1|a|NULL", "1|b|NULL"]);
}

#[test]
fn a_mirror_spares_a_row_that_has_just_been_given_one_of_the_files_keys() {
    let Scene { stack, proxy: _proxy } =
        Scene::new("insert into orders values (1, 'ours', 'kept'), (2, 'ours', '')", FLAT);
    let mut application = stack.session();
    application.sql("begin; update orders set id = 9 where id = 1");
    let id = stack.submit("target=t&mode=mirror", "id\n2\n9\n");
    until_blocked(&stack, 1);
    application.sql("commit");
    assert_counts(&stack.wait(&id), &[("unchanged", 2)]);
    assert_eq!(stack.rows(ORDERS), ["2|ours|", "9|ours|kept"]);
}

#[test]
fn children_that_an_application_rewrites_under_their_parents_lock_are_not_doubled() {
    let no_index = "insert into orders values (1); alter table lines drop constraint lines_order_id_sku_key";
    let Scene { stack, proxy: _proxy } = Scene::new(no_index, NESTED);
    let mut application = stack.session();
    application.sql(
        "begin; select from orders for update; insert into lines (order_id, sku) values (1, 'a'), (1, 'z')",
    );
    let id = stack.submit("target=t", r#"{"id": 1, "lines": [{"sku": "a"}]}"#);
    until_blocked(&stack, 1);
    application.sql("commit");
    assert_counts(&stack.wait(&id), &[("updated", 1)]);
    assert_eq!(stack.rows(LINES), ["1|a|NULL"]);
}

#[test]
fn a_mirror_takes_along_a_child_that_has_just_been_added() {
    let no_cascade =
        "alter table lines drop constraint lines_order_id_fkey, add foreign key (order_id) references orders";
    let (stack, import) = mirror_behind(no_cascade, "insert into lines (order_id, sku) values (1, 'c')");
    assert_counts(&import, &[("unchanged", 1)]);
    assert_eq!(import["tables"]["public.lines"]["deleted"], 3);
    assert_eq!(stack.rows(ORDERS), ["2|ours|NULL"]);
}
