//! Whether a row has changed: Longshore compares bytes under an integer key, and asks the server under any other.
//! Both must say what the stored values show.

use longshore_tests::Stack;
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
    for seed in 0..2 {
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
            ["integer", "numeric"].map(|key| updated(&stack, key, &json!(stored), &file));
        assert_eq!(by_bytes, by_server, "seed {seed}");
        assert!((ROWS / 4..ROWS).contains(&by_bytes.len()), "seed {seed}: {}", by_bytes.len());
    }
}

/// The ids of the rows that importing the file writes, which must be those that it changes.
fn updated(stack: &Stack, key_type: &str, stored: &Value, file: &str) -> Vec<String> {
    let columns: String =
        COLUMNS.iter().enumerate().map(|(c, (sql_type, _))| format!(", c{c} {sql_type}")).collect();
    let rows = format!("select * from jsonb_populate_recordset(null::t, $json${stored}$json$)");
    stack.sql(&format!(
        "drop table if exists t, before; create table t (id {key_type} primary key, batch int{columns});
         insert into t {rows}; create table before as select id, xmin as version, t::text as content from t"
    ));
    let import = stack.load("table=t&decimal=.", file);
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
