//! Rejects written as NDJSON, and read again.

use model::Code;
use model::catalog::Kind;
use proptest::prelude::*;
use serde_json::{Value, json};

use super::{Imported, saved};
use crate::conventions::orders;
use crate::nested::{flat_workouts, workouts};
use crate::support::{Reading, TEXT, flat, from, named, parts, seeded};
use crate::workbooks::{formatted, with_qty};

fn import(reading: &Reading, file: impl AsRef<[u8]>) -> Imported {
    Imported::new(reading, file).unwrap()
}

/// Through either download, and through either download of that.
#[track_caller]
pub fn comes_back_alike(reading: &Reading, file: impl AsRef<[u8]>) {
    let original = import(reading, file).all_refused();
    let downloads =
        |imported: &Imported| [Some(imported.lines()), imported.sheet().ok()].into_iter().flatten();
    for first in downloads(&original) {
        let second = import(reading, &first).all_refused();
        assert_eq!(second.read.rows, original.read.rows, "{first}");
        for again in downloads(&second) {
            assert_eq!(import(reading, &again).read.rows, original.read.rows, "{first}\n{again}");
        }
    }
}

fn edited(lines: &str, edit: impl Fn(&mut Value)) -> String {
    let line = |line| {
        let mut reject = serde_json::from_str(line).unwrap();
        edit(&mut reject);
        format!("{reject}\n")
    };
    lines.lines().map(line).collect()
}

#[test]
fn a_sheets_rows_are_read_as_rows_and_not_as_json() {
    let columns = [("id", Kind::Int4, named()), ("j", Kind::Json, named()), ("t", TEXT, from("/a"))];
    let reading = Reading::new(flat(&columns)).with("null", "NA").with("unknown_columns", "ignore");
    comes_back_alike(&reading, "id,j,/a,x,x,\n1,\"{\"\"a\"\":1}\",NA,,,z\n2,\"\",\"NA\",1,2,\n3,7,\"\",,,\n");
    comes_back_alike(
        &Reading::new(flat_workouts()),
        "Date,Exercise,reps\n=d,row,1\n=d,row,2\n=d,\"\",\ne,dip,3\n",
    );
}

#[test]
fn json_comes_back_flat_or_nested() {
    comes_back_alike(&orders(), "[{\"id\":1,\n\"total\":1.500},{\"id\":2,\"total\":\"2,5\"}]");
    let nested = r#"{"id":"a","exercises":[{"name":"row","sets":[{"reps":5}]}],"tags":["x"]}"#;
    comes_back_alike(&Reading::new(workouts()), nested);
}

#[test]
fn conventions_and_a_workbooks_numbers_carry_over() {
    let file = "id;total;placed\n1;7,25;25.03.2024\nx;1.500;03.04.2024\n";
    let fixed = edited(&import(&orders(), file).lines(), |reject| reject["record"]["id"] = json!(2));
    let expected = orders().read("id,total,placed\n2,1500,2024-04-03\n").rows;
    assert_eq!(import(&orders(), fixed).read.rows, expected);

    comes_back_alike(&orders(), saved("mixed.xlsx"));
    let values = Reading::new(flat(&[("id", Kind::Int4, named()), ("value", TEXT, named())]));
    let cells = import(&values, saved("cells.xlsx")).all_refused();
    assert_eq!(import(&values, cells.lines()).read.rows, cells.read.rows);

    let open =
        import(&orders(), "id;total\n1;many\n").lines().replace("\"total\":\"many\"", "\"total\":\"1.500\"");
    assert_eq!(Imported::new(&orders(), open).err().unwrap().code, Code::AmbiguousDecimal);
}

