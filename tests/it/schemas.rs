//! Tables of every ordinary shape, read from the catalog.

use longshore_tests::{Stack, assert_counts};

use crate::{PEOPLE, people};

/// Imports a file twice. The second time must write no row.
#[track_caller]
fn assert_lands(stack: &Stack, table: &str, file: &str, rejected_lines: &[u64], rows: &[&str]) {
    let versions = format!("select xmin, ctid from {table} order by 2");
    let mut first_versions = None;
    for outcome in ["inserted", "unchanged"] {
        let import = stack.load(&format!("table={table}"), file);
        assert_counts(&import, &[(outcome, rows.len() as u64), ("rejected", rejected_lines.len() as u64)]);
        assert_eq!(stack.rejected_lines(&import), rejected_lines);
        assert_eq!(stack.rows(&format!("select * from {table} order by 1")), rows);
        let now = stack.rows(&versions);
        assert_eq!(first_versions.get_or_insert(now.clone()), &now);
    }
}

#[test]
fn enums() {
    let stack = Stack::start(
        "create type mood as enum ('calm', 'wild'); create table t (id int primary key, m mood)",
    );
    assert_lands(&stack, "t", "id,m\n1,calm\n2,cross\n3,\n", &[3], &["1|calm", "3|NULL"]);
}

#[test]
fn domains() {
    let stack = Stack::start(
        "create domain positive as integer check (value > 0);
         create domain code as varchar(3) not null default 'new';
         create table t (id positive primary key, c code, untouched code)",
    );
    assert_lands(&stack, "t", "id,c\n1,abc\n0,abc\n2,abcd\n3,\n", &[3, 4, 5], &["1|abc|new"]);
}

#[test]
fn arrays() {
    let stack = Stack::start("create table t (id int primary key, ns int[], tags varchar(3)[])");
    let file = "id,ns,tags\n1,\"{1,NULL}\",\"{a,\"\"b c\"\"}\"\n2,{x},{}\n3,{},{long}\n4,\"{{1},{2}}\",{}\n";
    assert_lands(&stack, "t", file, &[3, 4], &["1|{1,NULL}|{a,\"b c\"}", "4|{{1},{2}}|{}"]);
}

