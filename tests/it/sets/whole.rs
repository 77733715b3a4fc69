//! What covers a whole set: its dry run, transaction, limit, cancel, retry, changes and undo.

use longshore_tests::{Stack, assert_counts, assert_failed};
use serde_json::Value;

use super::{SHOP, SIZES, by_file, shop};
use crate::undo::asking::{follow, id};
use crate::watch::post;

#[test]
fn a_dry_run_shows_each_files_changes_and_an_undo_takes_all_back() {
    let stack = Stack::start(&format!("{SHOP} insert into users values (1, 'old@x')"));
    let dry = stack.load("schema=public&dry_run=true", shop(&[]));
    assert_counts(&dry, &[("inserted", 8), ("updated", 1)]);
    assert_eq!(stack.rows(SIZES), ["1|0|0|0"]);
    let changes =
        stack.get(&format!("/v1/imports/{}/changes?file=users.csv", id(&dry))).assert_status(200).text();
    let described = changes.lines().map(|line| {
        let change: Value = serde_json::from_str(line).unwrap();
        format!("{} {} {}", change["file"], change["line"], change["action"]).replace('"', "")
    });
    let mut described = Vec::from_iter(described);
    described.sort();
    assert_eq!(described, ["users.csv 2 update", "users.csv 3 insert"]);
    stack.get(&format!("/v1/imports/{}/changes?file=user.csv", id(&dry))).assert_problem(400, &["users.csv"]);

    let real = follow(&stack, &dry, "retry?dry_run=false");
    assert_eq!(
        (by_file(&real, "inserted"), stack.rows(SIZES)),
        (by_file(&dry, "inserted"), vec!["2|2|2|3".into()])
    );
    post(&stack, id(&real), "remove").assert_problem(422, &["undo"]);
    let undo = follow(&stack, &real, "undo");
    assert_counts(&undo, &[("updated", 9)]);
    assert_eq!(
        (stack.rows(SIZES), stack.rows("table users")),
        (vec!["1|0|0|0".into()], vec!["1|old@x".into()])
    );
    follow(&stack, &undo, "undo");
    assert_eq!(stack.rows(SIZES), ["2|2|2|3"]);
}

#[test]
fn a_fault_in_the_last_file_leaves_every_table_alone() {
    let stack = Stack::start(SHOP);
    let refused = shop(&[("lines.csv", "order_id,product_id,quantity\n10,1,2\n10,2,0\n")]);
    assert_failed(&stack.load("schema=public&commit=atomic&max_rejects=0", refused), &["max_rejects"]);
    let unknown = shop(&[("lines.csv", "order_id,product_id,colour\n10,1,red\n")]);
    assert_failed(&stack.load("schema=public", unknown), &["lines.csv", "colour"]);
    let unclosed = shop(&[("lines.csv", "order_id,product_id,quantity\n10,1,2\n10,2,\"1\n11,1,1\n")]);
    assert_failed(&stack.load("schema=public&chunk_records=1", unclosed), &["lines.csv", "quote"]);
    let keyless = shop(&[("z/users.csv", "email\nc@x\n")]);
    assert_failed(&stack.load("schema=public", keyless), &["users.csv", "z/users.csv", "key"]);
    assert_eq!(stack.rows(SIZES), ["0|0|0|0"]);
}

#[test]
fn a_cancelled_set_keeps_what_it_committed_and_its_retry_lands_the_rest() {
    let stack = Stack::start(SHOP);
    let mut gate = stack.gate("orders", "new.id = 11");
    let id = stack.submit("schema=public&chunk_records=1&concurrency=1", shop(&[]));
    gate.until_reached();
    assert!(post(&stack, &id, "cancel").status < 300);
    drop(gate);
    let cancelled = stack.wait(&id);
    assert_eq!((cancelled["status"].as_str(), stack.count("lines")), (Some("cancelled"), 0));
    assert_eq!(by_file(&cancelled, "unapplied")[3], "lines.csv 3");
    let landed = cancelled["counts"]["inserted"].as_u64().unwrap();
    assert_counts(&follow(&stack, &cancelled, "retry"), &[("unchanged", landed), ("inserted", 9 - landed)]);
}
