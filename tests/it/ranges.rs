//! Updates of many rows whose integer keys lie close together, which take a way of their own.

use longshore_tests::{Stack, assert_counts};

use crate::scene::Scene;

const ITEMS: &str = "
    create table items (id int primary key, name text);
    insert into items select n, 'old' from generate_series(1, 4000) n;";
const NAMES: &str = "select name, count(*) from items group by 1 order by 1";

/// Every other row.
fn file() -> String {
    (1..=2000).fold("id,name\n".to_owned(), |file, n| format!("{file}{},new\n", 2 * n))
}

#[test]
fn only_the_files_rows_of_the_range_are_written_and_triggers_are_planned_as_ever() {
    let stack = Stack::start(&format!(
        "{ITEMS} create table seen (nestloop text, is_range bool);
         create function see() returns trigger language plpgsql as $$ begin
             insert into seen values (current_setting('enable_nestloop'), current_query() ~ 'BETWEEN'); return null; end $$;
         create trigger see after update on items execute function see()"
    ));
    assert_counts(&stack.load("table=items", file()), &[("updated", 2000)]);
    assert_eq!(
        stack.rows("select name, id % 2, count(*) from items group by 1, 2 order by 1"),
        ["new|0|2000", "old|1|2000"]
    );
    assert_eq!(stack.rows("table seen"), ["on|t"]);
}

#[test]
fn a_row_that_goes_or_changes_its_key_before_the_update_is_inserted() {
    for journal in [true, false] {
        let scene = Scene::on(ITEMS, "table = 'items'");
        let import = scene.load(&format!("journal={journal}"), &file(), "UPDATE \"public\"", |stack| {
            stack.sql("delete from items where id in (2, 5); update items set id = 5 where id = 4");
        });
        assert_counts(&import, &[("inserted", 2), ("updated", 1998)]);
        assert_eq!(scene.stack.rows(NAMES), ["new|2000", "old|2000"]);
    }
}

#[test]
fn a_column_that_hardly_changes_is_still_written_and_fires_its_trigger() {
    let stack = Stack::start(
        "create table t (id int primary key, price int, name text, code text); create table fired (rows int);
         insert into t select n, 0, 'old', 'same' from generate_series(1, 2000) n;
         create function note() returns trigger language plpgsql as $$ begin insert into fired default values; return null; end $$;
         create trigger note after update of code on t execute function note()",
    );
    let name = |id| if id == 1999 { "new" } else { "old" };
    let file = (1..=2000)
        .fold("id,price,name,code\n".to_owned(), |file, id| format!("{file}{id},1,{},same\n", name(id)));
    assert_counts(&stack.load("table=t", file), &[("updated", 2000)]);
    assert_eq!(
        stack.rows("select price, name, code, count(*) from t group by 1, 2, 3 order by 4"),
        ["1|new|same|1", "1|old|same|1999"]
    );
    assert_eq!(stack.count("fired"), 1);
}

#[test]
fn a_range_that_takes_several_statements_misses_no_row_and_no_race() {
    let items =
        "create table items (id int primary key, name text, a int, b int, c int, d int, e int, f int);
                 insert into items select n, 'old' from generate_series(1, 9000) n;";
    let ids = (0..9000).map(|n| n * 7 % 9000 + 1);
    let file = ids.fold("id,name,a\n".to_owned(), |file, id| format!("{file}{id},new,{id}\n"));
    let scene = Scene::on(items, "table = 'items'");
    let import =
        scene.load("", &file, "UPDATE \"public\"", |stack| drop(stack.sql("delete from items where id = 2")));
    assert_counts(&import, &[("inserted", 1), ("updated", 8999)]);
    assert_eq!(scene.stack.count("items where name = 'new' and a = id"), 9000);

    assert_counts(&scene.stack.load("table=items", file.replace(",new,", ",newer,")), &[("updated", 9000)]);
    assert_eq!(scene.stack.count("items where name = 'newer' and a = id"), 9000);
    assert_eq!(scene.stack.rows("select count(distinct cmin::text) from items"), ["3"]);
}

#[test]
fn a_trigger_sees_all_of_a_chunks_rows_in_one_statement() {
    let stack = Stack::start(
        "create table t (id int primary key, v int, a int, b int, c int, d int, e int, f int); create table seen (rows int);
         insert into t select generate_series(1, 5000), 0;
         create function see() returns trigger language plpgsql as $$ begin
             insert into seen select count(*) from written; return null; end $$;
         create trigger see after update on t referencing new table written execute function see()",
    );
    let file = (1..=5000).fold("id,v\n".to_owned(), |file, id| format!("{file}{id},1\n"));
    assert_counts(&stack.load("table=t", file), &[("updated", 5000)]);
    assert_eq!(stack.rows("table seen"), ["5000"]);
}
