//! Rejects that come back under `trim`, `values`, blank, `split`, `default` and `currency`.

use model::catalog::Kind;
use model::plan::{Field, Fill};

use super::lines::comes_back_alike;
use super::try_sheet;
use crate::rules::{
    GROUPS, STRINGS, TYPED, array, csv, defaulting, grouped, listing, ndjson, replacing_error, ruled,
    splitting, tagged, with_options,
};
use crate::support::{TEXT, flat, named};
use crate::workbooks::{erring, formatted};

#[test]
fn blanks_and_nulls_stay_apart() {
    let typed = csv(&[&TYPED[..], &["\t", "-", "\" -\"", " -", "_null", "1", " 2"]].concat());
    let strings = ndjson(&[&STRINGS[..], &["\"-\"", "\"NA\"", "\"_null\"", "1", "\"1\""]].concat());
    let rows = typed.lines().skip(1).map(|row| format!("id,v\n{row}\n"));
    let files: Vec<_> = rows.chain(strings.lines().map(String::from)).collect();
    let fields = [Field::default(), defaulting("7"), listing(&[("-", "3"), ("", "4"), ("1", "")])];
    for (k, kind) in [TEXT, Kind::Int4, Kind::Json].iter().enumerate() {
        for (f, field) in fields.iter().enumerate() {
            for (o, options) in ["trim=true", "blank=keep", "trim=true blank=keep"].iter().enumerate() {
                // Each `null` meets every pair of the others.
                let null = ["", "null=NA", "null=-"][(k + f + o) % 3];
                let reading = ruled(kind.clone(), field.clone(), &format!("{options} {null}"));
                for file in files.iter().filter(|file| reading.read(file).rejects.is_empty()) {
                    comes_back_alike(&reading, file.clone());
                }
            }
        }
    }
}

#[test]
fn a_sheet_shows_the_files_own_values() {
    let reading = ruled(TEXT, listing(&[("A", "active")]), "trim=true blank=keep null=#N/A");
    let cells = |file: String| -> Vec<String> {
        let sheet = try_sheet(&reading, file.as_bytes(), true).unwrap();
        sheet.lines().skip(1).map(|row| row.split(',').nth(1).unwrap().to_owned()).collect()
    };
    assert_eq!(cells(csv(&[" A ", "", "#N/A"])), [" A ", "", "#N/A"]);
    assert_eq!(cells(ndjson(&["\"A\"", "null", ""])), ["A", "_null", "_absent"]);
}

#[test]
fn amounts_and_pieces_come_back() {
    let amounts = ruled(Kind::Int4, Field::default(), "currency=$");
    comes_back_alike(&amounts, csv(&["-$5", "(12.00)", "12.00-", "\"$1,299\"", "+$3"]));
    comes_back_alike(&amounts.with("currency", "€"), "id;v\n1;€1.500\n2;7,00 €\n");

    for options in ["null=NA", "null=NA blank=keep decimal=,"] {
        for reading in [ruled(array(TEXT), splitting(), options), with_options(tagged(), options)] {
            comes_back_alike(&reading, csv(&["-a;=b; 'c", ";", "", "\"\"", "NA", "\"NA\"", "007"]));
            let values = [r#""a;-b""#, r#"["a;b","-c"]"#, "[]", "null", r#""""#, r#""NA""#, "1.5", ""];
            comes_back_alike(&reading, ndjson(&values));
            assert!(try_sheet(&reading, ndjson(&values).as_bytes(), true).is_ok());
        }
        comes_back_alike(&ruled(array(Kind::Float8), splitting(), options), ndjson(&["[1.5,-2]", "1.125"]));
    }
    comes_back_alike(&with_options(grouped(), "trim=true"), GROUPS);
}

#[test]
fn a_workbooks_typed_cells_come_back() {
    comes_back_alike(&replacing_error("none"), erring("#N/A"));
    for (kind, field) in [(array(Kind::Float8), splitting()), (TEXT, listing(&[("1.125", "a")]))] {
        let plan =
            flat(&[("id", Kind::Int4, named()), ("name", TEXT, named()), ("qty", kind, Fill::Field(field))]);
        let reading = with_options(plan, "sheet=Jan decimal=, blank=keep null=-999");
        for number in ["1.125", "-999", "-2"] {
            comes_back_alike(&reading, formatted("General", number));
        }
    }
}
