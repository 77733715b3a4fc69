//! Types that PostgreSQL reads from text keep the same rules as the others.

use longshore_tests::{Stack, assert_counts};

const TYPES: &str = "create type visit as (note text, at timestamptz, days date[]);
                     create type stay as range (subtype = timestamptz);
                     create domain day as date;
                     create type price as (currency bpchar, amount numeric, term interval);";

fn file(values: &[&str]) -> String {
    let line = |(id, value): (usize, &&str)| format!("{id},\"{}\"\n", value.replace('"', "\"\""));
    "id,v\n".to_owned() + &values.iter().enumerate().map(line).collect::<String>()
}

/// Imports each text, which must be stored as its pair, or rejected if that is empty.
#[track_caller]
fn reads(stack: &Stack, sql_type: &str, zone: &str, pairs: &[(&str, &str)]) {
    stack.sql(&format!("drop table if exists t; create table t (id int primary key, v {sql_type})"));
    let (texts, expected): (Vec<_>, Vec<_>) = pairs.iter().copied().unzip();
    let import = stack.load(&format!("table=t&timezone={zone}"), file(&texts));
    assert_eq!(import["status"], "completed", "{sql_type}: {import}");
    let stored = stack.rows(&format!(
        "select coalesce(v::text, '') from generate_series(0, {}) id left join t using (id) order by id",
        pairs.len() - 1
    ));
    assert_eq!(stored, expected, "{sql_type}");
    let rejects = stack.rejects(&import);
    assert_eq!(rejects.len(), expected.iter().filter(|text| text.is_empty()).count(), "{sql_type}");
    assert!(rejects.iter().all(|reject| reject["column"] == "v"), "{rejects:?}");
}

