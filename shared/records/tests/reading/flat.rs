use model::catalog::Kind;
use model::cells::Cell;
use model::plan::Fill;

use crate::support::{Reading, TEXT, flat, from, named, parts};

#[test]
fn headers_match_loosely_and_an_exact_one_wins() {
    let plan =
        flat(&[("id", Kind::Int4, named()), ("username", TEXT, named()), ("user_name", TEXT, named())]);
    let reading = Reading::new(plan);
    assert_eq!(reading.read("\u{feff}\"I D\", user_name ,_line,_error,\n1,ada,7,x,\n").rows[0], ["1|-|ada"]);
    reading.fails("id,User Name\n", &["\"username\" or \"user_name\""]);
    reading.fails("ID,Id\n", &["both fill"]);
    reading.fails("ID,id\n", &["already fills"]);
    assert_eq!(reading.with("unknown_columns", "ignore").read("ID,id\n1,2").rows[0], ["2|-|-"]);
}

#[test]
fn an_unmatched_header_fails() {
    Reading::new(parts()).fails("id,nme\n", &["\"nme\"", "\"name\"", "unknown_columns"]);
    Reading::new(parts()).fails("id,\n1,lost\n", &["no name", "line 2"]);
    let ignoring = Reading::new(parts()).with("unknown_columns", "ignore");
    assert_eq!(ignoring.read("id,nme\n1,x").rows[0], ["1|-|-"]);
    ignoring.fails("1,bolt\n2,nut\n", &["header"]);
    ignoring.fails("{\"other\":1}", &["No field"]);
}

#[test]
fn a_target_decides_what_a_file_may_set() {
    let mut plan = flat(&[
        ("code", TEXT, from("id")),
        ("id", Kind::Int4, named()),
        ("owner", TEXT, Fill::Constant("me".into())),
        ("total", Kind::Int4, Fill::Generated),
        ("position", Kind::Int4, Fill::Ordinal),
    ]);
    plan.nodes[0].ignore = vec!["Note".into()];
    let reading = Reading::new(plan);
    assert_eq!(reading.read("id,total,note\na,#REF!,x\nb,,").rows[0], ["a|-|-|-|1", "b|-|-|-|2"]);
    reading.fails("id,owner\n", &["set by the target"]);
    reading.fails("id,code\n", &["filled from \"id\""]);
    Reading::new(flat(&[("id", TEXT, named()), ("email", TEXT, from("E-Mail Address"))]))
        .fails("id,E-Mail Adress\n", &["no field \"E-Mail Address\"", "map.email"]);
}

#[test]
fn quotes_tell_the_empty_string_from_null() {
    let file = "id,name,qty\n1,,\n2,\"\",\"\"\n3, a , 4 \n4,NA, NA\n5,\"NA\",\"NA\"\n6,\\N, \n";
    assert_eq!(
        Reading::new(parts()).with("null", "NA").read(file).rows[0],
        ["1|NULL|NULL", "2||NULL", "3| a |4", "4|NULL|NULL", "5|NA|NULL", "6|\\N|NULL"]
    );
}

#[test]
fn quotes_that_do_not_enclose_a_field_are_its_text() {
    for name in [r#""Big" Jim"#, r#""Big, bad" Jim"#, r#"""Big"" Jim"#, r#""a ""b""" c"#, r#"Jim "Big""#] {
        let read = Reading::new(parts()).read(format!("id,name,qty\n1,{name},2\n"));
        assert_eq!(read.rows[0], [format!("1|{name}|2")]);
    }
    let read = Reading::new(parts()).read("id,qty\n1,\"1\"2\n2,\"3\"\t\n");
    assert_eq!(read.faults(), ["2 invalid_value qty"]);
    assert_eq!(read.rows[0], ["2|-|3"]);
}

