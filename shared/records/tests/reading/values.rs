use model::catalog::Kind;
use proptest::prelude::*;

use crate::support::{Reading, TEXT, flat, named, seeded};

/// The staged bytes, or `None` for a reject.
fn staged_in(zone: &str, kind: Kind, text: &str) -> Option<Vec<u8>> {
    let reading = Reading::new(flat(&[("v", kind, named())])).with("timezone", zone);
    let read = reading.read(format!("v\n\"{}\"", text.replace('"', "\"\"")));
    read.rejects.is_empty().then(|| read.batch.nodes[0].columns[0].get(0).value().unwrap().to_vec())
}

fn staged(kind: Kind, text: &str) -> Option<Vec<u8>> {
    staged_in("UTC", kind, text)
}

#[track_caller]
fn refused(kind: Kind, texts: &[&str]) {
    texts.iter().for_each(|text| assert_eq!(staged(kind.clone(), text), None, "{text}"));
}

/// The count of groups, the weight, the sign, the scale and the groups.
fn numeric(size: Option<(u16, i16)>, text: &str) -> Vec<i16> {
    staged(Kind::Numeric(size), text).unwrap().chunks(2).map(|b| i16::from_be_bytes([b[0], b[1]])).collect()
}

fn micros(zone: &str, kind: Kind, text: &str) -> i64 {
    i64::from_be_bytes(staged_in(zone, kind, text).unwrap().try_into().unwrap())
}

#[test]
fn an_integer_may_be_written_as_any_whole_number() {
    for text in ["13", " +013 ", "13.00", "1.3e1", "130e-1"] {
        assert_eq!(staged(Kind::Int2, text), Some(vec![0, 13]), "{text}");
    }
    assert_eq!(staged(Kind::Int8, "-9223372036854775808.0"), Some(i64::MIN.to_be_bytes().into()));
    refused(Kind::Int2, &["13.5", "32768", "1e999999999", "1e-9", ".", "-", "1 2"]);
    refused(Kind::Int8, &["9223372036854775808", "1.23457E+11"]);
}

/// The message of a file's one reject, or nothing if it has none.
fn complaint(kind: Kind, file: &str) -> String {
    let read = Reading::new(flat(&[("v", kind, named())])).read(file);
    read.rejects.into_iter().map(|reject| reject.message).collect()
}

#[test]
fn a_number_in_an_accountants_format_names_what_to_remove() {
    for kind in [Kind::Int4, Kind::Float8, Kind::Numeric(Some((9, 2)))] {
        for (text, cause) in [
            ("$5.00", "has a currency"),
            ("-£1,234.50", "has a currency"),
            ("12,50 €", "has a currency"),
            ("R$ 5", "has a currency"),
            ("5.00 USD", "has a currency"),
            ("5EUR", "has a currency"),
            ("5 zł", "has a currency"),
            ("Rs. 5", "has a currency"),
            ("(12.00)", "is in brackets"),
            ("($1,200)", "is in brackets"),
            ("12.00-", "has its minus sign last"),
            ("12.5 %", "has a percent sign"),
            ("(none)", "is not a"),
            ("ABC123", "is not a"),
            ("$1.2.3", "is not a"),
        ] {
            let message = complaint(kind.clone(), &format!("v\n\"{text}\""));
            assert!(message.starts_with(&format!("\"{text}\" {cause}")), "{message}");
        }
    }
}

#[test]
fn only_a_type_with_elements_has_one_blamed() {
    let short = Kind::Text { limit: Some(2), padded: false };
    for kind in [short, Kind::Date, Kind::Bool] {
        let message = complaint(kind, "v\n[n/a]");
        assert!(message.starts_with("\"[n/a]\" is "), "{message}");
    }
    assert!(complaint(Kind::Array(Box::new(Kind::Int4)), "v\n[1.5]").contains("or an element of it"));
}

#[test]
fn a_rounded_id_fills_no_column_of_whole_numbers() {
    for kind in [Kind::Int8, Kind::Numeric(Some((20, 0)))] {
        for file in ["v\n1.23457E+11", "v;\n-1,23457E+11;", r#"{"v":"1.23457E+11"}"#] {
            assert!(complaint(kind.clone(), file).contains("lost digits"), "{kind:?} {file}");
        }
        for text in ["1.23457e11", "1.23457000000E+11"] {
            assert_eq!(staged(kind.clone(), text), staged(kind.clone(), "123457000000"));
        }
    }
    for kind in [Kind::Float8, Kind::Numeric(None), Kind::Numeric(Some((20, 2)))] {
        assert_eq!(staged(kind.clone(), "1.23457E+11"), staged(kind, "123457000000"));
    }
}

