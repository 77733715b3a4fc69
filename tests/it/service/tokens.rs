//! Making tokens, and what each lets its client do.

use longshore_tests::{Response, Stack, until};
use serde_json::json;

use super::clients::{Client, FILE, SCHEMA, contacts, id_of, start};

#[test]
fn a_token_is_shown_once_and_is_in_no_table_or_log() {
    let stack = Stack::migrated(SCHEMA);
    let process = stack.serve("ingest,consumer,coordinator", &[("LONGSHORE_LOG", "debug")]);
    contacts(&stack, "");
    let a = Client::named(&stack, "a");
    a.load("");
    for _ in 0..2 {
        Response::to(stack.request("DELETE", &format!("/v1/tokens/{}", a.id))).assert_status(204);
    }
    let (listed, events) = (stack.get("/v1/tokens"), stack.get("/v1/events").text());
    let item = &listed.json()["items"][0];
    assert_eq!([&item["id"], &item["params"]], [&json!(a.id), &json!({"tenant": "a"})]);
    assert!(item["revoked_at"].is_string() && item.get("hash").is_none(), "{item}");
    assert_eq!(["token.created", "token.revoked"].map(|kind| events.matches(kind).count()), [1, 1]);
    let stored = stack.rows("select t::text from longshore.tokens t").concat();
    for text in [listed.text(), events, stored, process.log()] {
        assert!(!text.contains(&a.token[4..]), "{text}");
    }
}

#[test]
fn a_token_expires() {
    let stack = start();
    let [brief, lasting] = [1, 3600]
        .map(|seconds| Client::with(&stack, json!({"client": "a", "targets": [], "expires_in": seconds})));
    until("the token has expired", || brief.call("GET", "/v1/targets").status == 401);
    lasting.call("GET", "/v1/targets").assert_status(200);
}

#[test]
fn a_bad_request_for_a_token_says_what_is_wrong() {
    let stack = start();
    let names = ["", "admin", "Admin", ".", "..", "a/b", "a\\b", "a\0", "é", &"a".repeat(101)]
        .map(|name| json!(name));
    let others = [
        ("targets", json!(["a\0"]), "target"),
        ("targets", json!("contacts"), "targets"),
        ("params", json!({"tenant": "a\0"}), "tenant"),
        ("params", json!({"tenant": null}), "tenant"),
        ("params", json!({"\0": "a"}), "NUL"),
        ("expires_in", json!(0), "expires_in"),
        ("expires_in", json!(-1), "expires_in"),
        ("expires_in", json!(u64::MAX), "expires_in"),
        ("param", json!({}), "unknown field"),
    ];
    for (field, value, word) in names.into_iter().map(|name| ("client", name, "name")).chain(others) {
        let mut request = json!({"client": "a", "targets": []});
        request[field] = value;
        Response::to(stack.request("POST", "/v1/tokens").json(&request)).assert_problem(422, &[word]);
    }
    Response::to(stack.request("POST", "/v1/tokens").body(vec![0xff])).assert_problem(422, &["JSON"]);
    for id in ["%00", "nothing", "01a2af2a-44ed-7342-8ebd-0a5ec6da983c"] {
        Response::to(stack.request("DELETE", &format!("/v1/tokens/{id}"))).assert_problem(404, &["id"]);
    }
    assert_eq!(stack.count("longshore.tokens"), 0);
}

#[test]
fn a_token_keeps_to_its_targets_and_pins() {
    let stack = start();
    stack.target("other", "name = 'other'\ntable = 'contacts'");
    let a = Client::with(&stack, json!({"client": "a", "targets": ["contacts"], "params": {"tenant": 7}}));
    a.load("");
    a.load("&param.tenant=7");
    assert_eq!(stack.rows("select tenant from contacts"), ["7"]);
    a.upload("&param.tenant=8", None, FILE).assert_problem(403, &["tenant"]);
    a.send("POST", "/v1/imports?table=contacts", None, FILE).assert_problem(403, &["admin"]);
    for name in ["other", "absent"] {
        a.send("POST", &format!("/v1/imports?target={name}"), None, FILE).assert_problem(403, &[name]);
        a.call("GET", &format!("/v1/targets/{name}")).assert_problem(404, &[name]);
    }
    a.call("GET", "/v1/targets/contacts").assert_status(200);
    let listed = a.call("GET", "/v1/targets").json();
    assert_eq!((&listed["items"][0]["name"], listed["items"].get(1)), (&json!("contacts"), None));
}

