//! The list of imports.

use std::collections::BTreeSet;

use longshore_tests::{Response, Stack, until};

use crate::{IN_TENS, PEOPLE, TARGET, as_admin, people};

#[test]
fn rows_are_marked_and_filters_live_in_the_url() {
    let stack = Stack::start(PEOPLE);
    stack.target("people", TARGET);
    let page = as_admin(&stack, "/");
    page.see("main", "No imports yet");
    stack.load("table=people&filename=trial.csv&dry_run=true", people(2));
    stack.load("table=people&filename=empty.csv", "");
    let id = stack.load("target=people&filename=staff.csv", people(2))["id"].as_str().unwrap().to_owned();
    for action in ["retry", "remove"] {
        Response::to(stack.request("POST", &format!("/v1/imports/{id}/{action}"))).assert_status(202);
    }
    page.see_count(".row", 5);
    assert_eq!(page.texts(".row .tag"), ["Removal", "Retry", "Dry run"]);

    page.choose("Status", "failed");
    page.see_count(".row", 1);
    page.fill("Search", "empty");
    until("the URL has both", || page.eval("location.hash") == "#/?status=failed&q=empty");
    page.reload();
    page.see(".row", "empty.csv");
    assert_eq!(page.texts(".row").len(), 1);
    page.fill("Search", "staff");
    page.see("main", "No import matches");
    page.press("Clear filters");
    page.see_count(".row", 5);
}

#[test]
fn scrolling_repeats_nothing_and_the_place_is_kept_through_changes_and_a_visit() {
    let stack = Stack::start(&format!("{PEOPLE} create table notes (id integer primary key);"));
    let gate = stack.gate("people", "new.id = 21");
    stack.submit(&format!("{IN_TENS}&filename=oldest.csv"), people(40));
    stack.load("table=notes&filename=0.csv", "id\n1\n");
    // Copies are quicker than imports, and each lot shares one instant.
    let add = |first: u32, last: u32| {
        stack.sql(&format!(
            "insert into longshore.imports
             select twin.* from longshore.imports i, generate_series({first}, {last}) n, jsonb_populate_record(i,
                 jsonb_build_object('id', gen_random_uuid(), 'filename', n || '.csv', 'created_at', now())) twin
             where i.filename = '0.csv'"
        ))
    };
    add(1, 109);
    let page = as_admin(&stack, "/");
    let scroll_through = |rows: usize| {
        until("the end is reached", || {
            page.eval("scrollTo(0, document.body.scrollHeight)");
            page.shows(".end", "No older imports")
        });
        let names = page.texts(".row a");
        assert_eq!((names.len(), BTreeSet::from_iter(&names).len()), (rows, rows));
    };
    page.see_count(".row", 50);
    add(110, 112);
    page.see_count(".row", 53);
    scroll_through(114);

    page.see(".row:last-child", "Committing");
    page.eval("document.querySelector('.row:last-child a').focus()");
    let place = "Math.round(document.activeElement.closest('.row').getBoundingClientRect().top)";
    let before = page.eval(place);
    // More than a page, so the newest page will not reach the rows that are known.
    add(113, 179);
    add(180, 180);
    drop(gate);
    page.see(".row:last-child", "Completed");
    assert_eq!((page.focused().as_str(), page.eval(place)), ("oldest.csv", before.clone()));
    page.press("oldest.csv");
    page.see("h1", "oldest.csv");
    page.eval("history.back()");
    page.see("h1", "Imports");
    assert_eq!(page.focused(), "oldest.csv", "going back keeps the reader's place");
    assert_eq!(page.eval(place), before);
    page.press("oldest.csv");
    page.see("h1", "oldest.csv");
    page.reload();
    page.see("h1", "oldest.csv");
    page.eval("history.back()");
    until("the place is found after a reload too", || page.focused() == "oldest.csv");
    assert_eq!(page.eval(place), before);
    page.eval("scrollTo(0, 0)");
    page.see(".row:first-child", "180.csv");
    scroll_through(182);
}

#[test]
fn a_row_leaves_a_filter_that_it_no_longer_matches() {
    let stack = Stack::start(PEOPLE);
    let gate = stack.gate("people", "new.id = 21");
    stack.submit(IN_TENS, people(40));
    let page = as_admin(&stack, "/?status=committing");
    page.see(".row", "20 of 40");
    drop(gate);
    page.see("main", "No import matches");
}

#[test]
fn a_damaged_row_is_listed_among_the_others() {
    let stack = Stack::start(PEOPLE);
    stack.load("table=people&filename=damaged.csv", people(1));
    stack.load("table=people&filename=sound.csv", people(1));
    stack.sql(r#"update longshore.imports set tally = '{"counts": "many"}' where filename = 'damaged.csv'"#);
    let page = as_admin(&stack, "/");
    page.see(".row:last-child", "Unreadable");
    page.see(".row:first-child", "Completed");
}

#[test]
fn an_error_is_found_as_it_is_shown_and_not_by_the_names_around_it() {
    let stack = Stack::start(PEOPLE);
    stack.load("table=people&filename=odd.csv", "id,shoe\n1,38\n");
    let page = as_admin(&stack, "/");
    page.see(".reason", "\"shoe\"");
    let shown = page.texts(".reason").remove(0);
    page.fill("Search", "message");
    page.see("main", "No import matches");
    page.fill("Search", &shown);
    page.see(".row", "odd.csv");
}

#[test]
fn a_missing_coordinator_is_named_in_the_list_and_in_the_timings() {
    let stack = Stack::migrated(PEOPLE);
    stack.serve("ingest,consumer", &[]);
    stack.submit("table=people&filename=staff.csv", people(2));
    let page = as_admin(&stack, "/");
    page.see(".row", "Waiting for a coordinator");
    stack.until_wait_is_noted("no_coordinator");
    stack.sql("update longshore.imports set waiting_at = waiting_at - interval '1 minute'");
    stack.serve("coordinator", &[]);
    page.press("staff.csv");
    page.see(".title", "Completed");
    page.see("#time .verdict", "Waiting for a coordinator took");
}
