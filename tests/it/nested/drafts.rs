//! `target init --from`: a draft applies, and imports the file that it was drafted from.

use longshore_tests::{Import, Stack, assert_counts};

use super::examples::{ALL_LINES, LINES};
use super::{ALL_SETS, example};
use crate::scene::draft;

fn draft_and_import(stack: &Stack, table: &str, file: &str, params: &str) -> Import {
    stack.target(table, &draft(stack, table, file));
    stack.load(&format!("target={table}{params}"), file)
}

#[test]
fn orders_are_drafted_from_json_and_from_csv() {
    let stack = Stack::start(&example("orders/schema.sql"));
    for file in ["orders/orders.ndjson", "orders/orders.csv"] {
        stack.sql("truncate orders cascade");
        assert_counts(&draft_and_import(&stack, "orders", &example(file), ""), &[("inserted", 2)]);
        assert_eq!(stack.rows(ALL_LINES), LINES);
        assert_counts(&stack.load("target=orders", example(file)), &[("unchanged", 2)]);
    }
}

#[test]
fn workouts_are_drafted_with_a_param_and_the_files_own_ids() {
    let stack = Stack::start(&example("workouts/schema.sql"));
    // A draft's lookup knows no synonyms, and creates nothing.
    stack.sql("insert into exercises (name) values ('Ring Dip')");
    let file = example("workouts/workouts.ndjson").replace("Bench", "Bench Press").replace("스쿼트", "Squat");
    assert_counts(&draft_and_import(&stack, "sessions", &file, "&param.user_id=7"), &[("inserted", 3)]);
    assert_eq!(stack.rows(ALL_SETS)[1..4], ["w1|Squat|5", "w1|Deadlift|3", "w2|Bench Press|8"]);
    assert_counts(&stack.load("target=sessions&param.user_id=7", file), &[("unchanged", 3)]);
}

#[test]
fn arrays_are_paired_only_with_tables_that_they_resemble() {
    let stack = Stack::start(
        "create table lands (id serial primary key, code text unique, name text unique);
         insert into lands (code, name) values ('NO', 'Norway');
         create table posts (id integer primary key, from_land_id integer references lands,
             to_land_id integer references lands);
         create table audit (post_id integer references posts, what text);
         create table post_tags (post_id integer references posts, tag text, primary key (post_id, tag));
         create table replies (post_id integer references posts, quotes integer references posts, body text);",
    );
    let file = r#"{"id": 1, "from_land_code": "NO", "to_land_name": "Norway", "scores": [1], "tags": ["a"], "comments": [{"body": "Hi"}]}"#;
    assert_counts(&draft_and_import(&stack, "posts", file, ""), &[("inserted", 1)]);
    let all = "select * from posts, post_tags, replies";
    assert_eq!((stack.rows(all), stack.count("audit")), (vec!["1|1|1|1|a|1|NULL|Hi".to_owned()], 0));
}
