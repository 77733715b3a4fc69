//! Nothing is imported again, or in another way than was tried, without a question.

use longshore_tests::Stack;

use crate::{PEOPLE, TARGET, as_admin, people, with_table};

#[test]
fn a_start_whose_answer_is_lost_is_found() {
    let stack = Stack::start("create table notes (note text)");
    let page = with_table(&stack, "notes", "notes.csv", "note\nhello\n");
    page.tolerate("409"); // A table with no key has no journal.
    page.press("Dry run");
    page.see("#trial", "Start import");
    page.lose_next_answer();
    page.press("Start import");
    page.see(".title", "Completed");
    assert_eq!(stack.count("notes"), 1);
}

#[test]
fn a_target_that_has_changed_is_tried_in_a_dry_run_first() {
    let stack = Stack::start(PEOPLE);
    stack.load("table=people", people(10));
    stack.target("people", &format!("options.dry_run = true\n{TARGET}"));
    let dry_run = stack.submit("target=people", people(7));
    let failed = stack.submit("target=people&dry_run=false&max_rejects=0", people(7) + "8,,old\n");
    stack.wait(&failed);
    let page = as_admin(&stack, "/");
    for (id, label) in [(&dry_run, "Start import"), (&failed, "Retry")] {
        page.eval(&format!("location.hash = '/imports/{id}'"));
        page.see("#details", id);
        stack.target(
            "people",
            &format!("options.mode = 'mirror'\n# {id}\noptions.max_deletes = {}\n{TARGET}", label.len()),
        );
        page.press(label);
        page.see("dialog", "The target has changed");
        page.press("Make a dry run");
        page.see(".title", "Dry run Mirror");
    }
    // It was a dry run only by the target's default, which is gone.
    page.eval(&format!("location.hash = '/imports/{dry_run}'"));
    page.see("#details", "version 1");
    page.press("Retry");
    page.see(".title", "Completed Dry run Mirror");
    assert_eq!(stack.count("people"), 10);
}

#[test]
fn a_failed_import_links_to_its_retry_and_asks_before_another() {
    let stack = Stack::start(&format!("{PEOPLE} alter table people add constraint young check (age < 1)"));
    let page = as_admin(&stack, &format!("/imports/{}", stack.submit("table=people", people(2))));
    page.see(".title", "Failed");
    stack.sql("alter table people drop constraint young");
    page.press("Retry");
    page.see(".title", "Completed Retry");
    page.eval("history.back()");
    page.see(".sequels", "This file was imported again");
    page.press("Retry");
    page.see("dialog", "may get this file's values back");
    assert_eq!(stack.count("longshore.imports"), 2);
}
