//! What an update may write: `update`, stand-ins, `now`, `newer`, and the revival of marked rows.

use longshore_tests::{Stack, assert_counts, assert_failed};

use crate::scene::{Scene, assert_refused, assert_rows, faults, with_target};
use crate::watch::until_blocked;

/// A key's type and options for each way of finding rows: by their bytes, by the server, and with locks.
const WAYS: [(&str, &str); 3] = [("integer", ""), ("text", ""), ("integer", "ordered=false")];

/// Makes the table `t` anew, and the target `t` for it.
fn remake(stack: &Stack, key_type: &str, columns: &str, rows: &str, rules: &str) {
    stack.sql(&format!(
        "drop table if exists t; create table t (id {key_type} primary key, {columns}); insert into t values {rows}"
    ));
    stack.target("t", &format!("name = 't'\ntable = 't'\n{rules}"));
}

#[test]
fn a_difference_that_is_not_written_leaves_the_row_and_its_time_alone() {
    let stack = Stack::start("create type pair as (a int, b int)");
    let columns = "note text, source text, owner text, pair pair, made timestamptz, changed timestamptz";
    let rows = "(1, 'a', 'web', 'kim', '(,)'), (2, 'a', null, null, null), (3, 'a', 'web', 'kim', null),
                (4, 'a', 'web', null, null)";
    let rules = "[columns]\nsource.update = 'never'\nowner.update = 'if_null'\npair.update = 'if_null'
                 made.now = 'insert'\nchanged.now = 'change'";
    let file =
        "id,note,source,owner,pair\n1,a,crm,lee,\"(1,2)\"\n2,a,crm,lee,\n3,b,crm,,\n4,a,,,\n5,c,crm,lee,\n";
    for (key_type, options) in WAYS {
        remake(&stack, key_type, columns, rows, rules);
        let import = stack.load(&format!("target=t&{options}"), file);
        assert_counts(&import, &[("inserted", 1), ("updated", 2), ("unchanged", 2)]);
        let recent = "between now() - interval '5 minutes' and now()";
        assert_eq!(
            stack.rows(&format!(
                "select note, source, owner, pair, made = changed, changed {recent} from t order by id"
            )),
            [
                "a|web|kim|(,)|NULL|NULL",
                "a|NULL|lee|NULL|NULL|t",
                "b|web|kim|NULL|NULL|t",
                "a|web|NULL|NULL|NULL|NULL",
                "c|crm|lee|NULL|t|t"
            ]
        );
        let versions = stack.rows("select xmin from t order by id");
        assert_counts(&stack.load(&format!("target=t&{options}"), file), &[("unchanged", 5)]);
        assert_eq!(stack.rows("select xmin from t order by id"), versions);
    }
}

#[test]
fn a_stand_in_is_for_a_new_row_only() {
    let stack = Stack::start("");
    let file = r#"{"id": 1} {"id": 2, "note": "b"} {"id": 3, "phone": "3"} {"id": 4}"#.replace("} ", "}\n");
    for (key_type, options) in WAYS {
        let rows = "(1, 'a', '1'), (2, 'a', '2'), (3, 'a', '0')";
        remake(&stack, key_type, "note text, phone text not null", rows, "columns.phone.default = 'none'");
        let import = stack.load(&format!("target=t&{options}"), &file);
        assert_counts(&import, &[("inserted", 1), ("updated", 2), ("unchanged", 1)]);
        assert_eq!(stack.rows("table t order by id"), ["1|a|1", "2|b|2", "3|a|3", "4|NULL|none"]);
    }
}

#[test]
fn a_time_with_no_zone_is_in_the_imports_timezone() {
    let stack = with_target(
        "create table t (id int primary key, at timestamptz, whole timestamptz(0), local timestamp(3), day date)",
        "table = 't'\n[columns]\nat.now = 'change'\nwhole.now = 'change'\nlocal.now = 'change'\nday.now = 'change'",
    );
    // At any hour, one of the last two is on another day than UTC. `returning` takes an INSERT in place of COPY.
    let zones = [("UTC", ""), ("Pacific/Kiritimati", "returning=id&"), ("Pacific/Pago_Pago", "")];
    for (id, (zone, options)) in zones.into_iter().enumerate() {
        let option = if zone == "UTC" { String::new() } else { format!("timezone={zone}") };
        assert_counts(
            &stack.load(&format!("target=t&{options}{option}"), format!("id\n{id}\n")),
            &[("inserted", 1)],
        );
        let there = format!("(at at time zone '{zone}')");
        let query = format!(
            "select whole = at::timestamptz(0), local = {there}::timestamp(3), day = {there}::date from t where id = {id}"
        );
        assert_eq!(stack.rows(&query), ["t|t|t"], "{zone}");
    }
}

