//! Fixed rejects that name their import, and what else follows from one.

use longshore_tests::{Response, Stack, assert_counts};
use serde_json::Value;

use crate::undo::asking::id;

#[test]
fn a_repair_goes_where_its_import_went_and_deletes_nothing() {
    let stack =
        Stack::start("create table items (site text, sku text, price integer, primary key (site, sku))");
    stack.target("items", "name = 'items'\ntable = 'items'\nparams = ['site']\ncolumns.site.param = 'site'\noptions.mode = 'mirror'");
    let (query, file) = ("target=items&param.site=a&map.price=Cost", "sku,Cost\nA,1\nB,dear\n");
    let dry_run = stack.load(&format!("{query}&dry_run=true"), file);
    stack
        .upload(&format!("repair_of={}", id(&dry_run)), "sku,Cost\nB,2\n")
        .assert_problem(409, &["Fix the file itself"]);

    let first = stack.load(query, file);
    let repair = format!("repair_of={}", id(&first));
    stack.upload(&format!("{repair}&param.site=b"), "sku,Cost\nB,2\n").assert_problem(400, &["param.site"]);
    // Nothing but `repair_of` says that this file is partial.
    let fixed = stack.load(&repair, "sku,Cost\nB,2\n");
    assert_counts(&fixed, &[("inserted", 1)]);
    assert_eq!(stack.rows("table items order by sku"), ["a|A|1", "a|B|2"]);
    let related = stack.get(&format!("/v1/imports/{}/related", id(&first))).json();
    assert_eq!((&fixed["repair_of"], &related["later"][0]["id"]), (&first["id"], &fixed["id"]));
}

#[test]
fn appended_rejects_are_repaired_once() {
    let stack = Stack::start("create table sums (amount integer)");
    let first = stack.load("table=sums", "amount\n1\nmuch\n");
    let repair = format!("repair_of={}", id(&first));
    assert_counts(&stack.load(&repair, "amount\n2\n"), &[("inserted", 1)]);
    stack.upload(&repair, "amount\n2\n").assert_problem(409, &["again"]);
}

#[test]
fn an_append_is_seen_through_any_chain_of_repairs_and_retries() {
    let stack = Stack::start("create table sums (amount integer constraint small check (amount < 5))");
    let ended = |query: &str, file: &str| stack.wait(&stack.submit(query, file));
    let repair = |import: &Value| format!("repair_of={}", id(import));
    let retry =
        |import: &Value| Response::to(stack.request("POST", &format!("/v1/imports/{}/retry", id(import))));
    let first = ended("table=sums", "amount\n1\nmuch\n");
    let [failed, other] = [(); 2].map(|()| ended(&repair(&first), "amount\nmore\n"));
    assert_counts(&ended(&repair(&failed), "amount\n2\n"), &[("inserted", 1)]);
    for import in [&first, &failed, &other] {
        stack.upload(&repair(import), "amount\n2\n").assert_problem(409, &["again"]);
    }

    let [repaired, retried] = ["7", "8"].map(|amount| ended("table=sums", &format!("amount\n{amount}\n")));
    stack.sql("alter table sums drop constraint small");
    ended(&repair(&repaired), "amount\n7\n");
    retry(&repaired).assert_problem(409, &["again"]);
    stack.wait(id(&retry(&retried).assert_status(202).json()));
    stack.upload(&repair(&retried), "amount\n8\n").assert_problem(409, &["again"]);
    assert_eq!(stack.rows("table sums order by 1"), ["1", "2", "7", "8"]);
}
