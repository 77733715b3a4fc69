//! `returning` and `/results`.

use longshore_tests::{Import, Response, Stack, assert_counts, assert_failed};
use serde_json::Value;

fn text(stack: &Stack, import: &Import) -> String {
    stack.get(&format!("/v1/imports/{}/results", import["id"].as_str().unwrap())).assert_status(200).text()
}

/// Each result as `index outcome values`.
fn results(stack: &Stack, import: &Import) -> Vec<String> {
    let short = |line| {
        let result: Value = serde_json::from_str(line).unwrap();
        format!("{} {} {}", result["index"], result["outcome"].as_str().unwrap(), result["values"])
    };
    text(stack, import).lines().map(short).collect()
}

#[test]
fn each_record_that_lands_is_reported_once_however_it_is_committed() {
    let stack = Stack::start(
        "create table t (id int primary key, n int check (n > 0), twice int generated always as (2 * n) stored);
         create function drop_row() returns trigger language plpgsql as $$ begin return null; end $$;
         create trigger drop_row before insert on t for each row when (new.n = 99) execute function drop_row()",
    );
    let file = "id,n\n6,99\n5,1\n4,0\n2,7\n1,1\n3,x\n5,4\n7,5\n";
    for options in
        ["", "&chunk_records=3", "&commit=atomic", "&dry_run=true", "&ordered=false", "&mode=mirror"]
    {
        stack.sql("truncate t; insert into t values (1, 1), (2, 2)");
        let import = stack.load(&format!("table=t&returning=twice,id,twice{options}"), file);
        let expected = [
            r#"4 updated {"twice":14,"id":2}"#,
            r#"5 unchanged {"twice":2,"id":1}"#,
            r#"7 inserted {"twice":8,"id":5}"#,
            r#"8 inserted {"twice":10,"id":7}"#,
        ];
        assert_eq!(results(&stack, &import), expected, "{options}");
    }
    let failed = stack.load("table=t&returning=id&commit=atomic&max_rejects=0", "id,n\n8,1\n9,0\n");
    assert_failed(&failed, &["max_rejects"]);
    assert_eq!(text(&stack, &failed), "");
}

#[test]
fn values_keep_every_digit_and_stay_on_one_line() {
    let stack =
        Stack::start("create table t (id bigint, r numeric, doc json default E'{\\n\"a\": 1}', note text)");
    let import =
        stack.load("table=t&returning=id,r,doc,note", "id,r\n9007199254740993,0.12345678901234567890120\n");
    let values = r#"{"id":9007199254740993,"r":0.12345678901234567890120,"doc":{ "a": 1},"note":null}"#;
    assert_eq!(
        text(&stack, &import),
        format!("{{\"index\":1,\"outcome\":\"inserted\",\"values\":{values}}}\n")
    );
}

#[test]
fn generated_ids_come_in_file_order_across_chunks_and_pages_and_go_with_the_import() {
    let stack = Stack::start("create table t (id serial primary key, n int unique)");
    let file: String = (1..=5200).map(|n| format!("{n}\n")).collect();
    let import = stack.load("table=t&returning=id&chunk_records=1500", format!("n\n{file}"));
    let stored = stack.rows(r#"select format('%s inserted {"id":%s}', n, id) from t order by n"#);
    assert_eq!((stored.len(), results(&stack, &import)), (5200, stored));
    stack.sql("update longshore.imports set finished_at = now() - interval '1 year'");
    Response::to(stack.request("POST", "/v1/purge")).assert_status(200);
    assert_eq!(stack.count("longshore.results"), 0);
}

#[test]
fn nested_roots_and_rows_that_wait_for_their_parents_are_reported() {
    let stack = Stack::start(
        "create table t (id int primary key, boss int references t);
         create table tags (t_id int references t, tag text, primary key (t_id, tag));
         insert into t values (1, null)",
    );
    stack.target("t", "name = 't'\ntable = 't'\nchildren.tags = { table = 'tags', columns.tag.from = '.' }");
    let file =
        r#"[{"id": 2, "boss": 3, "tags": ["a"]}, {"id": 1, "tags": ["b"]}, {"id": 3}, {"id": 4, "boss": 9}]"#;
    let import = stack.load("target=t&returning=id&chunk_records=1", file);
    assert_counts(&import, &[("inserted", 2), ("updated", 1), ("rejected", 1)]);
    let expected = [r#"1 inserted {"id":2}"#, r#"2 updated {"id":1}"#, r#"3 inserted {"id":3}"#];
    assert_eq!(results(&stack, &import), expected);
    assert_eq!(stack.rows("select * from tags order by 1"), ["1|b", "2|a"]);
}

#[test]
fn an_unknown_column_and_an_import_without_returning_are_problems() {
    let stack = Stack::start("create table t (id int primary key, email text)");
    stack.upload("table=t&returning=emial", "id\n1\n").assert_problem(400, &["\"emial\"", "\"email\""]);
    let id = stack.submit("table=t", "id\n1\n");
    stack.get(&format!("/v1/imports/{id}/results")).assert_problem(409, &["returning=id"]);
}
