//! What the routes for undos, removals and retries take, refuse and record.

use longshore_tests::{Response, Stack, assert_counts, assert_failed};
use serde_json::{Value, json};

use super::asking::{assert_not_undoable, assert_refused, follow, id};
use crate::service::clients::{self, Client, FILE, contacts};
use crate::watch::{IN_TENS, post, until_waiting};
use crate::{PEOPLE, people};

#[test]
fn an_undo_is_an_import_of_its_own_and_happens_once_for_a_key() {
    let stack = Stack::start(PEOPLE);
    let import = stack.load(IN_TENS, people(25));
    assert_eq!(import["undoable"], true);
    let ask = |query: &str| {
        let request = stack.request("POST", &format!("/v1/imports/{}/undo{query}", id(&import)));
        Response::to(request.header("idempotency-key", "k"))
    };
    let queued = ask("").assert_status(202).json();
    assert_eq!(queued["progress"], json!({"total": 25, "staged": 25, "committed": 0}));
    let undo = stack.wait(id(&queued));
    assert_counts(&undo, &[("updated", 25)]);
    assert_eq!(
        json!([undo["kind"], undo["undo_of"], undo["progress"], undo["undoable"]]),
        json!(["undo", import["id"], {"total": 25, "staged": 25, "committed": 25}, true])
    );
    assert_eq!(ask("").assert_status(200).json()["id"], undo["id"]);
    ask("?dry_run=true").assert_problem(422, &["idempotency key"]);
    assert_not_undoable(&stack, &import, "already_undone", &[id(&undo)]);

    let events = stack.get("/v1/events?type=undo_requested").json()["items"].take();
    assert_eq!(
        json!([events[0]["actor"], events[0]["import"], events[0]["detail"], events[1]]),
        json!(["admin", import["id"], {"new_import": undo["id"]}, null])
    );
    assert_refused(post(&stack, id(&undo), "retry"), 409, "already_undone", &[]);
    assert_refused(post(&stack, id(&undo), "remove"), 409, "not_removable", &["undo it"]);
    stack.get(&format!("/v1/imports/{}/original", id(&undo))).assert_problem(404, &["undo"]);
}

#[test]
fn each_import_that_cannot_be_undone_says_why() {
    let stack = Stack::start(&format!("{PEOPLE} create table notes (body text)"));
    let dry = stack.load("table=people&dry_run=true", people(1));
    assert_not_undoable(&stack, &dry, "not_undoable", &["dry run"]);
    let unkept = stack.load("table=people&journal=false", people(1));
    assert_not_undoable(&stack, &unkept, "no_journal", &["journal=false"]);
    let keyless = stack.load("table=notes", "body\na\n");
    assert_not_undoable(&stack, &keyless, "no_journal", &["public.notes", "unique key"]);

    let mut gate = stack.gate("people", "true");
    let running = stack.import(&stack.submit("table=people", people(2)));
    gate.until_reached();
    assert_not_undoable(&stack, &running, "still_running", &["cancel"]);
    drop(gate);
    assert_eq!(stack.wait(id(&running))["undoable"], true);
    post(&stack, id(&running), "undo?mode=mirror").assert_problem(400, &["mode"]);
    post(&stack, id(&running), "undo?dry_run=").assert_problem(400, &["dry_run"]);
    post(&stack, id(&running), "undo?max_rejects=few").assert_problem(400, &["max_rejects"]);
}

#[test]
fn rejects_leave_an_import_undoable_and_download_in_each_format() {
    let stack = Stack::start(PEOPLE);
    let import = stack.load("table=people", people(2));
    stack.sql("update people set name = 'Edited'");
    assert_failed(&follow(&stack, &import, "undo?max_rejects=50%25"), &["max_rejects"]);
    let undo = follow(&stack, &import, "undo");
    assert_counts(&undo, &[("rejected", 2)]);
    assert_eq!(stack.import(id(&import))["undoable"], true);

    let brief = |reject: &Value| json!([reject["index"], reject["line"], reject["code"], reject["record"]]);
    assert_eq!(
        json!(stack.rejects(&undo).iter().map(brief).collect::<Vec<_>>()),
        json!([[1, 2, "changed_since", null], [2, 3, "changed_since", null]])
    );
    let get = |rest: &str| stack.get(&format!("/v1/imports/{}/rejects{rest}", id(&undo))).assert_status(200);
    assert_eq!(get("?limit=1").json()["line"], 2);
    let sheet = get("?format=csv").text();
    let rows: Vec<_> = sheet.lines().collect();
    assert!(rows.len() == 3 && rows[0].ends_with("_line,_error") && rows[2].starts_with("3,"), "{sheet}");
    let causes = get("/causes").json();
    assert_eq!(json!([causes["items"][0]["count"], causes["csv"]]), json!([2, true]));

    stack.sql("update people set name = 'Person ' || id");
    post(&stack, id(&undo), "retry?mode=insert").assert_problem(400, &["dry_run and max_rejects"]);
    let again = follow(&stack, &undo, "retry");
    assert_counts(&again, &[("updated", 2)]);
    assert_eq!([&again["retry_of"], &again["undo_of"]], [&undo["id"], &import["id"]]);
}

