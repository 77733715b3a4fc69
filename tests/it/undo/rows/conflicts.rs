//! Rows that others have written since the import.

use longshore_tests::{Stack, assert_counts, assert_failed};

use super::{assert_reasons, assert_reversible, changes, contents, undo};
use crate::scene::with_target;
use crate::undo::asking::follow;

const ITEMS: &str = "
    create table items (id serial primary key, sku text not null unique, name text, price numeric(8,2), seen int default 0);
    insert into items (sku, name, price) values ('A', 'apple', 1), ('B', 'bean', 2), ('C', 'corn', 3);";
const ROWS: &str = "select sku, name, price, seen from items order by id";

#[test]
fn an_update_is_taken_back_only_if_every_changed_cell_is_as_it_wrote() {
    let stack = Stack::start(ITEMS);
    let import = stack.load("table=items", "sku,name,price\nA,apple,10\nB,beet,20\nC,cob,30\n");
    stack.sql(
        "update items set name = 'theirs' where sku = 'A'; update items set name = 'bean' where sku = 'B';
         update items set name = 'corn', price = 3 where sku = 'C'",
    );
    let undone = undo(&stack, &import);
    assert_counts(&undone, &[("updated", 1), ("unchanged", 1), ("rejected", 1)]);
    assert_reasons(&stack, &undone, &[&["changed_since", "public.items with sku = \"B\"", "in name."]]);
    assert_eq!(stack.rejected_lines(&undone), [3]);
    assert_eq!(stack.rows(ROWS), ["A|theirs|1.00|0", "B|bean|20.00|0", "C|corn|3.00|0"]);
}

#[test]
fn an_update_is_not_taken_back_in_another_row_that_has_got_its_id() {
    let stack = Stack::start(ITEMS);
    let import = stack.load("table=items", "sku,price\nA,10\nB,20\n");
    stack.sql("truncate items restart identity; insert into items (sku, price) values ('X', 10), ('Y', 2)");
    assert_reasons(&stack, &undo(&stack, &import), &[&["changed_since", "in sku."], &["in sku, price."]]);
    assert_eq!(stack.rows("select sku, price from items order by id"), ["X|10.00", "Y|2.00"]);
}

#[test]
fn a_row_is_left_if_a_trigger_would_put_something_else_back() {
    let stack = Stack::start(&format!(
        "{ITEMS} alter table items add at timestamptz;
         create function seal() returns trigger language plpgsql as $$ begin
             if new.name is distinct from old.name then new.name := 'sealed ' || new.name; end if;
             if tg_op = 'INSERT' then new.id := nextval('items_id_seq'); end if;
             new.at := clock_timestamp(); return new; end $$;
         create trigger seal before insert or update on items for each row execute function seal()"
    ));
    let file = "sku,name,price,at\nA,acorn,1,2020-01-01\nB,bean,20,2020-01-01\n";
    let import = stack.load("table=items&mode=mirror", file);
    let undone = undo(&stack, &import);
    assert_reasons(
        &stack,
        &undone,
        &[&["\"C\"", "rewrite its id."], &["trigger", "\"A\"", "rewrite its name."]],
    );
    assert_eq!(stack.rows(ROWS), ["A|sealed acorn|1.00|0", "B|bean|2.00|0"]);
}

#[test]
fn an_insert_goes_unless_a_column_that_it_filled_has_changed() {
    let stack = Stack::start(ITEMS);
    let import = stack.load("table=items", "sku,price\nD,4\nE,5\nF,6\nG,7\n");
    stack.sql(
        "update items set seen = 1 where sku = 'D'; update items set sku = 'E2' where sku = 'E';
         delete from items where sku = 'F'; update items set id = 70 where sku = 'G'",
    );
    let undone = undo(&stack, &import);
    assert_counts(&undone, &[("updated", 1), ("unchanged", 1), ("rejected", 2)]);
    assert_reasons(
        &stack,
        &undone,
        &[&["changed_since", "sku = \"E\"", "in sku."], &["changed_since", "\"G\"", "in id."]],
    );
    assert_eq!(stack.rows("select sku from items where id > 3 order by 1"), ["E2", "G"]);
}

#[test]
fn a_deleted_row_does_not_come_back_over_another() {
    let stack = Stack::start(ITEMS);
    let import = stack.load("table=items&mode=mirror&max_deletes=3", "sku\nZ\n");
    stack.sql("insert into items (id, sku) values (1, 'other'), (9, 'B'); insert into items values (3, 'C', 'corn', 3, 0)");
    let undone = undo(&stack, &import);
    assert_counts(&undone, &[("updated", 1), ("unchanged", 1), ("rejected", 2)]);
    assert_reasons(
        &stack,
        &undone,
        &[&["changed_since", "\"A\"", "its id now"], &["unique", "\"B\"", "its sku now"]],
    );
    stack.sql("delete from items where id in (1, 9)");
    assert_counts(&undo(&stack, &import), &[("updated", 2), ("unchanged", 2)]);
    assert_eq!(stack.rows(ROWS), ["A|apple|1.00|0", "B|bean|2.00|0", "C|corn|3.00|0"]);
}

