//! Drafting, editing and applying a target.

use longshore_tests::Stack;
use thirtyfour::Key;

use crate::{PEOPLE, as_admin};

#[test]
fn a_draft_is_applied_once_its_mistakes_are_fixed_and_never_over_a_later_version() {
    let stack = Stack::start(PEOPLE);
    let page = as_admin(&stack, "/targets");
    page.fill("Table", "people");
    page.attach("A sample file", &stack.file("staff.csv", "id,name,shoe\n1,Ada,38\n"));
    page.press("Draft");
    page.see("h1", "New target");
    let text = || page.eval("document.querySelector('textarea').value").as_str().unwrap().to_owned();
    assert!(text().contains("shoe"), "{}", text());
    let write = |text: &str| {
        page.eval("document.querySelector('textarea').select()");
        page.eval("document.querySelector('textarea').focus()");
        page.keys(text);
    };
    write("name = 'staff'\ntable = 'people'\nkey = ['idd']\n");
    page.tolerate("422");
    page.press("Apply");
    page.see(".notes li", "The nearest is \"id\"");
    let top = |selector: &str| {
        page.eval(&format!("Math.round(document.querySelector('{selector}').getBoundingClientRect().top)"))
    };
    assert_eq!(
        (page.texts(".numbers .error"), top(".notes li")),
        (vec!["3".to_owned()], top(".numbers .error"))
    );
    page.press("Line 3");
    page.keys(Key::Left + Key::Left + Key::Backspace);
    page.reload();
    page.press("Apply");
    page.see("#verdict", "Applied as version 1");
    assert_eq!(page.eval("location.hash"), "#/targets/staff");

    stack.target("staff", "name = 'staff'\ntable = 'people'\nignore = ['shoe']");
    write("name = 'staff'\ntable = 'people'\n");
    page.tolerate("409");
    page.press("Apply");
    page.see("#verdict", "at version 2, not 1");
    page.press("Discard my edits");
    page.see(".actions", "Version 2");
    assert!(text().contains("shoe"));
    page.press("Targets");
    page.see(".row", "staff version 2");
}
