//! From a file to a dry run to an import.

use longshore_tests::{Response, Stack, until};
use serde_json::json;
use thirtyfour::Key;

use crate::browser::Browser;
use crate::{PEOPLE, TARGET, as_admin, people};

const REAL: &str = "longshore.imports where options->>'dry_run' is distinct from 'true'";

fn with_file(stack: &Stack, content: impl AsRef<[u8]>) -> Browser {
    stack.target("people", TARGET);
    let page = as_admin(stack, "/new");
    page.attach("Choose a file", &stack.file("staff.csv", content));
    page.choose("Target", "people");
    page
}

#[test]
fn a_dropped_file_is_tried_first_and_a_double_click_imports_it_once() {
    let stack = Stack::start(PEOPLE);
    let page = as_admin(&stack, "/new");
    page.see("h1", "New import");
    page.eval(
        r"(() => {
            const dataTransfer = new DataTransfer();
            dataTransfer.items.add(new File(['id,age\n1,30\n2,old\n'], 'dropped.csv'));
            document.querySelector('.drop').dispatchEvent(new DragEvent('drop', {dataTransfer, bubbles: true}));
        })()",
    );
    page.see(".drop", "dropped.csv");
    page.see_count("[role=progressbar]", 0);
    assert_eq!(stack.count("longshore.imports"), 0, "a chosen file is not an import");
    page.choose("Target", "/table");
    page.tolerate("404");
    page.fill("Table", "peeple");
    page.see("[role=alert]", "peeple");
    page.fill("Table", "people");
    page.press("Dry run");
    page.see("#trial", "Start import");
    page.see(".counts", "Would insert 1");
    page.see(".cause", "\"old\"");
    assert_eq!(stack.count("people"), 0);
    page.eval("[1, 2].map(() => document.querySelector('#start').click())");
    page.see(".title", "Completed");
    assert_eq!((stack.count("people"), stack.count(REAL)), (1, 1));
}

#[test]
fn an_error_shows_before_any_dry_run_and_any_change_voids_one() {
    let stack = Stack::start(PEOPLE);
    let page = with_file(&stack, b"id,name\n1,Zo\xeb\n");
    page.see(".failure", "UTF-8");
    page.choose("Encoding", "windows-1252");
    page.press("Dry run");
    page.see("#trial", "Start import");

    let changes: [&dyn Fn(); 4] = [
        &|| page.choose("Encoding", "ISO-8859-15"),
        &|| page.choose("name", "team"),
        // Neither the encoding nor the mapping holds for another file.
        &|| page.attach("Choose another file", &stack.file("more.csv", "id,name,age\n2,René,30\n")),
        &|| stack.target("people", &format!("ignore = ['shoe']\n{TARGET}")),
    ];
    for change in changes {
        change();
        page.see_count("#start", 0);
        page.press("Dry run");
        page.see("#trial", "Start import");
    }
    // An edit since the dry run has not been tried, so it is not imported.
    stack.file("more.csv", b"id,name\n2,Ren\xe9e\n");
    page.press("Start import");
    page.see(".title", "Completed");
    assert_eq!(stack.rows("select name from people"), ["René"]);
}

#[test]
fn a_start_is_refused_if_the_target_changed_before_the_page_heard_of_it() {
    let stack = Stack::start(PEOPLE);
    let page = with_file(&stack, people(2));
    page.press("Dry run");
    page.see("#trial", "Start import");
    // The list of targets stays as it is until the start has had its answer.
    page.eval(
        "(() => {
            const [direct, {promise, resolve}] = [fetch, Promise.withResolvers()];
            window.fetch = async (url, init) => {
                if (url === 'v1/targets') await (window.isHeld = true, promise);
                return direct(url, init);
            };
            window.release = resolve;
        })()",
    );
    until("the list is held", || page.eval("window.isHeld") == true);
    stack.target("people", &format!("ignore = ['name']\n{TARGET}"));
    page.tolerate("409");
    page.press("Start import");
    page.see("#trial [role=alert]", "version");
    page.eval("release()");
    page.see("form [role=alert]", "version");
    assert_eq!((stack.count(REAL), page.texts("#start").len()), (0, 0));
}

#[test]
fn the_start_sends_no_second_file_and_is_not_called_a_retry() {
    let stack = Stack::start(PEOPLE);
    stack.target(
        "people",
        &format!("params = ['team']\nonce = ['team']\n{TARGET}\ncolumns.team.param = 'team'"),
    );
    let page = as_admin(&stack, "/new");
    page.attach("Choose a file", &stack.file("staff.csv", people(2)));
    page.choose("Target", "people");
    page.fill("team", "red");
    page.press("Dry run");
    page.press("Start import");
    page.see(".title", "Completed");
    assert_eq!(stack.rows("select count(*), count(distinct original) from longshore.imports"), ["2|1"]);
    assert_eq!(stack.count("people where team = 'red'"), 2);
    // Which makes the page ask what it was started from.
    page.reload();
    page.see("#details", "Started from");
    assert!(page.texts(".tag").is_empty());

    page.press("Remove its rows");
    page.press("Delete rows");
    page.see(".title", "Completed Removal");
    page.eval("history.back()");
    page.see(".sequels", "Its rows were removed");
    assert!(!page.shows(".actions", "Remove its rows"));
    page.press("Retry");
    page.press("Import again");
    page.see(".title", "Completed Retry");
    page.press("Imports");
    page.see_count(".row", 5);
    assert_eq!(page.texts(".row .tag"), ["Retry", "Removal", "Dry run", "Removal", "Dry run"]);
}

