//! How the page is served, and who may use it.

use longshore_tests::{ADMIN_TOKEN, Response, Stack};
use serde_json::json;

use crate::browser::Browser;
use crate::{PEOPLE, TARGET, create_token, people, sign_in};

#[test]
fn files_need_no_token_and_come_with_a_strict_policy_and_a_tag() {
    let stack = Stack::start("");
    let get = |path: &str| stack.anonymous("GET", path);
    for (path, kind) in
        [("/", "text/html"), ("/assets/js/main.js", "javascript"), ("/assets/css/base.css", "text/css")]
    {
        let file = Response::to(get(path)).assert_status(200);
        assert!(file.header("content-type").contains(kind), "{path}");
        let policy = file.header("content-security-policy");
        for rule in ["default-src 'none'", "frame-ancestors 'none'", "require-trusted-types-for 'script'"] {
            assert!(policy.contains(rule) && !policy.contains("unsafe"), "{policy}");
        }
        assert_eq!(file.header("x-content-type-options"), "nosniff");
        assert_eq!(file.header("referrer-policy"), "no-referrer");
        Response::to(get(path).header("if-none-match", file.header("etag"))).assert_status(304);
        Response::to(get(path).header("if-none-match", "\"older\"")).assert_status(200);
    }
    Response::to(get("/assets/package.json")).assert_problem(404, &["no such file"]);
}

#[test]
fn a_token_lasts_through_a_reload_until_signing_out_and_is_in_no_url() {
    let stack = Stack::start("");
    let page = Browser::open(&stack, &stack.url().unwrap());
    page.tolerate("401");
    for wrong in ["wrong", "naïve ✓"] {
        page.reload();
        page.fill("Token", wrong);
        page.press("Sign in");
        page.see("[role=alert]", "not valid");
    }
    page.fill("Token", ADMIN_TOKEN);
    page.press("Sign in");
    page.see("main", "No imports yet");
    let elsewhere =
        page.eval("JSON.stringify([location, performance.getEntries(), localStorage, document.cookie])");
    assert!(!elsewhere.to_string().contains(ADMIN_TOKEN));
    page.reload();
    page.press("Sign out");
    page.see("h1", "Sign in");
    assert_eq!(page.eval("sessionStorage.length"), 0);
}

#[test]
fn a_client_is_offered_only_the_options_that_it_may_give() {
    let stack = Stack::start(PEOPLE);
    let strict = "table = 'people'\noptions.max_rejects = 0";
    stack.target("closed", &format!("name = 'closed'\n{strict}"));
    stack.target("open", &format!("name = 'open'\nallow = ['max_rejects']\n{strict}"));
    let [_, token] = create_token(&stack, &json!({"client": "acme", "targets": ["closed", "open"]}));
    let page = sign_in(&stack, &token, "/new");
    // Neither target lets it see changes.
    page.tolerate("403");
    page.attach("Choose a file", &stack.file("ours.csv", "id,age\n1,30\n2,old\n"));
    page.choose("Target", "open");
    page.press("Add an option");
    page.see(".chip", "max_rejects");
    page.see("select:disabled", "Mirror");
    assert!(page.shows(".chip", "timezone") && !page.shows(".chip", "commit"));
    page.press("Dry run");
    page.fill("max_rejects", "1");
    page.press("Run again with these options");
    page.see("#trial", "Start import");

    let advice = "Only the admin may give max_rejects";
    page.choose("Target", "closed");
    page.see(".option", advice);
    page.eval("document.querySelector('.option button').click()");
    assert!(page.shows(".chip", "timezone") && !page.shows(".chip", "max_rejects"));
    page.press("Dry run");
    page.see("#trial .failure", advice);
    assert!(page.texts(".failure form").is_empty());
    page.press("Imports");
    page.press("ours.csv");
    page.see(".failure", advice);
    assert!(page.texts(".failure form").is_empty());
}

#[test]
fn a_client_sees_and_does_only_its_own_until_its_token_is_revoked() {
    let stack = Stack::start(PEOPLE);
    stack.target(
        "people",
        &format!(
            "params = ['team', 'age']\n{TARGET}\ncolumns.team.param = 'team'\ncolumns.age.param = 'age'"
        ),
    );
    stack.load("table=people&filename=private.csv", people(1));
    let [id, token] =
        create_token(&stack, &json!({"client": "acme", "targets": ["people"], "params": {"team": "red"}}));
    let page = sign_in(&stack, &token, "/system");
    page.see("main", "Only the admin");
    assert_eq!(page.texts("nav a"), ["Imports", "New import"]);

    // The target does not let it see changes.
    page.tolerate("403");
    page.press("New import");
    page.attach("Choose a file", &stack.file("ours.csv", "id,name\n7,Ada\n"));
    page.choose("Target", "people");
    assert!(!page.shows("#target", "A table"));
    page.fill("age", " 36 ");
    page.press("Dry run");
    page.press("Start import");
    page.see(".title", "Completed");
    assert_eq!(stack.rows("select name, team, age from people where id = 7"), ["Ada|red|36"]);
    assert!(page.texts("#details .pair").contains(&"age=36".to_owned()), "a param is trimmed");
    let ours = page.eval("location.hash.slice(1)");
    let retry = stack.anonymous("POST", &format!("/v1{}/retry?mode=mirror", ours.as_str().unwrap()));
    Response::to(retry.bearer_auth(&token)).assert_problem(403, &["option mode"]);
    page.press("Imports");
    page.see_count(".row", 2);
    assert!(!page.shows("main", "private.csv"));

    page.tolerate("401");
    Response::to(stack.request("DELETE", &format!("/v1/tokens/{id}"))).assert_status(204);
    page.see("[role=alert]", "revoked");
    assert!(page.shows("h1", "Sign in") && !page.shows("body", "ours.csv"));
}
