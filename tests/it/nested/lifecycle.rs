//! `finalize`, `once` and `remove`.

use longshore_tests::{Import, Response, Stack, assert_counts, assert_failed};
use serde_json::json;

use super::{ALL_SETS, WORKOUTS, assert_rows, example, ndjson, session, with_target, workouts};

fn ask(stack: &Stack, import: &Import, action: &str) -> Response {
    Response::to(stack.request("POST", &format!("/v1/imports/{}/{action}", import["id"].as_str().unwrap())))
}

fn remove(stack: &Stack, import: &Import) -> Import {
    stack.wait(ask(stack, import, "remove").assert_status(202).json()["id"].as_str().unwrap())
}

fn sessions(ids: &[&str]) -> String {
    ndjson(&ids.iter().map(|id| session(id, &[("Squat", &[5])])).collect::<Vec<_>>())
}

#[test]
fn finalize_runs_once_after_every_chunk_and_before_the_import_completes() {
    let stack = workouts();
    let mut gate = stack.gate("user_stats", "true");
    let id = stack.submit(&format!("{WORKOUTS}&chunk_records=1"), sessions(&["a", "b", "c"]));
    gate.until_reached();
    assert_eq!(stack.import(&id)["status"], "finishing");
    drop(gate);
    assert_counts(&stack.wait(&id), &[("inserted", 3)]);
    assert_eq!(stack.rows("table user_stats"), ["7|3|1"]);
    stack.load(&format!("{WORKOUTS}&dry_run=true"), sessions(&["d"]));
    stack.load(&format!("{WORKOUTS}&commit=atomic"), sessions(&["e"]));
    assert_eq!(stack.rows("table user_stats"), ["7|4|2"]);
}

#[test]
fn a_failing_finalize_fails_the_import() {
    let stack = workouts();
    stack.sql("alter table user_stats add constraint too_few check (sets > 100)");
    assert_failed(&stack.load(&format!("{WORKOUTS}&commit=atomic"), sessions(&["a"])), &["too_few"]);
    assert_eq!(stack.count("sessions"), 0);
    let failed = stack.load(WORKOUTS, sessions(&["a"]));
    assert_failed(&failed, &["refresh_stats", "too_few"]);
    assert_eq!((stack.count("sessions"), &failed["counts"]["inserted"]), (1, &json!(1)));

    stack.sql("alter table user_stats drop constraint too_few");
    let retry = ask(&stack, &failed, "retry").assert_status(202).json();
    assert_counts(&stack.wait(retry["id"].as_str().unwrap()), &[("unchanged", 1)]);
    assert_eq!(stack.rows("table user_stats"), ["7|1|1"]);
}

#[test]
fn finalize_may_break_a_deferred_constraint_on_its_way() {
    let stack = with_target(
        "create table scores (id integer primary key, rank integer unique initially deferred);
         create function rank(import_id uuid, params jsonb) returns void language sql as
             'update scores set rank = 0; update scores set rank = id'",
        "table = 'scores'\nfinalize = 'rank'",
    );
    for options in ["dry_run=true", "commit=atomic", "commit=chunk", "mode=mirror"] {
        let import = stack.load(&format!("target=t&{options}"), "id\n1\n2\n");
        assert_eq!(import["status"], "completed", "{import}");
    }
    assert_eq!(stack.rows("select * from scores order by id"), ["1|1", "2|2"]);
}

#[test]
fn once_admits_one_of_eight_until_it_is_removed() {
    let stack = workouts();
    stack.target("workouts", &format!("once = ['user_id']\n{}", example("workouts/workouts.toml")));
    assert_failed(&stack.load(WORKOUTS, "{\"id\": null}\n"), &[]);
    assert_counts(&stack.load(&format!("{WORKOUTS}&dry_run=true"), sessions(&["a"])), &[("inserted", 1)]);
    let answers = std::thread::scope(|scope| {
        let uploads = [(); 8].map(|()| scope.spawn(|| stack.upload(WORKOUTS, sessions(&["a"]))));
        uploads.map(|upload| upload.join().unwrap())
    });
    let (admitted, refused): (Vec<_>, Vec<_>) = answers.into_iter().partition(|answer| answer.status == 202);
    assert_eq!(admitted.len(), 1);
    let id = admitted[0].json()["id"].as_str().unwrap().to_owned();
    refused.into_iter().for_each(|answer| answer.assert_problem(409, &[&id]));
    let first = stack.wait(&id);
    assert_eq!(first["options"]["commit"], "atomic");
    stack.upload("target=workouts&param.user_id=07", sessions(&["b"])).assert_problem(409, &[&id]);
    assert_counts(&stack.load("target=workouts&param.user_id=8", sessions(&["a"])), &[("inserted", 1)]);

    remove(&stack, &first);
    assert_counts(&stack.load(WORKOUTS, sessions(&["b"])), &[("inserted", 1)]);
    // Removing the first again must not free the place that the second now holds.
    remove(&stack, &first);
    stack.upload(WORKOUTS, sessions(&["c"])).assert_problem(409, &[]);
}

#[test]
fn remove_takes_back_inserted_rows_and_calls_finalize() {
    let stack = workouts();
    stack.load(WORKOUTS, sessions(&["a"]));
    let second = stack.load(WORKOUTS, ndjson(&["a", "b"].map(|id| session(id, &[("Squat", &[6, 7])]))));
    let removal = remove(&stack, &second);
    assert_eq!((&removal["status"], &removal["removal_of"]), (&json!("completed"), &second["id"]));
    assert_rows(&removal, "sessions", [0, 0, 1]);
    assert_rows(&removal, "sets", [0, 0, 2]);
    assert_eq!(stack.rows(ALL_SETS), ["a|Squat|6", "a|Squat|7"]);
    assert_eq!(stack.rows("table user_stats"), ["7|2|3"]);

    ask(&stack, &removal, "remove").assert_problem(409, &[]);
    let unmarked = stack.load("target=strong&param.user_id=7", example("workouts/strong.csv"));
    ask(&stack, &unmarked, "remove").assert_problem(409, &["import_id"]);
}

#[test]
fn remove_takes_back_marked_children_of_older_parents() {
    let stack = with_target(
        "create table posts (id integer primary key, batch uuid);
         create table tags (post_id integer references posts, tag text, batch uuid, primary key (post_id, tag))",
        "table = 'posts'\ncolumns.batch.import_id = true
         children.tags = { table = 'tags', columns = { tag.from = '.', batch.import_id = true } }",
    );
    stack.load("target=t", ndjson(&[json!({"id": 1, "tags": ["a"]})]));
    let second = [json!({"id": 1, "tags": ["a", "b"]}), json!({"id": 2, "tags": ["c"]})];
    assert_rows(&remove(&stack, &stack.load("target=t", ndjson(&second))), "tags", [0, 0, 2]);
    assert_eq!(stack.rows("select post_id, tag from tags"), ["1|a"]);
}

#[test]
fn a_removal_that_is_refused_deletes_nothing() {
    let stack = workouts();
    let import = stack.load(WORKOUTS, sessions(&["a", "b"]));
    stack.sql(
        "create table likes (session_id bigint references sessions deferrable initially deferred);
         insert into likes values (2)",
    );
    assert_failed(&remove(&stack, &import), &["cannot be deleted", "likes"]);
    assert_eq!(stack.count("sets"), 2);
}
