//! Deletes, and what foreign keys and triggers do along with them.

use longshore_tests::{Stack, assert_counts};

use super::{assert_reasons, assert_reversible, changes, undo, warnings};
use crate::scene::{assert_rows, with_target};
use crate::undo::asking::follow;

const MIRROR: &str = "table=items&mode=mirror&max_deletes=100%25";
/// An item and its photos refer to each other, and a vote is reached by two ways.
const WEB: &str = "
    create table items (id int primary key, cover int, twice int generated always as (id * 2) stored unique);
    create table photos (id int generated always as identity primary key, item_id int not null references items on delete cascade);
    alter table items add foreign key (cover) references photos on delete set null;
    create table votes (photo_id int references photos on delete cascade, twice int references items (twice) on delete cascade,
                        primary key (photo_id, twice));
    create table banners (id int primary key, item_id int default 1 references items on delete set default);
    insert into items values (1), (2), (3); insert into photos (item_id) values (2), (2), (3);
    update items set cover = id;
    insert into votes values (1, 4), (2, 2), (3, 6); insert into banners values (1, 2), (2, 1);";

#[test]
fn rows_that_foreign_keys_take_or_change_are_counted_and_come_back() {
    let stack = Stack::start(WEB);
    let unjournaled = stack.load(&format!("{MIRROR}&journal=false&dry_run=true"), "id\n1\n");
    let import = assert_reversible(&stack, &["items", "photos", "votes", "banners"], 2, || {
        stack.load(MIRROR, "id\n1\n")
    });
    for import in [&unjournaled, &import] {
        assert_rows(import, "items", [0, 1, 2]);
        assert_rows(import, "photos", [0, 0, 3]);
        assert_rows(import, "votes", [0, 0, 3]);
        assert_rows(import, "banners", [0, 1, 0]);
        assert_eq!(warnings(import), ["cascade"; 4]);
    }
    assert_eq!(changes(&stack, &import, "table=banners"), ["update null {item_id:2} {item_id:1}"]);
}

#[test]
fn a_row_does_not_come_back_while_one_that_changed_with_it_has_been_edited() {
    let stack = Stack::start(WEB);
    let import = stack.load(MIRROR, "id\n1\n");
    stack.sql("update banners set item_id = null where id = 1");
    let undone = undo(&stack, &import);
    assert_reasons(
        &stack,
        &undone,
        &[&["public.items with id = 2", "public.banners with id = 1", "in item_id."]],
    );
    assert_eq!(stack.rows("select id from items order by 1"), ["1", "3"]);
}

#[test]
fn taking_an_update_back_clears_no_row_that_refers_to_it() {
    let stack = Stack::start(
        "create table items (id int primary key, code text unique, tag text unique);
         insert into items values (1, null, null), (2, 'b', null), (3, null, 'c'), (4, null, 'd');
         create table uses (id int primary key, code text references items (code) on update cascade, tag text)",
    );
    let import = stack.load("table=items", "id,code,tag\n1,A,\n2,B,\n3,,C\n4,D,D\n");
    stack.sql(
        "alter table uses add foreign key (tag) references items (tag) on update set null;
         insert into uses values (1, 'A', null), (2, 'B', null), (3, null, 'C')",
    );
    let expected: [&[&str]; 2] = [&["referenced", "id = 1", "public.uses"], &["referenced", "id = 3"]];
    assert_reasons(&stack, &undo(&stack, &import), &expected);
    assert_eq!(stack.rows("select * from uses order by id"), ["1|A|NULL", "2|b|NULL", "3|NULL|C"]);
    assert_eq!(stack.rows("select * from items where id in (2, 4) order by id"), ["2|b|NULL", "4|NULL|d"]);
}

#[test]
fn an_undo_never_cascades() {
    let stack = Stack::start(WEB);
    let import = stack.load("table=items", "id\n4\n5\n6\n");
    stack.sql("insert into photos (item_id) values (4); insert into banners values (3, 5)");
    let expected: [&[&str]; 2] =
        [&["referenced", "id = 4", "public.photos"], &["referenced", "id = 5", "public.banners"]];
    assert_reasons(&stack, &undo(&stack, &import), &expected);
    assert_eq!(stack.rows("select count(*) from photos, banners b where b.item_id = 5"), ["4"]);
}

