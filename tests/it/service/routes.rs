//! Every route, with every kind of caller that it must turn away.

use longshore_tests::Response;

use super::clients::{Client, FILE, id_of, start};

/// A route, and its answer to a client that owns neither the import nor the target.
pub const ROUTES: [(&str, &str, u16); 43] = [
    ("POST", "/v1/imports?target=contacts", 403),
    ("GET", "/v1/imports", 200),
    ("GET", "/v1/events", 200),
    ("GET", "/v1/imports/{id}", 404),
    ("GET", "/v1/imports/{id}/rejects", 404),
    ("GET", "/v1/imports/{id}/rejects/causes", 404),
    ("GET", "/v1/imports/{id}/results", 404),
    ("GET", "/v1/imports/{id}/changes", 404),
    ("GET", "/v1/imports/{id}/changes/summary", 404),
    ("GET", "/v1/imports/{id}/original", 404),
    ("GET", "/v1/imports/{id}/related", 404),
    ("GET", "/v1/imports/{id}/events", 404),
    ("POST", "/v1/imports/{id}/cancel", 404),
    ("POST", "/v1/imports/{id}/pause", 404),
    ("POST", "/v1/imports/{id}/resume", 404),
    ("POST", "/v1/imports/{id}/retry", 404),
    ("POST", "/v1/imports/{id}/remove", 404),
    ("POST", "/v1/imports/{id}/undo", 404),
    ("DELETE", "/v1/imports/{id}/journal", 403),
    ("POST", "/v1/uploads", 201),
    ("GET", "/v1/uploads/{id}/preview", 404),
    ("DELETE", "/v1/uploads/{id}", 404),
    ("GET", "/v1/targets", 200),
    ("GET", "/v1/targets/{name}", 404),
    ("GET", "/v1/targets/{name}/template", 404),
    ("PUT", "/v1/targets/{name}", 403),
    ("DELETE", "/v1/targets/{name}", 403),
    ("POST", "/v1/drafts?table=contacts", 403),
    ("POST", "/v1/tokens", 403),
    ("GET", "/v1/tokens", 403),
    ("DELETE", "/v1/tokens/{id}", 403),
    ("POST", "/v1/tickets", 422),
    ("GET", "/v1/ticket", 404),
    ("GET", "/v1/webhooks", 403),
    ("GET", "/v1/webhooks/{name}", 403),
    ("PUT", "/v1/webhooks/{name}", 403),
    ("DELETE", "/v1/webhooks/{name}", 403),
    ("POST", "/v1/webhooks/{name}/rotate", 403),
    ("GET", "/v1/webhooks/{name}/deliveries", 403),
    ("POST", "/v1/webhooks/{name}/deliveries/{id}/resend", 403),
    ("GET", "/v1/me", 200),
    ("GET", "/v1/system", 403),
    ("POST", "/v1/purge", 403),
];

#[test]
fn no_route_serves_a_missing_revoked_expired_or_foreign_token() {
    let stack = start();
    let [owner, revoked, expired] = ["owner"; 3].map(|name| Client::named(&stack, name));
    let stranger = Client::with(&stack, serde_json::json!({"client": "stranger", "targets": ["other"]}));
    let id = owner.load("");
    Response::to(stack.request("DELETE", &format!("/v1/tokens/{}", revoked.id))).assert_status(204);
    stack.sql(&format!("update longshore.tokens set expires_at = now() where id = '{}'", expired.id));
    let events = stack.count("longshore.events");

    for (method, route, status) in ROUTES {
        eprintln!("{method} {route}");
        let path = route.replace("{id}", &id).replace("{name}", "contacts");
        Response::to(stack.anonymous(method, &path)).assert_problem(401, &["token"]);
        Response::to(stack.anonymous(method, &path).bearer_auth("lst_0")).assert_problem(401, &["unknown"]);
        revoked.call(method, &path).assert_problem(401, &["revoked"]);
        expired.call(method, &path).assert_problem(401, &["expired"]);
        let answer = stranger.call(method, &path).assert_status(status).text();
        if status == 200 {
            assert!([&id, "owner", "contacts"].iter().all(|theirs| !answer.contains(theirs)), "{answer}");
        } else if status == 404 {
            let absent = "01a2af2a-44ed-7342-8ebd-0a5ec6da983c";
            assert_eq!(answer.replace(&id, absent), stranger.call(method, &path.replace(&id, absent)).text());
        }
    }
    assert_eq!(stack.count("longshore.events"), events, "something was changed");
    assert_eq!(owner.call("GET", &format!("/v1/imports/{id}/original")).text(), FILE);
}

#[test]
fn every_route_refuses_a_name_that_it_does_not_take() {
    let stack = start();
    let id = Client::named(&stack, "a").load("");
    let upload = id_of(Response::to(stack.request("POST", "/v1/uploads").body(FILE)));
    let (events, described) = (stack.count("longshore.events"), stack.get("/openapi.json").json());
    let ignoring = ROUTES.into_iter().filter(|(method, route, _)| {
        let path = route
            .replace("uploads/{id}", &format!("uploads/{upload}"))
            .replace("{id}", &id)
            .replace("{name}", "contacts");
        let path = format!("{path}{}nonsense=1", if path.contains('?') { '&' } else { '?' });
        let answer = Response::to(stack.request(method, &path));
        let operation = &described["paths"][route.split('?').next().unwrap()][method.to_lowercase()];
        !(answer.status == 400
            && answer.text().contains("nonsense")
            && operation["responses"]["400"].is_object())
    });
    assert_eq!(ignoring.collect::<Vec<_>>(), []);
    assert_eq!(stack.count("longshore.events"), events, "something was changed");
}

#[test]
fn the_table_has_every_route_that_is_described() {
    let stack = start();
    let described = stack.get("/openapi.json").assert_status(200).json();
    for (path, methods) in
        described["paths"].as_object().unwrap().iter().filter(|(path, _)| path.starts_with("/v1/"))
    {
        for method in methods.as_object().unwrap().keys() {
            let is_it = |(verb, route, _): &(&str, &str, u16)| {
                verb.eq_ignore_ascii_case(method) && route.split('?').next() == Some(path)
            };
            assert!(ROUTES.iter().any(is_it), "{method} {path} is not in ROUTES");
        }
    }
}

#[test]
fn odd_paths_queries_and_bodies_never_give_a_500() {
    let stack = start();
    let id = Client::named(&stack, "a").load("");
    let long = "x".repeat(9000);
    let names = "target table filename param.tenant map.email key returning wait limit cursor since client q";
    for (method, route, _) in ROUTES {
        let route = route.split('?').next().unwrap();
        for odd in ["%00", "%ff", "%22%27%5C", "-1", "NaN", "99999999999999999999", &long] {
            let mut paths = vec![route.replace("{id}", odd).replace("{name}", odd)];
            let path = route.replace("{id}", &id).replace("{name}", "absent");
            if method == "GET" || ["/v1/imports", "/v1/drafts", "/v1/imports/{id}/retry"].contains(&route) {
                let base = |name| {
                    if method == "POST" && route == "/v1/imports" && name != "table" {
                        "table=contacts&"
                    } else {
                        ""
                    }
                };
                paths.extend(names.split(' ').map(|name| format!("{path}?{}{name}={odd}", base(name))));
            }
            for path in paths {
                let answer = Response::to(stack.request(method, &path).body(odd.to_owned()));
                assert!(answer.status < 500, "{method} {path:.200}: {}", answer.text());
                assert!(answer.status < 400 || answer.json()["code"].is_string(), "{method} {path:.200}");
            }
        }
    }
}
