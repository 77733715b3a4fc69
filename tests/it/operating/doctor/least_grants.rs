//! The grants in docs/security.md, taken from the page itself, are enough for each feature.

use longshore_tests::{Import, Response, assert_counts, repository_file};

use super::site::{Site, documented};

const MORE: &str = "
    create table visits (id bigserial primary key, product_id int references products, n int check (n > 0), tags int[]);
    create function after_import(uuid, jsonb) returns void language sql as '';
    alter table products add check (name <> '')";

fn shop() -> Site {
    let site = Site::least(&(repository_file("examples/orders/schema.sql") + MORE));
    grant(&site, "Every import");
    site
}

/// Runs the paragraph of the page's SQL whose comment starts with these words.
fn grant(site: &Site, comment: &str) {
    let block = documented("sql", "-- Every import");
    let mut paragraphs = block.split("\n\n");
    site.run(paragraphs.find(|text| text.starts_with(&format!("-- {comment}"))).expect("the page has it"));
}

fn id(import: &Import) -> &str {
    import["id"].as_str().unwrap()
}

#[test]
fn flat_files_land_and_rejects_come_back() {
    let site = shop();
    site.start("ingest,consumer,coordinator");

    // It can read neither this table nor the one that it refers to.
    grant(&site, "mode=append");
    let visits = "product_id,n,tags\n1,1,{1}\n99,1,{}\n1,0,{}\n1,1,{x}\n2,2,{}\n";
    let import = site.load("table=visits&mode=append", visits);
    assert_counts(&import, &[("inserted", 2), ("rejected", 3)]);
    assert_eq!(site.rejected_lines(&import), [3, 4, 5]);

    grant(&site, "mode=insert");
    let import = site.load("table=products&mode=insert&ordered=false", "sku,name\nMUG-1,x\nA,a\nB,\"\"\n");
    assert_counts(&import, &[("inserted", 1), ("skipped", 1), ("rejected", 1)]);

    grant(&site, "mode=upsert");
    let orders = "number,customer_id,placed_on\nA,1,2026-01-01\nB,99,2026-01-01\nC,1,2026-01-01\n";
    assert_counts(&site.load("table=orders", orders), &[("inserted", 2), ("rejected", 1)]);
    let import = site.load("table=orders&commit=atomic&returning=id", orders.replace("C,1", "C,2"));
    assert_counts(&import, &[("updated", 1), ("unchanged", 1), ("rejected", 1)]);

    grant(&site, "A file that brings its own ids");
    assert_counts(
        &site.load("table=orders", "id,number,customer_id,placed_on\n70,D,1,2026-01-01\n"),
        &[("inserted", 1)],
    );

    grant(&site, "mode=mirror");
    assert_counts(
        &site.load("table=orders&mode=mirror", orders),
        &[("updated", 1), ("unchanged", 1), ("rejected", 1)],
    );
    assert_eq!(site.rows("select number from orders order by 1"), ["A", "C"]);

    let mut gate = site.gate("orders", "true");
    let blocked = site.submit("table=orders", orders.replace("A,1", "E,1"));
    gate.until_reached();
    site.cli(&["cancel", &blocked]).assert_code(0);
    assert_eq!(site.wait(&blocked)["status"], "cancelled");

    for route in ["/v1/system", "/v1/imports?q=orders", "/v1/events", "/metrics"] {
        site.get(route).assert_status(200);
    }
    site.run("update longshore.imports set finished_at = now() - interval '1 year'");
    Response::to(site.request("POST", "/v1/purge")).assert_status(200);
    assert_eq!(site.count("longshore.imports") + site.count("longshore.staging_cache"), 0);
}

#[test]
fn nested_records_land_and_are_removed() {
    let site = shop();
    for feature in ["mode=upsert", "Children", "Lookups", "finalize", "Removing"] {
        grant(&site, feature);
    }
    site.start("ingest,consumer,coordinator");
    let target = repository_file("examples/orders/orders.toml");
    site.target("orders", &format!("finalize = 'after_import'\n{target}"));
    let file = repository_file("examples/orders/orders.ndjson").replace("cafe@", "new@");
    let first = site.load("target=orders", &file);
    assert_counts(&first, &[("inserted", 2)]);
    assert_counts(
        &site.load("target=orders", file.replace("MUG-1", "POT-1")),
        &[("updated", 1), ("unchanged", 1)],
    );
    site.cli(&["remove", id(&first)]).assert_code(0);
    assert_eq!([site.count("orders"), site.count("order_lines"), site.count("customers")], [0, 0, 3]);

    site.cli(&["token", "create", "acme", "--target", "orders"]).assert_code(0);
    assert!(!site.doctor().has("broken targets missing_grant"));
}

#[test]
fn nested_records_are_undone_and_their_journal_is_erased() {
    let site = shop();
    for feature in ["mode=upsert", "Children", "Lookups"] {
        grant(&site, feature);
    }
    site.start("ingest,consumer,coordinator");
    site.target("orders", &repository_file("examples/orders/orders.toml"));
    let import = site.load("target=orders", repository_file("examples/orders/orders.ndjson"));
    let ask =
        |method, route| Response::to(site.request(method, &format!("/v1/imports/{}/{route}", id(&import))));
    ask("POST", "undo")
        .assert_problem(422, &[&site.spell(r#"GRANT DELETE ON TABLE "public"."orders" TO $app;"#)]);

    grant(&site, "Undoing");
    assert_counts(&site.wait(id(&ask("POST", "undo").assert_status(202).json())), &[("updated", 2)]);
    assert_eq!([site.count("orders"), site.count("order_lines")], [0, 0]);
    ask("DELETE", "journal").assert_status(204);
}

#[test]
fn a_role_writes_and_is_cancelled() {
    let site = shop();
    grant(&site, "A target with a role");
    site.start("ingest,consumer,coordinator");
    site.target("p", &site.spell("name = 'p'\ntable = 'products'\nrole = '$role'"));
    assert_counts(&site.load("target=p", "sku,name\nMUG-1,Cup\nA,a\n"), &[("inserted", 1), ("updated", 1)]);
    let mut gate = site.gate("products", "true");
    let blocked = site.submit("target=p", "sku,name\nB,b\n");
    gate.until_reached();
    site.cli(&["cancel", &blocked]).assert_code(0);
    assert_eq!(site.wait(&blocked)["status"], "cancelled");
}

#[test]
fn a_command_with_no_server_creates_nothing() {
    let site = shop();
    grant(&site, "mode=insert");
    site.file("products.csv", "sku,name\nA,a\nB,\n");
    site.longshore(&["import", "products.csv", "--table", "products", "--mode", "insert"]).assert_code(3);
    site.longshore(&["migrate"]).assert_code(0);
    assert_eq!(site.count("products"), 4);
    let may_create = "select has_database_privilege('$app', '$database', 'CREATE, TEMPORARY'),
                             has_schema_privilege('$app', 'longshore', 'CREATE')";
    assert_eq!(site.rows(&site.spell(may_create)), ["f|f"]);
}

#[test]
fn a_table_that_an_upgrade_adds_is_open_at_once() {
    let site = shop();
    site.run("set role $owner; create table longshore.later (id int)");
    site.doctor().assert_ok("grants");
}