#[test]
fn a_second_undo_leaves_what_the_first_took_back_even_if_it_is_written_again() {
    let stack = Stack::start(ITEMS);
    let import = stack.load("table=items", "sku,price\nA,10\nB,20\n");
    stack.sql("update items set price = 21 where sku = 'B'");
    assert_counts(&undo(&stack, &import), &[("updated", 1), ("rejected", 1)]);
    stack.sql("update items set price = id * 10 where sku in ('A', 'B')");
    assert_counts(&undo(&stack, &import), &[("updated", 1), ("unchanged", 1)]);
    assert_eq!(stack.rows("select price from items order by id"), ["10.00", "2.00", "3.00"]);
}

#[test]
fn past_max_rejects_an_undo_changes_nothing() {
    let stack = Stack::start(ITEMS);
    let import = stack.load("table=items", "sku,price\nA,10\nB,20\n");
    stack.sql("delete from items where sku = 'B'");
    let before = contents(&stack, &["items"]);
    let failed = follow(&stack, &import, "undo?max_rejects=0");
    assert_failed(&failed, &["max_rejects"]);
    assert_reasons(&stack, &failed, &[&["changed_since", "deleted since"]]);
    assert_eq!(contents(&stack, &["items"]), before);
}

#[test]
fn stamps_are_not_compared_and_come_back_only_if_untouched() {
    let schema = format!("{ITEMS} alter table items add at timestamptz default '2020-01-01Z'");
    let stack = with_target(&schema, "table = 'items'\ncolumns.at.now = 'change'");
    let import = stack.load("target=t", "sku,price\nA,10\nB,20\nD,4\n");
    stack.sql("update items set seen = 1, at = '2030-01-01Z' where sku in ('B', 'D')");
    assert_counts(&undo(&stack, &import), &[("updated", 3)]);
    assert_eq!(
        stack.rows("select price, extract(year from at) from items order by id"),
        ["1.00|2020", "2.00|2030", "3.00|2020"]
    );
}

#[test]
fn what_only_a_trigger_set_is_shown_and_restored_but_not_compared() {
    let stack = Stack::start(&format!(
        "{ITEMS} create function flag() returns trigger language plpgsql as $$ begin
             if new.sku = 'dropped' then return null; end if;
             if new.price > 5 and new.seen = 0 then new.seen := 1; end if; return new; end $$;
         create trigger flag before insert or update on items for each row execute function flag()"
    ));
    let import = stack.load("table=items", "sku,price\nA,10\ndropped,1\nB,20\nD,4\n");
    assert_counts(&import, &[("inserted", 1), ("updated", 2), ("skipped", 1)]);
    assert_eq!(changes(&stack, &import, "action=insert"), ["insert 5 null {id:5,sku:D,price:4.0}"]);
    assert_eq!(changes(&stack, &import, "limit=1"), ["update 2 {price:1.0,seen:0} {price:10.0,seen:1}"]);
    stack.sql("update items set seen = 7 where sku = 'B'");
    assert_counts(&undo(&stack, &import), &[("updated", 3)]);
    assert_eq!(stack.rows(ROWS), ["A|apple|1.00|0", "B|bean|2.00|7", "C|corn|3.00|0"]);
}

#[test]
fn a_cell_that_a_trigger_alone_changed_is_not_compared_whatever_other_records_give() {
    let stack = Stack::start(&format!(
        "{ITEMS} create function bump() returns trigger language plpgsql as
             $$ begin new.seen := old.seen + 1; return new; end $$;
         create trigger bump before update on items for each row execute function bump()"
    ));
    let file =
        r#"[{"sku": "A", "price": 10}, {"sku": "B", "price": 20, "seen": 0}, {"sku": "C", "seen": 5}]"#;
    let import = stack.load("table=items", file);
    assert_reasons(&stack, &undo(&stack, &import), &[&["trigger", "\"C\"", "rewrite its seen."]]);
    assert_eq!(stack.rows(ROWS), ["A|apple|1.00|2", "B|bean|2.00|2", "C|corn|3.00|1"]);
}

#[test]
fn a_refusal_rejects_its_record_alone() {
    let stack = Stack::start(ITEMS);
    let import = stack.load("table=items", "sku,price\nA,10\nB,20\nC,30\nD,40\n");
    stack.sql(
        "alter table items add constraint dear check (price <> 2);
         create function soften() returns trigger language plpgsql as
             $$ begin update items set seen = -1 where id = old.id; return null; end $$;
         create trigger soften before delete on items for each row execute function soften()",
    );
    let undone = undo(&stack, &import);
    assert_reasons(&stack, &undone, &[&["check", "\"B\"", "dear"], &["trigger", "\"D\"", "held back"]]);
    assert_eq!(stack.rows(ROWS), ["A|apple|1.00|0", "B|bean|20.00|0", "C|corn|3.00|0", "D|NULL|40.00|0"]);
}

