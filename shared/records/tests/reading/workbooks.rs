//! Workbooks that LibreOffice saved, some with a part changed to what other programs write.

use std::io::{Cursor, Read, Write};

use longshore_records::outline;
use model::catalog::Kind;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipArchive, ZipWriter};

use crate::support::{Reading, TEXT, flat, named, parts};

const SHEET: &str = "xl/worksheets/sheet1.xml";

fn saved(name: &str) -> Vec<u8> {
    std::fs::read(format!("{}/tests/workbooks/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

fn zipped(parts: impl IntoIterator<Item = (String, String)>) -> Vec<u8> {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, text) in parts {
        zip.start_file(name, SimpleFileOptions::default().compression_method(CompressionMethod::Stored))
            .unwrap();
        zip.write_all(text.as_bytes()).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

fn changed(workbook: Vec<u8>, part: &str, old: &str, new: &str) -> Vec<u8> {
    let mut archive = ZipArchive::new(Cursor::new(workbook)).unwrap();
    zipped((0..archive.len()).map(|index| {
        let (mut file, mut text) = (archive.by_index(index).unwrap(), String::new());
        file.read_to_string(&mut text).unwrap();
        let name = file.name().unwrap().into_owned();
        assert!(name != part || text.contains(old), "{text}");
        let text = if name == part { text.replace(old, new) } else { text };
        (name, text)
    }))
}

/// The workbook of months, with more rows on its sheet Jan.
fn with_rows(rows: &str) -> Vec<u8> {
    changed(saved("months.xlsx"), SHEET, "</sheetData>", &format!("{rows}</sheetData>"))
}

fn january() -> Reading {
    Reading::new(parts()).with("sheet", "Jan")
}

fn values(kind: Kind) -> Reading {
    Reading::new(flat(&[("id", Kind::Int4, named()), ("value", kind, named())]))
}

#[test]
fn the_table_is_found_under_a_title_and_lines_are_row_numbers() {
    for size in ["1", "1000"] {
        let read = Reading::new(parts()).with("chunk_records", size).read(saved("report.xlsx"));
        assert_eq!(read.rows[0], ["1|two\nlines, \"quoted\" \\n|5", "3|bolt|NULL", "5|ab|6", "7|NULL|2"]);
        assert_eq!(read.faults(), ["6 invalid_value qty", "8 invalid_value qty", "10 unknown_field -"]);
        assert_eq!(read.records[3], r##"{"ID":"4","Name":"washer","Qty":"#DIV/0!"}"##);
        assert!(read.rejects[2].message.contains("F10"), "{:?}", read.rejects);
    }
}

#[test]
fn header_row_is_a_row_number() {
    assert_eq!(Reading::new(parts()).with("header_row", "3").read(saved("report.xlsx")).lines()[0], 4);
    january().with("header_row", "2").fails(saved("months.xlsx"), &["line 2"]);
}

#[test]
fn sheets_that_could_be_meant_are_listed() {
    let months = saved("months.xlsx");
    let error = Reading::new(parts()).attempt(&months).map(drop).unwrap_err();
    assert!(error.message.contains(r#""Jan", "Feb"."#), "{error}");
    assert_eq!(Reading::new(parts()).with("sheet", "feb").read(&months).rows[0], ["2|nut|2"]);
    Reading::new(parts()).with("sheet", "Mar").fails(&months, &["Mar", "Jan", "Suppliers"]);
    Reading::new(flat(&[("other", TEXT, named())])).fails(&months, &["Jan", "Suppliers", "sheet"]);
    assert_eq!(Reading::new(parts()).with("sheet", "Old").read(saved("report.xlsx")).rows[0], ["9|old|9"]);
}

#[test]
fn cells_become_the_text_that_a_person_would_write() {
    let dates = ["1|2024-03-04", "2|2024-03-04 14:30:15", "3|14:30:00", "4|36:30:00"];
    assert_eq!(values(TEXT).read(saved("dates-1904.xlsx")).rows[0], dates);
    let read = values(TEXT).read(saved("cells.xlsx"));
    assert_eq!(read.rows[0][..4], dates);
    assert_eq!(
        read.rows[0][4..].join(" "),
        "5|1900-01-01 6|1850-06-01 7|TRUE 8|0.3 9|123456789012345 10|100000000000000000000 \
         11|0.0000001 12|01234 13|007"
    );
    assert_eq!(read.faults(), ["15 invalid_value value"]);
}

#[test]
fn excel_counts_a_day_more_before_march_1900() {
    let excel = changed(saved("cells.xlsx"), "docProps/app.xml", "LibreOffice", "Microsoft Excel");
    assert_eq!(values(TEXT).read(excel).rows[0][4], "5|1900-01-02");
}

#[test]
fn only_text_cells_follow_decimal_and_date_order() {
    let plan = || {
        flat(&[
            ("id", Kind::Int4, named()),
            ("total", Kind::Numeric(None), named()),
            ("placed", Kind::Date, named()),
        ])
    };
    let clean = "id,total,placed\n1,1.234,2024-03-04\n2,1234.5,2024-03-25\n3,1.234,2024-03-04\n4,1234.5,2024-03-25\n5,1,x";
    let clean = Reading::new(plan()).read(clean);
    for reading in [Reading::new(plan()), Reading::new(plan()).with("decimal", ",").with("date_order", "dmy")]
    {
        let read = reading.read(saved("mixed.xlsx"));
        assert_eq!((read.faults(), read.batch), (clean.faults(), clean.batch.clone()));
    }
}

#[test]
fn the_null_option_applies_to_any_cell() {
    assert_eq!(values(TEXT).with("null", "0.3").read(saved("cells.xlsx")).rows[0][7], "8|NULL");
    assert_eq!(january().with("null", "bolt").read(saved("months.xlsx")).rows[0], ["1|NULL|1"]);
}

#[test]
fn a_rounded_id_fills_no_column_of_whole_numbers() {
    let file = with_rows("<row><c><v>2</v></c><c/><c><v>1.23456789012345E+18</v></c></row>");
    let faults = |kind| {
        let plan = flat(&[("id", Kind::Int4, named()), ("name", TEXT, named()), ("qty", kind, named())]);
        Reading { plan, ..january() }.read(&file).faults()
    };
    assert_eq!(faults(Kind::Int8), ["3 invalid_value qty"]);
    assert_eq!(faults(Kind::Numeric(Some((20, 0)))), ["3 invalid_value qty"]);
    assert!(faults(Kind::Numeric(None)).is_empty());
}

#[test]
fn a_formula_with_no_result_is_rejected() {
    let read =
        january().read(with_rows(r#"<row r="3"><c r="A3"><v>2</v></c><c r="B3"><f>A3*2</f><v/></c></row>"#));
    assert_eq!(read.faults(), ["3 invalid_value name"]);
    assert!(read.rejects[0].message.contains("no saved result"));
}

#[test]
fn a_scripts_stand_in_for_a_result_is_rejected() {
    let file = with_rows(
        r#"<row><c><v>2</v></c><c><f>2+3</f><v>0</v></c></row>
           <row><c><v>3</v></c><c><f>2+3</f><v>5</v></c><c><v>0</v></c></row>"#,
    );
    assert_eq!(january().read(&file).rows[0][1..], ["2|0|NULL", "3|5|0"]);
    let read = january().read(changed(file, "xl/workbook.xml", "<calcPr", r#"<calcPr fullCalcOnLoad="1""#));
    assert_eq!(read.faults(), ["3 invalid_value name"]);
    assert_eq!(read.rows[0][1..], ["3|5|0"]);
}

/// With a record whose name is this error.
pub fn erring(error: &str) -> Vec<u8> {
    with_rows(&format!(r#"<row><c><v>2</v></c><c t="e"><v>{error}</v></c></row>"#))
}

#[test]
fn any_error_value_costs_only_its_record() {
    let row = |error| format!(r#"<row><c><v>2</v></c><c t="e"><v>{error}</v></c></row>"#);
    let read = january().read(with_rows(&["#SPILL!", "#FUTURE!", ""].map(row).concat()));
    assert_eq!(read.faults(), ["3 invalid_value name", "4 invalid_value name", "5 invalid_value name"]);
    assert_eq!(read.rows[0], ["1|bolt|1"]);
}

/// With a record whose name and qty are this number in this format.
pub fn formatted(format: &str, number: &str) -> Vec<u8> {
    let cell = format!(r#"<c s="1"><v>{number}</v></c>"#);
    let file = with_rows(&format!("<row><c><v>2</v></c>{cell}{cell}</row>"));
    let format = format.replace('"', "&quot;");
    let code = format!(r#"<numFmt numFmtId="165" formatCode="{format}"/></numFmts>"#);
    let file = changed(file, "xl/styles.xml", "</numFmts>", &code);
    changed(file, "xl/styles.xml", "</cellXfs>", r#"<xf numFmtId="165"/></cellXfs>"#)
}

pub fn with_qty(kind: Kind) -> Reading {
    let plan = flat(&[("id", Kind::Int4, named()), ("name", TEXT, named()), ("qty", kind, named())]);
    Reading { plan, ..january() }
}

#[test]
fn a_column_that_cannot_hold_a_code_gets_the_number() {
    let qty = |kind, format, number| with_qty(kind).read(formatted(format, number)).rows[0][1].clone();
    let varchar = |limit| Kind::Text { limit: Some(limit), padded: false };
    assert_eq!(qty(varchar(10), "000-00-0000", "12345678"), "2|012-34-5678|12345678");
    assert_eq!(qty(varchar(11), "000-00-0000", "12345678"), "2|012-34-5678|012-34-5678");
    assert_eq!(qty(Kind::Other, "0000", "101"), "2|0101|0101");
    assert_eq!(qty(Kind::Other, "00-00", "101"), "2|01-01|101");

    let file = formatted(r#"0000"年"00"月"00"日""#, "20240325");
    let plain = with_qty(Kind::Date).read("id,name,qty\n2,2024年03月25日,2024-03-25");
    assert_eq!(with_qty(Kind::Date).read(file).rows[0].last(), plain.rows[0].last());
}

#[test]
fn a_text_column_gets_the_code_that_a_format_spells() {
    let phone = r"[&lt;=9999999]###\-####;\(###\)\ ###\-####";
    for (format, number, shown) in [
        (r"000\-00\-0000", "12345678", "012-34-5678"),
        (phone, "5551234", "555-1234"),
        (phone, "2125551234", "(212) 555-1234"),
        ("&quot;2024 \\&quot;000", "12345", "2024 \\12345"),
        (r"0#\ ##\ ##", "12345", "01 23 45"),
        ("00000;@", "123", "00123"),
        (r"00000\-0000", "-5", "-5"),
        (r"#\ ##0", "1234", "1234"),
        ("0&quot; kg&quot;", "5", "5"),
        ("#,##0.00", "1234", "1234"),
        ("### ### ###", "1234567", "1234567"),
        (r"#\ ###\ ###", "1234567", "1234567"),
        ("# ###", "1234", "1234"),
        (r"#\'###", "1234", "1234"),
        (r#"00" kg""#, "5", "5"),
        (r#"00"kg""#, "5", "5"),
        (r#""$"00"#, "5", "5"),
        (r#""R$ "00"#, "5", "5"),
        ("+00", "5", "5"),
        (r#""INV-"0000"#, "7", "INV-0007"),
        ("000 000 000", "12345678", "012 345 678"),
    ] {
        assert_eq!(january().read(formatted(format, number)).rows[0][1], format!("2|{shown}|{number}"));
    }
}

/// With tables on the sheet Jan, each with its range and its count of totals rows.
fn with_tables(file: Vec<u8>, tables: &[(&str, u8)]) -> Vec<u8> {
    let (mut zip, mut links) = (ZipWriter::new_append(Cursor::new(file)).unwrap(), String::new());
    for (place, (range, count)) in tables.iter().enumerate() {
        zip.start_file(format!("xl/tables/t{place}.xml"), SimpleFileOptions::default()).unwrap();
        write!(zip, r#"<table ref="{range}" totalsRowCount="{count}"/>"#).unwrap();
        links += &format!(r#"<Relationship Target="{}/tables/t{place}.xml"/>"#, ["/xl", ".."][place % 2]);
    }
    zip.start_file("xl/worksheets/_rels/sheet1.xml.rels", SimpleFileOptions::default()).unwrap();
    write!(zip, "<Relationships>{links}</Relationships>").unwrap();
    zip.finish().unwrap().into_inner()
}

#[test]
fn totals_take_their_whole_row_unless_it_has_another_tables_record() {
    let file = |tables| with_tables(with_rows("<row><c><v>7</v></c><c/><c><v>8</v></c></row>"), tables);
    assert_eq!(january().read(file(&[("A1:B3", 1)])).rows[0], ["1|bolt|1"]);
    assert_eq!(january().read(file(&[("A1:B3", 1), ("C1:C2", 0), ("E1:F9", 0)])).lines(), [2]);
    assert_eq!(january().read(file(&[("A1:B3", 1), ("C1:C3", 0)])).lines(), [2, 3]);
    assert_eq!(january().read(file(&[("E1:F3", 1)])).rows[0][1], "7|NULL|8");

    let beside = Reading { plan: flat(&[("qty", Kind::Int4, named())]), ..january() };
    assert_eq!(beside.with("unknown_columns", "ignore").read(file(&[("A1:B3", 1)])).rows[0], ["1", "8"]);
}

#[test]
fn a_tables_totals_are_passed_over_on_its_own_sheet() {
    let file = with_tables(with_rows("<row><c><v>7</v></c></row>"), &[("A1:C2", 1), ("A1:C3", 0)]);
    assert_eq!(january().read(&file).lines(), [3]);
    assert_eq!(Reading::new(parts()).with("sheet", "Feb").read(&file).lines(), [2]);
}

#[test]
fn a_parts_own_header_may_differ_from_the_directory() {
    let file = with_rows("");
    let header = ZipArchive::new(Cursor::new(&file)).unwrap().by_name(SHEET).unwrap().header_start() as usize;
    // Its flags, time, date, checksum and size.
    for place in [6, 10, 12, 14, 22] {
        let mut file = file.clone();
        file[header + place] ^= 8;
        assert_eq!(january().read(file).rows[0], ["1|bolt|1"]);
    }
}

#[test]
fn the_last_cell_of_a_sheet_is_one_reject() {
    let file = with_rows(r#"<row r="1048576"><c r="XFD1048576"><v>1</v></c></row>"#);
    let read = january().read(&file);
    assert_eq!(read.faults(), ["1048576 unknown_field -"]);
    assert!(read.rejects[0].message.contains("XFD1048576"));
    assert_eq!(january().with("unknown_columns", "ignore").read(&file).lines(), [2]);
}

#[test]
fn rows_are_grouped() {
    let row = r#"<row><c t="inlineStr"><is><t>1</t></is></c></row><row><c><v>2</v></c></row>"#;
    let mut reading = january();
    reading.plan.nodes[0].group_by = vec!["id".into()];
    assert_eq!(reading.read(with_rows(row)).lines(), [2, 4]);
}

#[test]
fn a_long_sheet_is_read_to_its_end() {
    let rows: String = (2..30_000).map(|id| format!("<row><c><v>{id}</v></c></row>")).collect();
    assert_eq!(january().read(with_rows(&rows)).lines(), Vec::from_iter(2..=30_000));
}

#[test]
fn a_target_is_drafted_from_the_sheet_with_the_table() {
    let fields = outline(Box::new(Cursor::new(saved("report.xlsx"))), None, None, &[]).unwrap().fields;
    assert_eq!(fields.iter().map(|(name, _)| name).collect::<Vec<_>>(), ["ID", "Name", "Qty"]);
}

#[test]
fn other_files_are_named_for_what_they_are() {
    let holding = |name: &str| zipped([(name.to_owned(), String::new())]);
    let reading = Reading::new(parts());
    reading.fails(saved("months.ods"), &[".ods"]);
    reading.fails(saved("months.xls"), &["old .xls"]);
    reading.fails(holding("xl/workbook.bin"), &[".xlsb"]);
    reading.fails(holding("Index/Document.iwa"), &[".numbers"]);
    reading.fails(holding("word/document.xml"), &["Word"]);
    let mut encrypted = saved("months.xls")[..512].to_vec();
    encrypted.extend("EncryptedPackage".encode_utf16().flat_map(u16::to_le_bytes));
    reading.fails(encrypted, &["is an encrypted workbook"]);
    reading.with("format", "xlsx").fails("id\n1\n", &["not an .xlsx"]);
}

#[test]
fn each_limit_is_named() {
    let limited = |limit: fn(&mut model::limits::Limits)| {
        let mut reading = january();
        limit(&mut reading.limits);
        reading
    };
    let file = with_rows(&format!(r#"<row><c t="str"><v>{}</v></c></row>"#, "x".repeat(200_000)));
    limited(|l| l.shared_strings_bytes = 100).fails(&file, &["MAX_SHARED_STRINGS_BYTES"]);
    limited(|l| l.decompressed_bytes = 100_000).fails(&file, &["MAX_DECOMPRESSED_BYTES"]);
    limited(|l| l.record_bytes = 100_000).fails(&file, &["MAX_RECORD_BYTES"]);
    limited(|l| l.columns = 2).fails(&file, &["MAX_COLUMNS"]);
}

#[test]
fn damage_fails_the_import_and_never_changes_a_value() {
    let file = with_rows("");
    january().fails(&file[..file.len() / 2], &["damaged"]);
    january().fails(with_rows(r#"<row r="1"><c r="A1"><v>2</v></c></row>"#), &["damaged", "A1"]);
    january().fails(with_rows(r#"<row><c t="s"><v>99</v></c></row>"#), &["damaged"]);
    let mut flipped = file.clone();
    flipped[file.windows(4).position(|bytes| bytes == b"bolt").unwrap()] = b'c';
    january().fails(flipped, &["damaged"]);
}
