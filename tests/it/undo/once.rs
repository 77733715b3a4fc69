//! An import holds its target's `once` for as long as its rows are there.

use longshore_tests::{Import, Response, Stack, assert_counts, assert_failed};

use super::asking::{assert_refused, follow, id};
use crate::service::clients::{SCHEMA, contacts};

fn upload(stack: &Stack, email: &str) -> Response {
    stack
        .upload("target=contacts&param.tenant=a", format!("email,name\n{email}@a.test,A\n{email}@b.test,B\n"))
}

fn start() -> (Stack, Import) {
    let stack = Stack::start(SCHEMA);
    contacts(&stack, "once = ['tenant']");
    let first = stack.wait(id(&upload(&stack, "first").json()));
    (stack, first)
}

#[track_caller]
fn assert_held(stack: &Stack, holder: &Import) {
    assert_refused(upload(stack, "late"), 409, "already_imported", &[id(holder)]);
}

#[test]
fn only_a_real_undo_with_no_reject_releases_it() {
    let (stack, first) = start();
    for dry in ["undo?dry_run=true", "remove?dry_run=true"] {
        assert_eq!(follow(&stack, &first, dry)["status"], "completed");
        assert_held(&stack, &first);
    }
    stack.sql("update contacts set name = 'Edited' where name = 'B'");
    let partial = follow(&stack, &first, "undo");
    assert_counts(&partial, &[("updated", 1), ("rejected", 1)]);
    assert_held(&stack, &first);
    assert_counts(&follow(&stack, &follow(&stack, &partial, "undo"), "undo"), &[("updated", 1)]);
    assert_held(&stack, &first);

    stack.sql("update contacts set name = 'B'");
    assert_counts(&follow(&stack, &first, "undo"), &[("updated", 1), ("unchanged", 1)]);
    upload(&stack, "second").assert_status(202);
}

#[test]
fn it_comes_back_with_the_rows_unless_another_import_has_it() {
    for action in ["undo", "remove"] {
        let (stack, first) = start();
        let back = follow(&stack, &follow(&stack, &first, action), "undo");
        assert_counts(&back, &[("updated", 2)]);
        assert_held(&stack, &first);

        let away = follow(&stack, &back, "undo");
        let second = stack.wait(id(&upload(&stack, "second").assert_status(202).json()));
        for undo in ["undo?dry_run=true", "undo"] {
            assert_failed(&follow(&stack, &away, undo), &["admits one import", id(&first)]);
        }
        assert_eq!(stack.count("contacts where email like 'first%'"), 0);
        assert_held(&stack, &second);

        follow(&stack, &second, "undo");
        assert_counts(&follow(&stack, &away, "undo"), &[("updated", 2)]);
        assert_held(&stack, &first);
    }
}
