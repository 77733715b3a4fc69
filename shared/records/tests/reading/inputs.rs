//! Fields that are read for expressions and for lookups, and are not themselves written.

use model::catalog::{Kind, ValueType};
use model::plan::{Expression, Field, Fill, Input, Matching, Node, Plan, Purpose};

use crate::support::{Reading, TEXT, flat, from, named, node};

fn input(name: &str, from: &str, kind: Kind) -> Input {
    Input {
        inherited: None,
        purpose: Purpose::Expression,
        name: name.into(),
        value_type: ValueType { kind, ..ValueType::default() },
        field: Field { from: Some(from.into()), ..Field::default() },
    }
}

fn entries() -> Plan {
    let mut plan =
        flat(&[("id", Kind::Int4, named()), ("kind", TEXT, named()), ("state", TEXT, Fill::Closed)]);
    plan.nodes[0].inputs = vec![
        input("kind", "kind", TEXT),
        input("debit", "Paid out", Kind::Int4),
        input("state", "state", TEXT),
    ];
    plan
}

#[test]
fn an_input_makes_its_field_known_and_takes_it_from_no_column() {
    let reading = Reading::new(entries()).with("trim", "true").with("currency", "$");
    for file in ["ID,Kind,paid_out,State\n1, a,($5),b\n", r#"{"id":1,"kind":" a","Paid out":-5,"state":"b"}"#]
    {
        assert_eq!(reading.read(file).rows[0], ["1|a|-|a|-5|b"]);
    }
    assert_eq!(reading.read("id,Paid out\n1,x\n").faults(), ["2 invalid_value debit"]);
}

#[test]
fn a_header_may_lack_an_input_unless_from_or_the_filter_names_it() {
    let mut reading = Reading::new(entries());
    assert_eq!(reading.read("id,Paid out\n1,2\n").rows[0], ["1|-|-|-|2|-"]);
    reading.fails("id,kind\n1,a\n", &["\"Paid out\"", "[fields]"]);
    reading.plan.filter = Some(Expression { sql: "state = 'booked'".into(), inputs: vec![5] });
    reading.fails("id,Paid out\n1,2\n", &["\"state\"", "filter"]);
}

#[test]
fn a_field_that_the_parent_only_inspects_still_shows_a_child() {
    let lines = Node { field: "lines".into(), parent: Some(0), ..node(&[("sku", TEXT, named())]) };
    let root = Node { inputs: vec![input("sku", "sku", TEXT)], ..node(&[("id", Kind::Int4, named())]) };
    let read = Reading::new(Plan { nodes: vec![root, lines], ..Plan::default() }).read("id,sku\n1,a\n");
    assert_eq!(read.rows, [["1|a"], ["a"]]);
}

/// Its lines use the root's `rate`.
fn rated(lines: &[(&str, Kind, Fill)], group_by: &[&str]) -> Reading {
    let rate = input("rate", "Per cent", Kind::Int4);
    let inputs = vec![Input { inherited: Some((0, 1)), ..rate.clone() }];
    let lines = Node { field: "lines".into(), parent: Some(0), inputs, ..node(lines) };
    let group_by = group_by.iter().map(|&name| name.into()).collect();
    let root = Node { inputs: vec![rate], group_by, ..node(&[("id", Kind::Int4, named())]) };
    Reading::new(Plan { nodes: vec![root, lines], ..Plan::default() })
}

#[test]
fn an_inherited_input_shows_only_a_child_that_has_no_other_field() {
    let (sku, place) = ([("sku", TEXT, from("Item"))], [("place", Kind::Int4, Fill::Ordinal)]);
    for group_by in [&[][..], &["id"]] {
        let file = "id,Per cent,Item\n1,5,a\n1,6,\n1,7,b\n";
        assert_eq!(rated(&sku, group_by).read(file).rows[1], ["a|5", "b|7"]);
        assert_eq!(rated(&place, group_by).read("id,Per cent\n1,5\n2,\n").rows[1], ["1|5"]);
        rated(&sku, group_by).fails("id,Item\n1,a\n", &["\"Per cent\"", "[fields]"]);
    }
    assert!(rated(&sku, &[]).read("id,Per cent\n1,5\n").batch.nodes[1].given.is_empty());

    let mut shared = rated(&sku, &["id"]);
    shared.plan.nodes[0].fills[0] = from("Item");
    shared.plan.nodes[0].matching = Matching::Append;
    assert_eq!(shared.read("id,Per cent,Item\n1,5,7\n1,6,\n").rows[1], ["7|5"]);

    let mut split = rated(&[("tag", TEXT, from("."))], &[]);
    split.plan.nodes[1].split = Some(";".into());
    assert_eq!(split.read("id,Per cent,lines\n1,5,a;b\n2,6,\n").rows[1], ["a|-", "b|-"]);
}

#[test]
fn a_value_too_long_for_an_input_blames_no_column() {
    let mut plan = entries();
    plan.nodes[0].inputs = vec![input("code", "code", Kind::Text { limit: Some(2), padded: false })];
    let message = &Reading::new(plan).read("id,code\n1,abc\n").rejects[0].message;
    assert!(message.contains("its type in [fields]") && !message.contains("column"), "{message}");
}
