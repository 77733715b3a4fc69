//! From names to ids.

use longshore_tests::{Stack, assert_counts, until};
use serde_json::json;

use super::{ALL_SETS, WORKOUTS, faults, ndjson, session, with_target, workouts};

const PLACEHOLDERS: &str = "select name from exercises where placeholder order by id";

/// Shop 1 has two kinds named Twin, and each shop has its own Tea. No index keeps names unique.
fn shop(key: &str, lookup: &str) -> Stack {
    with_target(
        "create table kinds (id serial primary key, shop integer, name varchar(8), draft boolean default false);
         insert into kinds (shop, name) values (1, 'Tea'), (2, 'Tea'), (2, 'Rum'), (1, 'Twin'), (1, 'Twin');
         create table aliases (alias text, kind integer);
         insert into aliases values ('Cha', 1), ('Cha', 2), ('Grog', 3), ('Tea', 1);
         create table items (id integer primary key, kind_id integer references kinds, n integer check (n > 0));
         create table prices (kind_id integer primary key references kinds, n integer check (n > 0));",
        &format!(
            "table = '{key}'\nparams = ['shop']\ncolumns.kind_id = {{ from = 'kind', lookup = 'kind' }}
             [lookups.kind]\ntable = 'kinds'\nmatch = 'name'\nvalue = 'id'\nwhere.shop.param = 'shop'
             synonyms = {{ table = 'aliases', match = 'alias', value = 'kind' }}\n{lookup}"
        ),
    )
}

const SHOP: &str = "target=t&param.shop=1";
const NAMES: &str = "id,kind\n1,Tea\n2,Cha\n3,tea\n4,Rum\n5,Grog\n6,Twin\n7,\n";
const KINDS: &str = "select id, kind_id from items order by id";

#[test]
fn an_unknown_or_ambiguous_name_is_rejected() {
    let stack = shop("items", "");
    let import = stack.load(SHOP, NAMES);
    assert_eq!(
        faults(&stack, &import),
        [
            "3 unknown_name kind_id",
            "4 unknown_name kind_id",
            "5 unknown_name kind_id",
            "6 ambiguous_name kind_id"
        ]
    );
    assert!(stack.rejects(&import)[1]["message"].as_str().unwrap().contains("Rum"));
    assert_eq!(stack.rows(KINDS), ["1|1", "2|1", "7|NULL"]);
    stack.load("target=t&param.shop=2", NAMES);
    assert_eq!(stack.rows(KINDS), ["1|2", "2|2", "4|3", "5|3", "7|NULL"]);
}

#[test]
fn an_unknown_name_may_become_null_whatever_its_length() {
    let stack = shop("items", "missing = 'null'\nignore_case = true");
    stack.sql(
        "insert into aliases values ('Camellia sinensis', 1); insert into kinds values (9, 1, 'Assam CT')",
    );
    let import = stack.load(SHOP, format!("{NAMES}8,Assam CTC leaf\n9,camellia sinensis\n"));
    assert_eq!(faults(&stack, &import), ["6 ambiguous_name kind_id"]);
    assert_eq!(stack.rows(KINDS), ["1|1", "2|1", "3|1", "4|NULL", "5|NULL", "7|NULL", "8|NULL", "9|1"]);
    assert_eq!(import["lookups"]["kind"], json!({"matched": 4, "created": 0, "missing": 3}));
}

#[test]
fn a_created_row_is_in_scope_and_keeps_the_first_spelling() {
    let stack = shop("items", "missing = 'create'\nignore_case = true\ncreate.draft = true");
    let import = stack.load(SHOP, "id,kind\n1,rum\n2,RUM\n3,Twin\n4,Far too long\n5,\" \"\n");
    assert_eq!(
        faults(&stack, &import),
        ["3 ambiguous_name kind_id", "4 too_long kind_id", "5 unknown_name kind_id"]
    );
    assert_eq!(stack.rows("select shop, name from kinds where draft"), ["1|rum"]);
    assert_eq!(stack.rows(KINDS), ["1|6", "2|6"]);
    assert_eq!(import["lookups"]["kind"], json!({"matched": 1, "created": 1, "missing": 0}));
}

#[test]
fn a_name_and_a_synonym_that_disagree_are_ambiguous() {
    let stack = workouts();
    stack.sql("insert into exercise_synonyms values ('SQUAT', 3)");
    let import =
        stack.load(WORKOUTS, ndjson(&[session("a", &[("Squat", &[])]), session("b", &[("bench", &[])])]));
    assert_eq!(faults(&stack, &import), ["1 ambiguous_name exercises[0].name"]);
    assert_eq!(stack.rows(ALL_SETS), ["b|Bench Press|NULL"]);
}