#[test]
fn a_purged_dry_run_is_run_again_while_its_upload_is_held() {
    let stack = Stack::start(PEOPLE);
    let page = with_file(&stack, b"id,name\n1,Zo\xeb\n");
    page.choose("Encoding", "windows-1252");
    page.press("Dry run");
    page.see("#trial", "Start import");
    page.tolerate("404");
    stack.sql("update longshore.imports set finished_at = now() - interval '1 year'");
    until("it is purged", || {
        Response::to(stack.request("POST", "/v1/purge")).assert_status(200);
        stack.count("longshore.imports") == 0
    });
    // Unless a poll has told the page already.
    page.eval("document.querySelector('#start')?.click()");
    page.see("[role=alert]", "past its retention");
    stack.sql("update longshore.uploads set expires_at = now()");
    page.press("Run it again");
    page.see("[role=alert]", "Upload the file again");
    page.attach("Choose a file", &stack.file("staff.csv", "id,name\n1,Björn\n"));
    page.try_and_start();
    assert_eq!(stack.rows("select name from people"), ["Björn"]);
}

#[test]
fn a_mirror_shows_its_deletes_and_asks_before_it_starts() {
    let stack = Stack::start(PEOPLE);
    stack.load("table=people", people(10));
    let page = with_file(&stack, people(7));
    page.choose("Mode", "mirror");
    page.press("Dry run");
    page.see(".deletes", "3 rows from public.people");
    page.press("Start and delete 3 rows");
    page.see("dialog", "3 rows from public.people");
    assert_eq!(stack.count("people"), 10);
    page.press("Start and delete 3 rows");
    page.see(".title", "Completed");
    assert_eq!(stack.count("people"), 7);

    // This dry run deletes nothing, but the import will.
    page.press("New import");
    page.attach("Choose a file", &stack.file("same.csv", people(7)));
    page.choose("Target", "people");
    page.choose("Mode", "mirror");
    page.press("Dry run");
    page.press("Start import");
    page.see("dialog", "deletes any rows that have been added since");
}

#[test]
fn a_start_is_no_dry_run_whatever_the_targets_default() {
    let stack = Stack::start(PEOPLE);
    let page = with_file(&stack, people(2));
    page.see("#mapping", "3 of 3 fields");
    stack.target("people", &format!("options.dry_run = true\n{TARGET}"));
    page.reload();
    page.try_and_start();
    assert_eq!(stack.count("people"), 2);
}

#[test]
fn the_form_is_kept_and_its_dry_run_stopped_by_a_reload_or_a_visit() {
    let stack = Stack::migrated(PEOPLE);
    stack.serve("ingest,coordinator", &[]);
    let page = with_file(&stack, people(2));
    page.choose("name", "team");
    let leaves: [&dyn Fn(); 2] =
        [&|| page.reload(), &|| ["Imports", "New import"].into_iter().for_each(|link| page.press(link))];
    for (before, leave) in leaves.iter().enumerate() {
        page.press("Dry run");
        page.see("#trial .waiting", "No consumer");
        leave();
        until("it is cancelled", || {
            stack.count("longshore.imports where status = 'cancelled'") > before as u64
        });
        page.see(".drop", "staff.csv");
        page.see_value("name", "team");
    }
}

#[test]
fn an_upload_shows_its_progress_and_can_be_stopped() {
    let stack = Stack::start(PEOPLE);
    let page = as_admin(&stack, "/new");
    page.see(".drop", "Choose a file");
    page.devtools("Network.enable", json!({}));
    let slow = json!({"offline": false, "latency": 0, "downloadThroughput": -1, "uploadThroughput": 100_000});
    page.devtools("Network.emulateNetworkConditions", slow);
    page.attach("Choose a file", &stack.file("staff.csv", people(200_000)));
    page.see(".drop", "Uploading");
    until("some is sent", || {
        page.eval("document.querySelector('[role=progressbar]').ariaValueNow > 0") == true
    });
    page.press("Stop");
    page.see_count("[role=progressbar]", 0);
    assert_eq!(page.eval("document.activeElement.id"), "file", "the keyboard keeps a place");
    page.see(".drop", "Drop a file here");
}

#[test]
fn a_folder_is_refused_and_a_keyboard_adds_just_one_option() {
    let stack = Stack::start(PEOPLE);
    let page = as_admin(&stack, "/new");
    page.see("main", "Target");
    let folder = tempfile::tempdir().unwrap();
    let data = json!({"items": [], "files": [folder.path()], "dragOperationsMask": 1});
    for kind in ["dragEnter", "dragOver", "drop"] {
        page.devtools("Input.dispatchDragEvent", json!({"type": kind, "x": 300, "y": 300, "data": data}));
    }
    page.see("[role=alert]", "That is a folder");
    page.see(".drop", "Drop a file here");

    page.fill("Table", "people");
    page.attach("Choose a file", &stack.file("staff.csv", people(2)));
    page.see("#mapping", "3 of 3 fields");
    page.eval("document.querySelector('#add-option').focus()");
    for key in [Key::Down, Key::Down, Key::Enter, Key::Tab, Key::Tab, Key::Enter] {
        page.keys(key);
    }
    assert_eq!(page.texts(".option label"), ["ordered"]);
    assert_eq!(page.eval("document.activeElement.id"), "option-ordered");
}
