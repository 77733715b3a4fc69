//! The prescan, which must change no outcome. Chunks of 999 records are too small for one.

use longshore_tests::{Import, Stack, assert_counts, until};
use serde_json::Value;

use crate::scene::{Scene, with_target};
use crate::watch::post;

const SCHEMA: &str = "
    create table t (id serial primary key, tenant int not null, code text not null, name text, amount numeric(8,2) check (amount >= 0),
                    extra jsonb, version int, gone_at timestamptz, unique (tenant, code));";
const STORED: &str = "
    truncate t restart identity;
    insert into t (tenant, code, name, amount, extra, version, gone_at)
    select tenant, 'c' || n, 'name ' || n, n, '{\"a\": 1}', 5, case when n % 97 = 0 then timestamptz '2020-01-01Z' end
    from generate_series(1, 2) tenant, generate_series(1, 2500) n where tenant = 1 or n % 2 = 0 or n > 2400;
    insert into t (tenant, code, name, amount, extra, version) select 2, 'c' || n, 'name ' || n, n, '{\"a\": 1}', 5 from generate_series(2501, 3000) n;
    analyze t";
const TARGET: &str =
    "table = 't'\nkey = ['tenant', 'code']\nparams = ['tenant']\n[columns.tenant]\nparam = 'tenant'";
const HEADER: &str = "code,name,amount,extra,version\n";

fn same(n: u32) -> String {
    format!("c{n},name {n},{n},\"{{\"\"a\"\": 1}}\",5\n")
}

/// Most are as they are stored, or new to the tenant. The others differ in every way, and some keys come twice.
fn mixed() -> String {
    let line = |n: u32| match n % 50 {
        1 => same(n).replace("name", "renamed"),
        2 => same(n).replace(": 1", ":1"),
        3 => same(n).replace(&format!("name {n}"), ""),
        4 => same(n).replace(",5\n", ",4\n"),
        5 => same(n).replace(&format!(",{n},"), ",-1,"),
        6 => same(n).replace(&format!(",{n},"), ",many,"),
        7 => same(n) + &same(n).replace("name", "later"),
        8 => same(n).replace("name", "earlier") + &same(n),
        9 => String::new(),
        _ => same(n),
    };
    HEADER.to_owned() + &(1..=3000).map(line).collect::<String>()
}

fn outcome(stack: &Stack, import: &Import) -> ([Value; 3], Vec<u64>, Vec<String>) {
    let rows = "select tenant, code, name, amount, extra, version, gone_at is null from t order by 1, 2";
    (
        ["counts", "tables", "warnings"].map(|name| import[name].clone()),
        stack.rejected_lines(import),
        stack.rows(rows),
    )
}

/// How many of an import's records have this standing.
fn standing(stack: &Stack, import: &Import, byte: u8) -> u64 {
    stack.count(&format!(
        "longshore.prescans, generate_series(0, length(standings) - 1) n where import_id = '{}' and get_byte(standings, n) = {byte}",
        import["id"].as_str().unwrap()
    ))
}

#[test]
fn every_mode_and_rule_has_the_outcome_that_it_has_without_one() {
    let stack = Stack::start(SCHEMA);
    for (rules, options) in [
        ("", "mode=upsert"),
        ("", "mode=insert"),
        ("", "mode=update&blank=keep"),
        ("", "dry_run=true"),
        ("soft_delete = 'gone_at'", "mode=mirror"),
        ("newer = 'version'", "commit=atomic"),
    ] {
        stack.target("t", &format!("name = 't'\n{rules}\n{TARGET}"));
        let [(with, import), (without, _)] = [1000, 999].map(|size| {
            stack.sql(STORED);
            let import =
                stack.load(&format!("target=t&param.tenant=1&chunk_records={size}&{options}"), mixed());
            assert_eq!(import["timings_ms"]["prescan"].is_null(), size == 999, "{import}");
            (outcome(&stack, &import), import)
        });
        assert!(with == without, "{options}: {:?} against {:?}", with.0, without.0);
        // A dry run takes its prescan back with all else.
        assert!(standing(&stack, &import, 2) > 1900 || options == "dry_run=true", "{options}");
    }
}

