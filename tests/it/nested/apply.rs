//! What `target apply` refuses, and what it warns of.

use longshore_tests::Stack;

use super::example;

/// The orders example with one thing changed, and the line of that change.
fn changed(from: &str, to: &str) -> (String, String) {
    let target = example("orders/orders.toml");
    let line = target[..target.find(from).unwrap()].matches('\n').count() + 1;
    (target.replacen(from, to, 1), format!("Line {line}"))
}

#[test]
fn each_mistake_is_named_with_its_line_and_the_nearest_right_name() {
    let stack = Stack::start(&example("orders/schema.sql"));
    stack.sql("create function add_up(uuid, jsonb) returns void language sql as ''");
    let mut missed = Vec::new();
    for (from, to, words) in [
        ("table = \"order_lines\"", "table = 'order_line'", "\"order_lines\""),
        ("key = [\"product_id\"]", "key = ['prodcut_id']", "\"product_id\""),
        ("key = [\"number\"]", "key = ['placed_on']", "CREATE UNIQUE INDEX"),
        ("key = [\"number\"]", "finalize = 'addup'", "\"add_up\""),
        ("key = [\"number\"]", "once = ['shop']", "params"),
        ("key = [\"number\"]", "writable = ['numbr']", "\"number\""),
        ("columns.position", "columns.postion", "\"position\""),
        ("ordinal = true", "ordnal = true", "\"ordinal\""),
        ("ordinal = true", "ordinal = true, value = 1", "one source"),
        ("ordinal = true", "value = 'first'", "integer"),
        ("ordinal = true", "truncate_bytes = 5", "text"),
        ("lookup = \"product\"", "lookup = 'prodct'", "\"product\""),
        ("match = \"sku\"", "match = 'suk'", "\"sku\""),
        ("missing = \"create\"", "missing = 'craete'", "\"create\""),
        ("match = \"sku\"", "missing = 'create'\nmatch = 'sku'", "\"name\""),
        ("match = \"sku\"", "where.name.parm = 'x'\nmatch = 'sku'", "param"),
        ("ship_city = { from = \"/shipping/city\" }", "placed_on.lookup = 'product'", "date"),
        ("key = [\"product_id\"]", "parent.order_id = 'number'", "text"),
        ("columns.position = { ordinal = true }", "columns.order_id.from = 'order'", "parent"),
        ("columns.position = { ordinal = true }", "columns.ORDER_ID.from = 'order'", "parent"),
        ("[lookups.customer]", "[children.more]\ntable = 'order_lines'\n[lookups.customer]", "lines"),
        ("[lookups.customer]", "[children.more]\ntable = 'products'\n[lookups.customer]", "no foreign key"),
    ] {
        let (target, line) = changed(from, to);
        let answer = stack.put_target("orders", &target);
        let detail = answer.json()["detail"].as_str().unwrap_or_default().to_owned();
        let is_placed = [",", ":"].iter().any(|mark| detail.starts_with(&format!("{line}{mark}")));
        if answer.status != 422 || !is_placed || !detail.contains(words) {
            missed.push(format!("{to} on {line}: {} {detail}", answer.status));
        }
    }
    assert!(missed.is_empty(), "{missed:#?}");
}

#[test]
fn all_mistakes_are_listed_at_once() {
    let stack = Stack::start(&example("orders/schema.sql"));
    let (target, line) = changed("match = \"sku\"", "match = 'suk'");
    stack.file("orders.toml", target.replace("ship_city", "shipcty"));
    let text = stack.cli(&["target", "apply", "orders.toml"]).assert_code(1).stderr;
    assert!(text.contains(&line) && text.contains("ship_city"), "{text}");
}

#[test]
fn a_missing_index_draws_a_warning_whose_sql_cures_it() {
    let stack = Stack::start(&example("orders/schema.sql"));
    stack.sql(
        "alter table order_lines drop constraint order_lines_order_id_product_id_key;
         create index on order_lines (product_id, order_id);
         create index on order_lines (order_id) where quantity > 100;
         drop index customers_lower_idx; create index on customers (email);
         alter table products drop constraint products_sku_key, alter sku type varchar(20)",
    );
    stack.file("orders.toml", example("orders/orders.toml"));
    let apply = || stack.cli(&["target", "apply", "orders.toml"]).assert_code(0).stderr;
    let warnings = apply();
    let cures: Vec<_> = warnings.lines().filter_map(|line| Some(line.split_once("Run: ")?.1)).collect();
    assert_eq!(cures.len(), 3, "{warnings}");
    stack.sql(&cures.concat());
    assert_eq!(apply(), "");
}

#[test]
fn a_param_that_leaves_its_column_open_draws_a_warning() {
    let stack = Stack::start("create table docs (id integer primary key, owner integer)");
    let stored = stack.put_target("t", "name = 't'\ntable = 'docs'\nparams = ['owner']").assert_status(201);
    assert_eq!(stored.json()["warnings"][0]["code"], "unscoped_param");
}
