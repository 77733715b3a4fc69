//! Tokens with which a browser can do one import, and nothing else.

use longshore_tests::{Response, Stack, assert_counts};
use serde_json::{Value, json};

use super::clients::{Client, FILE, at_once, contacts, id_of, start};
use super::requester::{self, Requester};
use super::routes::ROUTES;

fn ask(maker: &Client<'_>, more: &Value) -> Response {
    let mut asked = json!({"target": "contacts", "meta": {"job": "1"}});
    asked.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    maker.send("POST", "/v1/tickets", None, &asked.to_string())
}

fn ticket<'a>(maker: &Client<'a>, more: &Value) -> Client<'a> {
    maker.with_token(&ask(maker, more).assert_status(201).json())
}

/// For the routes that are open to a spent ticket: the answer about its own import and target, and about others.
fn open_routes(route: &str) -> Option<[u16; 2]> {
    Some(match route.split_once(' ')? {
        ("GET", "/v1/ticket") => [200, 200],
        ("GET", "/v1/targets/{name}" | "/v1/targets/{name}/template") => [200, 403],
        ("POST", "/v1/uploads") => [201, 201],
        (_, "/v1/uploads/{id}" | "/v1/uploads/{id}/preview") => [404, 404],
        ("POST", "/v1/imports?target=contacts") => [409, 409],
        ("POST", "/v1/imports/{id}/cancel" | "/v1/imports/{id}/retry")
        | ("GET", "/v1/imports/{id}/results") => [409, 404],
        ("GET", route) if route.contains("/changes") => [403, 404],
        ("GET", route) if route.starts_with("/v1/imports/{id}") => [200, 404],
        _ => return None,
    })
}

#[test]
fn every_route_meets_a_fresh_a_spent_an_expired_and_an_orphaned_ticket() {
    let stack = start();
    stack.target("other", "name = 'other'\ntable = 'contacts'");
    let [maker, revoked] = ["app"; 2]
        .map(|name| Client::with(&stack, json!({"client": name, "targets": ["contacts", "other"]})));
    let params = json!({"params": {"tenant": "a"}});
    let ([fresh, spent, expired], orphaned) =
        ([(); 3].map(|()| ticket(&maker, &params)), ticket(&revoked, &params));
    let (own, backends) = (spent.load(""), maker.load("&param.tenant=a"));
    stack.sql(&format!("update longshore.tickets set expires_at = now() where id = '{}'", expired.id));
    Response::to(stack.request("DELETE", &format!("/v1/tokens/{}", revoked.id))).assert_status(204);
    let events = stack.count("longshore.events");

    for (method, route, _) in ROUTES {
        eprintln!("{method} {route}");
        let path = |id: &str, name: &str| route.replace("{id}", id).replace("{name}", name);
        let [ours, theirs] = open_routes(&format!("{method} {route}")).unwrap_or([403; 2]);
        let answer = spent.call(method, &path(&own, "contacts")).assert_status(ours).text();
        assert!(!answer.contains("key=") && !answer.contains("import_id"), "{answer}");
        spent.call(method, &path(&backends, "other")).assert_status(theirs);
        if route != "/v1/imports?target=contacts" {
            fresh.call(method, &path(&own, "other")).assert_status(theirs);
        }
        [&expired, &orphaned]
            .iter()
            .for_each(|dead| dead.call(method, &path(&own, "contacts")).assert_problem(401, &["expired"]));
    }
    assert_eq!(stack.count("longshore.events"), events, "something was changed");
}

