//! Child records.

use longshore_tests::assert_counts;
use serde_json::json;

use super::{ALL_SETS, WORKOUTS, assert_rows, faults, ndjson, session, with_target, workouts};

const POSTS: &str = "create table posts (id integer primary key, title text);
    create table tags (id serial primary key, post_id integer not null references posts, tag text, rank integer);
    create index on tags (post_id);";
const TAGS: &str = "select id, tag from tags order by id";

#[test]
fn children_keep_their_ids_and_only_changes_are_written() {
    let stack = workouts();
    let first = ndjson(&[session("a", &[("Squat", &[5, 5, 5]), ("Bench", &[8, 8])]), session("b", &[])]);
    assert_counts(&stack.load(WORKOUTS, &first), &[("inserted", 2)]);
    let versions = stack.rows("select id, xmin from sets order by id");
    assert_counts(&stack.load(WORKOUTS, &first), &[("unchanged", 2)]);
    assert_eq!(stack.rows("select id, xmin from sets order by id"), versions);

    for ordered in [true, false] {
        stack.load(WORKOUTS, &first);
        let second = ndjson(&[session("a", &[("Squat", &[5, 4])]), session("b", &[("Deadlift", &[1])])]);
        let import = stack.load(&format!("{WORKOUTS}&ordered={ordered}"), second);
        assert_counts(&import, &[("updated", 2)]);
        assert_rows(&import, "sessions", [0, 0, 0]);
        assert_rows(&import, "session_exercises", [1, 0, 1]);
        assert_rows(&import, "sets", [1, 1, 3]);
        assert_eq!(stack.rows(ALL_SETS), ["a|Squat|5", "a|Squat|4", "b|Deadlift|1"]);
        assert_eq!(stack.rows("select id, reps from sets order by id limit 2"), ["1|5", "2|4"]);
    }
}

#[test]
fn a_missing_or_null_array_keeps_children_and_an_empty_one_deletes_them() {
    let stack = workouts();
    stack.load(WORKOUTS, ndjson(&["a", "b", "c", "d"].map(|id| session(id, &[("Squat", &[5])]))));
    let file = ndjson(&[
        json!({"id": "a"}),
        json!({"id": "b", "exercises": null}),
        json!({"id": "c", "exercises": []}),
        json!({"id": "d", "exercises": [{"name": "Squat"}]}),
    ]);
    assert_counts(&stack.load(WORKOUTS, file), &[("unchanged", 3), ("updated", 1)]);
    assert_eq!(stack.rows(ALL_SETS), ["a|Squat|5", "b|Squat|5", "d|Squat|5"]);
}

#[test]
fn a_bad_record_is_rejected_whole_and_its_reject_points_to_the_place() {
    let stack = workouts();
    stack.load(WORKOUTS, ndjson(&[session("a", &[("Squat", &[5])])]));
    let file = ndjson(&[
        session("a", &[("Bench", &[1]), ("Squat", &[]), ("Squat", &[-1, 2])]),
        json!({"id": "b", "exercises": [{"name": "Squat", "sets": [{"reps": 1}, {"reps": "many"}]}]}),
        json!({"id": "c", "exercises": {"name": "Squat"}}),
        json!({"id": "d", "exercises": [{"name": "Squat", "sets": [5]}]}),
        json!({"id": "e", "exercises": [{"name": "Squat"}, {"sets": []}]}),
        json!({"id": "f", "exercises": [{"name": "Squat", "sets": [{"rep": 1}]}]}),
        session("g", &[("Squat", &[3])]),
    ]);
    let import = stack.load(WORKOUTS, file);
    assert_counts(&import, &[("inserted", 1), ("rejected", 6)]);
    assert_eq!(
        faults(&stack, &import),
        [
            "1 check exercises[2].sets[0].reps",
            "2 invalid_value exercises[0].sets[1].reps",
            "3 wrong_shape exercises",
            "4 wrong_shape exercises[0].sets[0]",
            "5 not_null exercises[1].name",
            "6 unknown_field exercises[0].sets[0].rep",
        ]
    );
    assert_rows(&import, "sets", [1, 0, 0]);
    assert_eq!(stack.rows(ALL_SETS), ["a|Squat|5", "g|Squat|3"]);
}

