//! Indexes, foreign keys and extensions under which a row could be written wrongly, or a good record rejected.

use longshore_tests::{Stack, assert_counts, assert_failed};

#[test]
fn a_new_row_outside_the_keys_partial_index_is_rejected_and_never_doubled() {
    let stack = Stack::start(
        "create table parts (id serial primary key, sku text, gone date, is_draft boolean default false);
         create unique index live on parts (sku) where gone is null and not is_draft",
    );
    let file = "sku,gone\nA,\nB,2026-01-01\n";
    assert_counts(&stack.load("table=parts&key=sku", file), &[("inserted", 1), ("rejected", 1)]);
    let again = stack.load("table=parts&key=sku", file);
    assert_counts(&again, &[("unchanged", 1), ("rejected", 1)]);
    let reject = &stack.rejects(&again)[0];
    assert!(reject["line"] == 3 && reject["message"].to_string().contains("mode=append"), "{reject}");
    // A stored row may still be moved out of the index, and a default can leave a new one outside it.
    stack.sql("alter table parts alter is_draft set default true");
    assert_counts(
        &stack.load("table=parts&key=sku", "sku,gone\nA,2026-02-02\nC,\n"),
        &[("updated", 1), ("rejected", 1)],
    );
    assert_eq!(stack.rows("select sku, gone from parts"), ["A|2026-02-02"]);
}

#[test]
fn an_update_moves_the_sequence_of_the_children_that_it_inserts() {
    let stack = Stack::start(
        "create table orders (id serial primary key); insert into orders default values;
         create table lines (id serial primary key, order_id integer references orders)",
    );
    stack.target("t", "name = 't'\ntable = 'orders'\nchildren.lines.table = 'lines'");
    let import = stack.load("target=t&mode=update", "{\"id\": 1, \"lines\": [{\"id\": 7}]}\n{\"id\": 50}");
    assert_counts(&import, &[("updated", 1), ("skipped", 1)]);
    assert_eq!(stack.rows("select nextval('lines_id_seq'), nextval('orders_id_seq')"), ["8|2"]);
}

#[test]
fn a_foreign_key_that_is_no_plain_equality_rejects_only_the_records_that_break_it() {
    let stack = Stack::start(
        "create table codes (code char(3) primary key); insert into codes values ('a');
         create table uses (id integer primary key, code text references codes)",
    );
    assert_eq!(stack.rejected_lines(&stack.load("table=uses", "id,code\n1,a \n2,b\n")), [3]);
    if stack.count("pg_settings where name = 'server_version_num' and setting::int < 180000") == 1 {
        return;
    }
    stack.sql(
        "create extension btree_gist;
         create table rooms (room integer, open daterange, primary key (room, open without overlaps));
         create table stays (id integer primary key, room integer, nights daterange,
                             foreign key (room, period nights) references rooms (room, period open));
         insert into rooms values (1, '[2024-01-01,2025-01-01)')",
    );
    let file = "id,room,nights\n1,1,\"[2024-03-01,2024-03-05)\"\n2,1,\"[2030-03-01,2030-03-05)\"\n";
    assert_eq!(stack.rejected_lines(&stack.load("table=stays", file)), [3]);
}

#[test]
fn a_mirror_does_not_cascade_into_rows_that_the_file_has() {
    let stack = Stack::start(
        "create table staff (id integer primary key, boss integer references staff on delete cascade);
         insert into staff values (1, null), (2, 1), (3, null)",
    );
    assert_failed(
        &stack.load("table=staff&mode=mirror", "id\n2\n3\n"),
        &["would also delete 1 that the file has"],
    );
    assert_counts(
        &stack.load("table=staff&mode=mirror", "id,boss\n2,3\n3,\n"),
        &[("updated", 1), ("unchanged", 1)],
    );
    assert_eq!(stack.rows("select * from staff order by id"), ["2|3", "3|NULL"]);
}

#[test]
fn a_mirror_counts_the_rows_that_a_cascade_takes_from_its_table() {
    let stack = Stack::start(
        "create table posts (id integer primary key, source text, reply_to integer references posts on delete cascade);
         insert into posts values (1, 'feed', null), (2, 'feed', null), (3, 'app', 1), (4, 'app', 3)",
    );
    stack.target("t", "name = 't'\ntable = 'posts'\ncolumns.source = { value = 'feed' }");
    assert_failed(&stack.load("target=t&mode=mirror&max_deletes=2", "id\n2\n"), &["would delete 3"]);
    assert_counts(&stack.load("target=t&mode=mirror&max_deletes=3", "id\n2\n"), &[("unchanged", 1)]);
    assert_eq!(stack.rows("select id from posts"), ["2"]);
}

#[test]
fn a_partial_index_may_name_any_column() {
    let stack = Stack::start(
        "create table docs (sku text, body text, version integer, tid integer, c0 integer);
         create unique index on docs (sku) where num_nonnulls(version, tid, c0) = 0; insert into docs values ('a')",
    );
    assert_counts(&stack.load("table=docs&key=sku", "sku,body\na,new\n"), &[("updated", 1)]);
}

