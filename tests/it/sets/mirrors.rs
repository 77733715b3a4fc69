//! A set that deletes the rows which its files lack.

use longshore_tests::{Stack, assert_counts, assert_failed};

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