#[test]
fn natural_keys_link_four_levels() {
    let stack = with_target(
        "create table lands (code text primary key);
         create table regions (land text references lands, code text, primary key (land, code));
         create table towns (land text, region text, name text, id uuid unique default gen_random_uuid(),
             primary key (land, region, name), foreign key (land, region) references regions);
         create table streets (town uuid, name text, primary key (town, name));",
        "table = 'lands'
         [children.regions]
         table = 'regions'
         [children.regions.children.towns]
         table = 'towns'
         [children.regions.children.towns.children.streets]
         table = 'streets'
         parent = { town = 'id' }
         columns.name = { from = '.' }",
    );
    let land = |code, towns| json!({"code": code, "regions": [{"code": "N", "towns": towns}]});
    let town = |name, streets: &[&str]| json!({"name": name, "streets": streets});
    let all = "select land, t.name, s.name from streets s left join towns t on t.id = town order by 1, 2, 3";
    let first =
        [land("X", vec![town("A", &["1", "2"]), town("B", &["1"])]), land("Y", vec![town("A", &["3"])])];
    stack.load("target=t", ndjson(&first));
    assert_eq!(stack.rows(all), ["X|A|1", "X|A|2", "X|B|1", "Y|A|3"]);

    let second = [land("X", vec![town("A", &["2", "4"])]), land("Y", vec![town("A", &["5", "5"])])];
    let import = stack.load("target=t", ndjson(&second));
    assert_eq!(faults(&stack, &import), ["2 duplicate_child regions[0].towns[0].streets[1]"]);
    assert_rows(&import, "streets", [1, 0, 2]);
    assert_eq!(stack.rows(all), ["X|A|2", "X|A|4", "Y|A|3"]);
}

#[test]
fn children_with_no_key_match_by_position() {
    let stack =
        with_target(POSTS, "table = 'posts'\n[children.tags]\ntable = 'tags'\ncolumns.tag.from = '.'");
    let load = |tags: &[&str]| stack.load("target=t", ndjson(&[json!({"id": 1, "tags": tags})]));
    load(&["a", "a", "b"]);
    assert_counts(&load(&["a", "a", "b"]), &[("unchanged", 1)]);
    assert_rows(&load(&["c", "a"]), "tags", [0, 1, 1]);
    assert_rows(&load(&["c", "a", "d"]), "tags", [1, 0, 0]);
    assert_eq!(stack.rows(TAGS), ["1|c", "2|a", "4|d"]);
}

#[test]
fn keyed_children_follow_a_reordering_and_may_be_kept_when_absent() {
    let stack = with_target(
        POSTS,
        "table = 'posts'\n[children.tags]\ntable = 'tags'\nkey = ['tag']\nabsent = 'keep'
         columns = { tag.from = '.', rank.ordinal = true }",
    );
    let load = |tags: &[&str]| stack.load("target=t", ndjson(&[json!({"id": 1, "tags": tags})]));
    load(&["a", "b", "c"]);
    assert_rows(&load(&["d", "c", "a"]), "tags", [1, 2, 0]);
    assert_counts(&load(&[]), &[("unchanged", 1)]);
    assert_eq!(
        stack.rows("select id, tag, rank from tags order by id"),
        ["1|a|3", "2|b|2", "3|c|2", "4|d|1"]
    );
}

#[test]
fn two_arrays_share_a_table_by_a_constant() {
    let stack = with_target(
        POSTS,
        "table = 'posts'
         children.major = { table = 'tags', columns = { tag.from = '.', rank.value = 1 } }
         children.minor = { table = 'tags', columns = { tag.from = '.', rank.value = 2 } }",
    );
    stack.load("target=t", ndjson(&[json!({"id": 1, "major": ["a"], "minor": ["b", "c"]})]));
    assert_rows(&stack.load("target=t", ndjson(&[json!({"id": 1, "major": []})])), "tags", [0, 0, 1]);
    assert_eq!(stack.rows(TAGS), ["2|b", "3|c"]);
}

