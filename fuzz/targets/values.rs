//! One text as a value of every kind. Its length chooses the conventions.
#![no_main]

use longshore_fuzz::{TEXT, check, flat};
use model::catalog::Kind::*;

const CONVENTIONS: [&[(&str, &str)]; 3] = [
    &[("years_from", "1950")],
    &[("decimal", ","), ("date_order", "dmy"), ("timezone", "Europe/Berlin")],
    &[("decimal", "."), ("date_order", "mdy")],
];

libfuzzer_sys::fuzz_target!(|text: &str| {
    let numbers = [Bool, Int2, Int8, Float4, Numeric(None), Numeric(Some((6, -2))), Money, Uuid];
    let times = [Date, Timestamp(Some(0)), TimestampTz(None), Time, TimeTz];
    let compounds = [
        Array(Box::new(Date)),
        Range(Box::new(TimestampTz(None))),
        Multirange(Box::new(Date)),
        Composite(vec![Time, TEXT, Array(Box::new(Money))]),
        Text { limit: Some(3), padded: true },
    ];
    let kinds: Vec<_> = [Int4].into_iter().chain(numbers).chain(times).chain(compounds).collect();
    let names: Vec<_> = (0..kinds.len()).map(|n| format!("c{n}")).collect();
    let field = format!(",\"{}\"", text.replace('"', "\"\""));
    let file = format!("{}\n1{}\n", names.join(","), field.repeat(kinds.len() - 1));
    let columns: Vec<_> = names.iter().map(String::as_str).zip(kinds).collect();
    check(file.as_bytes(), &flat(&columns), CONVENTIONS[text.len() % 3]);
});
