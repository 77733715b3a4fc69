//! Of a file's repeats the highest version wins, and then the last.

use longshore_tests::{Stack, assert_counts};

use crate::scene::{faults, with_target};

/// Every pair of versions, in both orders, under a key of its own. The server says which should win.
#[test]
fn versions_rank_as_the_server_sorts_them() {
    let stack = Stack::start("");
    let floats = "-Infinity -1e30 -1.5 -0 0 1e-30 1.5 Infinity NaN";
    let numerics = "-Infinity -1e40 -10000 -1.00000001 -1.0001 -1 -0.5 0 0.00 0.00001 1 1.0 1.00000001 9999 10000 \
                    123456789012345678901234567890123456789012345678901 123456789012345678901234567890123456789012345678902 \
                    Infinity NaN";
    for (kind, versions) in [
        ("smallint", "-32768 -1 0 255 256"),
        ("bigint", "-9223372036854775808 -1 0 9007199254740992 9007199254740993"),
        ("real", floats),
        ("float8", floats),
        ("numeric", numerics),
        ("date", "-infinity 1999-12-31 2000-01-01 2026-03-01 infinity"),
        (
            "timestamptz",
            "1970-01-01T00:00:00Z 2026-03-01T12:00:00+02:00 2026-03-01T10:00:00Z 2026-03-01T10:00:00.000001Z",
        ),
    ] {
        stack.sql(&format!("create table t_{kind} (pair text[] primary key, version {kind}, place int)"));
        stack.target(kind, &format!("name = '{kind}'\ntable = 't_{kind}'\nnewer = 'version'"));
        let pairs: Vec<_> =
            versions.split(' ').flat_map(|a| versions.split(' ').map(move |b| [a, b])).collect();
        let line =
            |pair: &[&str; 2], place: usize| format!("\"{{{}}}\",{},{place}\n", pair.join(","), pair[place]);
        let lines: String =
            (0..2).flat_map(|place| pairs.iter().map(move |pair| line(pair, place))).collect();
        // The first has each pair in two chunks, and the second in one.
        for chunk in [pairs.len(), 2 * pairs.len()] {
            stack.sql(&format!("truncate t_{kind}"));
            let query = format!("target={kind}&decimal=.&chunk_records={chunk}");
            let import = stack.load(&query, format!("pair,version,place\n{lines}"));
            assert_counts(&import, &[("inserted", pairs.len() as u64), ("superseded", pairs.len() as u64)]);
            let wrong = format!(
                "select pair::text from t_{kind} where place <> (pair[2]::{kind} >= pair[1]::{kind})::int"
            );
            assert_eq!(stack.rows(&wrong), [""; 0], "{kind}");
        }
    }
}

#[test]
fn a_rejected_winner_has_no_stand_in_and_a_record_with_no_version_never_wins() {
    let stack = with_target(
        "create table t (id int primary key, version int, qty int)",
        "table = 't'\nnewer = 'version'",
    );
    let file = "id,version,qty\n1,2,many\n2,-5,1\n3,1,many\n4,1,1\n1,1,1\n2,,2\n3,2,2\n4,soon,2\n";
    for chunk in [1, 3, 100] {
        stack.sql("truncate t");
        let import = stack.load(&format!("target=t&chunk_records={chunk}"), file);
        assert_counts(&import, &[("inserted", 3), ("superseded", 1), ("rejected", 4)]);
        let expected =
            ["1 invalid_value qty", "3 invalid_value qty", "6 not_null version", "8 invalid_value version"];
        assert_eq!(faults(&stack, &import), expected);
        assert_eq!(stack.rows("table t order by id"), ["2|-5|1", "3|2|2", "4|1|1"]);
    }
    let import = stack.load("target=t", "{\"id\":5,\"version\":1}\n{\"id\":5}\n");
    assert_eq!(faults(&stack, &import), ["2 not_null version"]);
    assert_eq!(stack.rejected_lines(&import), [2]);
}