#[test]
fn json_and_types_with_no_equality() {
    let stack = Stack::start("create table t (id int primary key, b jsonb, j json, p point)");
    let file = "id,b,j,p\n1,\"{\"\"z\"\":1,\"\"a\"\":[2.50]}\",[1],\"(1,2)\"\n2,{oops,[],\n";
    assert_lands(&stack, "t", file, &[3], &[r#"1|{"a": [2.50], "z": 1}|[1]|(1,2)"#]);
}

#[test]
fn types_that_only_the_server_reads() {
    let stack =
        Stack::start("create table t (id inet primary key, i interval, r int4range, b bytea, at time)");
    let file = "id,i,r,b,at\n192.0.2.1,90 minutes,\"[1,3]\",\\x00ff,9:05\nnowhere,,,,\n";
    assert_lands(&stack, "t", file, &[3], &["192.0.2.1|01:30:00|[1,4)|\\x00ff|09:05:00"]);
}

#[test]
fn values_that_are_equal_but_stored_differently_are_updated() {
    let stack =
        Stack::start("create extension citext; create table t (id int primary key, c citext, n numeric)");
    assert_lands(&stack, "t", "id,c,n\n1,ada,1\n2,bo,1.0\n", &[], &["1|ada|1", "2|bo|1.0"]);
    assert_counts(&stack.load("table=t", "id,c,n\n1,ADA,1\n2,bo,1.00\n"), &[("updated", 2)]);
    assert_eq!(stack.rows("table t order by id"), ["1|ADA|1", "2|bo|1.00"]);
}

#[test]
fn partitions() {
    let stack = Stack::start(
        "create table t (id int primary key, v text) partition by range (id);
         create table low partition of t for values from (0) to (10);
         create table high partition of t for values from (10) to (20)",
    );
    assert_lands(&stack, "t", "id,v\n15,a\n25,b\n5,c\n", &[3], &["5|c", "15|a"]);
    assert_counts(&stack.load("table=t", "id,v\n15,z\n6,y\n"), &[("updated", 1), ("inserted", 1)]);
    assert_eq!(stack.rows("table high"), ["15|z"]);
}

#[test]
fn identity_and_generated_columns() {
    let stack = Stack::start(
        "create table t (id int generated always as identity primary key, n int,
                         twice int generated always as (n * 2) stored)",
    );
    assert_lands(&stack, "t", "id,n,twice\n40,1,999\n7,2,999\n", &[], &["7|2|4", "40|1|2"]);
    assert_counts(&stack.load("table=t", "id,n\n7,3\n"), &[("updated", 1)]);
    assert_eq!(stack.rows("insert into t (n) values (0) returning id"), ["41"]);
}

#[test]
fn quoted_names_in_another_schema() {
    let stack = Stack::start(
        r#"create schema "Sales Dept";
           create type "Sales Dept"."Si""ze" as enum ('S');
           create table "Sales Dept"."Or.der" ("select" int primary key, gone int, "a""b" "Sales Dept"."Si""ze",
                                              "it's 100%s $1 $$" text);
           alter table "Sales Dept"."Or.der" drop gone"#,
    );
    let file = "select,\"a\"\"b\",it's 100%s $1 $$\n1,S,it's $$ %s\n2,XL,\n";
    assert_lands(&stack, r#""Sales Dept"."Or.der""#, file, &[3], &["1|S|it's $$ %s"]);
}

#[test]
fn tables_of_one_name_in_two_schemas_stay_apart() {
    let stack = Stack::start(&format!(
        "{PEOPLE} create schema hr; create table hr.people (like people including all)"
    ));
    assert_lands(&stack, "hr.people", &people(1), &[], &["1|Person 1|1"]);
    assert_eq!(stack.count("public.people"), 0);
}

#[test]
fn only_changed_rows_are_written() {
    let stack = Stack::start(PEOPLE);
    assert_counts(&stack.load("table=people&chunk_records=30", people(100)), &[("inserted", 100)]);
    stack.sql("create table before as select id, xmin as version from people");
    let import = stack.load("table=people&chunk_records=7", people(100).replace("Person 42", "Changed"));
    assert_counts(&import, &[("unchanged", 99), ("updated", 1)]);
    assert_eq!(
        stack.rows("select id from people p join before using (id) where not p.xmin = version"),
        ["42"]
    );
}

const STAFF: &str =
    "create table staff (id int primary key, boss int references staff, age int check (age > 0))";

#[test]
fn rows_refer_to_later_chunks_and_in_cycles() {
    let stack = Stack::start(STAFF);
    for cut in [1, 2, 100] {
        let import =
            stack.load(&format!("table=staff&chunk_records={cut}"), "id,boss\n1,5\n2,3\n3,4\n4,2\n5,5\n");
        assert_counts(&import, &[("inserted", 5)]);
        assert_eq!(stack.rows("select id, boss from staff order by id"), ["1|5", "2|3", "3|4", "4|2", "5|5"]);
        stack.sql("delete from staff");
    }
}

#[test]
fn a_rejected_row_takes_only_the_rows_that_refer_to_it() {
    let stack = Stack::start(STAFF);
    let file = "id,boss,age\n1,2,30\n2,3,30\n3,,0\n4,6,30\n5,404,30\n6,4,30\n7,8,30\n8,,30\n";
    for cut in [1, 3, 100] {
        let import = stack.load(&format!("table=staff&chunk_records={cut}"), file);
        assert_counts(&import, &[("inserted", 4), ("rejected", 4)]);
        assert_eq!(stack.rejected_lines(&import), [2, 3, 4, 6]);
        assert_eq!(stack.rows("select id from staff order by id"), ["4", "6", "7", "8"]);
        stack.sql("delete from staff");
    }
}

#[test]
fn a_rule_sees_every_insert() {
    let stack = Stack::start(&format!(
        "{PEOPLE} create table seen (id integer);
         create rule note as on insert to people do also insert into seen values (new.id)"
    ));
    assert_counts(&stack.load("table=people", people(3)), &[("inserted", 3)]);
    assert_eq!(stack.count("seen"), 3);
}

/// Large enough for a sample to find that one column tells most changes.
#[test]
fn rows_that_differ_from_the_sampled_ones_are_still_compared_whole() {
    let stack = Stack::start(
        "create table t (id int primary key, a int, b int);
         insert into t select n, 0, 0 from generate_series(1, 2000) n",
    );
    let row = |id| match id {
        2 => "2,0,0\n".to_owned(),
        3 => "3,0,1\n".to_owned(),
        id => format!("{id},1,0\n"),
    };
    let file = format!("id,a,b\n{}", (1..=2000).map(row).collect::<String>());
    assert_counts(&stack.load("table=t", file), &[("updated", 1999), ("unchanged", 1)]);
    assert_eq!(stack.rows("select sum(a), sum(b) from t"), ["1998|1"]);
}

#[test]
fn a_domain_is_asked_about_a_column_that_the_file_lacks() {
    let stack = Stack::start(
        "create domain code as text check (value is not null);
         create table t (id int primary key, code code)",
    );
    assert_eq!(stack.load("table=t&format=ndjson", "{\"id\": 1}\n")["counts"]["rejected"], 1);
    assert_eq!(stack.count("t"), 0);
}

#[test]
fn a_check_that_reads_its_table_sees_the_earlier_records() {
    let stack = Stack::start(
        "create table seats (id int primary key, room int);
         create function has_space(int) returns boolean language sql
             as 'select count(*) < 2 from seats where room = $1';
         alter table seats add check (has_space(room))",
    );
    let import = stack.load("table=seats", "id,room\n1,7\n2,7\n3,7\n4,8\n");
    assert_counts(&import, &[("inserted", 3), ("rejected", 1)]);
    assert_eq!(stack.rows("select id from seats order by id"), ["1", "2", "4"]);
}