#[test]
fn a_record_revives_a_marked_row_in_every_mode_unless_it_is_stale() {
    let stack = Stack::start("");
    let rules = "newer = 'version'\nsoft_delete = 'gone'\ncolumns.changed.now = 'change'";
    let file = "id,version,note\n1,5,a\n2,4,b\n3,6,b\n4,6,b\n5,1,b\n";
    let marks = [("timestamptz default now()", "now()", "NULL"), ("boolean default true", "true", "false")];
    let modes = [("upsert", 1, 3, 1), ("update", 0, 3, 2), ("insert", 1, 2, 2)];
    for (mark, marked, unmarked) in marks {
        for ((key_type, options), (mode, inserted, updated, skipped)) in
            WAYS.into_iter().flat_map(|w| modes.map(|m| (w, m)))
        {
            let rows = format!(
                "(1, 5, 'a', {marked}), (2, 5, 'a', {marked}), (3, 5, 'a', {marked}), (4, 5, 'a', {unmarked})"
            );
            remake(
                &stack,
                key_type,
                &format!("version int, note text, gone {mark}, changed date"),
                &rows,
                rules,
            );
            let import = stack.load(&format!("target=t&mode={mode}&{options}"), file);
            assert_counts(&import, &[("inserted", inserted), ("updated", updated), ("skipped", skipped)]);
            let live = format!(
                "select id, note, changed is not null from t where gone is not distinct from {unmarked}"
            );
            let mut expected = vec!["1|a|t", "3|b|t", if mode == "insert" { "4|a|f" } else { "4|b|t" }];
            expected.extend((inserted == 1).then_some("5|b|t"));
            assert_eq!(
                stack.rows(&format!("{live} order by id")),
                expected,
                "{mark} {key_type} {mode} {options}"
            );
        }
    }
}

