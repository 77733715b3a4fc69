//! Who may undo: clients by their targets' `allow`, and roles by their grants.

use longshore_tests::{Response, assert_counts};
use serde_json::json;

use super::asking::{assert_refused, follow, id};
use crate::service::clients::{self, Client, FILE, contacts, id_of};
use crate::service::roles::WithRole;
use crate::watch::post;

#[test]
fn a_client_needs_the_targets_leave_as_it_is_now() {
    let stack = clients::start();
    let client = Client::named(&stack, "a");
    let import = client.load("");
    let ask = |id: &str, action: &str| client.call("POST", &format!("/v1/imports/{id}/{action}"));
    contacts(&stack, "allow = ['changes']");
    assert_refused(ask(&import, "undo"), 403, "not_allowed", &["\"undo\"", "allow"]);
    let admins = follow(&stack, &stack.import(&import), "undo?dry_run=true");
    assert_refused(ask(id(&admins), "retry?dry_run=false"), 403, "not_allowed", &[]);

    contacts(&stack, "allow = ['undo']");
    assert_refused(ask(&import, "undo?max_rejects=0"), 403, "option_not_allowed", &["max_rejects"]);
    let other =
        Client::with(&stack, json!({"client": "a", "targets": ["contacts"], "params": {"tenant": "b"}}));
    assert_refused(other.call("POST", &format!("/v1/imports/{import}/undo")), 403, "param_pinned", &[]);
    let undo = stack.wait(&id_of(ask(&import, "undo").assert_status(202)));
    assert_counts(&undo, &[("updated", 1)]);
    assert_eq!(undo["client"], "a");

    Response::to(stack.request("DELETE", "/v1/targets/contacts")).assert_status(204);
    assert_refused(ask(id(&undo), "undo"), 403, "not_allowed", &[]);
    let misspelt = "name = 'contacts'\ntable = 'contacts'\nallow = ['undos']";
    stack.put_target("contacts", misspelt).assert_problem(422, &["\"undo\""]);
}

#[test]
fn an_import_from_before_the_target_had_its_param_is_no_tenants() {
    let stack = clients::start();
    stack.target(
        "contacts",
        "name = 'contacts'\ntable = 'contacts'\nkey = ['email']\ncolumns.tenant.default = 'b'",
    );
    let client = Client::named(&stack, "a");
    let import = stack.wait(&id_of(client.upload("", None, FILE).assert_status(202)));
    contacts(&stack, "allow = ['undo']");
    let path = format!("/v1/imports/{}/undo", id(&import));
    assert_refused(client.call("POST", &path), 403, "param_pinned", &["did not have"]);
    assert_refused(post(&stack, id(&import), "undo"), 422, "invalid_target", &["params"]);
}

#[test]
fn a_role_is_told_the_grants_that_it_lacks_and_needs_no_others() {
    let stack = WithRole::start(
        "create table t (id int primary key, n int); insert into t values (1, 1), (2, 2), (3, 3);
         grant select, insert, update, delete on t to $role",
    );
    stack.target("t", &stack.toml("options.mode = 'mirror'"));
    let mirror = stack.load("target=t", "id,n\n1,9\n2,2\n4,4\n");
    stack.run("revoke insert, update, delete on t from $role");
    let role = format!("{}_role", stack.name);
    let grant = |privilege| format!(r#"GRANT {privilege} ON TABLE "public"."t" TO {role};"#);
    let all = ["DELETE", "UPDATE", "INSERT"].map(grant).join(" ");
    assert_refused(post(&stack, id(&mirror), "undo"), 422, "permission_denied", &[&format!("Run: {all}")]);
    stack.sql(&all);
    assert_counts(&follow(&stack, &mirror, "undo"), &[("updated", 3)]);

    let updated = stack.load("target=t&mode=update", "id,n\n1,7\n");
    stack.run("revoke insert, delete on t from $role");
    assert_counts(&follow(&stack, &updated, "undo"), &[("updated", 1)]);
    assert_eq!(stack.rows("select * from t order by id"), ["1|1", "2|2", "3|3"]);
}