#[test]
fn a_quoted_field_with_a_single_quote_inside_is_rejected() {
    for name in [r#""Jim "Big" Lee""#, r#""5" nail" "#, r#""say \"hi\"""#, r#""Big" or "Small""#] {
        let read = Reading::new(parts()).read(format!("id,name,qty\n1,{name},2\n2,b,3\n"));
        assert_eq!(read.faults(), ["2 invalid_value name"], "{name}");
        assert!(read.rejects[0].message.contains("double"), "{:?}", read.rejects);
        assert_eq!(read.rows[0], ["2|b|3"]);
    }
}

#[test]
fn a_bad_row_is_rejected_alone_and_keeps_a_readable_key() {
    let read =
        Reading::new(parts()).read("qty,name,id\nx,\"a\n\nb\",1\n2,b\n3,a\0b,3\n4,d,\n\n5,5\" nail,5\n");
    assert_eq!(read.faults(), ["2 invalid_value qty", "5 field_count -", "6 nul_byte name", "7 null_key id"]);
    assert_eq!(read.rows[0], ["5|5\" nail|5"]);
    let keys = &read.batch.nodes[0].columns[0];
    assert_eq!([keys.get(0), keys.get(1)], [Cell::Value(&[0, 0, 0, 1]), Cell::Absent]);
    assert_eq!(read.records[..2], [r#"{"qty":"x","name":"a\n\nb","id":"1"}"#, r#"["2","b"]"#]);
}

#[test]
fn a_spare_delimiter_counts_only_as_a_habit() {
    let reading = Reading::new(parts());
    assert_eq!(reading.read("id,name\n1,a,\n2,b,\n").rows[0], ["1|a|-", "2|b|-"]);
    assert_eq!(reading.read("id,name\n1,a,\n2,b\n").faults(), ["2 field_count -"]);
    assert_eq!(reading.read(format!("id,name\n{}2,\n", "1,a,\n".repeat(30))).faults(), ["32 field_count -"]);
}

#[test]
fn each_json_record_is_judged_alone() {
    let file = r#"{"id":1,"name":1.50}
        {"name":null,"ID":"2"}
        {"nme":"x","id":3}
        {"id":4,"name":
        [5]
        {"id":6,"id":7}
        {"name":"a\u0000","id":8}
        {"name":"\ud800","id":9}
        {}"#;
    let read = Reading::new(parts()).read(file);
    assert_eq!(read.rows[0], ["1|1.50|-", "2|NULL|-"]);
    assert_eq!(
        read.faults(),
        [
            "3 unknown_field nme",
            "4 invalid_json -",
            "5 wrong_shape -",
            "6 duplicate_field id",
            "7 nul_byte name",
            "8 invalid_value name",
            "9 null_key id"
        ]
    );
    let keys = &read.batch.nodes[0].columns[0];
    assert_eq!([keys.get(2), keys.get(3)], [Cell::Value(&[0, 0, 0, 3]), Cell::Absent]);
    assert_eq!(read.supplied, [[0, 1].into()]);
    assert_eq!(read.records[3], r#""        {\"id\":4,\"name\":""#);
}

#[test]
fn json_keeps_its_text() {
    let plan = flat(&[("id", Kind::Int4, from("/meta/ids/1")), ("doc", Kind::Json, named())]);
    let file = r#"[{"meta": {"ids": [0, 1]},
        "doc": {"n": 0.10000000000000000000001}},
        {"meta": {"ids": [0, 2]}, "doc": "a"}, {"meta": {"ids": [0, 3]}, "doc": null}, {"meta": 4}]"#;
    let read = Reading::new(plan).read(file);
    assert_eq!(read.rows[0], [r#"1|{"n": 0.10000000000000000000001}"#, r#"2|"a""#, "3|NULL"]);
    assert_eq!(read.faults(), ["3 wrong_shape id"]);
    assert_eq!(read.records[0], r#"{"meta": {"ids": [0, 1]},"doc": {"n": 0.10000000000000000000001}}"#);
}
