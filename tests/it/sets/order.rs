//! The order in which a set's files commit, and its turn among other imports.

use longshore_tests::{Stack, assert_counts, until, zip};

use super::{SHOP, SIZES, by_file, shop};
use crate::watch::{ALL_ROLES, NO_POLL, until_waiting};

fn without_polling(schema: &str) -> Stack {
    let stack = Stack::migrated(schema);
    stack.serve(ALL_ROLES, &[NO_POLL]);
    stack
}

#[test]
fn parents_land_first_and_one_tables_files_are_one_run() {
    let stack = without_polling(SHOP);
    let later =
        [("z/Users.CSV", "email,id\nlast@x,2\nc@x,3\n"), ("__MACOSX/._users.csv", "\0"), (".DS_Store", "\0")];
    let import = stack.load("schema=public&chunk_records=1", shop(&later));
    assert_counts(&import, &[("inserted", 10), ("superseded", 1)]);
    assert_eq!(
        by_file(&import, "inserted"),
        ["products.ndjson 2", "users.csv 1", "z/Users.CSV 2", "orders.csv 2", "lines.csv 3"]
    );
    assert_eq!(stack.rows("select email from users order by id"), ["a@x", "last@x", "c@x"]);
    assert_counts(&stack.load("schema=public", shop(&later)), &[("unchanged", 10), ("superseded", 1)]);
}

#[test]
fn unrelated_tables_commit_side_by_side_and_children_wait() {
    let stack = without_polling(SHOP);
    let mut gate = stack.gate("products", "true");
    let id = stack.submit("schema=public&concurrency=2", shop(&[]));
    gate.until_reached();
    let committed = |file: usize| stack.import(&id)["files"][file]["progress"]["committed"].as_u64();
    until("the users land meanwhile", || committed(1) == Some(2));
    assert_eq!((committed(0), stack.count("users")), (Some(0), 2));
    assert_eq!(stack.count("lines"), 0);
    drop(gate);
    assert_counts(&stack.wait(&id), &[("inserted", 9)]);
}

#[test]
fn a_set_takes_its_turn_in_each_of_its_tables_and_no_other() {
    let stack = without_polling(&format!("{SHOP} create table notes (id integer primary key)"));
    let mut gate = stack.gate("products", "new.name = 'first'");
    let first = stack.submit("table=products", "id,name\n1,first\n");
    gate.until_reached();
    let set = stack.submit("schema=public", shop(&[]));
    until_waiting(&stack, &set, "earlier_import");
    let last = stack.submit("table=users", "id,email\n1,last@x\n");
    until_waiting(&stack, &last, "earlier_import");
    assert_counts(&stack.load("table=notes", "id\n1\n"), &[("inserted", 1)]);
    drop(gate);
    assert_counts(&stack.wait(&first), &[("inserted", 1)]);
    assert_counts(&stack.wait(&set), &[("inserted", 8), ("updated", 1)]);
    assert_counts(&stack.wait(&last), &[("updated", 1)]);
    assert_eq!(
        stack.rows("select name, email from products join users using (id) where id = 1"),
        ["tea|last@x"]
    );
}

#[test]
fn overlapping_sets_all_end_in_the_order_accepted() {
    let stack = without_polling(SHOP);
    let submit = |number: usize| {
        let users = ("users.csv", format!("id,email\n1,{number}@x\n"));
        let products = ("products.csv", format!("id,name\n1,{number}@x\n"));
        let commit = ["atomic", "chunk"][number % 2];
        stack.submit(&format!("schema=public&filename={number}@x&commit={commit}"), zip(&[users, products]))
    };
    let ids = std::thread::scope(|scope| {
        [0, 1, 2, 3, 4, 5]
            .map(|number| scope.spawn(move || submit(number)))
            .map(|upload| upload.join().unwrap())
    });
    ids.iter().for_each(|id| assert_eq!(stack.wait(id)["status"], "completed"));
    let last = stack
        .rows("select filename, filename from longshore.imports order by created_at desc, id desc limit 1");
    assert_eq!(stack.rows("select name, email from products, users"), last);
    assert_eq!(stack.rows(SIZES), ["1|1|0|0"]);
}