#[test]
fn children_have_rules_of_their_own_and_are_skipped_with_a_stale_parent() {
    let stack = with_target(
        "create table orders (id int primary key, version int, changed timestamptz);
         create table lines (order_id int references orders, sku text, amount int, price int, gone boolean,
                             changed timestamptz, primary key (order_id, sku));
         insert into orders values (1, 5), (2, 5);
         insert into lines values (1, 'a', 1, 1), (2, 'a', 1, 1), (2, 'b', 1, 1);
         insert into lines values (2, 'c', 1, 1, true)",
        "table = 'orders'\nnewer = 'version'\ncolumns.changed.now = 'change'
         [children.lines]\ntable = 'lines'\nsoft_delete = 'gone'
         columns = { price.update = 'never', changed.now = 'change' }",
    );
    let line = |sku, amount| format!(r#"{{"sku": "{sku}", "amount": {amount}, "price": 9}}"#);
    let lines = [line("a", 1), line("b", 2), line("c", 1), line("d", 1)].join(",");
    let file = format!(
        "{{\"id\": 1, \"version\": 4, \"lines\": []}}\n{{\"id\": 2, \"version\": 5, \"lines\": [{lines}]}}"
    );
    let import = stack.load("target=t", &file);
    assert_counts(&import, &[("skipped", 1), ("updated", 1)]);
    assert_rows(&import, "orders", [0, 0, 0]);
    assert_rows(&import, "lines", [1, 2, 0]);
    assert_eq!(stack.rows("table orders order by id"), ["1|5|NULL", "2|5|NULL"]);
    assert_eq!(
        stack.rows("select order_id, sku, amount, price, gone, changed is not null from lines order by 1, 2"),
        ["1|a|1|1|NULL|f", "2|a|1|1|NULL|f", "2|b|2|1|NULL|t", "2|c|1|1|f|t", "2|d|1|9|f|t"]
    );
    assert_counts(&stack.load("target=t", &file), &[("skipped", 1), ("unchanged", 1)]);
}

#[test]
fn the_rules_are_decided_on_the_version_that_is_written() {
    let scene = Scene::on("create table t (id int primary key)", "table = 't'");
    let (newer, if_null) = ("newer = 'version'", "columns.owner.update = 'if_null'");
    // The rules, the record, what the application does, the outcome, and the row that is left.
    let races = [
        (newer, "1,2,lee", "update t set version = 3", "skipped", "1|3|NULL|f"),
        (newer, "1,2,lee", "update t set version = 2, owner = 'lee'", "unchanged", "1|2|lee|f"),
        (newer, "2,2,lee", "insert into t values (2, 3, 'kim', false)", "skipped", "2|3|kim|f"),
        (if_null, "1,1,lee", "update t set owner = 'kim'", "unchanged", "1|1|kim|f"),
        (if_null, "2,2,lee", "insert into t values (2, 3, 'kim', false)", "updated", "2|2|kim|f"),
        ("soft_delete = 'gone'", "1,2,lee", "update t set gone = true", "updated", "1|2|lee|f"),
    ];
    for ((key_type, options), (rules, record, change, outcome, left)) in
        WAYS.into_iter().flat_map(|w| races.map(|r| (w, r)))
    {
        let (stack, file) = (&scene.stack, format!("id,version,owner\n{record}\n"));
        // The application commits just before the write, or while the write waits for it.
        for waits in [false, true].into_iter().filter(|&waits| waits || options.is_empty()) {
            remake(stack, key_type, "version int, owner text, gone boolean", "(1, 1, null, false)", rules);
            let import = if waits {
                let mut application = stack.session();
                application.sql(&format!("begin; {change}"));
                let id = stack.submit(&format!("target=t&{options}"), &file);
                until_blocked(stack, 1);
                application.sql("commit");
                stack.wait(&id)
            } else {
                let write =
                    if change.starts_with("insert") { "COPY \"public\"" } else { "UPDATE \"public\"" };
                scene.load(options, &file, write, |stack| drop(stack.sql(change)))
            };
            assert_counts(&import, &[(outcome, 1)]);
            assert_eq!(
                stack.rows("table t order by id desc limit 1"),
                [left],
                "{change}, {key_type} {options}"
            );
        }
    }
}

#[test]
fn a_value_that_is_not_written_breaks_no_constraint() {
    let stack = with_target(
        "create table people (id int primary key); insert into people values (1);
         create table t (id int primary key, note text, source text not null, size int check (size > 0),
                         owner int references people);
         insert into t values (1, 'a', 'web', 1, 1), (2, 'a', 'web', null, 1), (3, 'a', 'web', 1, null)",
        "table = 't'\ncolumns = { source.update = 'never', size.update = 'if_null', owner.update = 'if_null' }",
    );
    let file =
        "id,note,source,size,owner\n1,b,,0,9\n2,b,,0,9\n3,b,,0,9\n4,b,,1,1\n5,b,crm,0,1\n6,b,crm,1,9\n";
    let import = stack.load("target=t", file);
    assert_eq!(
        faults(&stack, &import),
        ["2 check size", "3 foreign_key owner", "4 not_null source", "5 check size", "6 foreign_key owner"]
    );
    assert_eq!(stack.rows("table t order by id"), ["1|b|web|1|1", "2|a|web|NULL|1", "3|a|web|1|NULL"]);
}

#[test]
fn a_reject_names_the_key_that_would_cure_it() {
    let stack = Stack::start(
        "create table t (id int primary key, email text, phone text not null, created_at timestamp not null);
         create unique index on t (lower(email)); insert into t values (9, 'A', '', now())",
    );
    let cases = [
        ("id,phone\n1,5\n", "now = \"insert\""),
        ("id,phone,created_at\n1,,2020-01-01\n", "a default"),
        ("id,email,phone,created_at\n1,a,5,2020-01-01\n", "name its expressions in key"),
    ];
    for (file, cure) in cases {
        let reject = &stack.rejects(&stack.load("table=t", file))[0];
        assert!(reject["message"].as_str().unwrap().contains(cure), "{reject}");
    }
}

#[test]
fn rules_that_cannot_hold_are_refused_with_their_line() {
    let stack = Stack::start(
        "create table t (id int primary key, note text, version int, at timestamptz, n int generated always as identity);
         create table keyless (version int); create table names (id int primary key, name text unique)",
    );
    let lookup = "lookups.l = { table = 'names', match = 'name', value = 'id' }";
    let cases = [
        ("columns.note.now = 'insert'", "now is for"),
        ("columns.id.update = 'if_null'\nkey = ['id']", "if_null cannot apply"),
        ("newer = 'note'", "a number, date or timestamp"),
        ("newer = 'id'\nkey = ['id']", "in the key"),
        ("newer = 'n'", "GENERATED ALWAYS"),
        ("newer = 'at'\ncolumns.at.now = 'change'", "no field or sql fills"),
        ("newer = 'version'\nwritable = ['id']", "no field or sql fills"),
        ("newer = 'version'\ncolumns.version.update = 'never'", "every update"),
        (&format!("newer = 'version'\ncolumns.version.lookup = 'l'\n{lookup}"), "lookup"),
        ("newer = 'version'\noptions.mode = 'append'", "mode=append"),
    ];
    for (rules, words) in cases {
        assert_refused(&stack, &format!("table = 't'\n{rules}"), &["ine 3", words]);
    }
    assert_refused(&stack, "table = 'keyless'\nnewer = 'version'", &["ine 3", "no key"]);
    // The rest show only in a request, or in its file.
    stack.target("t", "name = 't'\ntable = 't'\nnewer = 'version'");
    stack.upload("target=t&mode=append", "id,version\n1,1\n").assert_problem(422, &["newer", "mode=append"]);
    assert_failed(&stack.load("target=t", "note,version\na,1\n"), &["newer", "no key"]);
    assert_counts(&stack.load("target=t", "id,version\n"), &[]);
    stack.target("t", "name = 't'\ntable = 't'\nnewer = 'id'");
    assert_failed(&stack.load("target=t", "id\n1\n"), &["newer", "in the key"]);
}
