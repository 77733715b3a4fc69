//! A binary and a schema `longshore` that do not belong together.

use longshore_tests::{Servers, Stack};

#[track_caller]
fn assert_refuses(stack: &Stack, command: &str, words: &str) {
    let outcome = stack.cli(&[command]).assert_code(1);
    assert!(outcome.stderr.contains(words), "{outcome:?}");
}

#[test]
fn serve_refuses_a_database_that_was_never_migrated() {
    let stack = Stack::on(Servers::shared());
    assert_refuses(&stack, "serve", "longshore migrate");
    assert_eq!(stack.count("pg_namespace where nspname = 'longshore'"), 0);
}

#[test]
fn serve_and_migrate_refuse_a_later_or_a_different_migration() {
    for (change, words) in [("version = 9999", "migration 9999"), ("checksum = 'other'", "migration 1,")] {
        let stack = Stack::migrated(&format!("update longshore.migrations set {change} where version = 1"));
        assert_refuses(&stack, "serve", words);
        assert_refuses(&stack, "migrate", words);
    }
}
