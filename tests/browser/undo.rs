//! Undo: its dry run, its question, and its own page.

use longshore_tests::{Response, Stack, until};
use serde_json::json;

use crate::browser::Browser;
use crate::{FEED, ITEMS, as_admin, create_token, sign_in};

const ROWS: &str = "select sku, name, price from items order by sku";
const UNDOS: &str =
    "longshore.imports where undo_of is not null and options->>'dry_run' is distinct from 'true'";

fn imported(stack: &Stack) -> Browser {
    let id = stack.submit("table=items&filename=feed.csv", FEED);
    stack.wait(&id);
    as_admin(stack, &format!("/imports/{id}"))
}

#[test]
fn it_shows_its_dry_run_before_it_asks_and_a_second_undo_takes_the_rest() {
    let stack = Stack::start(ITEMS);
    let before = stack.rows(ROWS);
    let page = imported(&stack);
    stack.sql("insert into reviews (item_id, body) select id, 'fresh' from items where sku = 'E'");
    let after = stack.rows(ROWS);
    page.press("Undo");
    page.see("dialog [role=status]", "take back 2 records and leave 1 record alone");
    assert!(page.shows("dialog .counts", "Would take back 2 Already as before 0 Would leave alone 1"));
    assert!(page.shows("dialog .cause", "public.reviews") && page.shows("dialog .summary", "2 updated"));
    page.see("dialog .diff tr", "price 1.50 1.00");
    assert_eq!((stack.rows(ROWS), stack.count(UNDOS), page.focused()), (after, 0, "Go back".to_owned()));
    page.eval("[1, 2].map(() => document.querySelector('dialog .destroy').click())");
    page.see(".title", "Completed Undo");
    page.see(".counts", "Taken back 2 Already as before 0 Left alone 1");
    page.see("#rejects", "Still referred to");
    page.see(".diff tr", "name NULL bean");
    assert!(page.shows("#details", "Undoes") && !page.shows("main", "Download original"));
    assert_eq!(stack.count(UNDOS), 1);

    page.press("Undo the rest");
    page.see("dialog", "It would take nothing back");
    assert!(!page.shows("dialog", "Undo import"));
    page.press("Go back");
    stack.sql("delete from reviews where body = 'fresh'");
    page.press("Undo the rest");
    page.press("Undo import");
    page.see(".counts", "Taken back 1 Already as before 2 Left alone 0");
    assert_eq!(stack.rows(ROWS), before);
    page.eval("document.querySelector('#details a').click()");
    page.see(".counts", "Inserted 1");
    assert!(!page.shows(".actions", "Undo"));
    page.press("Imports");
    page.see(".row", "1 left alone · 2 taken back");
}

#[test]
fn an_undo_is_started_from_its_dry_runs_page_and_is_itself_undone() {
    let stack = Stack::start(ITEMS);
    let before = stack.rows(ROWS);
    let id = stack.submit("table=items", FEED);
    stack.wait(&id);
    let after = stack.rows(ROWS);
    let dry_run = Response::to(stack.request("POST", &format!("/v1/imports/{id}/undo?dry_run=true"))).json();
    let page = as_admin(&stack, &format!("/imports/{}", dry_run["id"].as_str().unwrap()));
    page.see(".title", "Completed Dry run Undo");
    page.press("Undo for real");
    page.press("Undo import");
    page.see(".title", "Completed Undo");
    assert_eq!(stack.rows(ROWS), before);
    page.press("Undo this undo");
    page.press("Undo import");
    until("the import is back", || stack.rows(ROWS) == after);
}

#[test]
fn nothing_can_be_confirmed_while_the_dry_run_runs_and_going_back_stops_it() {
    let stack = Stack::migrated(ITEMS);
    stack.serve("ingest,coordinator", &[]);
    let consumer = stack.serve("consumer", &[]);
    let page = imported(&stack);
    consumer.kill();
    page.press("Undo");
    page.see("dialog .phases", "Committing");
    page.see("dialog [aria-disabled=true]", "Undo import");
    page.press("Go back");
    page.see_count("dialog", 0);
    assert_eq!(page.focused(), "Undo");
    until("it is cancelled", || stack.count("longshore.imports where status = 'cancelled'") == 1);
}

#[test]
fn asking_again_after_a_lost_answer_finds_the_first_undo() {
    let stack = Stack::start(ITEMS);
    let page = imported(&stack);
    page.press("Undo");
    page.see("dialog", "Nothing has been written yet");
    page.lose_next_answer();
    page.press("Undo import");
    page.see("dialog [role=alert]", "cannot do it twice");
    page.press("Undo import");
    page.see(".title", "Completed Undo");
    assert_eq!(stack.count(UNDOS), 1);
}

#[test]
fn refusals_are_shown_in_place_of_the_question() {
    let stack = Stack::start(ITEMS);
    stack.target("items", "name = 'items'\ntable = 'items'\nallow = ['changes']");
    let [_, token] = create_token(&stack, &json!({"client": "shop", "targets": ["items"]}));
    let page = sign_in(&stack, &token, "/new");
    page.attach("Choose a file", &stack.file("feed.csv", FEED));
    page.press("Dry run");
    page.press("Start import");
    let refused = |status, text| {
        page.tolerate(status);
        page.press("Undo");
        page.see("dialog [role=alert]", text);
        assert!(!page.shows("dialog", "Undo import"));
        page.press("Go back");
    };
    refused("403", "not_allowed");
    stack.target("items", "name = 'items'\ntable = 'items'\nallow = ['changes', 'undo']");
    stack.sql("alter table items rename name to title");
    refused("422", "public.items");
    stack.sql("alter table items rename title to name");

    page.press("Undo");
    page.see("dialog", "Nothing has been written yet");
    let import = page.eval("location.hash.slice(1)");
    let erase = stack.request("DELETE", &format!("/v1{}/journal", import.as_str().unwrap()));
    Response::to(erase).assert_status(204);
    page.tolerate("409");
    page.press("Undo import");
    page.see("dialog [role=alert]", "erased");
    assert_eq!(stack.count(UNDOS), 0);
}

#[test]
fn a_role_that_may_not_delete_is_told_its_grant() {
    let stack = Stack::start(ITEMS);
    let role = &stack.rows("select 'loader_' || current_database()")[0];
    stack.sql(&format!(
        "create role {role}; grant select, insert, update on items, reviews to {role};
         grant usage on items_id_seq to {role}"
    ));
    stack.target("items", &format!("name = 'items'\ntable = 'items'\nrole = '{role}'"));
    let page = as_admin(&stack, &format!("/imports/{}", stack.submit("target=items", FEED)));
    page.tolerate("422");
    page.press("Undo");
    page.see("dialog [role=alert]", "GRANT DELETE ON");
    stack.sql(&format!("drop owned by {role}; drop role {role}"));
}
