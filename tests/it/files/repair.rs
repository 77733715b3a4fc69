//! Downloading the rejects as CSV or NDJSON, fixing them, and importing that file.

use longshore_tests::{Import, Response, Stack, assert_counts, in_repository};

const ORDERS: &str = "create table orders (id integer primary key, note text, total numeric, placed date)";

fn download(stack: &Stack, import: &Import, format: &str) -> String {
    let id = import["id"].as_str().unwrap();
    stack.get(&format!("/v1/imports/{id}/rejects?format={format}")).assert_status(200).text()
}

#[test]
fn fixed_rejects_land_as_the_original_meant_them() {
    let stack = Stack::start(ORDERS);
    let file = "id;note;total;placed\n1;a;7,25;25.03.2024\nx2;=1+1;1.500;03.04.2024\nx3;\"\";-1;\n";
    let import = stack.load("table=orders&chunk_records=2", file);
    assert_eq!([&import["options"]["decimal"], &import["options"]["date_order"]], [",", "dmy"]);

    let id = import["id"].as_str().unwrap();
    let response = stack.get(&format!("/v1/imports/{id}/rejects?format=csv")).assert_status(200);
    assert_eq!(response.header("content-type"), "text/csv; charset=utf-8");
    let sheet = stack.cli(&["rejects", id, "--format", "csv"]).assert_code(0).text();
    assert!(sheet.starts_with("\u{feff}id;note;total;placed;_line;_error\r\nx2;'=1+1;"), "{sheet}");

    assert_counts(&stack.load("table=orders", sheet.replace("\nx", "\n")), &[("inserted", 2)]);
    let rows =
        stack.rows("select quote_nullable(note), total, quote_nullable(placed) from orders order by id");
    assert_eq!(rows, ["'a'|7.25|'2024-03-25'", "'=1+1'|1500|'2024-04-03'", "''|-1|NULL"]);
    stack.get(&format!("/v1/imports/{id}/rejects?format=xml")).assert_problem(400, &["ndjson, csv or zip"]);
}

#[test]
fn a_field_that_a_json_record_lacked_keeps_its_stored_value() {
    let stack = Stack::start(&format!("{ORDERS}; insert into orders values (2, 'kept'), (3, 'lost')"));
    let file = "{\"id\":1}\n{\"id\":2,\"total\":\"lots\"}\n{\"id\":3,\"total\":\"lots\",\"note\":null}\n";
    let import = stack.load("table=orders&chunk_records=2", file);
    let sheet =
        stack.get(&format!("/v1/imports/{}/rejects?format=csv", import["id"].as_str().unwrap())).text();
    assert_counts(&stack.load("table=orders", sheet.replace("lots", "5")), &[("updated", 2)]);
    let rows = stack.rows("select quote_nullable(note), total from orders where id > 1 order by id");
    assert_eq!(rows, ["'kept'|5", "NULL|5"]);
}

#[test]
fn a_mirrors_rejects_keep_their_places_and_delete_nothing() {
    let stack = Stack::start(
        "create table steps (site text, position integer, minutes integer, primary key (site, position))",
    );
    let target = "table = 'steps'\nparams = ['site']\noptions.mode = 'mirror'\n\
                  columns.site = { param = 'site' }\ncolumns.position = { ordinal = true }";
    stack.target("steps", &format!("name = 'steps'\n{target}"));
    for format in ["csv", "ndjson"] {
        let query = format!("target=steps&param.site={format}");
        let first = stack.load(&query, "minutes\n5\nslow\nlong\n");
        let second = stack.load(&query, download(&stack, &first, format).replace("slow", "60"));
        assert_counts(&second, &[("inserted", 1), ("rejected", 1)]);

        let fixed = download(&stack, &second, format).replace("long", "40");
        let trial = stack.load(&format!("{query}&dry_run=true"), fixed);
        let start = format!("/v1/imports/{}/retry?dry_run=&mode=mirror", trial["id"].as_str().unwrap());
        let started = Response::to(stack.request("POST", &start)).assert_status(202).json();
        for import in [trial, stack.wait(started["id"].as_str().unwrap())] {
            assert_counts(&import, &[("inserted", 1)]);
            assert_eq!(
                [&import["options"]["mode"], &import["warnings"][0]["code"]],
                ["upsert", "rejects_not_mirrored"]
            );
        }
        let rows =
            stack.rows(&format!("select position, minutes from steps where site = '{format}' order by 1"));
        assert_eq!(rows, ["1|5", "2|60", "3|40"]);
    }
}

