//! How a field becomes a value, in real columns.

use longshore_tests::{Stack, assert_counts};

use crate::scene::{assert_refused, assert_rows, faults, with_target};

const SCHEMA: &str = "
    create type state as enum ('active', 'gone');
    create domain positive as int check (value > 0);
    create table brands (id serial primary key, name varchar(5) not null unique);
    insert into brands (name) values ('none'), ('Acme');
    create table items (id serial primary key, sku text not null unique, note varchar(5), state state, pack positive,
        sold boolean, since date, days date[], sizes numeric(4,1)[], cost money, brand_id int references brands);
    create table item_brands (item_id int references items, brand_id int references brands, primary key (item_id, brand_id))";

const BRAND: &str = "lookups.brand = { table = 'brands', match = 'name', value = 'id', ignore_case = true }";

#[test]
fn the_targets_own_values_fill_every_type_whatever_the_files_conventions() {
    let target = format!(
        "table = 'items'
        {BRAND}
        options = {{ trim = true, currency = '€', decimal = ',', date_order = 'mdy' }}
        [columns]
        note = {{ default = '', blank = 'keep' }}
        state = {{ values = {{ A = 'active', X = '' }}, default = 'gone' }}
        pack = {{ values = {{ dozen = 12 }} }}
        sold = {{ default = true, values = {{ nein = false }} }}
        since = {{ default = 2020-02-03 }}
        days = {{ split = '|', default = [2020-02-03] }}
        sizes = {{ split = '|', default = [], values = {{ all = '1.5|2.5' }} }}
        brand_id = {{ from = 'brand', lookup = 'brand', default = 'none', values = {{ ac = 'Acme' }} }}"
    );
    let stack = with_target(SCHEMA, &target);
    let items = "select sku, note, state, pack, sold, since, days, sizes, cost::numeric, brand_id from items order by 1";
    let file = "sku;note;state;pack;sold;days;sizes;cost;brand\n\
                 a ; hi ;A;dozen;nein;3/4/2024| 2024-05-06;1,25|2|;(1.200,50 €);ac\nb;;X;;;;all;;\nc;;Q;;;;;;\nd;;;;;;1|x;;\n";
    let import = stack.load("target=t", file);
    assert_eq!(faults(&stack, &import), ["3 invalid_value state", "4 invalid_value sizes"]);
    assert_eq!(
        stack.rows(items),
        [
            "a|hi|active|12|f|2020-02-03|{2024-03-04,2024-05-06}|{1.3,2.0}|-1200.50|2",
            "b||gone|NULL|t|2020-02-03|{2020-02-03}|{1.5,2.5}|NULL|1"
        ]
    );
    assert_counts(&stack.load("target=t", file), &[("unchanged", 2), ("rejected", 2)]);

    // A blank takes the default in a stored row too, unless it is kept. An absent field never does.
    assert_counts(&stack.load("target=t", r#"{"sku":"a","note":"","sizes":""}"#), &[("updated", 1)]);
    assert_eq!(stack.rows(items)[0], "a|hi|active|12|f|2020-02-03|{2024-03-04,2024-05-06}|{}|-1200.50|2");
}

#[test]
fn pieces_are_children_from_a_cell_or_from_json() {
    let children = "children.brands = { table = 'item_brands', split = ';', columns.brand_id = { from = '.', lookup = 'brand' } }";
    let stack = with_target(SCHEMA, &format!("table = 'items'\n{BRAND}\n{children}"));
    let links = "select sku, b.brand_id from item_brands b join items on id = item_id order by 1, 2";
    let import = stack.load("target=t", "sku,Brands\na,Acme; ACME;none\nb,none\nc,Acme;nobody\n");
    assert_counts(&import, &[("inserted", 2), ("rejected", 1)]);
    assert_eq!(stack.rejects(&import)[0]["column"], "brands[1]");
    assert_eq!(stack.rows(links), ["a|1", "a|2", "b|1"]);

    let file = "{\"sku\":\"a\",\"brands\":\"\"}\n{\"sku\":\"b\",\"brands\":[\"Acme\"]}\n";
    assert_rows(&stack.load("target=t&blank=keep", file), "item_brands", [1, 0, 1]);
    assert_eq!(stack.rows(links), ["a|1", "a|2", "b|2"]);
    assert_rows(&stack.load("target=t", file), "item_brands", [0, 0, 2]);
    assert_eq!(stack.rows(links), ["b|2"]);
}

#[test]
fn a_rule_that_cannot_work_is_refused_with_its_line() {
    let stack = Stack::start(SCHEMA);
    let child = |rest: &str| format!("children.b = {{ table = 'item_brands', {rest} }}");
    let piece = "columns.brand_id.from = '.'";
    for (rule, word) in [
        ("columns.pack.default = ''", "whole number"),
        ("columns.pack.default = 0", "positive"),
        ("columns.note.default = 'too long'", "5 characters"),
        ("columns.since.default = '03/04/2024'", "2024-03-25"),
        ("columns.state.values = { A = 'activ' }", "activ"),
        ("columns.sold.values = { ja = 'jawohl' }", "boolean"),
        ("columns.sold.values = { ' ja' = true }", "trimmed"),
        ("columns.sizes = { split = ';', default = '1;1000' }", "numeric(4,1)"),
        (
            "columns.brand_id = { lookup = 'by_id', default = 'none' }\nlookups.by_id = { table = 'brands', match = 'id', value = 'id' }",
            "whole number",
        ),
        ("columns.note.from = ['']", "empty name"),
        ("fields.x.from = ''", "empty name"),
        ("columns.sizes.split = ''", "split"),
        ("columns.note.split = ';'", "array"),
        ("columns.brand_id = { lookup = 'brand', split = ';' }", "children"),
        (&child("split = ';'"), "from = \".\""),
        (&child(&format!("split = '', {piece}")), "split"),
        (&child(&format!("split = ';', group_by = ['x'], {piece}")), "group_by"),
        (&child(&format!("split = ';', fields.x = {{}}, {piece}")), "\"x\""),
        ("options.currency = '1'", "symbol"),
    ] {
        assert_refused(&stack, &format!("table = 'items'\n{BRAND}\n{rule}"), &["ine 4", word]);
    }
    stack.target("t", "name = 't'\ntable = 'items'\ncolumns.note.from = ''");
}
