//! `soft_delete`: whatever would delete a row marks it.

use longshore_tests::{Import, Response, Stack, assert_counts, assert_failed};

use crate::scene::{Scene, assert_refused, assert_rows, with_target};
use crate::watch::until_blocked;

const TREE: &str = "
    create table orders (id int primary key, batch uuid, gone timestamp, changed timestamptz);
    create table lines (id serial primary key, order_id int not null references orders, sku text, gone timestamptz);
    create table notes (id serial primary key, line_id int not null references lines, body text, gone bool);
    create table tags (order_id int not null references orders, name text, primary key (order_id, name));";
const SOFT_TREE: &str = "table = 'orders'\nsoft_delete = 'gone'\ncolumns.batch.import_id = true
    children.tags.table = 'tags'
    children.lines = { table = 'lines', key = ['sku'], soft_delete = 'gone', children.notes = { table = 'notes', soft_delete = 'gone' } }";
const ORDER: &str =
    r#"{"id": 1, "tags": [{"name": "x"}], "lines": [{"sku": "a", "notes": [{"body": "n"}]}, {"sku": "b"}]}"#;
const LINES: &str = "select id, sku, gone is not null from lines order by id";
const NOTES: &str = "select id, body, gone from notes order by id";

fn remove(stack: &Stack, import: &Import) -> Import {
    let path = format!("/v1/imports/{}/remove", import["id"].as_str().unwrap());
    stack.wait(Response::to(stack.request("POST", &path)).assert_status(202).json()["id"].as_str().unwrap())
}

#[test]
fn a_mirror_marks_each_row_once_and_its_limit_leaves_marked_rows_out() {
    let stack = Stack::start("select");
    for (kind, old, is_new) in [
        ("timestamptz", "'2020-01-01Z'", "gone = changed"),
        ("timestamp", "'2020-01-01'", "gone = changed at time zone 'Asia/Tokyo'"),
        ("bool", "true", "gone"),
        ("bool not null default false", "true", "gone"),
    ] {
        stack.sql(&format!(
            "drop table if exists t; create table t (id int primary key, gone {kind}, changed timestamptz);
             insert into t (id) values (1), (2); insert into t select generate_series(3, 20), {old}"
        ));
        let target = "name = 't'\ntable = 't'\nsoft_delete = 'gone'\ncolumns.changed.now = 'change'";
        stack.target("t", target);
        let mirror =
            |more| stack.load(&format!("target=t&mode=mirror&timezone=Asia/Tokyo&{more}"), "id\n1\n");
        assert_failed(&mirror("max_deletes=10%25"), &["1 of 2 rows"]);
        assert_rows(&mirror("max_deletes=1&dry_run=true"), "t", [0, 0, 1]);
        assert_rows(&mirror("max_deletes=1"), "t", [0, 0, 1]);
        let fresh =
            format!("select id, {is_new} from t where changed between now() - interval '1 min' and now()");
        assert_eq!(stack.rows(&fresh), ["2|t"], "{kind}");
        let versions = stack.rows("select id, xmin from t order by id");
        assert_rows(&mirror("max_deletes=0"), "t", [0, 0, 0]);
        assert_eq!(stack.rows("select id, xmin from t order by id"), versions, "{kind}");
    }
}

#[test]
fn under_a_partial_index_a_record_makes_a_new_row() {
    let stack = with_target(
        "create table t (id serial, email text, gone timestamptz); create unique index on t (lower(email)) where gone is null;
         insert into t (email) values ('Ada'), ('Bob')",
        "table = 't'\nkey = ['email']\nsoft_delete = 'gone'\noptions = { mode = 'mirror', max_deletes = 1 }",
    );
    assert_rows(&stack.load("target=t", "email\nada\n"), "t", [0, 0, 1]);
    assert_rows(&stack.load("target=t", "email\nbob\n"), "t", [1, 0, 1]);
    assert_eq!(stack.rows("select email, gone is null from t order by id"), ["Ada|f", "Bob|f", "bob|t"]);
}

#[test]
fn absent_children_are_marked_and_come_back_by_key_but_not_by_position() {
    let stack = with_target(TREE, SOFT_TREE);
    stack.load("target=t", ORDER);
    let only_b = r#"{"id": 1, "lines": [{"sku": "b"}]}"#;
    let import = stack.load("target=t", only_b);
    assert_counts(&import, &[("updated", 1)]);
    assert_rows(&import, "lines", [0, 0, 1]);
    assert_rows(&import, "notes", [0, 0, 1]);
    assert_counts(&stack.load("target=t", only_b), &[("unchanged", 1)]);
    // Marked rows with the same keys: one marked earlier, and one beside a row that is not marked.
    stack.sql("insert into lines values (-1, 1, 'a', '2020-01-01Z'), (0, 1, 'b', now()); cluster lines using lines_pkey");
    assert_rows(&stack.load("target=t", ORDER), "lines", [0, 1, 0]);
    assert_eq!(stack.rows(LINES), ["-1|a|t", "0|b|t", "1|a|f", "2|b|f"]);
    assert_eq!(stack.rows(NOTES), ["1|n|t", "2|n|f"]);
    assert_counts(&stack.load("target=t", ORDER), &[("unchanged", 1)]);
}

