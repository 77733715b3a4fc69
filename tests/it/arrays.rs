//! Arrays and enums, which COPY takes in a binary form of Longshore's making.

use longshore_tests::{Stack, assert_counts};

const SCHEMA: &str = "
    create type mood as enum ('calm', 'so \"so\"'); create domain tags as varchar(9)[];
    create table t (id int primary key, words text[], tags tags, small int[], large bigint[], mood mood);
    create table statements (verb text);
    create function note() returns trigger language plpgsql as
        $$ begin insert into statements values (split_part(current_query(), ' ', 1)); return null; end $$;
    create trigger note after insert on t execute function note()";

#[test]
fn each_literal_is_stored_as_the_server_reads_it() {
    let stack = Stack::start(SCHEMA);
    let plain = ["{}", "{1}", "{1,NULL,null,-2}", r#"{"1","+2"}"#];
    let texts = [r#"{a,"","NULL","b, c","{d}",é}"#, "{nul,nulls}"];
    let others = ["{ 1 , 2 }", "{{1,2},{3,4}}", "[0:1]={1,2}", r#"{"\1"}"#, r#"{" 1"}"#];
    let cases = (plain.map(|literal| (literal, literal, "COPY")).into_iter())
        .chain(texts.map(|literal| (literal, "{}", "COPY")))
        .chain(others.map(|literal| (literal, literal, "INSERT")));
    for (words, numbers, verb) in cases {
        stack.sql("truncate t, statements");
        let quoted = |literal: &str| format!("\"{}\"", literal.replace('"', "\"\""));
        let fields = [words, words, numbers, numbers, "so \"so\""].map(quoted).join(",");
        let file = format!("id,words,tags,small,large,mood\n1,{fields}\n2,,,,,\n");
        assert_counts(&stack.load("table=t", &file), &[("inserted", 2)]);
        let expected = format!(
            "values (1, '{words}'::text[], '{words}'::tags, '{numbers}'::int[], '{numbers}'::bigint[], 'so \"so\"'),
                    (2, null, null, null, null, null)"
        );
        assert_eq!(stack.rows("select * from t order by id"), stack.rows(&expected));
        assert_eq!(stack.rows("table statements"), [verb], "{words}");
        assert_counts(&stack.load("table=t", &file), &[("unchanged", 2)]);
    }
}

#[test]
fn every_record_with_a_refused_value_is_rejected_however_often_it_repeats() {
    let stack = Stack::start(SCHEMA);
    let file = "id,tags,mood\n1,{a},calm\n2,{a},wild\n3,{overlong-tag},calm\n4,{a},wild\n5,{overlong-tag},calm\n6,{a},calm\n";
    let import = stack.load("table=t", file);
    assert_counts(&import, &[("inserted", 2), ("rejected", 4)]);
    assert_eq!(stack.rejected_lines(&import), [3, 4, 5, 6]);
}
