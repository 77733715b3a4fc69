//! The attachments that an undo would need.

use longshore_tests::assert_counts;

use super::asking::{erase, follow, id};
use crate::retention::{age, purge};
use crate::service::attachments::{PARTS, Shop, TWO};

fn stocked() -> Shop {
    let shop = Shop::on_files(&[]);
    shop.load("", TWO, &PARTS);
    shop
}

fn objects_after_a_purge(shop: &Shop) -> usize {
    purge(&shop.stack);
    shop.keys().len()
}

#[test]
fn a_replaced_or_deleted_object_is_there_for_the_undo_and_for_its_undo() {
    let shop = stocked();
    let mirror = shop.load("mode=mirror", "id,photo\n1,c\n", &[("c", "C")]);
    assert_eq!(objects_after_a_purge(&shop), 3);
    let undo = follow(&shop.stack, &mirror, "undo");
    assert_counts(&undo, &[("updated", 2)]);
    assert_eq!(objects_after_a_purge(&shop), 3);
    follow(&shop.stack, &follow(&shop.stack, &undo, "undo"), "undo");
    shop.assert_holds(&["A", "B"]);
}

#[test]
fn an_object_goes_with_the_journal_that_kept_it_whoever_wrote_that() {
    let shop = stocked();
    let [first, second] = [1, 2].map(|item| shop.stack.load("table=items", format!("id,photo\n{item},\n")));
    assert_eq!(objects_after_a_purge(&shop), 2);
    age(&shop.stack, id(&first), "8 days");
    assert_eq!(objects_after_a_purge(&shop), 1);
    erase(&shop.stack, &second).assert_status(204);
    assert_eq!(objects_after_a_purge(&shop), 0);
    assert_eq!(shop.stack.count("longshore.journal_objects"), 0);
}

#[test]
fn a_dry_run_keeps_no_object() {
    let shop = stocked();
    let clear = "id,photo\n1,\n";
    assert_counts(&shop.stack.load("table=items&dry_run=true", clear), &[("updated", 1)]);
    shop.stack.load("table=items&journal=false", clear);
    assert_eq!(objects_after_a_purge(&shop), 1);
}

#[test]
fn a_record_whose_object_was_swept_all_the_same_is_left_alone() {
    let shop = stocked();
    // It has the form of a key, but was never Longshore's to keep.
    shop.stack.sql("insert into items values (3, gen_random_uuid() || '.png')");
    let cleared = shop.stack.load("table=items", "id,photo\n1,\n2,\n3,\n");
    // As the sweep of an older release would.
    shop.stack.sql("delete from longshore.objects where key like '%.jpg'");
    let undo = follow(&shop.stack, &cleared, "undo");
    assert_counts(&undo, &[("updated", 2), ("rejected", 1)]);
    let reject = &shop.stack.rejects(&undo)[0];
    assert_eq!([&reject["code"], &reject["column"]], ["missing_attachment", "photo"]);
    assert_eq!(shop.stack.rows("select id from items where photo is null"), ["1"]);
}
