//! Whether a row has changed: Longshore compares bytes under an integer key, and asks the server under any other.
//! Both must say what the stored values show.

use longshore_tests::{Stack, assert_counts};
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use serde_json::{Map, Value, json};

/// Each with values that PostgreSQL reads as Longshore does, among them several spellings of one.
const COLUMNS: &[(&str, &[&str])] = &[
    ("boolean", &["true", "t", "false"]),
    ("smallint", &["0", "-0", "1", "-1"]),
    ("bigint", &["0", "+7", "7", "-9223372036854775808"]),
    ("real", &["0", "-0", "1.5", "1.50", "NaN", "Infinity", "0.1", "0.10000000001"]),
    ("float8", &["0", "-0", "1e3", "1000", "NaN", "-Infinity", "0.1", "0.10000000001"]),
    ("numeric", &["0", "-0", "0.0", "1.5", "1.50", "10000", "1e4", "0.0001", "NaN", "Infinity", "-Infinity"]),
    ("numeric(8,2)", &["0", "-0", "-0.0001", "1.5", "1.50", "1.4999", "10000", "NaN"]),
    ("date", &["2024-02-29", "2024-03-01", "infinity"]),
    ("timestamp(0)", &["2024-02-29 10:00", "2024-02-29 10:00:00.4", "2024-02-29 10:00:00.6", "infinity"]),
    ("timestamptz", &["2024-02-29 10:00+00", "2024-02-29 11:00+01", "2024-02-29 11:00+00"]),
    ("uuid", &["a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11", "A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11"]),
    ("text", &["", "a", "A", "a ", "é", "e\u{301}"]),
    ("varchar(3)", &["a", "a ", "abc"]),
    ("char(3)", &["a", "a ", "a  ", " a"]),
    ("positive", &["1", "01", "2"]),
    ("interval", &["1 day", "24:00:00", "P1D"]),
    ("time", &["10:00", "10:00:00", "10:01"]),
    ("bytea", &["\\x0a", "\\x0A", "\\x"]),
    ("inet", &["10.0.0.1", "10.0.0.1/32", "10.0.0.1/8"]),
    ("integer[]", &["{1,2}", "{ 1, 2 }", "{2,1}", "{}"]),
    ("mood", &["sad", "ok"]),
    ("point", &["(1,2)", "(1.0,2)", "(2,1)"]),
];
/// Enough for a chunk to be sampled before it is read.
const ROWS: usize = 1700;

#[test]
fn longshore_and_the_server_agree_on_which_rows_have_changed() {
    let stack = Stack::start(
        "create domain positive as int check (value > 0); create type mood as enum ('sad', 'ok')",
    );
    let if_null: String = (0..COLUMNS.len()).map(|c| format!("columns.c{c}.update = 'if_null'\n")).collect();
    for (seed, rules) in [(0, ""), (1, ""), (0, &if_null), (1, &if_null)] {
        let mut random = StdRng::seed_from_u64(seed);
        let (mut stored, mut file) = (Vec::new(), String::new());
        for id in 0..ROWS {
            let value = |random: &mut StdRng, column: usize| match random.random_ratio(1, 10) {
                true => Value::Null,
                false => json!(COLUMNS[column].1.choose(random)),
            };
            let mut row: Map<_, _> =
                (0..COLUMNS.len()).map(|c| (format!("c{c}"), value(&mut random, c))).collect();
            row.extend([("id".to_owned(), json!(id)), ("batch".to_owned(), json!(0))]);
            stored.push(row.clone());
            // One column at a time, or a wrong verdict would hide behind another's.
            let (other, absent) =
                (random.random_range(0..COLUMNS.len()), random.random_range(0..COLUMNS.len()));
            row[&format!("c{other}")] = value(&mut random, other);
            row.remove(&format!("c{absent}"));
            // Where nearly every row differs in one column, only that one is read.
            row["batch"] = json!(u8::from(seed == 0 && id % 42 != 1));
            file += &format!("{}\n", json!(row));
        }
        let [by_bytes, by_server] =
            ["integer", "numeric"].map(|key| updated(&stack, key, rules, &json!(stored), &file));
        assert_eq!(by_bytes, by_server, "seed {seed}");
        let least = if rules.is_empty() { ROWS / 4 } else { ROWS / 20 };
        assert!((least..ROWS).contains(&by_bytes.len()), "seed {seed}: {}", by_bytes.len());
    }
}

