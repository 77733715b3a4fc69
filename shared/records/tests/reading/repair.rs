//! Rejects written as a sheet, and read again.

mod lines;
mod places;
mod rules;

use std::io::Cursor;

use longshore_records::{ReadError, RejectLines, RejectSheet, detect};
use model::Notice;
use model::catalog::Kind;
use model::chunk::Chunk;
use model::layout::Layout;
use model::limits::Limits;
use model::options::Options;
use model::plan::Plan;
use model::reject::{Code, Reject};
use proptest::prelude::*;

use crate::conventions::orders;
use crate::nested::{flat_workouts, workouts};
use crate::support::{Outcome, Reading, TEXT, flat, from, named, parts, seeded};

/// A file that has been read, from which its rejects can be written.
struct Imported {
    plan: Plan,
    layout: Layout,
    options: Options,
    read: Outcome,
    chunks: Vec<Chunk>,
}

impl Imported {
    fn new(reading: &Reading, file: impl AsRef<[u8]>) -> Result<Self, Notice> {
        let (mut options, input) = (reading.options.clone(), Box::new(Cursor::new(file.as_ref().to_vec())));
        let found = match detect(input, None, &reading.plan, &mut options, &reading.limits) {
            Err(ReadError::File(notice)) => return Err(notice),
            found => found.unwrap().settle(&mut options)?,
        };
        let plan = Plan { download: found.plan.download, ..reading.plan.clone() };
        let planned = Reading { plan, options: reading.options.clone(), ..*reading };
        let (read, chunks) = planned.attempt(file.as_ref())?;
        Ok(Self { plan: planned.plan, layout: found.layout, options, read, chunks })
    }

    /// As if the database had refused every record.
    fn all_refused(mut self) -> Self {
        let refuse = |record| Reject::new(record, Code::Check, None, "No.".to_owned());
        self.read.rejects = self.read.batch.records.iter().map(refuse).collect();
        self
    }

    fn sheet(&self) -> Result<String, Notice> {
        let mut sheet = RejectSheet::new(&self.plan, &self.layout, &self.options)?;
        sheet.learn(&self.chunks[0], &self.read.rejects, &Limits::default())?;
        Ok(sheet.header() + &sheet.rows(self.chunks.first(), &self.read.rejects))
    }

    fn lines(&self) -> String {
        let lines = RejectLines::new(&self.plan, &self.layout, &self.options);
        String::from_utf8(lines.lines(self.chunks.first(), &self.read.rejects).unwrap()).unwrap()
    }
}

/// The sheet of the file's rejects, or with `all`, as if the database had refused every record.
fn try_sheet(reading: &Reading, file: &[u8], all: bool) -> Result<String, Notice> {
    let imported = Imported::new(reading, file)?;
    if all { imported.all_refused().sheet() } else { imported.sheet() }
}

fn sheet(reading: &Reading, file: impl AsRef<[u8]>) -> String {
    try_sheet(reading, file.as_ref(), false).unwrap()
}

