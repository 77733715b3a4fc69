//! What must hold on every page: for any text, keyboard, screen and address.

use longshore_tests::{ADMIN_TOKEN, Stack, until};
use serde_json::json;
use thirtyfour::Key;

use crate::browser::Browser;
use crate::{PEOPLE, TARGET, as_admin, people};

const MARKUP: &str = "<img src=x onerror=alert(1)><u>";
const UNLABELLED: &str =
    "[...document.querySelectorAll('input, select, textarea, button, a, [role=progressbar], [role=img]')]
    .filter(e => !(e.labels?.length || e.ariaLabel || e.textContent.trim())).map(e => e.outerHTML)";
const BROKEN_FIGURES: &str = "[...document.querySelectorAll('.counts .value')]
    .filter(e => e.offsetHeight > 2 * parseFloat(getComputedStyle(e).fontSize)).map(e => e.innerText)";

const CUT_OFF: &str = "[...document.querySelectorAll('.tally td, .mapping td')]
    .filter(e => e.getBoundingClientRect().right > e.closest('.card').getBoundingClientRect().right).map(e => e.innerText)";

#[test]
fn every_page_fits_a_phone_has_labels_and_keeps_markup_as_text() {
    let stack = Stack::start(PEOPLE);
    let query = format!("table=people&filename={MARKUP}{}", "W".repeat(120));
    let rejecting = stack.submit(&query, format!("{}3,Marked,{MARKUP}\n", people(2)));
    let failing = stack.submit("table=people", format!("id,{MARKUP}\n1,2\n"));
    stack.wait(&rejecting);
    stack.wait(&failing);
    let changing = stack.submit("table=people", format!("id,name\n1,{MARKUP}{}\n", "W".repeat(200)));
    stack.wait(&changing);
    stack.sql(&format!(
        r#"update longshore.imports set tally = jsonb_set(tally, '{{counts,inserted}}', '1234567890') || '{{"tables":
           {{"public.people": {{"inserted": 1234567890, "updated": 1234567890, "deleted": 1234567890}}}}}}'
           where id = '{rejecting}'"#
    ));
    stack.target("people", &format!("# {MARKUP}\n{TARGET}"));
    let page = as_admin(&stack, "/");
    page.resize(320, 740);
    let check = |place: &str| {
        assert_eq!(page.eval("document.querySelectorAll('main img, u').length"), 0, "{place}");
        assert_eq!(page.eval("document.documentElement.scrollWidth <= innerWidth"), true, "{place}");
        assert_eq!(page.eval(UNLABELLED), json!([]), "{place}");
        assert_eq!(page.eval(BROKEN_FIGURES), json!([]), "{place}");
        assert_eq!(page.eval(CUT_OFF), json!([]), "{place}");
        assert_eq!(page.eval("document.querySelector('header nav').offsetHeight < 50"), true, "{place}");
    };
    for (route, selector, text) in [
        ("/".to_owned(), ".row a", MARKUP),
        (format!("/imports/{rejecting}"), ".cause", MARKUP),
        (format!("/imports/{failing}"), ".failure", MARKUP),
        ("/new".to_owned(), "main", "Target"),
        ("/targets".to_owned(), ".row", "people"),
        ("/targets/people".to_owned(), ".source", "4"),
        ("/system".to_owned(), "#processes", "slots"),
        (format!("/imports/{changing}"), ".diff", MARKUP),
    ] {
        page.eval(&format!("location.hash = '{route}'"));
        page.see(selector, text);
        check(&route);
    }
    page.press("Undo");
    page.see("dialog .diff", MARKUP);
    check("an undo's dry run");
    assert_eq!(
        page.eval(
            "[...document.querySelectorAll('dialog, .findings')].some(e => e.scrollWidth > e.clientWidth)"
        ),
        false
    );
    page.press("Go back");
    page.eval(&format!("location.hash = '/imports/{rejecting}'"));
    page.press("Fix them here");
    page.see("#fix", MARKUP);
    check("fixing rejects");
    page.eval(&format!("location.hash = '/imports/{failing}'"));
    page.press("Review the mapping");
    page.see("#mapping", MARKUP);
    check("a mapping");
    page.press("Imports");
    page.press("Filters");
    page.choose("Status", "failed");
    page.see_count(".row", 1);
}

#[test]
fn a_blank_name_can_be_opened_and_no_value_turns_a_sentence_around() {
    let stack = Stack::start(PEOPLE);
    let id = stack.submit("table=people&filename=%20", format!("{}3,Turned,\u{202e}old\n", people(2)));
    let page = as_admin(&stack, "/");
    page.see(".row", "Completed");
    assert_eq!(page.texts(".row a"), [format!("Import {}", &id[id.len() - 8..])]);
    page.eval("document.querySelector('.row a').click()");
    page.see(".cause", "is not a whole number");
    assert!(page.shows(".cause", "202e") && !page.shows("main", "\u{202e}"));
}

#[test]
fn a_phone_shows_a_dry_runs_result_without_scrolling() {
    let stack = Stack::start(PEOPLE);
    stack.target("people", TARGET);
    let page = as_admin(&stack, "/new");
    page.resize(360, 640);
    page.attach("Choose a file", &stack.file("staff.csv", people(2)));
    page.choose("Target", "people");
    page.press("Dry run");
    page.see("#trial", "Start import");
    let trial = page.eval("document.querySelector('#trial').getBoundingClientRect().toJSON()");
    assert!(trial["top"].as_f64() >= Some(0.0) && trial["bottom"].as_f64() <= Some(640.0), "{trial}");
}

#[test]
fn it_follows_the_wish_for_dark_and_for_less_motion() {
    let stack = Stack::migrated(PEOPLE);
    stack.serve("ingest", &[]);
    let page = as_admin(&stack, "/new");
    let wish = |scheme: &str, motion: &str| {
        let features = [("prefers-color-scheme", scheme), ("prefers-reduced-motion", motion)];
        let features = features.map(|(name, value)| json!({"name": name, "value": value}));
        page.devtools("Emulation.setEmulatedMedia", json!({"features": features}));
        let red = page.eval(r"Number(getComputedStyle(document.body).backgroundColor.match(/\d+/)[0])");
        (
            red.as_u64().unwrap() < 64,
            page.eval("getComputedStyle(document.querySelector('.drop')).transitionDuration") == "0s",
        )
    };
    page.see(".drop", "Choose a file");
    assert_eq!(wish("light", "no-preference"), (false, false));
    assert_eq!(wish("dark", "reduce"), (true, true));
}

#[test]
fn a_keyboard_alone_signs_in_opens_an_import_and_leaves_a_dialog() {
    let stack = Stack::start(PEOPLE);
    stack.target("people", TARGET);
    stack.load("target=people&filename=staff.csv", people(2));
    let page = Browser::open(&stack, &stack.url().unwrap());
    let enter = |label: &str| {
        until(&format!("Tab reaches {label:?}"), || {
            page.keys(Key::Tab);
            page.focused() == label
        });
        page.keys(Key::Enter);
    };
    page.see("h1", "Sign in");
    page.keys(ADMIN_TOKEN);
    page.keys(Key::Enter);
    enter("staff.csv");
    page.see("h1", "staff.csv");
    assert_eq!(page.eval("document.activeElement.tagName"), "MAIN");
    enter("Remove its rows");
    page.see("dialog", "It would delete 2 rows");
    assert_eq!(page.focused(), "Go back");
    page.keys(Key::Escape);
    page.see_count("dialog", 0);
    assert_eq!((page.focused().as_str(), stack.count("people")), ("Remove its rows", 2));
}
