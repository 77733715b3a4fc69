//! Takes the manual's picture, of a real import under way.

use std::fmt::Write;

use longshore_tests::{Stack, in_repository, until};
use serde_json::json;

use crate::as_admin;

fn orders(count: u32) -> String {
    (1..=count).fold(String::new(), |mut file, number| {
        let sku = if number % 700 == 0 && number < 20_000 { "TEA-9" } else { "TEA-1" };
        let day = if number == 4711 { "2026-02-30" } else { "2026-03-02" };
        let quantity = if [1207, 3350, 9814].contains(&number) { 0 } else { 1 + number % 7 };
        let line = |sku| json!({"sku": sku, "quantity": quantity, "unit_price": 4.5});
        let order = json!({
            "number": format!("A-{number}"), "customer": format!("buyer{}@example.com", number % 900),
            "placed_on": day, "lines": [line(sku), line("MUG-1")],
        });
        writeln!(file, "{order}").unwrap();
        file
    })
}

#[test]
#[ignore = "it rewrites docs/dashboard.png"]
fn screenshot() {
    let stack = Stack::start(include_str!("../../examples/orders/schema.sql"));
    stack.target("orders", include_str!("../../examples/orders/orders.toml"));
    stack.load("target=orders", orders(9_000));
    let page = as_admin(&stack, "/");
    page.devtools("Emulation.setScrollbarsHidden", json!({"hidden": true}));
    page.resize(1240, 808);
    let id = stack.submit("target=orders&filename=orders-march.ndjson&chunk_records=1500", orders(120_000));
    page.eval(&format!("location.hash = '/imports/{id}'"));
    page.see("[aria-current=step]", "Committing");
    until("half is committed", || {
        page.eval("document.querySelector('[aria-current=step] [role=progressbar]').ariaValueNow > 50")
            == true
    });
    page.see(".pace", "about");
    page.see_count(".cause", 3);
    std::fs::write(in_repository("docs/dashboard.png"), page.screenshot()).unwrap();
}
