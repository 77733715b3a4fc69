//! How values are spelt.

use std::collections::BTreeMap;

use longshore_tests::{Stack, assert_counts};
use serde_json::value::RawValue;

use super::{get, lines};

/// A type, and a field for it.
const TYPES: [(&str, &str); 32] = [
    ("bool", "yes"),
    ("int2", "-3"),
    ("int8", "9007199254740993"),
    ("float4", "0.1"),
    ("float8", "1e-300"),
    ("float8", "NaN"),
    ("numeric", "0.12345678901234567890120"),
    ("numeric(8,3)", "1.5"),
    ("numeric(8,3)", "NaN"),
    ("numeric(5,-2)", "1234"),
    ("text", "é\"\\\n\t\u{1b}\u{7f}\u{2028}😀"),
    ("varchar(5)", "ab "),
    ("char(5)", "ab"),
    ("bpchar", "ab  "),
    ("date", "infinity"),
    ("timestamp(2)", "2024-02-29 10:00:00.129"),
    ("timestamptz", "2024-02-29 10:00:00+05:30"),
    ("timetz", "10:00+02"),
    ("interval", "90 minutes"),
    ("uuid", "A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11"),
    ("json", "{\"b\":\r\n1.10, \"a\": 1e400}"),
    ("jsonb", "{\"b\":1.10,\"a\":[null]}"),
    ("inet", "10.0.0.1"),
    ("bytea", "\\x00ff"),
    ("money", "12.5"),
    ("bit(3)", "101"),
    ("numeric(4,2)[]", "{1.5,NULL}"),
    ("int4range", "[1,3]"),
    ("mood", "sad"),
    ("pair", "(1,x)"),
    ("positive", "7"),
    ("moods", "{sad,glad}"),
];
const OWN_TYPES: &str = "create type mood as enum ('sad', 'glad'); create type pair as (n int, t text);
    create domain positive as numeric(5,1) check (value > 0); create domain moods as mood[];";

/// The members of one of a line's objects, each as it was written.
fn object(line: &str, name: &str) -> BTreeMap<String, String> {
    let members = |json| serde_json::from_str::<BTreeMap<String, &RawValue>>(json).unwrap();
    members(members(line)[name].get()).into_iter().map(|(name, json)| (name, json.get().to_owned())).collect()
}

#[test]
fn values_are_spelt_as_results_are() {
    let each = |spell: fn(usize, &str, &str) -> String| -> String {
        TYPES.iter().enumerate().map(|(n, (kind, field))| format!(",{}", spell(n, kind, field))).collect()
    };
    let columns = each(|n, kind, _| format!("c{n} {kind}"));
    let stack = Stack::start(&format!("{OWN_TYPES} create table t (id int primary key {columns})"));
    let names = format!("id{}", each(|n, _, _| format!("c{n}")));
    let full = each(|_, _, field| format!("\"{}\"", field.replace('"', "\"\"")));
    let blank = each(|_, _, _| String::new());

    let load =
        |options: &str, row: String| stack.load(&format!("table=t&{options}"), format!("{names}\n{row}\n"));
    let inserted = load(&format!("returning={names}"), format!("1{full}"));
    assert_counts(&inserted, &[("inserted", 1)]);
    let results = stack.get(&format!("/v1/imports/{}/results", inserted["id"].as_str().unwrap())).text();
    let mut expected = object(&results, "values");
    assert_eq!(object(&lines(&stack, &inserted, "")[0], "new"), expected);

    let deleted = load("mode=mirror&max_deletes=1&dry_run=true", format!("2{blank}"));
    assert_eq!(object(&lines(&stack, &deleted, "action=delete")[0], "old"), expected);
    expected.remove("id");
    let cleared = &lines(&stack, &load("", format!("1{blank}")), "")[0];
    assert_eq!(object(cleared, "old"), expected);
    assert!(object(cleared, "new").values().all(|json| json == "null"), "{cleared}");
    assert_eq!(object(&lines(&stack, &load("", format!("1{full}")), "")[0], "new"), expected);
}

#[test]
fn a_value_that_its_type_no_longer_reads_is_shown_as_its_text() {
    let stack = Stack::start(&format!(
        "{OWN_TYPES} create table t (id int primary key, m moods, p pair, n positive)"
    ));
    let import = stack.load("table=t", "id,m,p,n\n1,{sad},\"(1,x)\",1\n2,{glad},,9\n3,,,\n");
    stack.sql(
        "alter type mood rename value 'sad' to 'blue'; drop table t; drop type pair;
         alter domain positive add check (value > 5); alter domain moods set not null",
    );
    let found = lines(&stack, &import, "");
    let new: Vec<_> = found.iter().map(|line| line.split_once(r#""new":"#).unwrap().1).collect();
    let expected = [
        r#"{"id":1,"m":"{sad}","p":"(1,x)","n":1.0}}"#,
        r#"{"id":2,"m":["glad"],"p":null,"n":9.0}}"#,
        r#"{"id":3,"m":null,"p":null,"n":null}}"#,
    ];
    assert_eq!(new, expected);
    assert_eq!(lines(&stack, &import, "table=t&column=p").len(), 3);
}

#[test]
fn the_sheet_holds_no_formula_and_tells_null_from_empty() {
    let stack = Stack::start(
        r#"create table t (code text primary key, "=v" text, doc jsonb);
           insert into t values ('a', '=1+1', 'null'), ('b;@x', '', null), ('c', '_null', '"x"'), ('d', '007', null)"#,
    );
    let file = "code,=v,doc\na,\"x,-1\",\nb;@x,,\nc,\"say \"\"hi\"\"\nthere\",\nd,1/2,\ne,+1,\n";
    let import = stack.load("table=t", file);
    let sheet = get(&stack, &import, "?format=csv").assert_status(200);
    assert_eq!(sheet.header("content-type"), "text/csv; charset=utf-8");
    assert!(sheet.header("content-disposition").contains("changes-"));
    let expected = [
        "\u{feff}table,action,line,key,column,old,new",
        "public.t,update,2,code=a,'=v,'=1+1,\"x,'-1\"",
        "public.t,update,2,code=a,doc,null,_null",
        "public.t,update,3,code=b;'@x,'=v,',_null",
        "public.t,update,4,code=c,'=v,'_null,\"say \"\"hi\"\"\nthere\"",
        "public.t,update,4,code=c,doc,\"\"\"x\"\"\",_null",
        "public.t,update,6,code=d,'=v,'007,'1/2",
        "public.t,insert,7,code=e,code,,e",
        "public.t,insert,7,code=e,'=v,,'+1",
        "public.t,insert,7,code=e,doc,,_null",
    ];
    assert_eq!(sheet.text().split_terminator("\r\n").collect::<Vec<_>>(), expected);
}
