//! `trim`, `values`, blank, `split` and `default`.

use model::catalog::Kind;
use model::options::Blank;
use model::plan::{Field, Fill, Matching, Node, Plan};

use crate::support::{Reading, TEXT, flat, from, named, node};
use crate::workbooks::{erring, formatted};

pub fn listing(pairs: &[(&str, &str)]) -> Field {
    Field { values: pairs.iter().map(|&(from, to)| (from.into(), to.into())).collect(), ..Field::default() }
}

pub fn defaulting(text: &str) -> Field {
    Field { default: Some(text.into()), ..Field::default() }
}

pub fn splitting() -> Field {
    Field { split: Some(";".into()), ..Field::default() }
}

pub fn array(kind: Kind) -> Kind {
    Kind::Array(Box::new(kind))
}

pub fn with_options(plan: Plan, options: &str) -> Reading {
    let options = options.split(' ').filter_map(|option| option.split_once('='));
    options.fold(Reading::new(plan), |reading, (name, text)| reading.with(name, text))
}

pub fn ruled(kind: Kind, field: Field, options: &str) -> Reading {
    with_options(flat(&[("id", Kind::Int4, named()), ("v", kind, Fill::Field(field))]), options)
}

pub fn csv(fields: &[&str]) -> String {
    fields.iter().fold("id,v\n".to_owned(), |file, field| file + &format!("1,{field}\n"))
}

/// An empty value is a record without the field.
pub fn ndjson(values: &[&str]) -> String {
    let record = |value: &&str| match *value {
        "" => "{\"id\":1}\n".to_owned(),
        value => format!("{{\"id\":1,\"v\":{value}}}\n"),
    };
    values.iter().map(record).collect()
}

/// Each record's `v`, with a `*` if it is only for a new row.
#[track_caller]
fn staged(reading: &Reading, file: impl AsRef<[u8]>) -> Vec<String> {
    let read = reading.read(file);
    assert_eq!(read.rejects, []);
    let value = |row: &String| match row.split('|').collect::<Vec<_>>()[..] {
        [_, value, _, "NULL"] => format!("{value}*"),
        ref cells => cells[1].to_owned(),
    };
    read.rows[0].iter().map(value).collect()
}

