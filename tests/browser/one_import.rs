//! One import's page, and what can be done there.

use longshore_tests::{Response, Stack, until};

use crate::{IN_TENS, PEOPLE, TARGET, as_admin, people};

#[test]
fn it_says_why_it_waits_then_shows_progress_and_where_the_time_went() {
    let stack = Stack::migrated(PEOPLE);
    stack.serve("ingest,coordinator", &[]);
    let gate = stack.gate("people", "new.id = 21");
    let page = as_admin(&stack, &format!("/imports/{}", stack.submit(IN_TENS, people(40))));
    page.see(".waiting", "No consumer is running");
    stack.until_wait_is_noted("no_consumer");
    // Only the longest costs have a bar of their own.
    stack.sql("update longshore.imports set waiting_at = waiting_at - interval '1 minute'");
    stack.serve("consumer", &[]);
    page.see("[aria-current=step]", "20 of 40");
    assert_eq!(
        page.eval("document.querySelector('[aria-current=step] [role=progressbar]').ariaValueNow"),
        "50"
    );
    page.see(".waiting", "Waiting for a lock");
    assert!(!page.shows(".pace", "about"), "an import that waits has no time left to show");
    drop(gate);
    page.see(".title", "Completed");
    page.see(".counts", "Inserted 40");
    page.see("#tables", "public.people 40 0 0");
    for cost in ["Waiting for a consumer", "Waiting for a lock", "Writing public.people"] {
        page.see("#time li", cost);
    }
    assert!(page.texts(".waiting, [aria-current=step]").is_empty());
}

#[test]
fn a_moving_import_has_a_rate_and_a_time_left_and_is_cancelled_only_once_confirmed() {
    let stack = Stack::start(&format!(
        "{PEOPLE} create function dawdle() returns trigger language plpgsql as $$ begin perform pg_sleep(1); return null; end $$;
         create trigger dawdle after insert on people execute function dawdle();"
    ));
    let page = as_admin(&stack, "/");
    stack.submit(&format!("{IN_TENS}&filename=slow.csv"), people(600));
    page.press("slow.csv");
    page.see("[aria-current=step]", "Committing");
    page.see(".pace", "records/s Time left about");
    page.see("#time .verdict", "Writing public.people took");
    page.see("#time .verdict", "indexes, triggers");
    page.press("Cancel import");
    page.press("Go back");
    page.see_count("dialog", 0);
    assert_eq!(stack.count("longshore.events where type like '%cancel%'"), 0);
    page.press("Cancel import");
    page.press("Cancel import");
    page.see(".title", "Cancelled");
    page.see(".counts", "Not written");
    assert_eq!(page.eval("document.activeElement.id"), "main", "the keyboard keeps a place");
}

#[test]
fn a_paused_import_says_so_here_and_on_the_system_page_until_it_is_resumed() {
    let stack = Stack::migrated(PEOPLE);
    stack.serve("ingest,coordinator", &[]);
    let id = stack.submit(IN_TENS, people(40));
    let page = as_admin(&stack, &format!("/imports/{id}"));
    page.press("Pause");
    page.see(".waiting", "Waiting to be resumed");
    stack.serve("consumer", &[]);
    page.press("System");
    page.see("#backlog", "Held back 1 1 paused");
    page.go(&format!("{}/#/imports/{id}", stack.url().unwrap()));
    page.press("Resume");
    page.see(".title", "Completed");
}

#[test]
fn rejects_and_the_original_are_downloaded() {
    let stack = Stack::start(PEOPLE);
    let file = people(2) + "3,Wordy,old\n4,Vague,young\n5,Negative,-1\n";
    let id = stack.submit("table=people&filename=staff.csv", &file);
    let page = as_admin(&stack, &format!("/imports/{id}"));
    page.see(".title", "Completed");
    page.press("Download CSV");
    assert!(page.downloaded("staff-rejects.csv").contains("Wordy"));
    page.press("NDJSON");
    assert_eq!(page.downloaded("staff-rejects.ndjson").lines().count(), 3);
    page.press("Download original");
    assert_eq!(page.downloaded("staff.csv"), file);
}

#[test]
fn a_failed_file_is_mapped_with_no_second_upload_and_its_rows_can_be_removed() {
    let stack = Stack::start(PEOPLE);
    stack.target("people", TARGET);
    let id = stack.submit("target=people", "id,name,shoe\n1,Ada,38\n");
    let page = as_admin(&stack, &format!("/imports/{id}"));
    page.see(".failure", "shoe");
    assert!(page.texts(".failure form, .chip").is_empty());
    page.press("Review the mapping");
    page.see("#mapping tr", "shoe 38");
    page.try_and_start();
    page.see(".dropped", "1 field dropped shoe");
    assert_eq!(stack.rows("select count(distinct original) from longshore.imports"), ["1"]);
    page.press("Remove its rows");
    page.see("dialog", "It would delete 1 row");
    page.see("dialog .diff tr", "name Ada —");
    assert_eq!(stack.count("people"), 1);
    page.press("Delete rows");
    page.see(".title", "Completed Removal");
    assert_eq!(stack.count("people"), 0);

    // A removal would ignore the option.
    let removal = page.eval("location.hash.slice(1)");
    let retry = stack.request("POST", &format!("/v1{}/retry?mode=update", removal.as_str().unwrap()));
    Response::to(retry).assert_problem(400, &["removal takes only"]);
}