#[test]
fn a_marked_parent_takes_only_the_children_that_can_be_marked() {
    let stack = with_target(TREE, SOFT_TREE);
    for by_removal in [true, false] {
        stack.sql("truncate orders cascade");
        let first = stack.load("target=t&timezone=Asia/Tokyo", ORDER);
        let import = match by_removal {
            true => remove(&stack, &first),
            false => stack.load("target=t&mode=mirror&max_deletes=1&timezone=Asia/Tokyo", r#"{"id": 2}"#),
        };
        assert_rows(&import, "orders", [u64::from(!by_removal), 0, 1]);
        assert_rows(&import, "lines", [0, 0, 2]);
        assert_rows(&import, "notes", [0, 0, 1]);
        assert_eq!(stack.count("lines l, orders o where (o.gone - (l.gone at time zone 'Asia/Tokyo')) between '-1 min' and '1 min'"), 2);
        assert_eq!(stack.count("tags"), 1);
        assert_rows(&remove(&stack, &first), "orders", [0, 0, 0]);
    }
}

#[test]
fn what_cannot_be_marked_is_refused_by_name() {
    let stack = Stack::start(&format!(
        "{TREE} create table t (id int primary key, day date, at timestamptz not null, gone bool, unique (id, gone))"
    ));
    let soft_lines = "table = 'orders'\ncolumns.batch.import_id = true\nchildren.lines = { table = 'lines', soft_delete = 'gone' }";
    for (target, words) in [
        ("table = 't'\nsoft_delete = 'day'", ["Line 3", "is date"]),
        ("table = 't'\nsoft_delete = 'at'", ["Line 3", "NOT NULL"]),
        ("table = 't'\nsoft_delete = 'gone'\ncolumns.gone.from = 'x'", ["Line 3", "[columns]"]),
        ("table = 't'\nsoft_delete = 'gone'\nkey = ['id', 'gone']", ["Line 4", "soft_delete"]),
        (&format!("{soft_lines}\noptions.mode = 'mirror'"), ["Line 4", "mode=mirror"]),
        (
            "table = 'orders'\nchildren.lines.table = 'lines'\nchildren.lines.children.notes = { table = 'notes', soft_delete = 'gone' }",
            ["Line 4", "public.lines"],
        ),
    ] {
        assert_refused(&stack, target, &words);
    }
    stack.target("t", &format!("name = 't'\n{soft_lines}"));
    let import = stack.load("target=t", r#"{"id": 1, "lines": [{"sku": "a"}]}"#);
    assert_failed(&remove(&stack, &import), &["public.lines", "soft_delete"]);
    assert_eq!(stack.rows(LINES), ["1|a|f"]);
}

#[test]
fn a_mirror_judges_the_version_that_it_waited_for() {
    let stack = with_target(
        "create table t (id int primary key, shop text, code text, gone timestamptz); create unique index on t (shop, lower(code));
         insert into t select n, 'ours', 'c' || n from generate_series(1, 5) n",
        "table = 't'\nkey = ['code']\nsoft_delete = 'gone'\ncolumns.shop.value = 'ours'",
    );
    let mut application = stack.session();
    application.sql(
        "begin; update t set gone = '2020-01-01Z' where id = 2; update t set shop = 'theirs' where id = 3;
         update t set code = 'KEPT' where id = 4",
    );
    let id = stack.submit("target=t&mode=mirror&max_deletes=9", "code\nc1\nkept\n");
    until_blocked(&stack, 1);
    application.sql("commit");
    assert_rows(&stack.wait(&id), "t", [0, 0, 1]);
    let marks = stack.rows("select id, gone > '2021-01-01Z' from t where gone is not null order by id");
    assert_eq!(marks, ["2|f", "5|t"]);

    // A reader that polls for later times would miss a mark with the time from before the wait.
    application.sql("begin; select from t where id = 4 for update");
    let id = stack.submit("target=t&mode=mirror&max_deletes=9", "code\nc1\n");
    until_blocked(&stack, 1);
    application
        .sql("update t set id = 4 where id = 4; create table seen as select clock_timestamp() as at; commit");
    assert_rows(&stack.wait(&id), "t", [0, 0, 1]);
    assert_eq!(stack.rows("select id from t, seen where gone > at"), ["4"]);
}

#[test]
fn rows_that_change_just_before_they_are_marked_are_judged_again() {
    // For the journal, rows are listed and locked before they are marked.
    for (options, at_roots, at_children) in [
        ("journal=false", "d0 AS (UPDATE", "d2 AS (UPDATE"),
        ("journal=true", "DECLARE longshore_doomed", "FOR UPDATE OF t"),
    ] {
        let scene = Scene::on(
            &format!("{TREE} insert into orders values (2, null, now()), (3, null, now())"),
            SOFT_TREE,
        );
        let run = |sql: &'static str| move |stack: &Stack| drop(stack.sql(sql));
        scene.stack.load("target=t", ORDER);
        let (mirror, unmark) =
            (format!("mode=mirror&max_deletes=1&{options}"), run("update orders set gone = null"));
        assert_failed(&scene.load(&mirror, ORDER, at_roots, unmark), &["max_deletes"]);
        let meddle = run(
            "update lines set gone = '2020-01-01Z' where sku = 'a'; update lines set order_id = 2 where sku = 'b'",
        );
        let import = scene.load(options, r#"{"id": 1, "lines": []}"#, at_children, meddle);
        assert_counts(&import, &[("unchanged", 1)]);
        assert_eq!(scene.stack.rows("select gone::date from lines order by id"), ["2020-01-01", "NULL"]);
    }
}