#[test]
fn it_has_no_more_rights_than_its_maker_and_its_browser_has_fewer() {
    let stack = start();
    contacts(&stack, "allow = ['mode', 'max_rejects']");
    let maker = Client::named(&stack, "a");
    for (more, status) in [
        (json!({"options": {"commit": "atomic"}}), 403),
        (json!({"params": {"tenant": "b"}}), 403),
        (json!({"target": "other"}), 403),
        (json!({"options": {"mode": "sideways"}}), 400),
        (json!({"expires_in": 86401}), 422),
        (json!({"meta": {"jobs": ["a,b", "c"]}}), 422),
    ] {
        ask(&maker, &more).assert_status(status);
    }
    let browser = ticket(&maker, &json!({"options": {"mode": "insert"}, "max_bytes": 100}));
    for query in [
        "&mode=mirror",
        "&max_rejects=0",
        "&param.tenant=b",
        "&meta.job=2",
        "&meta.more=1",
        "&table=contacts",
    ] {
        browser.upload(query, None, FILE).assert_status(403);
    }
    browser.upload("", None, &FILE.repeat(4)).assert_problem(413, &["max_bytes"]);
    let pieces = futures::stream::iter([FILE; 4].map(Ok::<_, std::io::Error>));
    let unsized_upload = stack
        .anonymous("POST", "/v1/uploads")
        .bearer_auth(&browser.token)
        .body(reqwest::Body::wrap_stream(pieces));
    Response::to(unsized_upload).assert_problem(413, &["max_bytes"]);
    let held = id_of(maker.send("POST", "/v1/uploads", None, FILE));
    browser.upload(&format!("&upload={held}"), None, "").assert_status(404);

    // Taking an option back gives the ticket's own.
    let dry_run = browser.load("&dry_run=true");
    let started = stack.wait(&id_of(
        browser.call("POST", &format!("/v1/imports/{dry_run}/retry?dry_run=false&mode=insert")),
    ));
    assert_eq!(
        [&started["options"]["mode"], &started["client"], &started["meta"]["job"]],
        ["insert", "a", "1"]
    );
    let trying = ticket(&maker, &json!({"options": {"dry_run": true}}));
    trying.upload("&dry_run=false", None, FILE).assert_status(403);
    assert_eq!(stack.import(&trying.load(""))["kind"], "dry_run");
}

#[test]
fn it_is_spent_by_one_import_that_writes_and_then_sends_only_fixes() {
    let stack = start();
    let browser = ticket(&Client::named(&stack, "a"), &json!({}));
    assert_eq!(stack.wait(&id_of(browser.upload("", None, "nonsense\n1\n")))["status"], "failed");
    let file = format!("{FILE},Bo\n");
    let answers = at_once(3, || browser.upload("", None, &file));
    let (mut accepted, refused): (Vec<_>, Vec<_>) =
        answers.into_iter().partition(|answer| answer.status == 202);
    assert!(accepted.len() == 1 && refused.iter().all(|answer| answer.status == 409));
    let first = id_of(accepted.remove(0));
    assert_counts(&stack.wait(&first), &[("inserted", 1), ("rejected", 1)]);
    browser.upload("&dry_run=true", None, FILE).assert_problem(409, &["repair_of"]);

    let repair =
        |rows: &str| browser.upload(&format!("&repair_of={first}"), None, &format!("email,name\n{rows}"));
    let too_many = stack.wait(&id_of(repair("x@example.test,X\ny@example.test,Y\n")));
    assert_eq!((&too_many["error"]["code"], stack.count("contacts")), (&json!("too_many_fixes"), 1));
    let fixed = stack.wait(&id_of(repair("bo@example.test,Bo\n")));
    repair("cy@example.test,Cy\n").assert_problem(409, &["all been fixed"]);
    assert_counts(&fixed, &[("inserted", 1)]);
    assert_eq!(browser.call("GET", "/v1/ticket").json()["import"], fixed["id"]);
    browser
        .upload(&format!("&repair_of={}", fixed["id"].as_str().unwrap()), None, FILE)
        .assert_problem(409, &["no rejected record"]);
}

#[test]
fn the_admins_ticket_is_no_admin_and_opens_nothing_over_amqp() {
    let (stack, _): (Stack, _) = requester::start(&[]);
    stack.sql("create table notes (note text)");
    stack.target("notes", "name = 'notes'\ntable = 'notes'");
    let made = Response::to(stack.request("POST", "/v1/tickets").json(&json!({"target": "notes"})))
        .assert_status(201)
        .json();
    let token = made["token"].as_str().unwrap();
    assert_eq!(made["url"], format!("{}/embed#ticket={token}", stack.url().unwrap()));
    let admins = stack.submit("target=notes", "note\na\n");
    for (method, path, status) in [
        ("POST", "/v1/imports?table=notes", 403),
        ("POST", "/v1/imports?mode=append", 403),
        ("GET", &format!("/v1/imports/{admins}"), 404),
    ] {
        Response::to(stack.anonymous(method, path).bearer_auth(token)).assert_status(status);
    }
    let reply = Requester::with(&stack, token).ask("1", json!({"target": "notes", "records": []}));
    assert_eq!(reply["status"], 401);
}