#[test]
fn a_formatted_number_comes_back_as_its_column_took_it() {
    let short = Kind::Text { limit: Some(8), padded: false };
    for (kind, format, number) in [
        (Kind::Numeric(None), r"0\.000", "1234"),
        (Kind::Numeric(None), r"00\.00", "1234"),
        (Kind::Int4, r#""-"00"#, "5"),
        (Kind::Int8, "00000-0000", "10010001"),
        (Kind::Int4, r#""INV-"0000"#, "7"),
        (Kind::Json, r#""INV-"0000"#, "7"),
        (Kind::Json, "0000", "7"),
        (Kind::Bool, r#""No. "00"#, "1"),
        (short, "00000-0000", "10010001"),
    ] {
        let (mut reading, file) = (with_qty(kind), formatted(format, number));
        let original = import(&reading, file).all_refused();
        assert_eq!(original.read.rows[0].len(), 2, "{format}");
        reading.options.sheet = None;
        for download in [original.lines(), original.sheet().unwrap()] {
            assert_eq!(import(&reading, &download).read.rows, original.read.rows, "{download}");
        }
    }
}

#[test]
fn a_record_column_is_enough_to_keep_rejects_as_data() {
    let bare = r#"{"index":1,"line":2,"code":"check","column":null,"message":"m","record":{"id":1}}"#;
    let columns = [("code", TEXT, named()), ("message", TEXT, named()), ("record", Kind::Json, named())];
    let reading = |columns| Reading::new(flat(columns)).with("unknown_columns", "ignore");
    assert_eq!(import(&reading(&columns), bare).read.rows[0], [r#"check|m|{"id":1}"#]);

    let mut without = reading(&columns[..2]);
    without.fails(bare, &["_reject_origin"]);
    without.plan.nodes[0].ignore = vec!["index".into(), "record".into()];
    without.fails(bare, &["_reject_origin"]);
}

#[test]
fn what_is_not_whole_stays_rejected_until_it_is_fixed() {
    let reading = Reading::new(parts());
    let rows = "id,name\n1,a\n2\n3,c,d\n4,\"5\" nail\"\n5,\"open\n6,b\n7,\"c\"\n";
    for file in [rows.into(), "{\"id\":1}\n{\"id\":2,\"na\n".into(), saved("report.xlsx")] {
        let first = import(&reading, file);
        let second = import(&reading, first.lines());
        for again in [second.lines(), second.sheet().unwrap()] {
            let third = import(&reading, again);
            assert_eq!([second.read.rejects.len(), third.read.rejects.len()], [first.read.rejects.len(); 2]);
        }
        let fixed = edited(&first.lines(), |reject| {
            reject["record"] = json!({"id": 9});
            reject["_reject_origin"]["stray"] = Value::Null;
        });
        assert_eq!(import(&reading, fixed).read.faults(), [""; 0]);
    }
}

#[test]
fn the_errors_text_reaches_no_column() {
    let columns = [("id", Kind::Int4, named()), ("code", TEXT, named()), ("message", TEXT, named())];
    let reading = Reading::new(flat(&columns)).with("unknown_columns", "ignore");
    let fixed = import(&reading, "{\"id\":\"x\"}\n").lines().replace("{\"id\":\"x\"}", "{\"id\":1}");
    assert_eq!(import(&reading, &fixed).read.rows[0], ["1|-|-"]);

    let bare = edited(&fixed, |reject| _ = reject.as_object_mut().unwrap().remove("_reject_origin"));
    assert!(Imported::new(&reading, &bare).err().unwrap().message.contains("Download the rejects again"));
    let lost = edited(&fixed, |reject| reject["record"] = Value::Null);
    let cut = &fixed[..fixed.len() - 9];
    let read = import(&reading, format!("{fixed}{bare}{lost}{cut}")).read;
    assert_eq!(read.faults(), ["2 wrong_shape -", "3 wrong_shape -", "4 wrong_shape -"]);
    let late = import(&reading, "{\"id\":1}\n".repeat(1000) + &fixed).read;
    assert_eq!(late.faults(), ["1001 wrong_shape -"]);
}

#[test]
fn data_that_looks_like_rejects_is_data() {
    let names = ["index", "line", "code", "column", "message", "record"];
    let mut log = Reading::new(flat(&names.map(|name| (name, TEXT, named()))));
    log.plan.nodes[0].table.name.name = "log".into();
    let event = r#"{"index":1,"line":2,"code":"check","column":"c","message":"m","record":"r"}"#;
    assert_eq!(import(&log, event).read.rows[0], ["1|2|check|c|m|r"]);
    comes_back_alike(&log, event);

    let others = import(&Reading::new(parts()), "id\nx\n").lines();
    assert!(import(&log, others).read.rows[0][0].starts_with("1|2|invalid_value|id|"));
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 32, ..seeded() })]

    #[test]
    fn every_text_comes_back(names in prop::collection::vec("([-=\\\\'\" ,;\t\r\na0é]|_absent|_misfit){0,6}", 1..4)) {
        let row = |(id, name): (usize, &String)| format!("{id},\"{}\"\n", name.replace('"', "\"\""));
        let file = "id,name\n".to_owned() + &names.iter().enumerate().map(row).collect::<String>();
        comes_back_alike(&Reading::new(parts()), file);
    }
}