#[test]
fn skipped_and_superseded_records_write_no_children() {
    let stack = workouts();
    let file = ndjson(&[session("a", &[("Squat", &[1, 1])]), session("a", &[("Squat", &[2])])]);
    assert_counts(&stack.load(WORKOUTS, file), &[("inserted", 1), ("superseded", 1)]);
    let file = ndjson(&[session("a", &[("Bench", &[3])]), session("b", &[("Bench", &[4])])]);
    assert_counts(&stack.load(&format!("{WORKOUTS}&mode=insert"), file), &[("inserted", 1), ("skipped", 1)]);
    assert_eq!(stack.rows(ALL_SETS), ["a|Squat|2", "b|Bench Press|4"]);
}

#[test]
fn an_absent_child_goes_even_if_a_trigger_on_its_children_updates_it() {
    let stack = workouts();
    stack.load(
        WORKOUTS,
        ndjson(&["AFTER", "BEFORE"].map(|id| session(id, &[("Squat", &[5]), ("Bench", &[8])]))),
    );
    stack.sql(
        "alter table session_exercises add changes integer default 0;
         create function note_change() returns trigger language plpgsql as $$ begin
             update public.session_exercises set changes = changes + 1 where id = old.session_exercise_id;
             return old;
         end $$",
    );
    for when in ["AFTER", "BEFORE"] {
        stack.sql(&format!(
            "create or replace trigger note {when} delete on sets for each row execute function note_change()"
        ));
        let import = stack.load(WORKOUTS, ndjson(&[session(when, &[("Squat", &[5])])]));
        assert_rows(&import, "session_exercises", [0, 0, 1]);
    }
    assert_eq!(stack.rows(ALL_SETS), ["AFTER|Squat|5", "BEFORE|Squat|5"]);
}

#[test]
fn a_child_that_another_table_holds_rejects_the_record_that_drops_it() {
    let stack = workouts();
    stack.load(WORKOUTS, ndjson(&["a", "b"].map(|id| session(id, &[("Squat", &[5, 6])]))));
    stack.sql("create table bests (set_id bigint references sets); insert into bests values (2)");
    let import = stack.load(WORKOUTS, ndjson(&["a", "b"].map(|id| session(id, &[("Squat", &[1])]))));
    assert_counts(&import, &[("updated", 1), ("rejected", 1)]);
    assert_eq!(stack.rejects(&import)[0]["code"], "foreign_key");
    assert_eq!(stack.rows(ALL_SETS), ["a|Squat|5", "a|Squat|6", "b|Squat|1"]);
}

#[test]
fn siblings_swap_places_under_a_deferrable_constraint() {
    let stack = with_target(
        &format!("{POSTS} alter table tags add unique (post_id, rank) deferrable"),
        "table = 'posts'\n[children.tags]\ntable = 'tags'\nkey = ['tag']
         columns = { tag.from = '.', rank.ordinal = true }",
    );
    let load = |tags: &[&str]| stack.load("target=t", ndjson(&[json!({"id": 1, "tags": tags})]));
    load(&["a", "b"]);
    assert_counts(&load(&["c", "b", "a"]), &[("updated", 1)]);
    assert_eq!(stack.rows("select id, tag from tags order by rank"), ["3|c", "2|b", "1|a"]);
}

#[test]
fn child_keys_that_citext_holds_equal_are_duplicates() {
    let stack = with_target(
        &format!("create extension citext; {POSTS} alter table tags alter tag type citext"),
        "table = 'posts'\n[children.tags]\ntable = 'tags'\nkey = ['tag']\ncolumns.tag.from = '.'",
    );
    let file = ndjson(&[json!({"id": 1, "tags": ["a", "A"]}), json!({"id": 2, "tags": ["a"]})]);
    assert_eq!(faults(&stack, &stack.load("target=t", file)), ["1 duplicate_child tags[1]"]);
}
