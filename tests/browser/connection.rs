//! Losing the server, and finding it again.

use longshore_tests::Stack;

use crate::{ALL_ROLES, IN_TENS, PEOPLE, as_admin, people};

#[test]
fn a_dead_server_is_reported_and_its_successor_found() {
    let stack = Stack::migrated(PEOPLE);
    let ingest = stack.serve("ingest", &[]);
    let page = as_admin(&stack, &format!("/imports/{}", stack.submit(IN_TENS, people(40))));
    page.see(".waiting", "is running");
    page.tolerate("net::ERR_");
    ingest.kill();
    page.see(".offline", "Connection lost");
    assert!(page.texts(".pace").is_empty());
    page.press("Cancel import");
    page.press("Cancel import");
    page.see("main [role=alert]", "cannot be reached");

    stack.serve(ALL_ROLES, &[("LONGSHORE_LISTEN", ingest.url().trim_start_matches("http://"))]);
    page.see(".title", "Completed");
    page.see_count(".offline", 0);
    assert!(!page.shows("main", "cannot be reached"), "the cancel's failure is out of date");
}

#[test]
fn a_server_that_hangs_in_silence_is_reported_too() {
    let stack = Stack::migrated(PEOPLE);
    let server = stack.serve(ALL_ROLES, &[]);
    let page = as_admin(&stack, "/");
    page.see("main", "No imports yet");
    server.signal("STOP");
    page.see(".offline", "not answering");
    server.signal("CONT");
    stack.submit("table=people&filename=later.csv", people(1));
    page.see(".row", "later.csv");
    page.see_count(".offline", 0);
}

#[test]
fn a_proxy_that_has_lost_its_backend_is_waited_out() {
    let stack = Stack::start(PEOPLE);
    let page = as_admin(&stack, "/");
    page.see("main", "No imports yet");
    page.eval(
        "void (window.direct = fetch, window.fetch = async () => new Response('no route', {status: 404}))",
    );
    page.see(".offline", "status 404");
    page.eval("void (window.fetch = direct)");
    stack.submit("table=people&filename=later.csv", people(1));
    page.see(".row", "later.csv");
}
