//! Asking for undos, and for what else follows an import.

use longshore_tests::{Import, Response, Stack};

use crate::watch::post;

pub fn id(import: &Import) -> &str {
    import["id"].as_str().unwrap()
}

/// `action` may have a query, as in `undo?dry_run=true`. Gives the new import once it has ended.
#[track_caller]
pub fn follow(stack: &Stack, import: &Import, action: &str) -> Import {
    stack.wait(id(&post(stack, id(import), action).assert_status(202).json()))
}

pub fn erase(stack: &Stack, import: &Import) -> Response {
    Response::to(stack.request("DELETE", &format!("/v1/imports/{}/journal", id(import))))
}

pub fn pages(stack: &Stack, import: &Import) -> u64 {
    stack.count(&format!("longshore.journal where import_id = '{}'", id(import)))
}

#[track_caller]
pub fn assert_refused(response: Response, status: u16, code: &str, words: &[&str]) {
    assert_eq!(response.json()["code"], code, "{}", response.text());
    response.assert_problem(status, words);
}

/// Its undo gets a 409 with this code, and it says that it is not `undoable`, alone and in a listing.
#[track_caller]
pub fn assert_not_undoable(stack: &Stack, import: &Import, code: &str, words: &[&str]) {
    assert_refused(post(stack, id(import), "undo"), 409, code, words);
    let listing = stack.get("/v1/imports").json();
    let listed = listing["items"].as_array().unwrap().iter().find(|item| item["id"] == import["id"]);
    assert_eq!([&stack.import(id(import))["undoable"], &listed.unwrap()["undoable"]], [false, false]);
}
