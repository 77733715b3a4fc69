//! The system's page.

use longshore_tests::Stack;

use crate::{IN_TENS, PEOPLE, as_admin, people};

#[test]
fn a_missing_role_is_called_out_and_the_backlog_becomes_throughput() {
    let stack = Stack::migrated(PEOPLE);
    stack.serve("ingest,coordinator", &[]);
    stack.submit(IN_TENS, people(40));
    let page = as_admin(&stack, "/system");
    page.see(".notice", "No consumer is running");
    page.see("#backlog", "Open imports 1");
    page.see("#backlog", "consumers have 0: add more");
    page.see("#throughput", "No records");
    stack.cli(&["webhook", "put", "app", &format!("{}/healthz", stack.url().unwrap())]).assert_code(0);

    stack.serve("consumer", &[("LONGSHORE_CONCURRENCY", "3")]);
    page.see("#processes", "3 slots");
    page.see("#backlog", "Open imports 0");
    page.see("#throughput", "40 committed");
    page.see(".notice", "Webhook app is failing It answered 405");
    page.see("#webhooks", "app 1 1 0");
    assert!(!page.shows("main", "No consumer"));
    assert_eq!(
        page.eval("[...document.querySelectorAll('rect.committed')].some(bar => bar.getBBox().height > 0)"),
        true
    );
}