/// The ids of the rows that importing the file writes, which must be those that it changes.
fn updated(stack: &Stack, key_type: &str, rules: &str, stored: &Value, file: &str) -> Vec<String> {
    let columns: String =
        COLUMNS.iter().enumerate().map(|(c, (sql_type, _))| format!(", c{c} {sql_type}")).collect();
    let rows = format!("select * from jsonb_populate_recordset(null::t, $json${stored}$json$)");
    stack.sql(&format!(
        "drop table if exists t, before; create table t (id {key_type} primary key, batch int{columns});
         insert into t {rows}; create table before as select id, xmin as version, t::text as content from t"
    ));
    stack.target("t", &format!("name = 't'\ntable = 't'\n{rules}"));
    let import = stack.load("target=t&decimal=.", file);
    assert_eq!(
        (&import["status"], &import["counts"]["rejected"]),
        (&json!("completed"), &json!(0)),
        "{import}"
    );
    let ids = |condition| {
        stack.rows(&format!("select id from t join before using (id) where {condition} order by id"))
    };
    let written = ids("not t.xmin = version");
    assert_eq!(written, ids("t::text <> content"), "{key_type}");
    assert_eq!(import["counts"]["updated"], written.len());
    written
}

/// Each type that `newer` takes, with values in no order.
const VERSIONS: &[(&str, &str)] = &[
    ("smallint", "0,-1,1,-300,256"),
    ("bigint", "0,-1,255,256,-9223372036854775808,9223372036854775807"),
    ("real", "0,-0,1.5,-1.5,-2,NaN,Infinity,-Infinity"),
    ("float8", "0,-0,0.1,-0.1,-2,NaN,Infinity,-Infinity"),
    ("numeric", "0,0.0,1.5,1.50,1.5001,1,-1,-1.5,9999,10000,-10000,0.0001,0.00001,NaN,Infinity,-Infinity"),
    ("date", "1999-12-31,2000-01-01,2024-02-29,infinity,-infinity"),
    ("timestamptz", "1999-12-31 23:00+00,2024-02-29 10:00+00,2024-02-29 11:00+01,infinity,-infinity"),
];

#[test]
fn longshore_and_the_server_agree_on_which_records_are_stale() {
    let stack = Stack::start("");
    for ((sql_type, values), key_type) in VERSIONS.iter().flat_map(|v| [(v, "integer"), (v, "numeric")]) {
        // Every record against every stored value and NULL.
        stack.sql(&format!(
            "drop table if exists t, pairs; create table t (id {key_type} primary key, version {sql_type}, note text);
             create table pairs as select row_number() over () as id, stored::{sql_type}, given
             from unnest('{{{values},NULL}}'::text[]) stored, unnest('{{{values}}}'::text[]) given;
             insert into t select id, stored from pairs"
        ));
        stack.target("t", "name = 't'\ntable = 't'\nnewer = 'version'");
        let records = stack.rows("select concat_ws(',', id, given, 'written') from pairs").join("\n");
        let import = stack.load("target=t&decimal=.", format!("id,version,note\n{records}\n"));
        let stale = stack.rows(&format!("select id from pairs where stored > given::{sql_type} order by id"));
        assert_eq!(
            stack.rows("select id from t where note is null order by id"),
            stale,
            "{sql_type} {key_type}"
        );
        let skipped = stale.len() as u64;
        assert_counts(&import, &[("skipped", skipped), ("updated", stack.count("t") - skipped)]);
    }
}

#[test]
fn a_column_that_always_differs_does_not_hide_a_stale_record_or_a_mark() {
    let stack = Stack::start(&format!(
        "create table t (id int primary key, batch int, note text, version int, gone boolean);
         insert into t select id, 0, 'old', 1 + (id = 5)::int, id = 7 from generate_series(1, {ROWS}) id"
    ));
    stack.target("t", "name = 't'\ntable = 't'\nnewer = 'version'\nsoft_delete = 'gone'");
    let records: String = (1..=ROWS).map(|id| format!("{id},1,new,1\n")).collect();
    let import = stack.load("target=t", format!("id,batch,note,version\n{records}"));
    assert_counts(&import, &[("skipped", 1), ("updated", ROWS as u64 - 1)]);
    assert_eq!(stack.rows("select id from t where batch = 0 or gone"), ["5"]);
}