#[test]
fn unique_values_that_were_handed_on_are_handed_back() {
    let stack = Stack::start(ITEMS);
    for chunk_records in [1, 10] {
        let options = format!("table=items&key=id&concurrency=1&chunk_records={chunk_records}");
        let file =
            format!("id,sku\n3,{chunk_records}\n2,{}\n", stack.rows("select sku from items where id = 3")[0]);
        assert_reversible(&stack, &["items"], 2, || stack.load(&options, file));
    }
}

const ORDERS: &str = "
    create table kinds (id serial primary key, name text);
    create table orders (id integer primary key, shop text not null, note text);
    create table lines (id serial primary key, order_id integer not null, sku text, kind_id integer, unique (order_id, sku));
    insert into orders values (1, 'ours'); insert into lines (order_id, sku) values (1, 'a'), (1, 'b');";
const NESTED: &str = "table = 'orders'\ncolumns.shop = { value = 'ours' }
    lookups.kind = { table = 'kinds', match = 'name', value = 'id', missing = 'create' }
    children.lines = { table = 'lines', parent = { order_id = 'id' }, columns.kind_id = { from = 'kind', lookup = 'kind' } }";
const ALL: &[&str] = &["orders", "lines", "kinds"];

#[test]
fn a_record_is_taken_back_with_all_its_children_or_not_at_all() {
    let stack = with_target(ORDERS, NESTED);
    let file = r#"{"id": 1, "note": "new", "lines": [{"sku": "a", "kind": "x"}, {"sku": "c", "kind": "y"}]}"#;
    let import = stack.load("target=t", file);
    stack.sql("update orders set note = 'theirs'");
    let edited = contents(&stack, ALL);
    assert_counts(&undo(&stack, &import), &[("rejected", 1)]);
    assert_eq!(contents(&stack, ALL), edited);

    stack.sql("update orders set note = 'new'; update lines set kind_id = null where sku = 'c'");
    let words = ["public.orders with id = 1", "public.lines with order_id = 1, sku = \"c\"", "in kind_id."];
    assert_reasons(&stack, &undo(&stack, &import), &[&words]);
    assert_eq!(stack.rows("select name from kinds"), ["x"], "a name goes once nothing uses it");
}

#[test]
fn children_and_names_come_back_when_an_undo_is_undone() {
    let stack = with_target(ORDERS, NESTED);
    let file = "{\"id\": 1, \"lines\": [{\"sku\": \"a\", \"kind\": \"x\"}]}\n{\"id\": 2, \"lines\": [{\"sku\": \"a\", \"kind\": \"x\"}]}";
    assert_reversible(&stack, ALL, 2, || stack.load("target=t&chunk_records=1", file));
}

#[test]
fn a_row_that_has_passed_to_another_tenant_is_left_with_its_children() {
    let stack = with_target(&format!("{ORDERS} insert into orders values (2, 'ours')"), NESTED);
    let import = stack.load("target=t", "{\"id\": 1, \"lines\": []}\n{\"id\": 2, \"note\": \"new\"}");
    stack.sql("update orders set shop = 'theirs'");
    let passed = contents(&stack, ALL);
    assert_reasons(&stack, &undo(&stack, &import), &[&["id = 1", "in shop."], &["id = 2", "in shop."]]);
    assert_eq!(contents(&stack, ALL), passed);
}

#[test]
fn a_child_holds_its_parent_even_with_no_foreign_key() {
    let stack = with_target(ORDERS, NESTED);
    let import = stack.load("target=t", r#"{"id": 2, "lines": [{"sku": "a"}]}"#);
    stack.sql("insert into lines (order_id, sku) values (2, 'theirs')");
    assert_reasons(&stack, &undo(&stack, &import), &[&["referenced", "a row of public.lines"]]);
    assert_eq!(stack.count("lines where order_id = 2"), 2);
}

#[test]
fn a_row_that_stays_holds_the_whole_chain_above_it() {
    let stack = Stack::start(
        "create table tree (id int primary key, up int references tree on delete cascade, name text)",
    );
    let import =
        stack.load("table=tree&chunk_records=2", "id,up,name\n3,2,c\n2,1,b\n1,,a\n4,1,d\n5,6,e\n6,5,f\n");
    stack.sql("update tree set name = 'theirs' where id = 3");
    assert_counts(&undo(&stack, &import), &[("updated", 3), ("rejected", 3)]);
    assert_eq!(stack.rows("select id from tree order by 1"), ["1", "2", "3"]);
}

#[test]
fn edits_are_found_among_many_rows_too() {
    let stack = Stack::start(
        "create table t (id int primary key, name text); insert into t select n, 'old' from generate_series(1, 4000) n",
    );
    let file = (1..=4000).fold("id,name\n".to_owned(), |file, n| format!("{file}{},new\n", 2 * n));
    let import = stack.load("table=t", file);
    stack.sql("update t set name = 'theirs' where id in (2, 8000); update t set name = 'new' where id = 3; insert into t values (7999, 'new')");
    assert_counts(&undo(&stack, &import), &[("updated", 3998), ("rejected", 2)]);
    assert_eq!(
        stack.rows("select * from t where name <> 'old' order by 1"),
        ["2|theirs", "3|new", "7999|new", "8000|theirs"]
    );
    assert_eq!(stack.count("t"), 4002);
}