pub const TYPED: [&str; 8] = [" a\u{a0}", "", "\"\"", "  ", "\" \"", " NA ", "NA", "\"NA\""];
pub const STRINGS: [&str; 6] = [r#"" a ""#, r#""""#, r#"" ""#, r#"" NA""#, "null", ""];

#[test]
fn a_text_field_is_trimmed_then_replaced_then_judged_blank() {
    let untrimmed = Field { trim: Some(false), blank: Some(Blank::Null), ..Field::default() };
    let listed = || listing(&[("a", ""), ("", "none"), ("NA", "b")]);
    for (field, options, typed, strings) in [
        (untrimmed, "trim=true blank=keep", " a\u{a0},NULL,,  , , NA ,NULL,NA", " a ,, , NA,NULL,-"),
        (Field::default(), "trim=true", "a,NULL,,NULL,,NULL,NULL,NA", "a,,,NULL,NULL,-"),
        (Field::default(), "blank=keep", " a\u{a0},-,-,  , , NA ,NULL,NA", " a ,-, , NA,NULL,-"),
        (Field::default(), "trim=true blank=keep", "a,-,-,-,-,NULL,NULL,NA", "a,-,-,NULL,NULL,-"),
        (defaulting("NA"), "trim=true", "a,NA,NA,NA,NA,NULL,NULL,NA", "a,NA,NA,NULL,NULL,NA*"),
        (defaulting(""), "trim=true blank=keep", "a,*,*,*,*,NULL,NULL,NA", "a,*,*,NULL,NULL,*"),
        (listed(), "trim=true", "NULL,none,none,none,none,b,b,b", "NULL,none,none,b,NULL,-"),
        (listed(), "trim=true blank=keep", "-,none,none,none,none,b,b,b", "-,none,none,b,NULL,-"),
    ] {
        let reading = ruled(TEXT, field, &format!("null=NA {options}"));
        assert_eq!(staged(&reading, csv(&TYPED)).join(","), typed, "{options}");
        assert_eq!(staged(&reading, ndjson(&STRINGS)).join(","), strings, "{options}");
    }
}

#[test]
fn values_match_typed_values_by_their_text_and_ignore_the_files_conventions() {
    let field = listing(&[("1", "1.000"), ("true", "7"), ("?", "NA")]);
    let reading = ruled(Kind::Int4, field.clone(), "decimal=, null=NA blank=keep");
    assert_eq!(staged(&reading, csv(&[" 1 ", "2.000", "?"])), ["1", "2000", "NULL"]);
    assert_eq!(staged(&reading, ndjson(&["1", "true", "3"])), ["1", "7", "3"]);
    let plan = flat(&[("id", Kind::Int4, named()), ("qty", TEXT, Fill::Field(field))]);
    assert_eq!(
        staged(&with_options(plan, "sheet=Jan unknown_columns=ignore"), formatted("General", "2")),
        ["1.000", "2"]
    );
}

#[test]
fn a_default_is_no_stand_in_for_a_key_and_is_not_supplied() {
    let mut reading = ruled(TEXT, defaulting("x"), "blank=keep");
    assert_eq!(reading.read("{\"id\":1}").supplied, [[0].into()]);
    assert_eq!(reading.read("{\"id\":\"\",\"v\":\"\"}").supplied, [[0, 1].into()]);
    assert_eq!(reading.read("id,v\n,a\n").faults(), ["2 null_key id"]);
    reading.plan.nodes[0].newer = Some(1);
    assert_eq!(staged(&reading, "id\n1\n"), ["x"]);
    reading.plan.nodes[0].newer = None;
    reading.plan.nodes[0].matching = Matching::Key { columns: vec![0, 1], index: None };
    assert_eq!(staged(&reading, csv(&[""])), ["x"]);
}

#[test]
fn a_header_may_lack_the_from_of_a_column_with_a_default() {
    let field = Field { from: Some("Name".into()), ..defaulting("x") };
    assert_eq!(staged(&ruled(TEXT, field, ""), "id\n1\n"), ["x*"]);
}

/// For a workbook whose name may be `#N/A`.
pub fn replacing_error(replacement: &str) -> Reading {
    let name = Fill::Field(listing(&[("#N/A", replacement)]));
    let plan = flat(&[("id", Kind::Int4, named()), ("name", TEXT, name), ("qty", Kind::Int4, named())]);
    with_options(plan, "sheet=Jan")
}

#[test]
fn values_replace_a_workbooks_error() {
    assert_eq!(staged(&replacing_error(""), erring("#N/A")), ["bolt", "NULL"]);
    assert_eq!(staged(&replacing_error("none"), erring("#N/A")), ["bolt", "none"]);
    assert_eq!(replacing_error("").read(erring("#REF!")).faults(), ["3 invalid_value name"]);
}

#[test]
fn split_fills_an_array() {
    let texts = ruled(array(TEXT), splitting(), "null=NA");
    assert_eq!(
        staged(&texts, csv(&[" a; b c ;;", r#""NULL;{x},""y\""#, ";", "", "NA", r#""[""a;b""]""#])),
        [r#"{"a","b c"}"#, r#"{"NULL","{x},\"y\\"}"#, "{}", "NULL", "NULL", r#"{"a;b"}"#]
    );
    assert_eq!(
        staged(&texts, ndjson(&[r#""a;b""#, r#"["a;b",null]"#, "5", r#""""#])),
        [r#"{"a","b"}"#, r#"{"a;b",NULL}"#, r#"{"5"}"#, "NULL"]
    );
    assert_eq!(staged(&texts, ndjson(&[r#"[" a\"\t", "", " ", 1]"#])), [r#"{"a\"","1"}"#]);
    let numbers = ruled(array(Kind::Numeric(None)), splitting(), "currency=€");
    assert_eq!(staged(&numbers, csv(&["\"1,5 €; 2.000\""])), [r#"{"1.5","2000"}"#]);
    assert_eq!(staged(&numbers.with("decimal", ","), ndjson(&["1.125", "[1.125]"])), [r#"{"1.125"}"#; 2]);
    let read = ruled(array(Kind::Int4), splitting(), "").read(csv(&["1;x", "1;2"]));
    assert_eq!(read.faults(), ["2 invalid_value v"]);
    assert!(
        read.rejects[0].message.contains("or a piece of it, is not a whole number"),
        "{:?}",
        read.rejects
    );
}

/// Its field `v` is split into children, whose key is the tag.
pub fn tagged() -> Plan {
    let tag =
        Fill::Field(Field { from: Some(".".into()), ..listing(&[("r", "red"), ("none", ""), ("?", "NA")]) });
    let tags = node(&[("tag", TEXT, tag), ("place", Kind::Int4, Fill::Ordinal), ("id", Kind::Int4, named())]);
    let tags = Node { field: "v".into(), parent: Some(0), split: Some(";".into()), ..tags };
    Plan { nodes: vec![node(&[("id", Kind::Int4, named())]), tags], ..Plan::default() }
}

#[test]
fn split_makes_a_child_of_each_piece() {
    let typed = csv(&["none;red; r;NA;?;big;;big", "", "NA", "x"]);
    let strings = ndjson(&[
        r#"[""," r","none",null,"red"," NA","?"," ","big\n"]"#,
        r#"" ""#,
        "[]",
        r#""x""#,
        "null",
        "",
    ]);
    for file in [typed, strings] {
        for (options, given) in [("", &[0, 1, 2, 3][..]), ("blank=keep", &[0, 2, 3])] {
            let read = with_options(tagged(), &format!("null=NA {options}")).read(&file);
            assert_eq!(read.rows[1], ["red|1|-", "big|2|-", "x|1|-"]);
            assert_eq!(read.batch.nodes[1].given, given);
        }
    }
    let mut reading = Reading::new(tagged());
    assert_eq!(reading.read(ndjson(&["{}", "[[]]"])).faults(), ["1 wrong_shape v", "2 wrong_shape v[0]"]);
    assert!(reading.read("id\n1\n").batch.nodes[1].given.is_empty());
    reading.plan.nodes[1].matching = Matching::Position;
    assert_eq!(reading.read(csv(&["a;a"])).rows[1], ["a|1|-", "a|2|-"]);
}

/// Rows with one `id` are a record, and each `v` is a child.
pub fn grouped() -> Plan {
    let id = Fill::Field(listing(&[("one", "1"), ("-", "1")]));
    let root = Node { group_by: vec!["id".into()], ..node(&[("id", TEXT, id)]) };
    let lines = Node { field: "lines".into(), parent: Some(0), ..node(&[("line", TEXT, from("v"))]) };
    Plan { nodes: vec![root, lines], ..Plan::default() }
}

pub const GROUPS: &str = "id,v\n1,a\n\u{a0}one,\" \"\n-, b\n2,c\n";

#[test]
fn rows_are_grouped_by_their_final_values() {
    let read = with_options(grouped(), "trim=true chunk_records=1").read(GROUPS);
    assert_eq!(read.rows, [&["1", "2"][..], &["a", "b", "c"]]);
}

#[test]
fn a_reject_names_the_key_that_would_cure_it() {
    let mut unsplit = tagged();
    unsplit.nodes[1].split = None;
    Reading::new(unsplit.clone()).fails(csv(&["a;b"]), &["split"]);
    for (reading, file, key) in [
        (ruled(array(TEXT), Field::default(), ""), csv(&["a;b;c"]), "split"),
        (Reading::new(unsplit), ndjson(&["\"a;b\""]), "split"),
        (ruled(Kind::Bool, Field::default(), ""), csv(&["ja"]), "values"),
    ] {
        let message = &reading.read(file).rejects[0].message;
        assert!(message.contains(key), "{message}");
    }
}
