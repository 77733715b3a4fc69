use longshore_records::{Outline, outline};
use model::catalog::Kind;
use model::plan::{Field, Fill, Node, Plan};

use crate::support::{Reading, TEXT, from, named, node};

fn tree(key: Fill, exercise: &str) -> Plan {
    let name =
        Fill::Field(Field { from: Some(exercise.into()), truncate_bytes: Some(7), ..Field::default() });
    let position = || ("position", Kind::Int4, Fill::Ordinal);
    let child = |field: &str, parent, node| Node { field: field.into(), parent: Some(parent), ..node };
    let nodes = vec![
        node(&[("external_id", TEXT, key)]),
        child("exercises", 0, node(&[position(), ("exercise", TEXT, name)])),
        child("sets", 1, node(&[position(), ("reps", Kind::Int4, named())])),
        child("tags", 0, node(&[("tag", TEXT, from("."))])),
    ];
    Plan { nodes, ..Plan::default() }
}

pub fn workouts() -> Plan {
    tree(from("id"), "name")
}

pub fn flat_workouts() -> Plan {
    let mut plan = tree(from("Date"), "Exercise");
    plan.nodes.pop();
    plan.nodes[0].group_by = vec!["Date".into()];
    plan.nodes[1].group_by = vec!["Exercise".into()];
    plan
}

#[test]
fn children_fill_their_nodes() {
    let file = r#"{"exercises":[{"sets":[{"reps":5},{}],"name":"스쿼트"},{"name":"row"}],"id":"a","tags":["x",2]}
        {"id":"b","exercises":[],"tags":null}
        {"id":"c"}"#;
    let read = Reading::new(workouts()).read(file);
    assert_eq!(read.rows, [&["a", "b", "c"][..], &["1|스쿼", "2|row"], &["1|5", "2|-"], &["x", "2"]]);
    let given: Vec<_> = read.batch.nodes[1..].iter().map(|rows| &rows.given[..]).collect();
    assert_eq!(given, [&[0, 1][..], &[0], &[0]]);
    assert_eq!(read.truncated, [("exercise".into(), 1)].into());
}

#[test]
fn a_reject_points_to_its_place() {
    let file = r#"{"id":"a","exercises":[{"name":"too long to keep"},{"sets":[{"reps":"x"}]}]}
        {"id":"b","exercises":[{"sets":{"reps":1}}]}
        {"id":"c","exercises":[{},7]}
        {"id":"d","exercises":[{"note":1}]}
        {"id":"e","tags":["x",null]}
        {"id":"f","tags":[{}]}
        {"id":"g","tags":[],"tags":[]}"#;
    let read = Reading::new(workouts()).read(file);
    assert_eq!(
        read.faults(),
        [
            "1 invalid_value exercises[1].sets[0].reps",
            "2 wrong_shape exercises[0].sets",
            "3 wrong_shape exercises[1]",
            "4 unknown_field exercises[0].note",
            "5 null_key tags[1]",
            "6 wrong_shape tags[0]",
            "7 duplicate_field tags"
        ]
    );
    assert!(read.truncated.is_empty());
}

#[test]
fn consecutive_rows_make_one_record() {
    let file = "Date,Exercise,Reps\nd1,squat,5\n\"d1\",squat,6\n\nd1,row,\nd1,squat,7\nd2,,\nd1,curl,8\n";
    let read = Reading::new(flat_workouts()).with("chunk_records", "1").read(file);
    assert_eq!(read.lines(), [2, 7, 8]);
    assert_eq!(read.rows[1], ["1|squat", "2|row", "3|squat", "1|curl"]);
    assert_eq!(read.rows[2], ["1|5", "2|6", "1|7", "1|8"]);
    assert_eq!(read.batch.nodes[2].parents, [0, 0, 2, 3]);
    assert_eq!(read.batch.nodes[1].given, [0, 1, 2]);
    assert_eq!(read.records[1], r#"[{"Date":"d2","Exercise":null,"Reps":null}]"#);
}

#[test]
fn a_bad_row_rejects_its_group_and_names_its_line() {
    let read = Reading::new(flat_workouts()).read("Date,Exercise,Reps\nd1,squat,5\nd1,squat,x\nd2,row,1\n");
    assert_eq!(read.faults(), ["2 invalid_value exercises[0].sets[1].reps"]);
    assert!(read.rejects[0].message.contains("line 3"), "{:?}", read.rejects);
    assert_eq!(read.rows[0], ["d2"]);
}

#[test]
fn a_shifted_row_stays_in_its_group() {
    let file = "Exercise,Date,Reps\na,d1,1\nrow, bent,d1,2\na,d1,3\nrow, bent,d2,1\na,d2,2\na,d3,1\n";
    let read = Reading::new(flat_workouts()).with("chunk_records", "1").read(file);
    assert_eq!(read.faults(), ["2 field_count -", "5 field_count -"]);
    assert_eq!(read.rows[0], ["d3"]);
}

#[test]
fn a_flat_files_id_is_not_each_childs() {
    let mut lines = node(&[("sku", TEXT, named()), ("id", Kind::Int4, named())]);
    lines.table.columns[1].sequence = Some("lines_id_seq".into());
    let orders = Node { group_by: vec!["id".into()], ..node(&[("id", Kind::Int4, named())]) };
    let plan = Plan { nodes: vec![orders, Node { parent: Some(0), ..lines }], ..Plan::default() };
    assert_eq!(Reading::new(plan).read("id,sku\n1,a\n1,b\n").rows, [&["1"][..], &["a|-", "b|-"]]);
}

#[test]
fn json_is_not_grouped() {
    Reading::new(flat_workouts()).fails(r#"{"Date":"d1"}"#, &["group_by"]);
}

#[test]
fn an_outline_merges_the_first_records() {
    let file = "{\"id\":1,\"sets\":null}\n{\"sets\":[{\"reps\":1}],\"tags\":[\"x\"]}";
    let sets = Outline { fields: vec![("reps".into(), None)] };
    assert_eq!(
        outline(Box::new(file.as_bytes()), None, None, &[]).unwrap().fields,
        [("id".into(), None), ("sets".into(), Some(sets)), ("tags".into(), Some(Outline::default()))]
    );
}