#[test]
fn options_for_the_originals_shape_do_not_apply_to_its_rejects() {
    let stack = Stack::start("create table parts (id integer primary key, name text, qty integer)");
    let workbook = std::fs::read(in_repository("shared/records/tests/workbooks/report.xlsx")).unwrap();
    for (options, file, wrong, row) in [
        (
            "encoding=windows-1252&delimiter=tab&header_row=2&format=csv",
            &b"Parts\nid\tname\tqty\n4\tZo\xeb\tmany\n"[..],
            "many",
            "Zoë|9",
        ),
        ("format=json", br#"[{"id": 4, "name": "nut", "qty": "many"}]"#, "many", "nut|9"),
        ("format=xlsx&sheet=Parts&header_row=3", &workbook, "#DIV/0!", "washer|9"),
    ] {
        let query = format!("table=parts&{options}");
        let import = stack.load(&query, file);
        for format in ["csv", "ndjson"] {
            stack.sql("delete from parts");
            let fixed = stack.load(&query, download(&stack, &import, format).replace(wrong, "9"));
            assert_eq!(stack.rows("select name, qty from parts"), [row], "{fixed}");
        }
    }
}

#[test]
fn the_commands_advice_works_for_nested_json_with_no_server() {
    let stack = Stack::migrated(
        "create table orders (id integer primary key, message text);
         create table lines (order_id integer references orders, qty integer)",
    );
    let target = "name = 'orders'\ntable = 'orders'\noptions.unknown_columns = 'ignore'\nchildren.lines.table = 'lines'";
    stack.file("orders.toml", target);
    stack.cli(&["target", "apply", "orders.toml"]).assert_code(0);
    stack.file("orders.json", r#"[{"id": 1}, {"id": 2, "lines": [{"qty": 1}, {"qty": "many"}]}]"#);
    let import = |args: &[&str]| stack.cli(&[&["import", "--target", "orders"], args].concat());
    let tried = import(&["orders.json", "--dry-run"]).assert_code(3).stdout;
    assert!(tried.contains("import all of it again") && !tried.contains("--format"), "{tried}");

    let summary = import(&["orders.json"]).assert_code(3).stdout;
    let (command, file) = summary.rsplit_once("longshore ").unwrap().1.trim().split_once(" > ").unwrap();
    let rejects = stack.cli(&command.split(' ').collect::<Vec<_>>()).assert_code(0).stdout;
    stack.file(file, rejects.replace("many", "2"));
    import(&[file]).assert_code(0);
    let rows = stack
        .rows("select id, quote_nullable(message), qty from orders join lines on order_id = id order by qty");
    assert_eq!(rows, ["2|NULL|1", "2|NULL|2"]);
}

#[test]
fn the_command_does_not_advise_a_second_import_where_once_forbids_it() {
    let stack = Stack::start("create table notes (id integer primary key, owner text, import uuid)");
    let columns = "columns.owner = { param = 'owner' }\ncolumns.import = { import_id = true }";
    stack.target(
        "notes",
        &format!("name = 'notes'\ntable = 'notes'\nparams = ['owner']\nonce = ['owner']\n{columns}"),
    );
    stack.file("notes.csv", "id\n1\nx\n");
    let summary =
        stack.cli(&["import", "notes.csv", "--target", "notes", "--param", "owner=a"]).assert_code(3).stdout;
    assert!(summary.contains("run longshore undo") && summary.contains("whole file"), "{summary}");
}