#[test]
fn concurrent_imports_create_one_row_with_no_unique_index() {
    let stack = shop("items", "missing = 'create'\nignore_case = true");
    let query = format!("{SHOP}&ordered=false&chunk_records=1");
    let mut gate = stack.gate("items", "new.id = 1");
    let first = stack.submit(&query, "id,kind\n1,Mate\n");
    gate.until_reached();
    let second = stack.submit(&query, "id,kind\n2,MATE\n3,mate\n");
    let waiting = "pg_stat_activity where datname = current_database() and wait_event = 'advisory'";
    until("the second import waits for the first one's row", || stack.count(waiting) > 1);
    drop(gate);
    let created = [first, second].map(|id| stack.wait(&id)["lookups"]["kind"]["created"].as_u64().unwrap());
    assert_eq!(created.iter().sum::<u64>(), 1);
    assert_eq!(stack.rows("select count(*), count(distinct kind_id) from items"), ["3|1"]);
    assert_eq!(stack.count("kinds"), 6);
}

#[test]
fn only_records_that_land_leave_placeholders() {
    let stack = workouts();
    stack.load(WORKOUTS, ndjson(&[session("stored", &[])]));
    let file = ndjson(&[
        session("bad", &[("Of a reject", &[-1]), ("Shared", &[])]),
        session("stored", &[("Of a skipped record", &[])]),
        session("twice", &[("Of a superseded record", &[])]),
        session("twice", &[("Shared", &[])]),
    ]);
    assert_eq!(stack.load(&format!("{WORKOUTS}&dry_run=true"), &file)["status"], "completed");
    assert_eq!(stack.rows(PLACEHOLDERS), [""; 0]);
    let import = stack.load(&format!("{WORKOUTS}&mode=insert"), &file);
    assert_counts(&import, &[("inserted", 1), ("skipped", 1), ("superseded", 1), ("rejected", 1)]);
    assert_eq!(stack.rows(PLACEHOLDERS), ["Shared"]);
    assert_eq!(import["lookups"]["exercise"], json!({"matched": 0, "created": 1, "missing": 0}));
}

#[test]
fn a_long_name_is_cut_before_it_is_looked_up() {
    let (stack, name) = (workouts(), "운".repeat(60));
    let file = ndjson(&[session("a", &[(&name, &[1])])]);
    let import = stack.load(WORKOUTS, &file);
    assert_eq!(import["warnings"][0]["code"], "truncated");
    assert_counts(&stack.load(WORKOUTS, &file), &[("unchanged", 1)]);
    assert_eq!(stack.rows(PLACEHOLDERS), ["운".repeat(53)]);
}

#[test]
fn a_placeholder_that_the_database_refuses_rejects_its_record_alone() {
    let stack = workouts();
    stack.sql("alter table exercises add check (name !~ '!')");
    let file = ndjson(&[session("a", &[("Fine", &[])]), session("b", &[("Also fine", &[]), ("No!", &[])])]);
    assert_counts(&stack.load(WORKOUTS, file), &[("inserted", 1), ("rejected", 1)]);
    assert_eq!(stack.rows(PLACEHOLDERS), ["Fine"]);
}

#[test]
fn names_in_the_key_are_equal_if_their_ids_are() {
    let stack = shop("prices", "missing = 'create'\nignore_case = true");
    let all = "select name, n from prices join kinds on id = kind_id order by name";
    let import =
        stack.load(&format!("{SHOP}&chunk_records=1"), "kind,n\nTea,1\nMate,2\nCha,3\nMATE,4\nBad,0\n");
    assert_counts(&import, &[("inserted", 2), ("superseded", 2), ("rejected", 1)]);
    assert_eq!(stack.rows(all), ["MATE|4", "Tea|3"]);
    let import = stack.load(&format!("{SHOP}&mode=update"), "kind,n\nmate,5\nCocoa,6\n");
    assert_counts(&import, &[("updated", 1), ("skipped", 1)]);
    assert_eq!(stack.count("kinds"), 6);

    let import = stack.load(&format!("{SHOP}&mode=mirror"), "kind,n\ncha,3\nCocoa,7\n");
    assert_counts(&import, &[("inserted", 1), ("unchanged", 1)]);
    assert_eq!(stack.rows(all), ["Cocoa|7", "Tea|3"]);
}

#[test]
fn a_mirror_deletes_nothing_when_a_name_in_the_key_leads_to_no_one_row() {
    let stack = shop("prices", "");
    stack.sql("insert into prices values (1, 1), (4, 1)");
    for name in ["Twin", "Twim"] {
        let import = stack.load(&format!("{SHOP}&mode=mirror"), format!("kind,n\nTea,1\n{name},1\n"));
        assert_eq!(import["error"]["code"], "unreadable_key", "{import}");
        assert_eq!(stack.count("prices"), 2);
    }
}
