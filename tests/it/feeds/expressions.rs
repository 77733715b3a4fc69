//! `[fields]`, `sql` and `filter`.

use longshore_tests::{Stack, assert_counts, assert_failed};

use crate::scene::{assert_refused, assert_rows, faults, with_target};
use crate::watch::ALL_ROLES;

const RATES: &str = "create table rates (id int primary key, each numeric(8,2), code varchar(3), note text);";
const ALL_RATES: &str = "table rates order by id";
const RATE_FIELDS: &str =
    "table = 'rates'\nfields = { total = { type = 'numeric' }, units = { type = 'int' }, label = {} }\n";

#[test]
fn a_fault_in_an_expression_rejects_its_record_alone() {
    let stack = with_target(
        &format!(
            "{RATES} create table notes (name text, note text); insert into notes values ('a', 'one'), ('b', '1'), ('b', '2')"
        ),
        &format!(
            "{RATE_FIELDS}columns.each.sql = 'total / units'\ncolumns.code.sql = 'upper(label) -- shouted'\n\
             columns.note.sql = '(select note from notes where name = label)'"
        ),
    );
    let file = "id,total,units,label\n1,10,4,a\n2,10,0,a\n3,ten,1,a\n4,1,1,long\n5,1e9,1,a\n6,1,1,b\n7,9,3,');\n8,,3,\"{\\\"\n";
    for options in ["dry_run=true", "chunk_records=3"] {
        let import = stack.load(&format!("target=t&{options}"), file);
        assert_counts(&import, &[("inserted", 3), ("rejected", 5)]);
        assert_eq!(
            faults(&stack, &import),
            [
                "2 invalid_value each",
                "3 invalid_value total",
                "4 too_long code",
                "5 invalid_value each",
                "6 invalid_value note"
            ]
        );
    }
    assert_eq!(stack.rows(ALL_RATES), ["1|2.50|A|one", "7|3.00|');|NULL", "8|NULL|{\\|NULL"]);
    assert_counts(&stack.load("target=t", file), &[("unchanged", 3), ("rejected", 5)]);
}

#[test]
fn target_apply_refuses_all_but_one_expression_that_reads() {
    let stack = Stack::start(&format!("{RATES} create sequence numbers"));
    for (sql, words) in [
        ("totl / 2", "\"total\""),
        ("1); drop table rates; select (1", "refuses"),
        ("1) + (2", "one SQL expression"),
        ("1 end + case when true then 2", "one SQL expression"),
        ("1, 2", "one SQL expression"),
        ("", "one SQL expression"),
        ("sum(total)", "aggregate"),
        ("row_number() over ()", "window"),
        ("generate_series(1, units)", "set-returning"),
        ("nextval('numbers')", "only read"),
        ("$1::numeric", "no parameters"),
        ("now()", "cannot cast"),
    ] {
        assert_refused(
            &stack,
            &format!("{RATE_FIELDS}columns.each.sql = \"{sql}\""),
            &["Line 4, columns.each.sql", words],
        );
    }
    for (line, words) in [
        ("filter = 'label'", "boolean"),
        ("fields.a.type = 'numbr'", "no type"),
        ("fields.a.type = 'int; select 1'", "no type"),
        ("fields.session_user = {}", "Choose another"),
        ("columns.each = { sql = '1', from = 'x' }", "one source"),
        ("columns.each = { sql = '1', default = 2 }", "default is for"),
        ("columns.each = { value = 1, update = 'never' }", "one source"),
    ] {
        assert_refused(&stack, &format!("table = 'rates'\nfields.label = {{}}\n{line}"), &["Line 4", words]);
    }
    assert_eq!(stack.rows("select is_called from numbers"), ["f"]);
}