#[test]
fn rows_that_hold_each_other_across_batches_are_deleted_and_restored_together() {
    let stack = Stack::start(
        "create table items (id int primary key, next int references items); create index on items (next);
         insert into items select n, n % 20050 + 1 from generate_series(1, 20050) n; insert into items values (0, null)",
    );
    assert_reversible(&stack, &["items"], 20050, || stack.load(MIRROR, "id\n0\n"));
}

#[test]
fn a_row_that_an_earlier_batch_has_changed_is_still_deleted() {
    let stack = Stack::start(
        "create table items (id int primary key, first int references items on delete set null); create index on items (first);
         insert into items select n, case when n > 20040 then 1 end from generate_series(0, 20050) n",
    );
    assert_reversible(&stack, &["items"], 20050, || stack.load(MIRROR, "id\n0\n"));
    assert_eq!(stack.count("items"), 1);
}

#[test]
fn large_rows_are_journaled_a_few_at_a_time() {
    let stack = Stack::start(
        "create table items (id int primary key, body text);
         insert into items select n, repeat(md5(n::text), 1 << 16) from generate_series(1, 40) n",
    );
    let digest = || stack.rows("select id, md5(body) from items order by 1");
    let (before, file) =
        (digest(), (1..=20).fold("id,body\n".to_owned(), |file, id| format!("{file}{id},short\n")));
    let import = stack.load(MIRROR, file);
    assert!(stack.count("longshore.journal") >= 4, "80 MiB are on one page");
    assert_counts(&undo(&stack, &import), &[("updated", 40)]);
    assert_eq!(digest(), before);
}

#[test]
fn a_mirror_warns_when_a_trigger_makes_an_update_of_its_delete() {
    let stack = Stack::start(
        "create table items (id int primary key, is_gone bool default false); insert into items values (1), (2), (3);
         create function soften() returns trigger language plpgsql as
             $$ begin update items set is_gone = true where id = old.id; return null; end $$;
         create trigger soften before delete on items for each row when (old.id <> 3) execute function soften()",
    );
    let unjournaled = stack.load(&format!("{MIRROR}&journal=false&dry_run=true"), "id\n1\n");
    let import = assert_reversible(&stack, &["items"], 2, || stack.load(MIRROR, "id\n1\n"));
    for import in [&unjournaled, &import] {
        assert_eq!(warnings(import), ["not_deleted"]);
        assert!(
            import["warnings"][0]["message"].as_str().unwrap().starts_with("public.items: 1 not deleted"),
            "{import}"
        );
    }
    assert_eq!(changes(&stack, &import, "action=update"), ["update null {is_gone:false} {is_gone:true}"]);
}

#[test]
fn a_removal_and_its_marks_can_be_undone() {
    let stack = with_target(
        "create table items (id int primary key, batch uuid, is_gone bool not null default false);
         create table notes (id serial primary key, item_id int references items, text text, gone_at timestamptz)",
        "table = 'items'\nsoft_delete = 'is_gone'\ncolumns.batch.import_id = true
         children.notes = { table = 'notes', soft_delete = 'gone_at' }",
    );
    let import = stack.load("target=t", r#"{"id": 1, "notes": [{"text": "a"}]}"#);
    let removal = assert_reversible(&stack, &["items", "notes"], 1, || follow(&stack, &import, "remove"));
    let marked = changes(&stack, &removal, "table=items&action=delete");
    assert!(marked.len() == 1 && marked[0].ends_with("is_gone:false} {is_gone:true}"), "{marked:?}");
}

#[test]
fn partitions_and_keys_on_expressions_are_found_again() {
    let stack = Stack::start(
        "create table items (id int, zone text, name text, primary key (id, zone)) partition by list (zone);
         create table east partition of items for values in ('e'); create table rest partition of items default;
         create table tags (item_id int, zone text, tag text, primary key (item_id, zone, tag),
                            foreign key (item_id, zone) references items on delete cascade);
         insert into items values (1, 'e', 'a'), (1, 'w', 'b'), (2, 'w', 'c'); insert into tags values (1, 'w', 'x');
         create table people (email text not null, name text); create unique index on people (lower(email));
         insert into people values ('A@x', 'a'), ('b@x', 'b')",
    );
    assert_reversible(&stack, &["items", "tags"], 3, || {
        stack.load(MIRROR, "id,zone,name\n1,e,new\n2,w,c\n3,e,d\n")
    });
    let by_email = "table=people&mode=mirror&key=lower(email)";
    assert_reversible(&stack, &["people"], 3, || stack.load(by_email, "email,name\na@X,new\nc@x,c\n"));
}
