//! An empty file with a target's fields.

use longshore_tests::{Stack, assert_counts};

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
}