#[test]
fn results_take_their_columns_types_without_a_guess_or_a_cut() {
    let stack = with_target(
        "create type mood as enum ('glad'); create table things (id int primary key, mood mood, day date, cents int,
             tags varchar(2)[], doc jsonb, wait interval, at timestamp)",
        "table = 'things'\noptions = { timezone = 'Asia/Tokyo', decimal = ',' }\n\
         fields = { word = {}, when = {}, price = { type = 'numeric(5,2)' }, seen = { type = 'timestamptz' } }\n[columns]\n\
         mood.sql = 'lower(word)'\nday.sql = 'substr(\"when\", 4)'\ncents.sql = 'price * 100'\n\
         tags.sql = 'array[left(word, price::int)]'\ndoc.sql = 'to_jsonb(price)'\n\
         wait.sql = \"interval '1 day' * price\"\nat.sql = 'seen'\n",
    );
    let file = "id;word;when;price;seen\n1;GLAD;on 2026-03-04;1,499;2026-01-01 00:00Z\n2;sad;;1;\n3;glad;on 03/04/2026;1;\n4;glad;;3;\n5;;on ;;\n";
    let import = stack.load("target=t", file);
    assert_eq!(
        faults(&stack, &import),
        ["2 invalid_value mood", "3 invalid_value day", "4 invalid_value tags"]
    );
    assert_eq!(
        stack.rows("table things order by id"),
        [
            "1|glad|2026-03-04|150|{GL}|1.50|1 day 12:00:00|2026-01-01 09:00:00",
            "5|NULL|NULL|NULL|{NULL}|NULL|NULL|NULL"
        ]
    );
}

#[test]
fn a_file_with_none_of_an_expressions_fields_leaves_the_stored_value() {
    let stack = with_target(
        &format!(
            "{RATES} alter table rates alter each set default 7; insert into rates values (1, 1, 'OLD')"
        ),
        &format!(
            "{RATE_FIELDS}columns.each.sql = 'total / units'\ncolumns.code.sql = \"coalesce(label, 'new')\""
        ),
    );
    assert_counts(&stack.load("target=t", "id\n1\n2\n"), &[("unchanged", 1), ("inserted", 1)]);
    assert_counts(&stack.load("target=t&blank=keep", "id,label,total\n1,,\n"), &[("unchanged", 1)]);
    assert_eq!(stack.rows(ALL_RATES), ["1|1.00|OLD|NULL", "2|7.00|new|NULL"]);
    assert_counts(&stack.load("target=t&map.label=Tag", "id,Tag,total\n1,x,\n"), &[("updated", 1)]);
    assert_eq!(stack.rows(ALL_RATES)[0], "1|NULL|x|NULL");
}

#[test]
fn a_child_sees_its_own_fields_and_its_parents_and_may_feed_a_lookup() {
    let stack = with_target(
        "create table orders (id int primary key); create table units (id int primary key, name text); insert into units values (5, 'kg');
         create table lines (order_id int references orders, total numeric, unit_id int)",
        "table = 'orders'\nfields.rate.type = 'numeric'\nlookups.unit = { table = 'units', match = 'name', value = 'id' }\n\
         [children.lines]\ntable = 'lines'\nfields = { price = { type = 'numeric' }, unit = {} }\n\
         columns = { total = { sql = 'price / rate' }, unit_id = { sql = 'lower(unit)', lookup = 'unit' } }",
    );
    let file = r#"[{"id": 1, "rate": 0, "lines": [{"price": 1}]}, {"id": 2, "lines": []},
        {"id": 3, "rate": 2, "lines": [{"price": 4, "unit": "KG"}, {"price": 6}]}]"#;
    assert_eq!(faults(&stack, &stack.load("target=t", file)), ["1 invalid_value lines[0].total"]);
    assert_eq!(
        stack.rows("select order_id, total::int, unit_id from lines order by 2"),
        ["3|2|5", "3|3|NULL"]
    );
}

#[test]
fn an_expression_reads_as_the_targets_role_and_cannot_write() {
    let stack = Stack::start(RATES);
    let role = &stack.rows("select 'reader_' || current_database()")[0];
    stack.sql(&format!(
        "create role {role}; grant all on rates to {role}; create table audit (what text); grant all on audit to {role};
         create function noted(what text) returns text language plpgsql as
             $$ begin if what = 'write' then insert into audit values (what); end if; return current_user; end $$"
    ));
    stack
        .target("t", &format!("name = 't'\nrole = '{role}'\n{RATE_FIELDS}columns.note.sql = 'noted(label)'"));
    assert_eq!(
        faults(&stack, &stack.load("target=t", "id,label\n1,write\n2,read\n")),
        ["1 invalid_value note"]
    );
    assert_eq!((stack.rows("select note from rates"), stack.count("audit")), (vec![role.clone()], 0));
    stack.sql(&format!("drop owned by {role}; drop role {role}"));
}

