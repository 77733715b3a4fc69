//! Setting up a target, and reading what its imports did.

use longshore_tests::{Import, Proxy, Stack, until};
use serde_json::Value;

use crate::watch::ALL_ROLES;

/// A stack with one target, named `t`.
pub fn with_target(schema: &str, target: &str) -> Stack {
    let stack = Stack::start(schema);
    stack.target("t", &format!("name = 't'\n{target}"));
    stack
}

/// What `target init` drafts from a file.
pub fn draft(stack: &Stack, table: &str, file: &str) -> String {
    stack.file("sample", file);
    let draft = stack.cli(&["target", "init", table, "--from", "sample"]).assert_code(0).stdout;
    eprintln!("{draft}");
    draft
}

/// Inserted, updated and deleted.
#[track_caller]
pub fn assert_rows(import: &Import, table: &str, expected: [u64; 3]) {
    let counts = &import["tables"][format!("public.{table}")];
    let counts = ["inserted", "updated", "deleted"].map(|name| counts[name].as_u64());
    assert_eq!(counts, expected.map(Some), "{table} in {import}");
}

/// Each reject as `index code column`.
pub fn faults(stack: &Stack, import: &Import) -> Vec<String> {
    let fault = |r: &Value| {
        format!("{} {} {}", r["index"], r["code"].as_str().unwrap(), r["column"].as_str().unwrap_or("-"))
    };
    stack.rejects(import).iter().map(fault).collect()
}

/// Asserts that `target apply` refuses the target `t`, in these words. Its first line is the name.
#[track_caller]
pub fn assert_refused(stack: &Stack, target: &str, words: &[&str]) {
    stack.put_target("t", &format!("name = 't'\n{target}")).assert_problem(422, words);
}

/// A stack with the target `t`, whose statements can be held up on their way.
pub struct Scene {
    pub stack: Stack,
    pub proxy: Proxy,
}

impl Scene {
    pub fn on(schema: &str, target: &str) -> Self {
        let stack = Stack::migrated(schema);
        let proxy = Proxy::start(stack.database_url().as_str());
        stack.serve(ALL_ROLES, &[("LONGSHORE_DATABASE_URL", &proxy.url())]);
        stack.target("t", &format!("name = 't'\n{target}"));
        Self { stack, proxy }
    }

    /// Runs `meanwhile` just before the import's first statement that holds these words.
    pub fn load(&self, options: &str, file: &str, before: &str, meanwhile: impl FnOnce(&Stack)) -> Import {
        self.proxy.hold(before);
        let id = self.stack.submit(&format!("target=t&{options}"), file);
        until("the statement is on its way", || self.proxy.is_holding());
        meanwhile(&self.stack);
        self.proxy.release();
        self.stack.wait(&id)
    }
}
