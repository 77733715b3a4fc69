//! Finding the header and the delimiter.

use longshore_records::outline;

use crate::support::{Reading, TEXT, flat, named, parts};

fn ignoring() -> Reading {
    Reading::new(parts()).with("unknown_columns", "ignore")
}

fn emails() -> Reading {
    Reading::new(flat(&[("email", TEXT, named())]))
}

#[test]
fn a_title_is_passed_over() {
    for title in [
        "Name\nSpring 2024\n",
        "Name,Acme\nQty,2\n",
        "\"Parts\n;;\n",
        "\"Parts\nid;name;qty\";;\n",
        "\"sep=;\",,\n[draft]\n",
        "\u{feff}\u{feff}Made by;on;for\r\n\r\n",
    ] {
        let read = Reading::new(parts()).read(format!("{title}\"id\";name;qty\n1;a,b;2\n"));
        assert_eq!((read.rows[0].concat(), read.lines()), ("1|a,b|2".into(), vec![4]), "{title:?}");
    }
}

#[test]
fn a_record_that_holds_names_is_no_header() {
    let read = Reading::new(parts()).read("id,name\n1,\"a\nid,name,qty\nb\"\n2,qty\n3,id;name\n");
    assert_eq!(read.lines(), [2, 5, 6]);
}

#[test]
fn a_repeated_header_is_rejected_even_where_it_would_fit() {
    let reading = Reading::new(flat(&[("code", TEXT, named()), ("name", TEXT, named())]));
    let read = reading.read("code,name\na,name\n\u{feff}code,name\nb,c\n");
    assert_eq!((read.faults(), read.rows[0].len()), (vec!["3 invalid_value -".to_owned()], 2));
}

#[test]
fn doubt_about_the_header_names_the_option() {
    for file in [
        "id,name\n7,summary\n\nid,name,qty\n1,a,2\n",
        "Name,Acme\nid,colour\n1,red\n",
        "code,kind\n1,bolt\n2,name\n3,nut\n",
        "a\nb\nc\nd\ne\nf\nid\n1\n",
    ] {
        ignoring().fails(file, &["could be on line 1", "header_row"]);
    }
    assert_eq!(ignoring().with("header_row", "2").read("Name,Acme\nid;colour\n1;red\n").rows[0], ["1|-|-"]);
}

#[test]
fn a_misspelt_header_under_a_title_is_the_one_blamed() {
    Reading::new(parts()).fails("Parts\nid;nme\n1;a\n", &["\"nme\""]);
    Reading::new(parts()).fails("Parts\ncode;label\n1;a\n", &["line 2", "\"label\"", "header_row"]);
}

#[test]
fn options_override_what_is_worked_out() {
    let with = |option, text| Reading::new(parts()).with(option, text);
    assert_eq!(with("delimiter", "^").read("sep=;\nid^name\n1^a;b\n").rows[0], ["1|a;b|-"]);
    assert_eq!(with("delimiter", "\u{1f}").read("id\u{1f}name\n1\u{1f}a\n").rows[0], ["1|a|-"]);
    assert_eq!(Reading::new(parts()).read("SEP=^\nid^name\n1^a\n").rows[0], ["1|a|-"]);
    with("delimiter", "comma").fails("id;name\n1;a\n", &["delimiter"]);
    let far = format!("{}id|name\n1|a\n", format!("\"{}\r\n", "x".repeat(999)).repeat(400));
    assert_eq!(with("header_row", "401").read(far).lines(), [402]);
    for file in ["id\n\n1\n", "\n\nid\n1\n", "id", "x\n,,\nid\n1\n"] {
        with("header_row", "2").fails(file, &["no header on line 2", "header_row"]);
    }
}

#[test]
fn one_column_is_comma_separated_unless_told() {
    let file = "Subscribers\nE-mail\na;b\n\"c,d\"\ne,f\n";
    let read = emails().read(file);
    assert_eq!(read.rows[0], ["a;b", "c,d"]);
    assert!(read.rejects[0].message.contains("another delimiter"), "{:?}", read.rejects);
    assert_eq!(emails().with("delimiter", "tab").read(file).rows[0], ["a;b", "c,d", "e,f"]);
    assert_eq!(emails().read("email;\na,b;\n").rows[0], ["a,b"]);
}

#[test]
fn spaces_pad_quotes_but_belong_to_bare_text() {
    let read = Reading::new(parts()).read("id, \"name\" , qty\n1, \"a, b\" , 2\n2, \"Al\" Jr, 3\n3, c ,4\n");
    assert_eq!(read.rows[0], ["1|a, b|2", "2| \"Al\" Jr|3", "3| c |4"]);
}

#[test]
fn an_outline_falls_back_on_the_shape_of_the_rows() {
    let file = "Prices, spring\nArtikel;Preis\nid;1,5\nb;2,5\n";
    let fields = outline(Box::new(file.as_bytes()), None, None, &["id".into()]).unwrap().fields;
    assert_eq!(fields, [("Artikel".into(), None), ("Preis".into(), None)]);
}

#[test]
fn of_names_that_fold_alike_the_one_with_the_same_letters_wins() {
    let both = Reading::new(flat(&[("masse", TEXT, named()), ("maße", TEXT, named())]));
    assert_eq!(both.read("Maße,MASSE\na,b").rows[0], ["b|a"]);
    let one = Reading::new(flat(&[("masse", TEXT, named())])).with("unknown_columns", "ignore");
    for file in ["Maße,Masse\na,b", r#"{"Maße":"a","Masse":"b"}"#, r#"{"Masse":"b","Maße":"a"}"#, "Maße\nb"]
    {
        assert_eq!(one.read(file).rows[0], ["b"], "{file}");
    }
}