#[test]
fn absent_children_go_where_a_policy_allows_deletes_but_no_updates() {
    let stack = Stack::start(
        "create table orders (id integer primary key); insert into orders values (1);
         create table lines (order_id integer references orders, sku text, primary key (order_id, sku));
         insert into lines values (1, 'a'); grant all on orders, lines to pg_monitor;
         alter table orders enable row level security; alter table lines enable row level security;
         create policy reading on orders for select using (true); create policy reading on lines for select using (true);
         create policy adding on lines for insert with check (true); create policy deleting on lines for delete using (true)",
    );
    stack.target("t", "name = 't'\ntable = 'orders'\nrole = 'pg_monitor'\nchildren.lines.table = 'lines'");
    assert_counts(&stack.load("target=t", r#"{"id": 1, "lines": [{"sku": "b"}]}"#), &[("updated", 1)]);
    assert_eq!(stack.rows("select sku from lines"), ["b"]);
}

/// Neither extension is packaged for the test servers, so tables of the same shape stand in for their catalogs.
#[test]
fn a_table_whose_rows_have_no_address_is_only_appended_to() {
    let stack = Stack::start(
        "create table sharded (id integer primary key); create table packed (like sharded including all);
         create table plain (like sharded including all);
         create table pg_dist_partition as select 'sharded'::regclass as logicalrelid;
         create schema timescaledb_information;
         create view timescaledb_information.chunks (hypertable_schema, hypertable_name, is_compressed) as
             values ('public'::name, 'packed'::name, true), ('public', 'plain', false)",
    );
    for (table, extension) in [("sharded", "Citus"), ("packed", "TimescaleDB")] {
        stack.upload(&format!("table={table}"), "id\n1\n").assert_problem(400, &[extension, "mode=append"]);
        assert_counts(&stack.load(&format!("table={table}&mode=append"), "id\n1\n"), &[("inserted", 1)]);
    }
    assert_counts(&stack.load("table=plain", "id\n1\n"), &[("inserted", 1)]);
}

#[test]
fn a_rename_that_cascades_within_the_table_leaves_later_records_their_values() {
    for (action, third) in [("cascade", "same"), ("cascade", "new"), ("set null", "new")] {
        let stack = Stack::start(&format!(
            "create table t (id int primary key, code text unique, parent text references t (code) on update {action}, note text);
             insert into t values (2, 'b', null, 'same'), (3, 'c', 'b', 'same'), (4, 'd', null, 'same')"
        ));
        let import =
            stack.load("table=t", format!("id,code,parent,note\n2,B,,same\n4,b,,same\n3,c,b,{third}\n"));
        assert_counts(&import, &[("updated", 3)]);
        assert_eq!(
            stack.rows("select id, code, coalesce(parent, '-') from t order by 1"),
            ["2|B|-", "3|c|b", "4|b|-"]
        );
    }
}

#[test]
fn a_rename_still_cascades_to_records_that_have_the_old_value_and_may_name_a_later_one() {
    let stack = Stack::start(
        "create schema ext; create extension ltree schema ext;
         create table t (id int primary key, code ext.ltree unique, parent ext.ltree references t (code) on update cascade);
         insert into t values (2, 'a', null), (3, 'b', 'a'), (4, 'c', null)",
    );
    let import = stack.load("table=t", "id,code,parent\n2,x,y\n3,b,a\n4,y,\n");
    assert_counts(&import, &[("updated", 2), ("unchanged", 1)]);
    assert_eq!(stack.rows("select id, code, parent from t where id < 4 order by 1"), ["2|x|y", "3|b|x"]);
}

#[test]
fn a_rename_of_a_computed_or_partly_given_value_leaves_later_records_their_values() {
    let trigger = "create function coded() returns trigger language plpgsql as $$ begin new.code := lower(new.name); return new; end $$;
                   create trigger coded before insert or update on t for each row execute function coded()";
    for (columns, key, rest) in [
        ("code text unique generated always as (lower(name)) stored", "(parent) references t (code)", ""),
        ("code text unique", "(parent) references t (code)", trigger),
        ("site int default 1, unique (site, name)", "(site, parent) references t (site, name)", ""),
    ] {
        let stack = Stack::start(&format!(
            "create table t (id int primary key, name text, parent text, {columns}, foreign key {key} on update cascade);
             {rest}; insert into t (id, name, parent) values (2, 'b', null), (3, 'c', 'b'), (4, 'd', null), (5, 'e', 'b')"
        ));
        let import = stack.load("table=t", "id,name,parent\n2,x,\n4,b,\n3,c,b\n");
        assert_eq!(
            stack.rows("select id, name, coalesce(parent, '-') from t order by 1"),
            ["2|x|-", "3|c|b", "4|b|-", "5|e|x"],
            "{columns}"
        );
        assert_counts(&import, &[("updated", 3)]);
    }
}

#[test]
fn a_value_passes_to_a_row_that_leaves_the_index_of_its_key() {
    let stack = Stack::start(
        "create table t (id int, code text unique, parent text references t (code) on update cascade, live bool default true);
         create unique index on t (id) where live;
         insert into t values (2, 'b', null), (3, 'c', 'b'), (4, 'd', null)",
    );
    stack.load("table=t&key=id", "id,code,parent,live\n2,x,,t\n4,b,,f\n3,c,b,t\n");
    assert_eq!(
        stack.rows("select id, code, coalesce(parent, '-') from t order by 1"),
        ["2|x|-", "3|c|b", "4|b|-"]
    );
}

#[test]
fn records_that_hand_no_value_over_are_written_together() {
    let stack = Stack::start(
        "create table t (id int primary key, code text unique, parent text references t (code) on update cascade);
         insert into t values (1, 'a', null), (2, 'b', null), (3, 'c', null);
         create function orphan() returns trigger language plpgsql as $$ begin new.parent := null; return new; end $$;
         create trigger orphan before update on t for each row execute function orphan();
         create table statements (at timestamptz default now());
         create function note() returns trigger language plpgsql as $$ begin insert into statements default values; return null; end $$;
         create trigger note after update on t execute function note()",
    );
    assert_counts(&stack.load("table=t", "id,code,parent\n1,a,c\n2,b,a\n3,c,b\n"), &[("updated", 3)]);
    assert_eq!(stack.rows("select count(*) from statements"), ["1"]);
}
