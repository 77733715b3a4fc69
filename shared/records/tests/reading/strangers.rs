//! Files that are no list of records, whatever they are called.

use model::catalog::Kind;

use crate::support::{Reading, TEXT, flat, named, parts};

#[test]
fn markup_is_named_for_what_it_is() {
    for (file, what) in [
        ("\n<TABLE border=1>\n<tr><td>id</td></tr></TABLE>", "HTML"),
        ("<!DOCTYPE html><html lang=en><body>id,name", "HTML"),
        ("<meta charset=utf-8><table><tr><td>id</td></tr></table>", "HTML"),
        ("<b><i>Report</i></b>\n<table><tr><td>id</td></tr></table>", "HTML"),
        ("<a>\n<b>1</b>\n</a>\n", "XML"),
        ("MIME-Version: 1.0\nX-Document-Type: Workbook\n", "MHTML"),
        ("<?xml version='1.0'?>\n<Workbook xmlns='urn:schemas-microsoft-com:office:spreadsheet'>", "2003"),
        ("<parts>\n  <part><id>1</id></part>\n</parts>", "XML"),
        ("ID;PWXL;N;E\r\nC;Y1;X1;K\"id\"\r\nE\r\n", "SYLK"),
        ("TABLE\r\n0,1\r\n\"EXCEL\"\r\n", "DIF"),
    ] {
        Reading::new(parts()).fails(file, &[what, "save it as .xlsx or CSV"]);
    }
}

#[test]
fn a_table_may_start_like_markup() {
    let reading = Reading::new(parts()).with("unknown_columns", "ignore");
    for file in [
        "ID;PRICE;name\n1;2;a",
        "<b><i>Report</i></b>\nid,name\n1,a",
        "<font size=4><u>Parts</u></font><br/>\r\n<i></i>\r\nid,name\r\n1,a",
        "<b>Parts</b>\nid,name\n1,a",
        "<table>,id,name\n</p>,1,a",
    ] {
        assert_eq!(reading.read(file).rows[0], ["1|a|-"], "{file}");
    }
}

#[test]
fn an_object_that_holds_a_table_is_no_record() {
    for (file, holds) in [
        (r#"{"id":{"0":1,"1":2},"name":{"0":"a","1":"b"}}"#, "each column's values"),
        (r#"{"name":{"A1":"a"},"qty":{"A1":5}}"#, "each column's values"),
        (r#"{"id":[1,2],"name":["a","b"]}"#, "each column's values"),
        (r#"{"qty":[1,2]}"#, "each column's values"),
        (r#"{"name":{"0":"a","1":"b"}}"#, "each column's values"),
        (r#"{"0":{"id":1},"1":{"id":2}}"#, "under a label"),
        (r#"{"name":"x","columns":["id"],"index":[0],"data":[[1]]}"#, "apart from the rows"),
        (r#"{"schema":{"fields":[]},"data":[{"id":1}]}"#, "its field \"data\""),
    ] {
        Reading::new(parts()).with("unknown_columns", "ignore").fails(file, &[holds, "orient"]);
    }
}

#[test]
fn a_record_may_hold_only_arrays_or_objects() {
    let file = r#"{"a":["x","y"],"b":["x","z"]}"#;
    let reading = |kind: Kind| Reading::new(flat(&[("a", kind.clone(), named()), ("b", kind, named())]));
    assert_eq!(reading(Kind::Array(Box::new(TEXT))).read(file).rows[0].len(), 1);
    assert_eq!(reading(Kind::Json).read(file).rows[0].len(), 1);
    assert_eq!(reading(TEXT).read(format!("[{file}]")).rows[0].len(), 1);
}

#[test]
fn text_columns_take_documents_unless_their_labels_number_rows() {
    let reading = Reading::new(flat(&[("a", TEXT, named()), ("b", TEXT, named())]));
    for (file, row) in [
        (
            r#"{"a":{"en":"a","de":"b"},"b":{"en":"c","de":"d"}}"#,
            r#"{"en":"a","de":"b"}|{"en":"c","de":"d"}"#,
        ),
        (r#"{"a":{"id":1},"b":{"id":2}}"#, r#"{"id":1}|{"id":2}"#),
        (r#"{"a":[],"b":[]}"#, "[]|[]"),
        (r#"{"a":[0.1,0.2]}"#, "[0.1,0.2]|-"),
        (r#"{"a":{"2023":1,"2024":2}}"#, r#"{"2023":1,"2024":2}|-"#),
    ] {
        assert_eq!(reading.read(file).rows[0], [row]);
    }
    for file in [r#"{"a":{"0":"x"},"b":{"0":"y"}}"#, r#"{"a":["x","y"],"b":["x","z"]}"#] {
        reading.fails(file, &["each column's values"]);
    }
}

#[test]
fn a_word_that_json_lacks_is_named() {
    for word in ["NaN", "-Infinity", "nan", "None", "True", "undefined"] {
        let named = format!("{word} is not a JSON value");
        Reading::new(parts())
            .fails(format!("[{{\"id\":1}},\n{{\"name\":\"é\",\n\"qty\":{word}}}]"), &[&named, "line 3"]);
        let read = Reading::new(parts()).read(format!("{{\"id\":1}}\n{{\"id\":2,\"qty\": {word}}}"));
        assert!(read.rejects[0].message.contains(&named), "{:?}", read.rejects);
    }
}
