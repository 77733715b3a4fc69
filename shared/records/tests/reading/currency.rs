//! The `currency` option.

use longshore_records::staged_form;
use model::catalog::Kind;
use model::plan::Field;

use crate::rules::{ndjson, ruled};

const NUMERIC: Kind = Kind::Numeric(None);

/// What is staged for the text, in a comma-separated file or in JSON, or else the reject's message and remedy.
fn read(kind: &Kind, options: &str, text: &str) -> Result<Vec<u8>, (String, Option<String>)> {
    let [typed, string] = [format!("id,v\n1,\"{text}\"\n"), ndjson(&[&format!("\"{text}\"")])].map(|file| {
        let read = ruled(kind.clone(), Field::default(), options).read(file);
        match read.rejects.first() {
            Some(reject) => Err((reject.message.clone(), reject.remedy.clone())),
            None => Ok(read.batch.nodes[0].columns[1].get(0).value().unwrap().to_vec()),
        }
    });
    assert_eq!(typed, string);
    typed
}

#[test]
fn the_symbol_and_the_sign_may_stand_on_either_side() {
    for (currency, texts, plain) in [
        ("$", &["$1,299.00", "1299.00$", "$ 1 299.00", "+$1299.00", "1,299.00"][..], "1299.00"),
        ("$", &["-$5", "$-5", "$ -5", "5 $-", "5-$", "($5)", "$(5)", "(5)", "5-", "−$5"], "-5"),
        ("$", &["$1,299"], "1299"),
        ("$", &["$ -"], "0"),
        (
            "€",
            &["-1.299,00 €", "€-1299,00", "(1.299,00) €", "1299,00-", "(1\u{a0}299,00\u{a0}€)"],
            "-1299.00",
        ),
        ("EUR", &["EUR12", "12 eur", "EUR 12"], "12"),
        ("kr.", &["kr. 12,00", "12,00 kr."], "12.00"),
        ("R$", &["R$ 1.234,00"], "1234.00"),
    ] {
        for kind in [NUMERIC, Kind::Int4, Kind::Float8, Kind::Money] {
            for text in texts {
                let expected = Ok(staged_form(plain, &kind).unwrap());
                assert_eq!(
                    read(&kind, &format!("currency={currency}"), text),
                    expected,
                    "{text} as {kind:?}"
                );
            }
        }
    }
}

#[test]
fn any_other_symbol_is_rejected_and_the_option_is_named() {
    for (options, kind, texts) in [
        ("", NUMERIC, &["$1,299.00", "(12.00)", "12.00-", "EUR12.50"][..]),
        ("", Kind::Money, &["€7.00", "7 EUR"]),
        ("currency=$", NUMERIC, &["€7.00", "(£7)", "R$7", "7 kr", "$7 CAD"]),
        ("currency=EUR", Kind::Money, &["$7.00", "-$7", "EUR $7"]),
    ] {
        for text in texts {
            let (message, remedy) = read(&kind, options, text).unwrap_err();
            assert!(message.contains("option currency"), "{message}");
            assert_eq!(remedy.as_deref(), Some("currency"));
        }
    }
    for text in ["$", "-", "()", "(-$5)", "--5", "-5-", "($5", "1$5", "$5.50", "15%", "$x", "$5$", "$$5"] {
        assert_eq!(read(&Kind::Int4, "currency=$", text).unwrap_err().1, None, "{text}");
    }
}

#[test]
fn amounts_are_evidence_for_the_decimal_mark() {
    let reading = ruled(Kind::Int4, Field::default(), "currency=€");
    assert_eq!(reading.read("id;v\n1;€1.500\n2;(7,00 €)\n").rows[0], ["1|1500", "2|-7"]);
    reading.fails("id;v\n1;€1.500\n", &["two ways", "decimal"]);
}
