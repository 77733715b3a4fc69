//! An empty file with a target's fields.

use longshore_tests::{Response, Stack, assert_counts};
use serde_json::json;

use crate::scene::assert_refused;

#[test]
fn a_template_has_labels_for_names_and_imports_as_it_is() {
    let stack = Stack::start(
        "create table orders (id serial primary key, number text unique not null, shop text, total numeric, note text);
         create table tags (order_id integer references orders, tag text, primary key (order_id, tag))",
    );
    let target = "table = 'orders'\nkey = ['number']\ncolumns.shop.value = 'a'
        columns.number = { label = 'Order no.', description = 'Ours.' }\ncolumns.note = { from = 'memo', label = 'Remarks' }
        fields.cents = { type = 'integer', label = 'Total in cents' }\ncolumns.total.sql = 'cents / 100.0'
        children.tags = { table = 'tags', split = ';', columns.tag.from = '.' }";
    stack.target("t", &format!("name = 't'\n{target}"));
    let template =
        |format: &str| stack.get(&format!("/v1/targets/t/template?format={format}")).assert_status(200);
    assert_eq!(template("csv").text(), "\u{feff}Order no.,Remarks,Total in cents,tags\r\n");
    assert_counts(&stack.load("target=t", template("csv").text() + "007,hi,150,x;y\r\n"), &[("inserted", 1)]);
    assert_counts(&stack.load("target=t", "number,memo,cents,tags\n007,hi,150,x;y\n"), &[("unchanged", 1)]);
    assert_counts(&stack.load("target=t", template("xlsx").body), &[]);
    assert_eq!(
        stack.rows("select number, total::float, note, (select count(*) from tags) from orders"),
        ["007|1.5|hi|2"]
    );

    assert_refused(&stack, "table = 'orders'\ncolumns.note.label = 'Total'", &["label", "total"]);
    assert_refused(&stack, "table = 'orders'\ncolumns.shop = { value = 'a', label = 'Shop' }", &["label"]);
    assert_refused(
        &stack,
        "table = 'orders'\nignore = ['Notes']\ncolumns.note.label = 'Notes'",
        &["label", "Notes"],
    );
    let nested = "table = 'orders'\nkey = ['number']\nchildren.tags.table = 'tags'";
    assert_refused(
        &stack,
        &format!("{nested}\nchildren.tags.columns.tag.label = 'Note'"),
        &["label", "note"],
    );
    assert_refused(&stack, &format!("{nested}\ncolumns.note.label = 'Tag'"), &["label", "tag"]);
}

#[test]
fn it_is_laid_out_as_the_options_expect_or_refused() {
    let stack = Stack::start("create table people (handle text primary key, name text)");
    let template = |rest: &str, format: &str| {
        stack.target("t", &format!("name = 't'\ntable = 'people'\n{rest}"));
        stack.get(&format!("/v1/targets/t/template?format={format}"))
    };
    let filled = template("options = { delimiter = ';', header_row = 3 }", "csv").text() + "a;Ada\r\n";
    assert_counts(&stack.load("target=t", filled), &[("inserted", 1)]);
    for rest in ["options = { sheet = 'Data', header_row = 3 }", "columns.handle.label = '@handle'"] {
        let empty = template(rest, "xlsx").body;
        assert_eq!(stack.load("target=t", empty)["status"], "completed", "{rest}");
    }
    template("columns.handle.label = '@handle'", "csv").assert_problem(422, &["format=xlsx"]);
    template("options.footer_rows = 1", "xlsx").assert_problem(422, &["footer_rows"]);
    template("options.format = 'csv'", "xlsx").assert_problem(422, &["option format"]);

    let asked = json!({"target": "t", "options": {"map": {"name": "Full"}}});
    let ticket = Response::to(stack.request("POST", "/v1/tickets").json(&asked)).json();
    let get =
        |path| Response::to(stack.anonymous("GET", path).bearer_auth(ticket["token"].as_str().unwrap()));
    assert_eq!(get("/v1/targets/t/template").text(), "\u{feff}handle,Full\r\n");
    assert_eq!(get("/v1/targets/t").json()["templates"], json!(["csv"]));
}