#[test]
fn a_filtered_record_is_as_if_it_were_not_in_the_file() {
    let stack = with_target(
        &format!("{RATES} insert into rates (id) values (1), (2), (3)"),
        &format!("{RATE_FIELDS}filter = \"10 / units > 0 and 'total' <> ''\""),
    );
    let header = "id,note,total,units\n";
    // It supersedes nothing, a mirror keeps no row for it, and its other fields do not matter.
    let file = format!("{header}1,kept,,1\n1,later,,-1\n2,,,\nx,,ten,-1\n3,,,0\n4,,,many\n");
    let import = stack.load("target=t&mode=mirror&chunk_records=2", &file);
    assert_counts(&import, &[("updated", 1), ("skipped", 3), ("superseded", 0), ("rejected", 2)]);
    assert_eq!(faults(&stack, &import), ["5 invalid_value -", "6 invalid_value units"]);
    assert_rows(&import, "rates", [0, 1, 1]);
    assert_eq!(stack.rows("select id, note from rates order by id"), ["1|kept", "3|NULL"]);
    assert_failed(&stack.load("target=t&max_rejects=50%25", &file), &["max_rejects"]);
    assert_failed(&stack.load("target=t&mode=mirror", format!("{header}1,,,-1\n")), &["no record"]);
    assert_counts(&stack.load("target=t", format!("{header}1,,,-1\n")), &[("skipped", 1)]);
    assert_eq!(
        faults(&stack, &stack.load("target=t", format!("{header}1,,,1\n1,a,b,-1,1\n"))),
        ["2 field_count -"]
    );
}

#[test]
fn a_computed_key_is_never_made_from_a_field_that_could_not_be_read() {
    let stack = with_target(
        &format!("{RATES} insert into rates (id) values (0), (1)"),
        &format!("{RATE_FIELDS}columns.id.sql = 'nullif(coalesce(units, 0), 9)'"),
    );
    let import = stack.load("target=t", "units,each\n,1\nnone,2\n9,3\n1,4\n1,bad\n");
    assert_eq!(faults(&stack, &import), ["2 invalid_value units", "3 null_key id", "5 invalid_value each"]);
    assert_counts(&import, &[("updated", 1), ("superseded", 1), ("rejected", 3)]);
    assert_failed(&stack.load("target=t&mode=mirror", "units\n1\nnone\n"), &["line 3", "no readable key"]);
}

#[test]
fn a_child_takes_a_field_of_the_target_from_its_own_row_first() {
    let schema = "create table orders (id int primary key); create table lines (order_id int references orders, sku text, total int)";
    let target = "table = 'orders'\ngroup_by = ['id']\nfields.price.type = 'int'\n\
                  children.lines = { table = 'lines', columns.total.sql = 'price * 2' }";
    let stack = with_target(schema, target);
    assert_counts(&stack.load("target=t", "id,sku,price\n1,a,10\n1,b,20\n2,,5\n"), &[("inserted", 2)]);
    stack.target("t", &format!("name = 't'\n{}", target.replace("group_by = ['id']\n", "")));
    let file = r#"{"id": 3, "price": 1, "lines": [{"sku": "c"}, {"sku": "d", "price": 2}]}"#;
    assert_counts(&stack.load("target=t", file), &[("inserted", 1)]);
    assert_eq!(stack.rows("table lines order by sku"), ["1|a|20", "1|b|40", "3|c|2", "3|d|4"]);
}

#[test]
fn a_misspelt_field_of_the_filter_rejects_its_record() {
    let stack = with_target(RATES, &format!("{RATE_FIELDS}filter = 'units > 0'"));
    let import = stack.load(
        "target=t",
        r#"[{"id": 1, "unit": 1}, {"id": 2, "units": 0, "odd": 1}, {"id": 3, "units": 1}]"#,
    );
    assert_counts(&import, &[("inserted", 1), ("skipped", 1), ("rejected", 1)]);
    assert_eq!(faults(&stack, &import), ["1 unknown_field unit"]);
}

const PRICES: &str = "create table prices (sku text primary key, price numeric, day date)";
const ALL_PRICES: &str = "table prices order by sku";