#[test]
fn a_new_key_that_an_application_inserts_afterwards_is_updated() {
    let scene = Scene::on(SCHEMA, TARGET);
    let file = HEADER.to_owned() + &(1..=1000).map(same).collect::<String>();
    let import = scene.load("param.tenant=1", &file, "SAVEPOINT attempt", |stack| {
        stack.sql("insert into t (tenant, code, name) values (1, 'c7', 'theirs')");
    });
    assert_eq!(standing(&scene.stack, &import, 1), 1000);
    assert_counts(&import, &[("inserted", 999), ("updated", 1)]);
    assert_eq!(scene.stack.rows("select name from t where code = 'c7'"), ["name 7"]);
}

#[test]
fn what_it_showed_before_a_pause_is_not_trusted_afterwards() {
    let stack = with_target(&format!("{SCHEMA} {STORED}; delete from t where code = 'c1'"), TARGET);
    let mut gate = stack.gate("t", "new.code = 'c1'");
    let file = HEADER.to_owned() + &(1..=2000).map(same).collect::<String>();
    let id = stack.submit("target=t&param.tenant=1&chunk_records=1000&concurrency=1", file);
    gate.until_reached();
    post(&stack, &id, "pause").assert_status(202);
    drop(gate);
    until("the first chunk is counted", || stack.import(&id)["progress"]["committed"] == 1000);
    stack.sql("update t set name = 'edited' where code = 'c1500'");
    post(&stack, &id, "resume").assert_status(202);
    assert_counts(&stack.wait(&id), &[("inserted", 1), ("updated", 1), ("unchanged", 1998)]);
}

#[test]
fn a_table_that_is_much_larger_than_the_file_is_not_read() {
    let stack = with_target(&format!("{SCHEMA} {STORED}"), TARGET);
    stack.sql("insert into t (tenant, code) select 1, 'x' || n from generate_series(1, 5000) n; analyze t");
    let import =
        stack.load("target=t&param.tenant=1", HEADER.to_owned() + &(1..=1000).map(same).collect::<String>());
    assert_counts(&import, &[("unchanged", 1000)]);
    assert_eq!(stack.rows("select length(standings) from longshore.prescans"), ["0"]);
}

#[test]
fn a_record_that_could_not_be_inserted_updates_the_row_that_has_come_since() {
    let scene = Scene::on(&format!("{SCHEMA} alter table t add origin text not null"), TARGET);
    scene.stack.sql(
        "insert into t (tenant, code, origin) select 1, 'c' || n, 'ours' from generate_series(501, 1000) n",
    );
    let file = HEADER.to_owned() + &(1..=1000).map(same).collect::<String>();
    let import = scene.load("param.tenant=1", &file, "SAVEPOINT attempt", |stack| {
        stack.sql("insert into t (tenant, code, origin) values (1, 'c7', 'theirs')");
    });
    assert_counts(&import, &[("updated", 501), ("rejected", 499)]);
}

#[test]
fn in_file_order_a_record_still_follows_what_an_earlier_chunks_trigger_wrote() {
    let trigger = "create function rename() returns trigger language plpgsql as
                       $$ begin update t set name = 'renamed' where code = 'c1500'; return null; end $$;
                   create trigger rename after insert on t for each row execute function rename()";
    let stack = with_target(SCHEMA, TARGET);
    for options in ["concurrency=1", "commit=atomic"] {
        stack.sql(&format!(
            "drop function if exists rename cascade; {STORED}; delete from t where code = 'c1'; {trigger}"
        ));
        let file = HEADER.to_owned() + &(1..=2000).map(same).collect::<String>();
        let import = stack.load(&format!("target=t&param.tenant=1&chunk_records=1000&{options}"), file);
        assert_counts(&import, &[("inserted", 1), ("updated", 1), ("unchanged", 1998)]);
    }
}