#[test]
fn a_json_number_means_what_it_says() {
    for kind in [Kind::Int8, Kind::Numeric(Some((20, 0)))] {
        let reading = Reading::new(flat(&[("v", kind.clone(), named())]));
        assert_eq!(reading.read(r#"{"v":1.23457E+11}"#).batch, reading.read(r#"{"v":123457000000}"#).batch);
        let array = Kind::Array(Box::new(kind));
        assert_eq!(complaint(array.clone(), r#"{"v":[1.23457E+11]}"#), "");
        assert!(complaint(array, r#"{"v":["1.23457E+11"]}"#).contains("lost digits"));
    }
}

#[test]
fn a_float_neither_overflows_nor_vanishes() {
    assert_eq!(staged(Kind::Float4, "0.1"), Some(0.1f32.to_be_bytes().into()));
    assert_eq!(staged(Kind::Float8, "-Infinity"), Some(f64::NEG_INFINITY.to_be_bytes().into()));
    assert_eq!(staged(Kind::Float4, "0e99"), Some(vec![0; 4]));
    refused(Kind::Float4, &["1e39", "1e-50", "1,5,"]);
}

#[test]
fn numerics_round_and_keep_their_scale() {
    assert_eq!(numeric(None, "012345.6780"), [3, 1, 0, 4, 1, 2345, 6780]);
    assert_eq!(numeric(None, "-1.5e-10"), [1, -3, 0x4000, 11, 150]);
    assert_eq!(numeric(None, "1e8"), [1, 2, 0, 0, 1]);
    assert_eq!(numeric(Some((7, 2)), "9999.995"), [1, 1, 0, 2, 1]);
    assert_eq!(numeric(Some((7, 2)), "0.005"), [1, -1, 0, 2, 100]);
    assert_eq!(numeric(Some((7, 2)), "-0.004"), [0, 0, 0, 2]);
    assert_eq!(numeric(Some((2, -2)), "1250"), [1, 0, 0, 0, 1300]);
    refused(Kind::Numeric(Some((4, 2))), &["99.995", "Infinity"]);
    refused(Kind::Numeric(None), &["1e131072", "1e-16384", "1e", "1.2.3"]);
}

#[test]
fn length_counts_characters_and_forgives_spaces() {
    let text = |padded| Kind::Text { limit: Some(3), padded };
    assert_eq!(staged(text(false), "äö    "), Some("äö ".into()));
    assert_eq!(staged(text(true), "äö    "), Some("äö".into()));
    refused(text(false), &["abcd", "abc d"]);
}

#[test]
fn times_follow_the_zone() {
    let utc = |text| micros("UTC", Kind::Timestamp(None), text);
    let berlin = |kind, text| micros("Europe/Berlin", kind, text);
    assert_eq!(utc("2000-01-02 00:00:01.5"), 86_401_500_000);
    assert_eq!(utc("2024-07-01T09:00:00+03:00"), utc("2024-07-01 06:00"));
    assert_eq!(berlin(Kind::Timestamp(None), "2024-07-01T09:00Z"), utc("2024-07-01 11:00"));
    assert_eq!(berlin(Kind::TimestampTz(None), "2024-03-31 02:30"), utc("2024-03-31 01:30"));
    assert_eq!(berlin(Kind::TimestampTz(None), "2024-10-27 02:30"), utc("2024-10-27 01:30"));
    assert_eq!(berlin(Kind::TimestampTz(None), "9999-12-31 23:59:59"), utc("9999-12-31 22:59:59"));
    assert_eq!(micros("UTC", Kind::Timestamp(Some(0)), "1999-12-31 23:59:59.5"), -1_000_000);
    refused(Kind::Timestamp(None), &["2024-01-01 25:00", "2024-01-01 10:00 CST", "now", "1700000000"]);
}

#[test]
fn a_date_is_neither_guessed_nor_cut() {
    assert_eq!(staged(Kind::Date, "2000-01-03T00:00:00"), Some(vec![0, 0, 0, 2]));
    refused(Kind::Date, &["13/14/2024", "24-03-04", "2023-02-29", "0000-01-01", "2024-03-04 10:00"]);
}

#[test]
fn a_count_of_seconds_or_days_is_named_for_what_it_is() {
    for kind in [Kind::Date, Kind::TimestampTz(None), Kind::Array(Box::new(Kind::Date))] {
        for (number, what) in [
            ("1700000000", "Unix time in seconds"),
            ("1710101010.5", "Unix time in seconds"),
            ("1700000000000", "Unix time in milliseconds"),
            ("45376", "date serial"),
            ("45376.604", "date serial"),
            ("20241301", "does not exist"),
        ] {
            let value = if matches!(kind, Kind::Array(_)) { format!("[{number}]") } else { number.into() };
            let message = complaint(kind.clone(), &format!("v\n{value}"));
            assert!(message.contains(what), "{message}");
        }
    }
}

#[test]
fn json_arrays_become_literals() {
    let literal =
        |kind, text| staged(Kind::Array(Box::new(kind)), text).map(|b| String::from_utf8(b).unwrap());
    assert_eq!(literal(TEXT, r#"["a\"\\", null, "NULL", ""]"#).unwrap(), r#"{"a\"\\",NULL,"NULL",""}"#);
    assert_eq!(literal(Kind::Int4, "[[1.0], [\" 2\"]]").unwrap(), r#"{{"1"},{"2"}}"#);
    assert_eq!(literal(Kind::Int4, "{1,2}").unwrap(), "{1,2}");
    let moment = literal(Kind::Timestamp(None), r#"["2024-07-01T09:00:00+03:00"]"#);
    assert_eq!(moment.unwrap(), r#"{"2024-07-01 06:00:00"}"#);
    refused(Kind::Array(Box::new(Kind::Int4)), &["[1.5]", "1", "[1", "[[[[[[[1]]]]]]]"]);
}

const INTERVAL: Kind = Kind::Interval(u16::MAX);

#[test]
fn a_point_in_a_duration_never_groups() {
    let open = || Reading::new(flat(&[("id", Kind::Int4, named()), ("v", INTERVAL, named())]));
    for reading in [open(), open().with("decimal", ",")] {
        let read = reading.read("id;v\n1;1.500 seconds\n2;2.250 s\n3;1.234.567 s\n4;1.234,5 s");
        assert_eq!(read.rows[0], ["1|1.500 second", "2|2.250 second"]);
    }
    assert_eq!(open().with("decimal", ",").read("id;v\n1;1,500 s").rows[0], ["1|1.500 second"]);
    open().fails("id;v\n1;1,500 s", &["decimal"]);
}

#[test]
fn a_duration_with_one_reading_is_read() {
    for (text, plain) in [
        ("-1 day 00:00:00", "-1 day 00:00:00"),
        ("-1 days 0 hours", "-1 day 0 hour"),
        (
            "-1 years 0 mons 0 days 0 hours 0 mins 0.00 secs",
            "-1 year 0 month 0 day 0 hour 0 minute 0.00 second",
        ),
        ("2 day(s)", "2 day"),
        ("1 day(s) 02:00:00", "1 day 02:00:00"),
        ("2 hour(s) 5 minute(s)", "2 hour 5 minute"),
        ("1h:30m", "1 hour 30 minute"),
        ("01h:30m:15s", "01 hour 30 minute 15 second"),
        ("1d:2h:3m", "1 day 2 hour 3 minute"),
        ("02:30:00 1 day", "1 day 02:30:00"),
        ("1 year; 2 months", "1 year 2 month"),
        ("5 min 30", "5 minute 30 second"),
    ] {
        assert_eq!(
            staged(INTERVAL, text).map(|bytes| String::from_utf8(bytes).unwrap()).as_deref(),
            Some(plain)
        );
    }
    refused(INTERVAL, &["-1 day 00:00:01", "-02:30:00 1 day", "02:30 5 min", "1h:30", "5 min 30 2", "2 (s)"]);
}

#[test]
fn text_is_stored_as_its_bytes_unless_it_can_hardly_be_text() {
    let uuid = "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11";
    for text in [
        "2024-03-25",
        "12:30",
        "12",
        "cafe",
        "10 20",
        uuid,
        "key=",
        "[1,2]",
        "0xyz",
        "X'mas'",
        "0123456789abcde",
    ] {
        assert_eq!(staged(Kind::Bytes, text), Some(text.into()), "{text}");
    }
    for text in ["0x00ff", "X'00ff'", r"\x00ff"] {
        assert_eq!(staged(Kind::Bytes, text), Some(r"\x00ff".into()), "{text}");
    }
    refused(Kind::Bytes, &["0x0ff", "0123456789abcdef"]);
}

#[test]
fn only_a_zones_name_is_dropped_after_an_offset() {
    let kind = Kind::TimestampTz(None);
    let at = |time: &str| staged(kind.clone(), &format!("2024-01-16 {time}"));
    for time in ["09:30 +0100 CET", "09:30GMT+1 (Paris)", "09:30+01:00[Europe/Paris]", "08:30+00:00[UTC]"] {
        assert_eq!(at(time).unwrap(), at("08:30").unwrap(), "{time}");
    }
    for time in [
        "09:00-10:00 CET",
        "09:00-10:00 (lunch)",
        "09:00-10:00 [in/out]",
        "09:30:00+01 BCE",
        "09:30:00+01:00 (BC)",
        "09:30 +01 BCE",
        "09:30 GMT+1 (p.m.)",
    ] {
        assert_eq!(at(time), None, "{time}");
    }
    refused(Kind::TimeTz, &["09:00-10:00 CET"]);
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn a_numeric_is_its_number_rounded_half_away_from_zero(number: i64, exponent in -22..0i32, scale in 0..8i16) {
        let words = numeric(Some((60, scale)), &format!("{number}e{exponent}"));
        let shift = exponent + i32::from(scale);
        let (up, down) = (10i128.pow(shift.max(0) as u32), 10i128.pow(-shift.min(0) as u32));
        let expected = (i128::from(number).abs() * up + down / 2) / down * 10i128.pow(8 - scale as u32);
        let weights = (0..).map(|place| 10_000i128.pow((words[1] + 2 - place) as u32));
        let read: i128 = words[4..].iter().zip(weights).map(|(&group, weight)| i128::from(group) * weight).sum();
        prop_assert_eq!((read, words[2] != 0), (expected, number < 0 && expected != 0));
    }
}