#[test]
fn a_dry_run_is_started_from_its_own_page_once_confirmed() {
    let stack = Stack::start(PEOPLE);
    stack.load("table=people", people(10));
    let id = stack.submit("table=people&mode=mirror&dry_run=true", people(7));
    let page = as_admin(&stack, &format!("/imports/{id}"));
    page.see(".title", "Completed Dry run");
    page.press("Start import");
    page.see("dialog", "3 rows from public.people");
    assert_eq!(stack.count("longshore.imports"), 2);
    page.press("Start import");
    page.see("#details", "Started from");
    page.see(".title", "Completed");
    assert_eq!((page.texts(".tag"), stack.count("people")), (vec!["Mirror".to_owned()], 7));
    page.eval("history.back()");
    page.see(".sequels", "This file was imported");
    assert!(page.shows(".actions", "Retry") && !page.shows(".actions", "Start import"));
}

#[test]
fn warnings_and_refusals_are_shown() {
    let stack = Stack::start("create table notes (note text);");
    let id = stack.submit("table=notes", "note\nhello\n");
    let page = as_admin(&stack, &format!("/imports/{id}"));
    page.tolerate("409"); // A table with no key has no journal.
    page.see(".notice", "its records are appended");
    page.see(".unrepeatable", "a retry would add them again");
    assert!(!page.shows(".actions", "Retry"));
    page.tolerate("404");
    stack.sql("update longshore.imports set original = gen_random_uuid()");
    page.tolerate("410");
    page.resize(360, 300);
    page.press("Download original");
    until("the refusal is in sight", || {
        page.eval(
            "document.querySelector('main [role=alert]')?.getBoundingClientRect().bottom <= innerHeight",
        ) == true
    });
    page.press("Dismiss");
    page.see_count("main [role=alert]", 0);
    page.eval("location.hash = '/imports/nothing'");
    page.see("[role=alert]", "There is no import");
}

#[test]
fn removal_is_offered_only_where_the_target_marks_its_rows() {
    let stack = Stack::start(PEOPLE);
    stack.target("people", "name = 'people'\ntable = 'people'");
    let page = as_admin(&stack, &format!("/imports/{}", stack.submit("target=people", people(2))));
    page.see(".title", "Completed");
    page.press("Retry");
    page.see("dialog", "changed since");
    assert!(!page.shows(".actions", "Remove"));
}

#[test]
fn the_second_half_of_a_double_click_confirms_nothing() {
    let stack = Stack::start(PEOPLE);
    stack.target("people", TARGET);
    let page = as_admin(&stack, &format!("/imports/{}", stack.submit("target=people", people(2))));
    page.press("Remove its rows");
    page.see("dialog", "It would delete 2 rows");
    // As when the dialog's button opens under the pointer.
    let is_unanswered =
        "(document.querySelector('dialog .destroy').dispatchEvent(new MouseEvent('click', {detail: 2})),
          document.querySelector('dialog[open] .destroy:not([aria-disabled])') !== null)";
    assert_eq!(page.eval(is_unanswered), true);
    page.press("Go back");
    page.press("Retry");
    page.see("dialog", "Import again");
    assert_eq!(page.eval(is_unanswered), true);
}

#[test]
fn the_rate_is_that_of_the_whole_phase_and_never_zero() {
    let stack = Stack::start(PEOPLE);
    let _gate = stack.gate("people", "new.id = 21");
    let id = stack.submit(IN_TENS, people(40));
    let page = as_admin(&stack, "/");
    page.see(".row", "20 of 40");
    // As a slow trigger leaves it: 20 records in 100 s, and no wait to tell of.
    page.eval(
        "void (window.direct = fetch, window.fetch = async (url, init) => {
            const answer = await direct(url, init);
            if (!/imports.[^/]+$/.test(url)) return answer;
            return Response.json({...await answer.json(), waiting: null, timings_ms: {committing: 100000}});
        })",
    );
    page.eval(&format!("location.hash = '/imports/{id}'"));
    page.see(".pace", "Rate 0.2 records/s Time left about 1 min 40 s");
}

#[test]
fn a_waiting_import_links_to_its_blocker_and_a_cancel_is_told_truly_and_remembered() {
    let stack = Stack::migrated("create table tree (id integer primary key, parent integer references tree)");
    stack.serve("ingest,consumer", &[]);
    let coordinator = stack.serve("coordinator", &[]);
    stack.target("forest", "name = 'forest'\ntable = 'tree'");
    let _gate = stack.gate("tree", "true");
    stack.submit("table=tree&filename=first.csv", "id,parent\n1,\n");
    let page = as_admin(&stack, &format!("/imports/{}", stack.submit("target=forest", "id,parent\n2,\n")));
    page.press("See first.csv");
    page.see("h1", "first.csv");
    coordinator.kill();
    page.press("Cancel import");
    page.see("dialog", "nothing is changed");
    page.press("Cancel import");
    page.see(".actions", "Cancel requested");
    page.reload();
    page.see(".actions", "Cancel requested");
}
