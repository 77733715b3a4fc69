//! A set that deletes the rows which its files lack.

use longshore_tests::{Stack, assert_counts, assert_failed, zip};

use super::{SHOP, SIZES, shop};
use crate::scene::assert_rows;
use crate::undo::asking::follow;

const MIRROR: &str = "schema=public&mode=mirror&max_deletes=100%25";

#[test]
fn children_go_before_their_parents_and_come_back_after_them() {
    let stack = Stack::start(SHOP);
    stack.load("schema=public", shop(&[]));
    // Order 10 moves to a new user, so its old one can go only after that write.
    let fewer = shop(&[
        ("users.csv", "id,email\n3,c@x\n"),
        ("orders.csv", "id,user_id\n10,3\n"),
        ("lines.csv", "order_id,product_id,quantity\n10,1,2\n"),
    ]);
    let mirror = stack.load(MIRROR, fewer);
    assert_counts(&mirror, &[("inserted", 1), ("updated", 1), ("unchanged", 3)]);
    assert_rows(&mirror, "users", [1, 0, 2]);
    assert_rows(&mirror, "lines", [0, 0, 2]);
    assert_eq!(stack.rows(SIZES), ["1|2|1|1"]);
    assert_eq!(follow(&stack, &mirror, "undo")["counts"]["rejected"], 0);
    assert_counts(&stack.load(MIRROR, shop(&[])), &[("unchanged", 9)]);
}

#[test]
fn a_parent_that_a_file_still_refers_to_takes_no_child_with_it() {
    let stack = Stack::start(
        &SHOP
            .replace("references users", "references users on delete cascade")
            .replace("references orders", "references orders on delete cascade"),
    );
    stack.load("schema=public", shop(&[]));
    assert_failed(&stack.load(MIRROR, shop(&[("users.csv", "id,email\n1,a@x\n")])), &["users", "orders"]);
    assert_eq!(stack.rows(SIZES), ["2|2|2|3"]);
}

#[test]
fn tables_are_ordered_through_one_that_has_no_file() {
    let stack = Stack::start(
        "create table z (id integer primary key);
         create table middle (id integer primary key, z integer references z on delete cascade);
         create table a (id integer primary key, middle integer references middle on delete cascade, note text);
         insert into z values (1), (2), (3); insert into middle values (1, 1), (2, 2), (3, 3);
         insert into a values (1, 1, 'kept'), (2, 2, 'kept'), (3, 3, 'kept');
         create table whole (id integer primary key) partition by range (id);
         create table part partition of whole for values from (0) to (9);
         create table child (id integer primary key references whole)",
    );
    let files = |a: &str| zip(&[("z.csv", "id\n1\n"), ("a.csv", a)]);
    assert_failed(
        &stack.load(MIRROR, files("id,middle\n1,1\n2,2\n")),
        &["public.z", "public.a still refers"],
    );
    assert_counts(&stack.load(MIRROR, files("id,middle\n1,1\n2,1\n")), &[("updated", 1), ("unchanged", 2)]);
    assert_eq!(stack.rows("table a order by id"), ["1|1|kept", "2|1|kept"]);

    let files = zip(&[("child.csv", "id\n1\n"), ("part.csv", "id\n1\n")]);
    assert_counts(&stack.load("schema=public&commit=atomic", files), &[("inserted", 2)]);
}
