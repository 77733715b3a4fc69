//! Keys under unique indexes on expressions.

use longshore_tests::{Stack, assert_counts, assert_failed};

use crate::scene::{Scene, assert_refused, assert_rows, draft, faults, with_target};

#[test]
fn records_rows_and_repeats_compare_as_the_index_does() {
    let stack = Stack::start(
        "create collation loose (provider = icu, locale = 'und-u-ks-level2', deterministic = false)",
    );
    // A key's type and expression; a stored key, two more spellings of it, and a key that differs.
    for (kind, expression, [stored, same, last, other]) in [
        ("varchar(20)", "lower(k)", ["Ada", "ADA", "ada", "bob"]),
        ("text", "lower(trim(k)) text_pattern_ops", ["Ada", " ADA", "ada ", "a da"]),
        ("text collate \"C\"", "upper(k)", ["éa", "éA", "éa", "Éa"]),
        ("text", "md5(lower(k))", ["Ada", "ADA", "ada", "bob"]),
        ("text", "trim(k) collate loose", ["Ada", " ADA", "ada", "bob"]),
        (
            "timestamp",
            "(k::date)",
            ["2026-01-02 03:00:00", "2026-01-02 04:00", "2026-01-02 00:00:00", "2026-01-03"],
        ),
        ("jsonb", "(k ->> 'id')", [r#"{"id": 1}"#, r#"{"id":"1"}"#, r#"{"a": 2, "id": 1}"#, r#"{"id":2}"#]),
        ("text", "(k::numeric)", ["1.5", "1.50", "01.500", "15"]),
        ("int", "abs(k)", ["-1", "1", "1", "2"]),
    ] {
        // The other names are those of a statement's own columns.
        stack.sql(&format!(
            "drop table if exists t; create table t (id serial primary key, k {kind}, n int, v int, tid int);
             create unique index on t ({expression}); insert into t (k, n) values ('{stored}', 0)"
        ));
        let line = |key: &str, n| format!("\"{}\",{n}\n", key.replace('"', "\"\""));
        let file = format!("k,n\n{}{}{}", line(same, 1), line(other, 2), line(last, 3));
        let import = stack.load("table=t&key=k&chunk_records=2", &file);
        assert_counts(&import, &[("inserted", 1), ("updated", 1), ("superseded", 1)]);
        // What the index leaves out of a timestamp or a document is data, not a spelling.
        let (kept, same) = if ["timestamp", "jsonb"].contains(&kind) { (last, last) } else { (stored, same) };
        assert_eq!(stack.rows("select k, n from t where id = 1"), [format!("{kept}|3")], "{expression}");
        let mirror = stack.load("table=t&key=k&mode=mirror&max_deletes=1", format!("k,n\n{}", line(same, 3)));
        assert_counts(&mirror, &[("unchanged", 1)]);
        assert_eq!(stack.rows("select id from t"), ["1"], "{expression}");
    }
}

#[test]
fn an_expression_that_fails_or_gives_null_rejects_its_record_alone() {
    let stack = Stack::start(
        "create table t (code text, variant text, n int check (n > 0), check (code <> '01' or n < 5));
         create unique index on t ((nullif(code, '0')::int), coalesce(variant, ''))",
    );
    let file = "code,variant,n\n1,,1\nx,,1\n0,,1\n,a,1\n1,a,1\n01,\"\",2\n";
    let import = stack.load("table=t&key=code,variant", file);
    assert_counts(&import, &[("inserted", 2), ("superseded", 1), ("rejected", 3)]);
    assert_eq!(faults(&stack, &import), ["2 invalid_value code", "3 null_key code", "4 null_key code"]);
    // A check goes by the spelling that is stored.
    let import = stack.load("table=t&key=code,variant", "code,variant,n\n1,,7\n01,a,7\n");
    assert_counts(&import, &[("updated", 1), ("rejected", 1)]);
    assert_eq!(stack.rows("table t order by 1"), ["01||2", "1|a|7"]);
    let mirror = "table=t&key=code,variant&mode=mirror&max_deletes=1";
    assert_failed(&stack.load(mirror, file), &["line 3", "no readable key"]);
    assert_rows(&stack.load(mirror, "code,variant,n\n1,,2\n"), "t", [0, 0, 1]);
}

#[test]
fn an_expression_may_take_several_columns_a_param_and_lookups() {
    let stack = with_target(
        "create table people (id serial primary key, name text unique); insert into people (name) values ('a'), ('b');
         create table t (club text, one int, other int, note text, left_at date);
         create unique index on t (lower(club), (club || least(one, other)), greatest(one, other)) where left_at is null;
         insert into t values ('Go', 1, 2, 'old', '2020-01-01'), ('Chess', 1, 2, 'theirs', null)",
        "table = 't'\nkey = ['one', 'other']\nparams = ['club']\ncolumns.club.param = 'club'
         columns.one.lookup = 'person'\ncolumns.other.lookup = 'person'
         lookups.person = { table = 'people', match = 'name', value = 'id', missing = 'create' }",
    );
    let load = |file| stack.load("target=t&param.club=Go", format!("one,other,note\n{file}"));
    assert_counts(&load("a,b,1\nb,a,2\na,c,3\na,c,4\n"), &[("inserted", 2), ("superseded", 2)]);
    assert_counts(&load("a,b,2\nc,a,5\n"), &[("unchanged", 1), ("updated", 1)]);
    let rows = stack.rows("select club, one, other, note from t order by note");
    assert_eq!(rows, ["Go|2|1|2", "Go|1|3|5", "Go|1|2|old", "Chess|1|2|theirs"]);
}

#[test]
fn children_match_and_repeat_as_their_index_compares() {
    let stack = Stack::start(
        "create table t (id int primary key); create table tags (id serial, t_id int references t, name text, n int);
         create unique index on tags (t_id, lower(name));
         insert into t values (1); insert into tags (t_id, name) values (1, 'Red'), (1, 'Old')",
    );
    let applied =
        stack.put_target("t", "name = 't'\ntable = 't'\nchildren.tags = { table = 'tags', key = ['name'] }");
    assert!(!applied.text().contains("missing_index"), "{}", applied.text());
    let file = r#"{"id": 1, "tags": [{"name": "RED", "n": 1}, {"name": "new"}]}
                  {"id": 2, "tags": [{"name": "red"}, {"name": "big"}, {"name": "BIG"}]}"#;
    let import = stack.load("target=t", file);
    assert_eq!(faults(&stack, &import), ["2 duplicate_child tags[2]"]);
    assert_eq!(stack.rows("select id, name, n from tags order by id"), ["1|Red|1", "3|new|NULL"]);
}

#[test]
fn such_an_index_is_offered_but_never_chosen_unasked_or_before_a_plain_one() {
    let stack =
        Stack::start("create table t (email text, n int); create unique index folded on t (lower(email))");
    let warnings = stack.load("table=t", "email\nAda\n")["warnings"].to_string();
    assert!(
        ["no_key", "folded", "lower(email)", "key=email"].iter().all(|w| warnings.contains(w)),
        "{warnings}"
    );
    assert_failed(&stack.load("table=t&mode=update", "email\nAda\n"), &["key=email"]);
    assert_refused(&stack, "table = 't'\nkey = ['n']", &["(email), which is compared as (lower(email))"]);
    stack.sql("create unique index on t (email)");
    assert_eq!(faults(&stack, &stack.load("table=t&key=email", "email\nADA\n")), ["1 unique -"]);
    // Naming the expression chooses its index, and a draft does.
    assert_counts(&stack.load("table=t&key=lower(email)", "email,n\nADA,1\n"), &[("updated", 1)]);
    stack.target("t", &draft(&stack, "t", "email,n\nada,2\n"));
    assert_counts(&stack.load("target=t", "email,n\nada,2\n"), &[("updated", 1)]);
}

#[test]
fn the_search_uses_the_index_although_the_planner_believes_the_table_empty() {
    let stack = with_target(
        "create sequence calls; create function folded(text) returns text immutable language plpgsql as
             $$ begin perform nextval('public.calls'); return lower($1); end $$;
         create table t (tenant int, email varchar, n int) with (autovacuum_enabled = off);
         create index on t (tenant); create unique index on t (tenant, folded(email)); analyze t;
         insert into t select 7, 'U' || n from generate_series(1, 2000) n; select setval('calls', 1)",
        "table = 't'\nkey = ['email']\ncolumns.tenant.value = 7",
    );
    let file: String = (1996..2006).map(|n| format!("u{n},1\n")).collect();
    assert_counts(&stack.load("target=t", format!("email,n\n{file}")), &[("inserted", 5), ("updated", 5)]);
    assert_eq!(stack.count("calls where last_value < 100"), 1);
}

#[test]
fn a_key_or_an_index_that_changes_during_the_import_is_noticed() {
    let scene = Scene::on(
        "create table t (email text, n int); create unique index folded on t (lower(email)); insert into t values ('Ada', 0)",
        "table = 't'\nkey = ['email']",
    );
    let run = |sql: &'static str| move |stack: &Stack| drop(stack.sql(sql));
    let import = scene.load("", "email,n\nADA,1\n", "UPDATE \"public\"", run("update t set email = 'Bob'"));
    assert_counts(&import, &[("inserted", 1)]);
    assert_eq!(scene.stack.rows("table t order by 1"), ["ADA|1", "Bob|0"]);
    let replace = run("drop index folded; create unique index folded on t (trim(email))");
    assert_failed(
        &scene.load("", "email,n\nada,2\n", "CROSS JOIN LATERAL (SELECT CASE", replace),
        &["altered"],
    );
}

#[test]
fn a_rejected_record_keeps_its_row_and_its_number_if_a_null_in_its_key_was_read() {
    let stack = with_target(
        "create table t (size int, note text, n int, nth int); create unique index on t (coalesce(size, 0), nth)",
        "table = 't'\nkey = ['size', 'nth']\ncolumns.nth.occurrence = true",
    );
    assert_counts(&stack.load("target=t", "size,note,n\n,one,1\n,two,2\n"), &[("inserted", 2)]);
    for mode in ["upsert", "mirror"] {
        let import = stack.load(&format!("target=t&mode={mode}"), "size,note,n\n,one,x\n,two,2\n");
        assert_counts(&import, &[("unchanged", 1), ("rejected", 1)]);
    }
    assert_failed(
        &stack.load("target=t&mode=mirror", "size,note,n\nbig,one,1\n,two,2\n"),
        &["no readable key"],
    );
    assert_eq!(stack.rows("select note, nth from t order by nth"), ["one|1", "two|2"]);
}