#[test]
fn a_misspelt_pin_does_not_leave_the_param_free() {
    let stack = start();
    let a = Client::with(&stack, json!({"client": "a", "targets": ["contacts"], "params": {"tennant": "a"}}));
    a.upload("&param.tenant=b", None, FILE).assert_problem(403, &["tennant"]);
}

#[test]
fn privileged_options_need_the_targets_allow_also_on_a_retry() {
    let stack = start();
    let a = Client::named(&stack, "a");
    let privileged = "mode=insert key=email commit=atomic ordered=false max_rejects=1 max_deletes=1 returning=id \
                      concurrency=1 chunk_records=1 blank=keep";
    for option in privileged.split(' ') {
        let name = option.split_once('=').unwrap().0;
        a.upload(&format!("&{option}"), None, FILE).assert_problem(403, &[name, "allow"]);
    }
    contacts(&stack, "allow = ['mode']\noptions.commit = 'atomic'");
    let retry = format!("/v1/imports/{}/retry", a.load("&mode=insert&dry_run=true"));
    a.upload("&key=email", None, FILE).assert_problem(403, &["key"]);
    contacts(&stack, "");
    a.call("POST", &retry).assert_problem(403, &["mode"]);
    assert_eq!(Response::to(stack.request("POST", &retry)).assert_status(202).json()["client"], "a");
}

#[test]
fn another_token_of_the_client_reads_but_changes_only_what_it_could_import() {
    let stack = start();
    let id = Client::named(&stack, "a").load("");
    for (targets, tenant) in [(["contacts"], "z"), (["other"], "a")] {
        let narrow =
            Client::with(&stack, json!({"client": "a", "targets": targets, "params": {"tenant": tenant}}));
        narrow.call("GET", &format!("/v1/imports/{id}")).assert_status(200);
        for action in ["cancel", "pause", "resume", "retry", "remove", "undo"] {
            narrow.call("POST", &format!("/v1/imports/{id}/{action}")).assert_problem(403, &["token"]);
        }
    }
    stack.wait(&id_of(Client::named(&stack, "a").call("POST", &format!("/v1/imports/{id}/remove"))));
    assert_eq!(stack.count("contacts"), 0);
}

#[test]
fn once_names_the_first_import_only_to_those_who_may_see_it() {
    let stack = start();
    contacts(&stack, "once = ['tenant']");
    let a = Client::named(&stack, "a");
    let first = a.load("");
    a.upload("", None, FILE).assert_problem(409, &[&first]);
    stack.upload("target=contacts&param.tenant=a", FILE).assert_problem(409, &[&first]);
    let b = Client::with(&stack, json!({"client": "b", "targets": ["contacts"], "params": {"tenant": "a"}}));
    let refused = b.upload("", None, FILE).assert_status(409).text();
    assert!(!refused.contains(&first), "{refused}");
}

#[test]
fn a_damaged_import_is_explained_to_its_client_and_unknown_to_others() {
    let stack = start();
    let (acme, bolt) = (Client::named(&stack, "acme"), Client::named(&stack, "bolt"));
    let path = format!("/v1/imports/{}", acme.load(""));
    stack.sql(r#"update longshore.imports set options = '{"mode": "teleport"}'"#);
    for path in [format!("{path}/events"), path] {
        bolt.call("GET", &path).assert_problem(404, &[]);
        acme.call("GET", &path).assert_problem(409, &["damaged"]);
    }
}
