//! A reject's place in its original, and a row's place in its group.

use model::catalog::Kind;
use model::layout::Layout;
use model::plan::Fill;

use super::{Imported, saved_again, sheet};
use crate::nested::flat_workouts;
use crate::support::{Reading, TEXT, flat, named};

fn steps() -> Reading {
    let columns =
        [("position", Kind::Int4, Fill::Ordinal), ("name", TEXT, named()), ("minutes", Kind::Int4, named())];
    Reading::new(flat(&columns)).with("unknown_columns", "ignore")
}

/// The sheet with only these of its rows, counted from 1, in this order.
fn with_rows(sheet: &str, rows: &[usize]) -> String {
    let lines: Vec<_> = sheet.split_inclusive('\n').collect();
    std::iter::once(&0).chain(rows).map(|&row| lines[row]).collect()
}

#[test]
fn an_ordinal_lasts_through_any_two_rounds() {
    let csv = "name,minutes,_index\nmix,5,9\nrest,slow,9\nbake,long,9\n";
    let json = r#"[{"name":"mix"},{"name":"rest","minutes":"slow"},{"name":"bake","minutes":"long"}]"#;
    let round = |file: &str| Imported::new(&steps(), file).unwrap();
    let downloads = |imported: Imported| [imported.sheet().unwrap(), imported.lines()];
    for first in [csv, json].into_iter().flat_map(|file| downloads(round(file))) {
        let second = round(&first.replace("slow", "60"));
        assert_eq!(second.read.rows[0], ["2|rest|60"], "{first}");
        for again in downloads(second) {
            assert_eq!(round(&again.replace("long", "40")).read.rows[0], ["3|bake|40"], "{again}");
        }
    }
}

#[test]
fn a_row_goes_by_its_index_wherever_it_stands_and_needs_one() {
    let fixed = sheet(&steps(), "name,minutes\nmix,5\nrest,long\nbake,long\n").replace("long", "40");
    let read = steps().read(saved_again(&(with_rows(&fixed, &[2, 1]) + "cool,9,,,\n"), b';'));
    assert_eq!(read.rows[0], ["3|bake|40", "2|rest|40"]);
    assert_eq!(read.faults(), ["4 invalid_value -"]);

    for file in
        ["name,_line,_error\nbake,4,No.\n", "name,_line\nbake,4\n", r#"{"name":"a","_line":4,"_error":""}"#]
    {
        steps().fails(file, &["_index", "position", "Download the rejects again"]);
    }
}

#[test]
fn a_lone_line_column_that_the_target_ignores_is_the_files_own() {
    let mut reading = steps();
    reading.plan.nodes[0].ignore = vec!["_file".into(), "_line".into()];
    let file = "_file,_line,name,minutes\na,7,mix,5\na,8,bake,long\n";
    let imported = Imported::new(&reading, file).unwrap();
    assert!(matches!(&imported.layout, Layout::Csv(sheet) if !sheet.is_partial));
    assert_eq!(imported.read.rows[0], ["1|mix|5"]);
    assert_eq!(reading.read(sheet(&reading, file).replace("long", "40")).rows[0], ["2|bake|40"]);
    reading.fails("name,_line,_error\nbake,4,No.\n", &["_index"]);
}

#[test]
fn part_of_a_group_is_rejected_in_every_round() {
    let reading = Reading::new(flat_workouts());
    let fixed = sheet(&reading, "Date,Exercise,reps\nd,row,1\nd,row,many\nd,dip,3\ne,dip,many\n")
        .replace("many", "2");
    assert_eq!(reading.read(with_rows(&fixed, &[4, 1, 2, 3])).rows[0], ["e", "d"]);
    assert_eq!(reading.read(with_rows(&fixed, &[1, 2, 2, 3]) + "d,dip,4,,,,\n").rows[2].len(), 5);
    for rows in [&[1, 2][..], &[2, 3], &[1, 3], &[2, 1, 3]] {
        let part = Imported::new(&reading, with_rows(&fixed, rows)).unwrap();
        for again in [with_rows(&fixed, rows), part.sheet().unwrap(), part.lines()] {
            let read = Imported::new(&reading, &again).unwrap().read;
            assert!(read.rows[0].is_empty() && read.rejects[0].message.contains("_row"), "{again}");
        }
    }
    assert_eq!(reading.read(with_rows(&fixed, &[1, 4, 2, 3])).rows[0], ["e"]);
    let meant = with_rows(&fixed, &[1, 3]).replace("1 of 3", "").replace("3 of 3", "");
    assert_eq!(reading.read(meant).rows[1], ["1|row", "2|dip"]);
}

#[test]
fn groups_join_only_if_they_would_have_in_the_original() {
    let reading = Reading::new(flat_workouts());
    let fixed = |file| reading.read(sheet(&reading, file).replace("many", "2").replace("typo", "d")).rows;
    assert_eq!(fixed("Date,Exercise,reps\nd,row,many\ne,row,1\nd,dip,many\n")[0], ["d", "d"]);
    assert_eq!(fixed("Date,Exercise,reps\nd,row,many\ntypo,dip,many\n")[0], ["d"]);
}