#[test]
fn undoing_a_partial_undo_makes_the_next_one_try_every_record() {
    let stack = Stack::start(PEOPLE);
    let import = stack.load("table=people", people(3));
    stack.sql("update people set name = 'Edited' where id = 3");
    let partial = follow(&stack, &import, "undo");
    assert_counts(&partial, &[("updated", 2), ("rejected", 1)]);
    assert_counts(&follow(&stack, &partial, "undo"), &[("updated", 2)]);
    stack.sql("update people set name = 'Person 3' where id = 3");
    assert_counts(&follow(&stack, &import, "undo"), &[("updated", 3)]);
    assert_eq!(stack.count("people"), 0);
}

#[test]
fn an_undo_waits_its_turn_and_keeps_a_journal_whatever_the_targets_options() {
    let stack = Stack::start(PEOPLE);
    stack.target("p", "name = 'p'\ntable = 'people'");
    let import = stack.load("target=p", people(1));
    let options = "{ ordered = false, journal = false, dry_run = true, max_rejects = 0 }";
    stack.target("p", &format!("name = 'p'\ntable = 'people'\noptions = {options}"));
    let mut gate = stack.gate("people", "true");
    stack.submit("table=people", "id\n2\n");
    gate.until_reached();
    let undo = post(&stack, id(&import), "undo").assert_status(202).json();
    until_waiting(&stack, id(&undo), "earlier_import");
    drop(gate);
    let undo = stack.wait(id(&undo));
    assert_eq!(json!([undo["kind"], undo["undoable"]]), json!(["undo", true]));
    assert_eq!(stack.rows("select id from people"), ["2"]);
}

#[test]
fn a_table_or_a_target_that_has_changed_is_refused() {
    let stack = Stack::start(&format!("{PEOPLE} create table others (like people including all)"));
    let target =
        |table: &str| stack.target("p", &format!("name = 'p'\ntable = '{table}'\ncolumns.age.from = 'age'"));
    target("people");
    let import = stack.load("target=p", people(1));
    let refused = |words| assert_refused(post(&stack, id(&import), "undo"), 422, "table_changed", words);
    stack.sql("alter table people rename age to years");
    refused(&["public.people", "altered"]);
    stack.sql("alter table people rename years to age; alter table people rename to folk");
    refused(&["public.people", "dropped"]);
    stack.sql("alter table folk rename to people");
    target("others");
    refused(&["public.people", "public.others"]);
    target("people");
    assert_counts(&follow(&stack, &import, "undo"), &[("updated", 1)]);
}

#[test]
fn a_dry_run_of_a_removal_deletes_only_when_told_to_and_can_then_be_undone() {
    let stack = clients::start();
    let import = stack.import(&Client::named(&stack, "a").load(""));
    let dry = follow(&stack, &import, "remove?dry_run=true");
    let again = follow(&stack, &dry, "retry");
    for dry in [&dry, &again] {
        assert_eq!(json!([dry["kind"], dry["tables"]["public.contacts"]["deleted"]]), json!(["dry_run", 1]));
    }
    assert_eq!(stack.count("contacts"), 1);
    let removal = follow(&stack, &again, "retry?dry_run=false");
    assert_eq!((removal["kind"].as_str(), stack.count("contacts")), (Some("removal"), 0));
    assert_counts(&follow(&stack, &removal, "undo"), &[("updated", 1)]);
    assert_eq!(stack.rows("select id, name from contacts"), ["1|Ada"]);

    contacts(&stack, "options.journal = false");
    assert_not_undoable(&stack, &follow(&stack, &import, "remove"), "no_journal", &["journal=false"]);
}

#[test]
fn a_retry_can_insist_on_the_targets_version() {
    let stack = clients::start();
    let dry = stack.load("target=contacts&param.tenant=a&dry_run=true", FILE);
    contacts(&stack, "options.trim = true");
    let retry =
        |import, version| post(&stack, id(import), &format!("retry?dry_run=false&target_version={version}"));
    assert_refused(retry(&dry, "1"), 409, "target_changed", &["version 2"]);
    retry(&dry, "new").assert_problem(400, &["target_version"]);
    assert_counts(&stack.wait(id(&retry(&dry, "2").assert_status(202).json())), &[("inserted", 1)]);
    let direct = stack.load("table=contacts", "tenant,email\nb,b@example.test\n");
    assert_refused(retry(&direct, "1"), 409, "target_changed", &["Leave it out"]);
}
