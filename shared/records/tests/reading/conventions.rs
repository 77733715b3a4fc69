//! Numbers and dates as people type them, and how `decimal` and `date_order` are detected.

use model::batch::Batch;
use model::catalog::Kind;
use proptest::prelude::*;

use crate::support::{Reading, flat, named, seeded};

pub fn orders() -> Reading {
    Reading::new(flat(&[
        ("id", Kind::Int4, named()),
        ("total", Kind::Numeric(None), named()),
        ("placed", Kind::Timestamp(None), named()),
    ]))
}

/// Rows of a total and a time, under a header and with ids.
fn file(delimiter: char, rows: &[(&str, &str)]) -> String {
    let row = |(id, (total, placed)): (usize, &(&str, &str))| format!("{id}|\"{total}\"|\"{placed}\"\n");
    let rows: String = rows.iter().enumerate().map(row).collect();
    format!("id|total|placed\n{rows}").replace('|', &delimiter.to_string())
}

fn clean(rows: &[(&str, &str)]) -> Batch {
    let read = orders().with("decimal", ".").read(file(',', rows));
    assert_eq!(read.rejects, []);
    read.batch
}

#[test]
fn numbers_are_read_with_correct_grouping_only() {
    let read = |text| orders().read(file(';', &[(text, "")]));
    for text in
        ["1234567,5", "1.234.567,5", "1,234,567.5", "1 234 567,5", "1\u{202f}234\u{202f}567.5", "12,34,567.5"]
    {
        assert_eq!(read(text).batch, clean(&[("1234567.5", "")]), "{text}");
    }
    for (text, plain) in
        [("−1'234.50", "-1234.50"), ("0,500", "0.500"), ("1,5E+03", "1500"), ("1\u{a0}500", "1500")]
    {
        assert_eq!(read(text).batch, clean(&[(plain, "")]), "{text}");
    }
    for text in
        ["1,23,4", "12 34", "1.234,567.8", "1 234,567,890", "1234,567.8", "0,123.4", "1.23.456", "5,", "--1"]
    {
        assert_eq!(read(text).faults(), ["2 invalid_value total"], "{text}");
    }
}

#[test]
fn dates_are_read_in_any_form_that_leaves_no_doubt() {
    let read = |text| orders().read(file(',', &[("", text)]));
    for (text, plain) in [
        ("25. 3. 2024", "2024-03-25"),
        ("4/4/2024 12:05 AM", "2024-04-04 00:05"),
        ("3-25-2024, 12:05:07.5\u{202f}pm", "2024-03-25 12:05:07.5"),
        ("Monday, March 4th, 2024 at 2 p.m.", "2024-03-04 14:00"),
        ("04-SEP-2024 2:30PM +02:00", "2024-09-04 12:30"),
        ("2024-03-04 2:30 PM", "2024-03-04 14:30"),
        ("2024 Sept 4", "2024-09-04"),
    ] {
        assert_eq!(read(text).batch, clean(&[("", plain)]), "{text}");
    }
    for text in
        ["31/02/2024", "March 2024", "Tue 4 Mar 2024", "25/3-2024", "25/3/2024 13:00 PM", "25/3/20245"]
    {
        assert_eq!(read(text).faults(), ["2 invalid_value placed"], "{text}");
    }
}

#[test]
fn a_century_is_given_and_never_guessed() {
    let short = file(',', &[("", "3/25/49"), ("", "4-Mar-50")]);
    assert!(orders().read(&short).rejects[1].message.contains("years_from"));
    let read = orders().with("years_from", "1950").read(&short);
    assert_eq!(read.batch, clean(&[("", "2049-03-25"), ("", "1950-03-04")]));
}

#[test]
fn without_proof_the_import_names_the_line_the_value_and_the_option() {
    orders().fails(file(',', &[("1", ""), ("2", "03/04/2024")]), &["line 3", "03/04/2024", "date_order"]);
    orders().fails(file(';', &[("1.500", "")]), &["line 2", "1.500", "decimal"]);
    orders().fails(file(',', &[("1,500", "")]), &["1,500", "decimal"]);
    let even = file(',', &[("", "25/03/2024"), ("", "03/25/2024"), ("", "03/04/2024")]);
    orders().fails(even, &["line 2", "line 3", "date_order"]);
}

