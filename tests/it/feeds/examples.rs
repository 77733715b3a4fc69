//! The three jobs in `examples/`, and the snippets of the page that introduces them.

use longshore_tests::{Import, Stack, assert_counts, repository_file};

use crate::manual::Page;
use crate::scene::assert_rows;

struct Example {
    stack: Stack,
    folder: &'static str,
    query: String,
}

impl Example {
    fn start(folder: &'static str, target: &str, params: &str) -> Self {
        let stack = Stack::start(&repository_file(&format!("examples/{folder}/schema.sql")));
        stack.target(target, &repository_file(&format!("examples/{folder}/{target}.toml")));
        Self { stack, folder, query: format!("target={target}{params}") }
    }

    fn load(&self, file: &str) -> Import {
        self.stack.load(&self.query, repository_file(&format!("examples/{}/{file}.csv", self.folder)))
    }
}

#[test]
fn a_supplier_feed_spares_what_the_staff_wrote() {
    let supplier = Example::start("supplier", "products", "");
    assert_counts(&supplier.load("monday"), &[("inserted", 4)]);
    supplier.stack.sql(
        "update products set description = 'Braided' where sku = 'ROPE-12';
         update products set price = 999, revision = 3 where sku = 'WINCH-2'",
    );
    let tuesday = supplier.load("tuesday");
    assert_counts(&tuesday, &[("updated", 2), ("skipped", 1)]);
    assert_rows(&tuesday, "products", [0, 2, 1]);
    assert_eq!(
        supplier.stack.rows(
            "select sku, description, price, availability, tags, deleted_at is null from products order by id"
        ),
        [
            "WINCH-2|Two-speed winch|999.00|active|{deck,bronze}|t",
            "ROPE-12|Braided|5.10|active|{rope}|t",
            "FLARE-R|NULL|18.50|discontinued|{safety,dated}|t",
            "OAR-7|Ash oar|64.00|active|{}|f"
        ]
    );
    assert_rows(&supplier.load("tuesday"), "products", [0, 0, 0]);
    assert_counts(&supplier.load("monday"), &[("updated", 1), ("skipped", 3)]);
    assert_eq!(supplier.stack.count("products where deleted_at is null"), 4);
}

#[test]
fn contacts_go_into_a_frameworks_table() {
    let contacts = Example::start("contacts", "contacts", "&param.account_id=7");
    assert_counts(&contacts.load("fair"), &[("inserted", 2)]);
    assert_counts(&contacts.load("webinar"), &[("inserted", 1), ("updated", 1), ("unchanged", 1)]);
    assert_eq!(
        contacts.stack.rows(
            "select email, first_name, last_name, phone, source, owner, company_id, updated_at > created_at from contacts order by id"
        ),
        [
            "Buyer@example.com|Sample|Buyer|555-0100|trade fair|south|1|t",
            "skipper@example.org|Sample|Skipper||trade fair|north|NULL|f",
            "deckhand@example.net|Deckhand|||webinar|south|1|f"
        ]
    );
}

#[test]
fn overlapping_statements_keep_each_coffee_once() {
    let bank = Example::start("bank", "transactions", "&param.account=current");
    assert_counts(&bank.load("first"), &[("inserted", 3), ("skipped", 1)]);
    assert_counts(&bank.load("second"), &[("inserted", 2), ("unchanged", 2)]);
    assert_counts(&bank.load("first"), &[("unchanged", 3), ("skipped", 1)]);
    assert_eq!(bank.stack.rows("select count(*), max(nth), sum(amount) from transactions"), ["5|3|2377.30"]);
}

#[test]
fn every_snippet_applies() {
    let stack = Stack::start(
        "create table offices (id int primary key, city text, country text, deleted_at date);
         create table items (id serial primary key, code text unique, email text, state text, labels text[], source text,
             owner text, phone text, active bool, version int, day date, amount numeric, nth int, unique (day, amount, nth),
             office_id int, parent_id int, created_at timestamptz, updated_at timestamptz, deleted_at timestamptz);
         create unique index on items (lower(email));
         create table tags (id serial primary key, name text);
         create table item_tags (item_id int references items, tag_id int references tags)",
    );
    let page = Page::read("docs/how-do-i.md");
    assert!(page.blocks("toml").len() > 10);
    for snippet in page.blocks("toml") {
        stack.target("t", &format!("name = 't'\ntable = 'items'\n{snippet}"));
    }
}