fn saved(name: &str) -> Vec<u8> {
    std::fs::read(format!("{}/tests/workbooks/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

#[track_caller]
fn comes_back_alike(reading: &Reading, file: impl AsRef<[u8]>) {
    let sheet = try_sheet(reading, file.as_ref(), true).unwrap();
    assert_eq!(reading.read(&sheet).rows, reading.read(file).rows, "{sheet}");
}

#[test]
fn only_a_sheet_of_rejects_loses_its_apostrophes() {
    let reading = Reading::new(parts());
    assert_eq!(reading.read("id,name,_line\n1,'=a,7").rows[0], ["1|'=a|-"]);
    assert_eq!(reading.read("id,name,_line,_error\n1,'=a,7,").rows[0], ["1|=a|-"]);
}

#[test]
fn what_a_spreadsheet_would_rewrite_is_guarded() {
    let reading = Reading::new(parts());
    for name in ["1e5", "50%", "12:30", "1.10", "3-4", "SEPT2", "true"] {
        let sheet = sheet(&reading, format!("id,name,qty\n1,{name},x\n"));
        assert!(sheet.contains(&format!("\n1,'{name},x,")), "{sheet}");
    }
    assert!(sheet(&reading, "id,name,qty\n1,12 High St,x\n").contains("\n1,12 High St,x,"));

    let dated = Reading::new(flat(&[("id", Kind::Int4, named()), ("day", Kind::Date, named())]));
    let sheet = sheet(&dated.with("date_order", "dmy"), "id,day\nx,03/04/2024\nx,25/04/2024\n");
    assert!(sheet.contains("x,'03/04/2024,") && sheet.contains("x,25/04/2024,"), "{sheet}");
}

#[test]
fn a_quote_that_takes_in_other_rows_is_rejected_until_it_is_seen_to() {
    let (reading, file) = (Reading::new(parts()), "id,name\n1,\"open\n2,b\n3,\"c\"\n4,\"d\ne\"\n");
    let read = reading.read(file);
    assert_eq!(read.faults(), ["2 field_count -"]);
    assert_eq!(read.rows[0], ["4|d\ne|-"]);
    assert_eq!(reading.read(sheet(&reading, file)).faults(), ["2 field_count -"]);
}

#[test]
fn stray_quotes_come_back_as_they_were_read() {
    let reading = Reading::new(parts());
    comes_back_alike(&reading, "id,name\n1,\"Big\" Jim\n");
    let sheet = sheet(&reading, "id,name\n1,\"5\" nail\"\n");
    assert_eq!(reading.read(sheet).faults(), ["2 field_count -"]);
}

#[test]
fn a_second_round_is_the_same_as_the_first() {
    let reading = Reading::new(parts()).with("unknown_columns", "ignore");
    let first = sheet(&reading, "id,name,_line,qty,=x\n1,'=a,9,many,-1\n");
    assert!(
        first.starts_with("\u{feff}id,name,qty,'=x,_line,_error\r\n1,''=a,many,'-1,2,\"qty: "),
        "{first}"
    );
    assert_eq!(sheet(&reading, &first), first);
}

#[test]
fn a_tables_own_line_column_is_kept_apart() {
    let reading = Reading::new(flat(&[("id", Kind::Int4, named()), ("_line", TEXT, named())]));
    comes_back_alike(&reading, "id,_line\n1,=a\n");
    comes_back_alike(&reading, "id\n1\n");
    let both = [("id", Kind::Int4, named()), ("_line", TEXT, named()), ("_error", TEXT, named())];
    comes_back_alike(&Reading::new(flat(&both)), "id\n1\n");
}

#[test]
fn a_ragged_row_stays_rejected_until_it_is_fixed() {
    let reading = Reading::new(parts());
    let sheet = sheet(&reading, "id,name,qty\n1,a,1\n2,b\n3,c,d,4\n");
    assert_eq!(reading.read(&sheet).faults(), ["2 field_count -", "3 field_count -"]);
    let fixed = sheet.replace("c,_misfit: d | 4", "cd,4").replace("_misfit", "");
    assert_eq!(reading.read(fixed).rows[0], ["2|b|NULL", "3|cd|4"]);
}

#[test]
fn the_originals_conventions_carry_over() {
    let file = "id;total;placed\n1;7,25;25.03.2024\nx;1.500;03.04.2024\n";
    let fixed = sheet(&orders().with("timezone", "Asia/Tokyo"), file).replace("\nx;", "\n2;");
    assert!(fixed.contains("[read with decimal=, date_order=dmy timezone=Asia/Tokyo]"), "{fixed}");
    let expected = orders().read("id,total,placed\n2,1500,2024-04-03\n").batch;
    assert_eq!(orders().read(&fixed).batch, expected);
    assert_eq!(orders().read(fixed.replace(';', ",")).batch, expected);

    let undecided = sheet(&orders(), "id\ttotal\nx\t1.500\n").replace("\nx,", "\n2,");
    orders().fails(undecided, &["1.500", "decimal"]);
}

#[test]
fn a_note_past_the_first_records_is_heeded() {
    let (plain, late) = ("x|1\n".repeat(1000), "y|1.500\n");
    let fixed = |file: String| sheet(&orders(), file).replace("\nx,", "\n1,").replace("\ny,", "\n2,");
    let doubted = fixed(format!("id|total\n{plain}{late}"));
    assert_eq!(orders().read(&doubted).faults(), ["1002 invalid_value total"]);
    assert_eq!(orders().with("decimal", ",").read(&doubted).faults(), [""; 0]);

    // The original took the point for granted, so a rejected comma must not prove otherwise.
    let presumed = fixed(format!("id,total\n{}3,\"7,25\"\ny,1.500\n", "1,1\n".repeat(1000)));
    let read = orders().read(presumed);
    assert_eq!(read.faults(), ["2 invalid_value total"]);
    assert_eq!(read.rows[0], orders().read("id,total\n2,1.500\n").rows[0]);
}

#[test]
fn sheets_that_were_read_in_different_ways_are_not_read_as_one() {
    let of = |order| sheet(&orders().with("date_order", order), "id,placed\nx,03/04/2024\n");
    let joined = of("dmy") + of("mdy").split_once('\n').unwrap().1;
    orders().fails(&joined, &["dmy", "mdy", "apart"]);
    orders().with("date_order", "dmy").read(joined);
}

#[test]
fn a_repeated_header_and_a_value_beyond_the_header_stay_rejected() {
    let words = Reading::new(flat(&[("a", TEXT, named()), ("b", TEXT, named())]));
    assert_eq!(words.read(sheet(&words, "a,b\n1,2\na,b\n")).faults(), ["2 invalid_value -"]);
    let reading = Reading::new(parts());
    assert_eq!(reading.read(sheet(&reading, saved("report.xlsx"))).rows[0], [""; 0]);
}

#[test]
fn a_mapped_field_that_no_json_reject_has_is_absent() {
    let reading = Reading::new(flat(&[("id", Kind::Int4, named()), ("name", TEXT, from("Label"))]));
    comes_back_alike(&reading, r#"{"id":1}"#);
}

#[test]
fn groups_and_the_null_option_come_back() {
    comes_back_alike(
        &Reading::new(flat_workouts()),
        "Date,Exercise,reps\n=d,row,1\n=d,row,2\n=d,\"\",\ne,dip,3\n",
    );
    comes_back_alike(&Reading::new(parts()).with("null", "NA"), "id,name,qty\n1,NA,\"NA\"\n2,\"NA\",\n");
}

#[test]
fn flat_json_comes_back_and_nested_json_is_refused() {
    let columns = [("id", Kind::Int4, named()), ("n", Kind::Numeric(None), named())];
    let reading =
        Reading::new(flat(&[&columns[..], &[("t", TEXT, named()), ("j", Kind::Json, named())]].concat()));
    let file = r#"{"id":1,"n":1.500,"t":"","j":"a"}
        {"ID":2,"n":"2,5","t":null,"j":[1,-2]}
        {"id":3,"t":"_absent"}"#;
    comes_back_alike(&reading, file);
    let broken = sheet(&reading, "{\"id\":1}\n{\"id\":\n{\"id\":3,\"id\":4}\n");
    assert_eq!(reading.read(broken).faults(), ["2 field_count -", "3 field_count -"]);
    let refusal = try_sheet(&Reading::new(workouts()), br#"{"id":"a"}"#, true).unwrap_err();
    assert!(refusal.message.contains("format=ndjson"), "{refusal}");
}

#[test]
fn a_workbooks_cells_keep_their_meaning() {
    comes_back_alike(&orders(), saved("mixed.xlsx"));
    let values = Reading::new(flat(&[("id", Kind::Int4, named()), ("value", TEXT, named())]));
    comes_back_alike(&values, saved("cells.xlsx"));
    comes_back_alike(&Reading::new(parts()).with("unknown_columns", "ignore"), saved("report.xlsx"));
}

/// As a spreadsheet saves it: with its own delimiter, and no quotes but those needed.
fn saved_again(sheet: &str, delimiter: u8) -> Vec<u8> {
    let mut writer = csv::WriterBuilder::new().delimiter(delimiter).from_writer(Vec::new());
    for row in csv::ReaderBuilder::new().has_headers(false).from_reader(sheet.as_bytes()).records() {
        writer.write_record(&row.unwrap()).unwrap();
    }
    writer.into_inner().unwrap()
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn no_formula_is_live_and_every_text_comes_back(
        names in prop::collection::vec(prop::option::of("([-=+@'\" ,;\t\r\na0é]|_absent|_misfit){0,6}"), 1..5),
    ) {
        let quoted = |name: &String| format!("\"{}\"", name.replace('"', "\"\""));
        let row = |(id, name): (usize, &Option<String>)| format!("{id},{},-1\n", name.as_ref().map(quoted).unwrap_or_default());
        let file = "id,name,qty\n".to_owned() + &names.iter().enumerate().map(row).collect::<String>();
        let reading = Reading::new(parts());
        let (sheet, expected) = (try_sheet(&reading, file.as_bytes(), true).unwrap(), reading.read(&file).rows);
        for cell in sheet.split([',', ';', '\t', '\r', '\n']) {
            prop_assert!(!cell.trim_start_matches('"').starts_with(['=', '+', '-', '@']), "{:?}", sheet);
        }
        for again in [sheet.clone().into_bytes(), saved_again(&sheet, b','), saved_again(&sheet, b';')] {
            prop_assert_eq!(&reading.read(again).rows, &expected);
        }
    }
}