#[test]
fn commas_and_json_presume_a_point_until_disproved() {
    assert_eq!(orders().read(file(',', &[("1.500", "")])).batch, clean(&[("1.500", "")]));
    let disproved = orders().read(file(',', &[("1.500", ""), ("2,5", "")]));
    assert_eq!(disproved.batch, clean(&[("1500", ""), ("2.5", "")]));
    orders().fails(file(',', &[&[("1.500", ""); 10][..], &[("2,5", "")]].concat()), &["line 12", "decimal"]);

    let json = orders().read(r#"[{"id":0,"total":1.500}, {"id":1,"total":"1.500"}, {"id":2,"total":"2,5"}]"#);
    let expected = clean(&[("1.500", ""), ("1500", ""), ("2.5", "")]);
    assert_eq!(json.batch.nodes[0].columns[1], expected.nodes[0].columns[1]);
}

#[test]
fn one_bad_record_neither_sinks_nor_misleads() {
    let stray =
        [("7.25", "03/25/2024"), ("7,25", "25/03/2024"), ("8,5", "26/03/2024"), ("1.500", "03/04/2024")];
    let read = orders().read(file(';', &stray));
    assert_eq!(read.faults(), ["2 invalid_value total"]);
    let same = [("x", ""), ("7.25", "2024-03-25"), ("8.5", "2024-03-26"), ("1500", "2024-04-03")];
    assert_eq!(read.rows, orders().read(file(',', &same)).rows);

    orders().fails(file(',', &[("lots", "25/03/2024"), ("1", "03/04/2024")]), &["date_order"]);
    assert_eq!(orders().read(file(',', &[("lots", "03/04/2024"), ("1", "")])).faults().len(), 1);
}

#[test]
fn a_later_value_is_rejected_and_never_reread() {
    for (delimiter, first, later, option) in [
        (';', ("7,25", ""), ("7.25", ""), "decimal"),
        (';', ("7", ""), ("1.500", ""), "decimal"),
        (',', ("7", ""), ("7,25", ""), "decimal"),
        (',', ("", "25/03/2024"), ("", "03/25/2024"), "date_order"),
        (',', ("", "2024-03-25"), ("", "03/04/2024"), "date_order"),
    ] {
        let rows = [&[first; 1000][..], &[later]].concat();
        let rejects = orders().with("chunk_records", "300").read(file(delimiter, &rows)).rejects;
        assert!(
            matches!(&rejects[..], [one] if one.index == 1001 && one.message.contains(option)),
            "{rejects:?}"
        );
    }
}

fn grouped(integral: u32, by: &str) -> String {
    let digits = integral.to_string();
    let groups: Vec<_> = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).collect();
    groups.join(by)
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn every_convention_gives_the_clean_result_or_names_its_option(
        rows in prop::collection::vec((0..3_000_000u32, 0..8u32, "[0-9]{0,4}", 1..=20u8, 1..=12u8, 0..24u8), 1..5),
        (comma, day_first, twelve_hours) in any::<(bool, bool, bool)>(),
        by in prop::sample::select(&["", "mark", " ", "\u{a0}", "'"][..]),
        mark in prop::sample::select(&['/', '.', '-'][..]),
    ) {
        let (decimal, other) = if comma { (",", ".") } else { (".", ",") };
        let (mut typed, mut plain) = (Vec::new(), Vec::new());
        for (integral, shift, fraction, day, month, hour) in rows {
            let integral = integral >> (shift * 3);
            let number = |by, point| grouped(integral, by) + if fraction.is_empty() { "" } else { point } + &fraction;
            let (first, second) = if day_first { (day, month) } else { (month, day) };
            let half = if hour < 12 { "AM" } else { "PM" };
            let time = if twelve_hours { format!("{}:05 {half}", (hour + 11) % 12 + 1) } else { format!("{hour}:05") };
            typed.push((number(if by == "mark" { other } else { by }, decimal), format!("{first}{mark}{second}{mark}2024 {time}")));
            plain.push((number("", "."), format!("2024-{month}-{day} {hour}:05")));
        }
        let [typed, plain] = [&typed, &plain].map(|rows| rows.iter().map(|(a, b)| (&**a, &**b)).collect::<Vec<_>>());
        let (typed, expected) = (file(';', &typed), clean(&plain));
        match orders().attempt(typed.as_bytes()) {
            Ok((read, _)) => prop_assert_eq!(&read.batch, &expected),
            Err(error) => prop_assert!(error.code.as_str().starts_with("ambiguous_"), "{}", error),
        }
        let told = orders().with("decimal", decimal).with("date_order", if day_first { "dmy" } else { "mdy" });
        prop_assert_eq!(told.read(typed).batch, expected);
    }
}