#[test]
fn a_filtered_record_does_not_decide_how_the_others_are_read() {
    let stack = with_target(PRICES, "table = 'prices'\nfields.kind = {}\nfilter = \"kind <> 'test'\"");
    let skipped = "t,test,\"1,5\",12/31/1999\nu,test,\"2,5\",12/31/1999\n";
    let file = format!("sku,kind,price,day\n{skipped}a,real,1.299,25/03/2026\nb,real,2.450,01/04/2026\n");
    assert_counts(&stack.load("target=t", file), &[("inserted", 2), ("skipped", 2)]);
    assert_eq!(stack.rows(ALL_PRICES), ["a|1.299|2026-03-25", "b|2.450|2026-04-01"]);

    let only_doubt_is_skipped = r#"{"sku": "t", "kind": "test", "day": "01/02/2026"}
                                   {"sku": "a", "kind": "real", "day": "2026-03-25"}"#;
    assert_counts(&stack.load("target=t", only_doubt_is_skipped), &[("unchanged", 1), ("skipped", 1)]);
    let only_proof_is_skipped = "sku,kind,day\nt,test,31/12/1999\na,real,01/04/2026\n";
    assert_failed(&stack.load("target=t", only_proof_is_skipped), &["line 3", "date_order"]);

    // Past the first records, a comma would disprove the point that was presumed.
    let first: String = (0..1000).map(|n| format!("{n},real,1,\n")).collect();
    let file = format!("sku,kind,price,day\n{first}{skipped}c,real,1.299,\n");
    assert_counts(&stack.load("target=t", file), &[("inserted", 1001), ("skipped", 2)]);
}

#[test]
fn the_filters_own_fields_show_how_a_file_is_read_in_any_record() {
    let stack = with_target(
        PRICES,
        "table = 'prices'\nfields = { day.type = 'date', price.type = 'numeric' }\n\
         filter = \"day >= '2026-03-01' and price > 2\"",
    );
    let file = "sku,price,day\nold,3,25/01/2026\nnew,3,01/04/2026\n";
    assert_counts(&stack.load("target=t", file), &[("inserted", 1), ("skipped", 1)]);
    // Only one reading of its date would skip this record, so its price counts.
    let file = "sku,price,day\na,\"2,5\",02/04/2026\nb,3.500,25/04/2026\n";
    assert_counts(&stack.load("target=t", file), &[("inserted", 2)]);
    assert_eq!(stack.rows(ALL_PRICES), ["a|2.5|2026-04-02", "b|3500|2026-04-25", "new|3|2026-04-01"]);

    // Read with a comma, the record on line 1002 would not be skipped.
    let first: String = (0..1000).map(|n| format!("{n},3,2026-04-01\n")).collect();
    let file = format!("sku,price,day\n{first}c,1.500,2026-04-01\nd,\"2,5\",2026-04-01\n");
    assert_failed(&stack.load("target=t", file), &["line 1002", "decimal"]);
}

#[test]
fn a_field_that_fills_a_parents_column_has_the_parents_value_in_each_child() {
    let stack = with_target(
        "create table orders (id serial primary key, no text not null unique, rate numeric);
         create table lines (order_id int references orders, sku text, amount numeric, primary key (order_id, sku))",
        "table = 'orders'\ngroup_by = ['no']\nfields = { rate.type = 'numeric', off.type = 'numeric' }\n\
         [children.lines]\ntable = 'lines'\nfields.price.type = 'numeric'\n\
         columns.amount.sql = 'price * rate - coalesce(off, 0)'",
    );
    let file = "no,rate,sku,price,off\n1,2,x,3,1\n1,,y,5,\n";
    assert_counts(&stack.load("target=t", file), &[("inserted", 1)]);
    assert_eq!(stack.rows("select sku, amount from lines order by 1"), ["x|5", "y|10"]);
}

#[test]
fn a_filter_that_keeps_timing_out_fails_the_import() {
    let stack = Stack::migrated(PRICES);
    stack.serve(ALL_ROLES, &[("LONGSHORE_WORKER_TIMEOUT", "2s")]);
    stack.target(
        "t",
        "name = 't'\ntable = 'prices'\nfields.wait.type = 'int'\nfilter = 'pg_sleep(wait) is not null'",
    );
    assert_failed(&stack.load("target=t", "sku,price,wait\na,1.50,60\n"), &["statement timeout"]);
}