#[test]
fn a_time_inside_another_type_is_in_the_imports_zone() {
    let stack = Stack::start(TYPES);
    let check = |sql_type, text, stored| reads(&stack, sql_type, "Europe/Berlin", &[(text, stored)]);
    check("visit", r#"("a ""b"", \\c",2024-07-01 12:00,)"#, r#"("a ""b"", \\c","2024-07-01 10:00:00+00",)"#);
    check("visit[]", r#"{"(,2024-07-01 12:00,)", null}"#, r#"{"(,\"2024-07-01 10:00:00+00\",)",NULL}"#);
    check("stay", "[2024-07-01 12:00,)", r#"["2024-07-01 10:00:00+00",)"#);
    check("tstzmultirange", "{ empty, (,2024-07-01 12:00] }", r#"{(,"2024-07-01 10:00:00+00"]}"#);
    check("tsrange", "[2024-07-01 12:00+05,infinity)", r#"["2024-07-01 09:00:00",infinity)"#);
    check("timestamp[]", "[0:0]={2024-07-01 12:00Z}", r#"[0:0]={"2024-07-01 14:00:00"}"#);
}

#[test]
fn a_time_of_day_loses_neither_offset_nor_date() {
    let stack = Stack::start("");
    let pairs = [("01:30+02", "23:30:00"), ("4:05 PM", "16:05:00"), ("2024-01-01 10:00", ""), ("now", "")];
    reads(&stack, "time", "UTC", &pairs);
    reads(&stack, "time", "Europe/Berlin", &[("10:00+02", ""), ("24:00", "24:00:00")]);
    let pairs = [("10:00", "10:00:00+09"), ("10:00-03", "10:00:00-03"), ("10:00 CST", "")];
    reads(&stack, "timetz", "Asia/Tokyo", &pairs);
}

#[test]
fn a_date_inside_another_type_is_not_guessed() {
    let stack = Stack::start(TYPES);
    let check = |sql_type, pairs: &[_]| reads(&stack, sql_type, "UTC&date_order=dmy", pairs);
    check("daterange", &[("[03/25/2024,)", ""), ("[2024/3/4, 2024-03-05]", "[2024-03-04,2024-03-06)")]);
    check("daterange", &[("EMPTY", "empty"), ("[2024-03-04", ""), ("[2024-03-04 10:00,)", ""), ("(,)x", "")]);
    check("day[]", &[("{03/25/2024}", ""), ("{{20240304},{NULL}}", "{{2024-03-04},{NULL}}"), ("{}", "{}")]);
    check("visit", &[("(a,,{03/25/2024})", ""), ("(a,,{20240304})", "(a,,{2024-03-04})"), ("(a,,,)", "")]);
    check("datemultirange", &[("{[03/04/2024,)}", "{[2024-04-03,)}"), ("{}", "{}")]);
}

#[test]
fn money_is_not_guessed() {
    let stack = Stack::start("create domain fee as money");
    let pairs = [("1,5", ""), ("1,500", "$1,500.00"), ("1.234,50", ""), ("$", ""), ("1.5", "$1.50")];
    reads(&stack, "money", "UTC&decimal=.", &pairs);
    reads(&stack, "fee", "UTC", &[("-$1,234.50", "-$1,234.50"), ("($1,000)", "-$1,000.00")]);
    reads(&stack, "money[]", "UTC", &[(r#"{"1,5"}"#, ""), ("[1.5]", "{$1.50}")]);
}

#[test]
fn names_and_single_bytes_are_not_cut() {
    let stack = Stack::start("");
    let (fits, long) = ("n".repeat(63), "é".repeat(32));
    reads(&stack, "name", "UTC", &[(&fits, &fits), (&long, "")]);
    reads(&stack, "\"char\"", "UTC", &[("a", "a"), ("ab", ""), ("é", "")]);
    reads(&stack, "\"char\"[]", "UTC", &[("{ a , b }", "{a,b}"), ("{ab}", "")]);
}

#[test]
fn the_name_of_no_object_rejects_its_record() {
    let stack = Stack::start("");
    let pairs = [("pg_class", "pg_class"), ("nowhere", ""), ("no.where", ""), ("a b", ""), ("1259", "")];
    reads(&stack, "regclass", "UTC", &pairs);
    reads(&stack, "regtype", "UTC", &[("int4", "integer"), ("nothing", "")]);
    reads(&stack, "regproc[]", "UTC", &[("{now}", "{now}"), ("{nothing}", ""), ("{abs}", "")]);
}

#[test]
fn equal_keys_are_repeats_however_they_are_spelt() {
    let stack = Stack::start(TYPES);
    // The first two are equal, and the others differ from them and from each other.
    for (sql_type, keys) in [
        ("numeric[]", &["{1.0,2}", "{1,2.00}", "{-1,2}", "{10,2}", "{{1,2}}", "[0:1]={1,2}"][..]),
        ("float8[]", &["{-0}", "{0}", "{NULL}", "{}"]),
        ("numrange", &["[1.0,2)", "[1,2.0)", "[1,2]", "(1,2)", "empty", "(,)"]),
        ("nummultirange", &["{[1.0,2)}", "{[1,2.0)}", "{}"]),
        ("jsonb", &[r#"["\"",1.50,2.0]"#, r#"["\"",1.5,2]"#, r#""1.0""#, r#""1""#, "1.05", "15", "10", "1"]),
        ("price", &["(EUR ,1.0,1 day)", "(EUR,1,24:00)", "(EUR,1,)", "(,,)"]),
        ("price[]", &[r#"{"(a,1.0,)"}"#, r#"{"(a,1,)"}"#, r#"{"(,,)"}"#, "{NULL}"]),
        ("bpchar", &["a  ", "a", " a"]),
    ] {
        stack.sql(&format!("drop table if exists t; create table t (id int, v {sql_type} primary key)"));
        let import = stack.load("table=t", file(keys));
        assert_counts(&import, &[("inserted", keys.len() as u64 - 1), ("superseded", 1)]);
        assert_eq!(stack.rows("select min(id) from t"), ["1"], "{sql_type}");
    }
}

#[test]
fn a_duration_lands_as_its_writer_meant_it() {
    let stack = Stack::start("create domain span as interval; create type task as (name text, took span)");
    #[rustfmt::skip]
    let pairs = [
        // PostgreSQL's own styles.
        ("1 year 2 mons -3 days +04:05:06", "1 year 2 mons -3 days +04:05:06"),
        ("@ 1 day -2 hours 1.500 secs ago", "-1 days +01:59:58.5"),
        ("+1-2 -3 +4:05:06", "1 year 2 mons -3 days +04:05:06"), ("-1-2", "-1 years -2 mons"),
        ("P1Y2M-3DT4H", "1 year 2 mons -3 days +04:00:00"), ("90", "00:01:30"), ("36:30", "36:30:00"),
        // SQL, .NET, Python, pandas, Go and Java.
        ("-1 02:03:04", "-1 days -02:03:04"), ("-1.02:03:04.5", "-1 days -02:03:04.5"),
        ("1:02:03:04,5000000", "1 day 02:03:04.5"), ("-1 day, 23:48:00", "-1 days +23:48:00"),
        ("-1 days +23:48:00", "-1 days +23:48:00"), ("-1h30m1.500s", "-01:30:01.5"), ("250µs", "00:00:00.00025"),
        ("-P1DT1,5H", "-1 days -01:30:00"), ("PT-1H-30M", "-01:30:00"),
        // People.
        ("1,5 hours", "01:30:00"), ("1 day, 2.5 hrs", "1 day 02:30:00"), ("00:00:01,5", "00:00:01.5"),
        ("2 Hours and 5 min.", "02:05:00"), ("−1 hour 30 minutes", "-01:30:00"), ("1:30 h", "01:30:00"),
        ("1.500 hours", "01:30:00"), ("1,500 hours", "01:30:00"),
        ("-1 day 00:00:00", "-1 days"), ("1 day(s) 02:00:00", "1 day 02:00:00"), ("1d:2h:3m", "1 day 02:03:00"),
        ("02:30:00 1.5 days", "1 day 14:30:00"), ("1 year; 2 months", "1 year 2 mons"), ("5 min 30", "00:05:30"),
        ("2-3 days", ""), ("1h30", ""), ("1 000 hours", ""), ("<5 min", ""), ("(1:30)", ""), ("1:30 min", ""),
        ("1y 2m", ""), ("3M", ""), ("-1 day 2 hours", ""), ("10:02:03:04", ""), ("10%", ""), ("1.000:30:00", ""),
    ];
    reads(&stack, "span", "UTC&decimal=,", &pairs);
    reads(&stack, "interval minute", "UTC", &[("90", "01:30:00"), ("1.500 hours", "01:30:00")]);
    reads(&stack, "interval day to hour", "UTC", &[("-1 2", "-1 days -02:00:00"), ("5", "05:00:00")]);
    reads(&stack, "interval minute to second[]", "UTC", &[("{1:30}", "{00:01:30}")]);
    let pairs = [(r#"["1,5 hours"]"#, "{01:30:00}"), ("{-0 00:12:00}", "{-00:12:00}"), ("{2-3 days}", "")];
    reads(&stack, "span[]", "UTC", &pairs);
    reads(&stack, "task", "UTC", &[("(a,1.02:00:00)", r#"(a,"1 day 02:00:00")"#)]);
}

#[test]
fn bytes_are_not_the_characters_that_spell_them() {
    let stack = Stack::start("");
    #[rustfmt::skip]
    let pairs = [
        ("0X00ff", r"\x00ff"), ("X'00FF'", r"\x00ff"), ("0x", r"\x"), (r"hi\000", r"\x686900"),
        ("0xzz", r"\x30787a7a"), ("cafe", r"\x63616665"), ("0x0", ""), (r"\xzz", ""), ("00ff10ab00ff10ab", ""),
    ];
    reads(&stack, "bytea", "UTC", &pairs);
    reads(&stack, "bytea[]", "UTC", &[(r#"{0x01,"\\x02"}"#, r#"{"\\x01","\\x02"}"#)]);
}

#[test]
fn an_amount_has_its_signs_in_any_order() {
    let stack = Stack::start("");
    #[rustfmt::skip]
    let pairs = [
        ("$ (1,048.20)", "-$1,048.20"), ("( $5 )", "-$5.00"), ("(5) $", "-$5.00"), ("$5.00-", "-$5.00"),
        ("$−5", "-$5.00"), ("5.25 $", "$5.25"), ("$ -", "$0.00"),
        ("-", ""), ("$(5", ""), ("-$(5)", ""), ("(5)-", ""), ("5 CR", ""), ("€5", ""),
    ];
    reads(&stack, "money", "UTC", &pairs);
    reads(&stack, "money", "UTC&decimal=,", &[("(1.048,20 $)", "-$1,048.20")]);
    reads(&stack, "money[]", "UTC", &[("{$(5)}", "{-$5.00}")]);
}

#[test]
fn an_offset_is_east_of_greenwich_whatever_names_stand_around_it() {
    let stack = Stack::start("");
    let same = [
        "2024-01-16 10:30 GMT+2",
        "2024-01-16 03:00 utc −5:30",
        "2024-01-16 09:30 (UTC+01:00)",
        "2024-01-16 09:30:00 +0100 CET",
        "2024-01-16T09:30+01:00[Europe/Paris]",
        "2024-01-16t08:30:00,000z",
        "2024. 01. 16. 08:30",
        "16.01.2024. 08:30",
        "Tue Jan 16 2024 09:30:00 GMT+0100 (Mitteleuropäische Normalzeit)",
        "Tue, 16 Jan 2024 08:30:00 GMT",
        "Tue Jan 16 09:30:00 GMT+01:00 2024",
        "Tue Jan 16 08:30:00 2024",
    ];
    let refused = ["Tue Jan 16 09:30:00 CST 2024", "2024-01-16 09:30 GMT+5.5", "2024-01-16 09:30 +01 PM"];
    let pairs =
        [&same.map(|text| (text, "2024-01-16 08:30:00+00"))[..], &refused.map(|text| (text, ""))].concat();
    reads(&stack, "timestamptz", "UTC", &pairs);
    reads(&stack, "timetz", "UTC", &[("10:00 GMT+2", "10:00:00+02"), ("24:00 UTC-3:30", "24:00:00-03:30")]);
    reads(&stack, "time", "UTC", &[("10:00 GMT+2", "08:00:00"), ("10:00:00,5", "10:00:00.5")]);
}
