//! Files that are held, previewed, and then imported by their id.

use longshore_tests::{Response, Stack, assert_counts, until, workbook};
use serde_json::{Value, json};

use super::clients::{Client, FILE, id_of, start};

fn hold(stack: &Stack, file: impl AsRef<[u8]>) -> String {
    id_of(
        Response::to(stack.request("POST", "/v1/uploads?filename=a.csv").body(file.as_ref().to_vec()))
            .assert_status(201),
    )
}

fn preview(stack: &Stack, upload: &str, query: &str) -> Value {
    stack.get(&format!("/v1/uploads/{upload}/preview?{query}")).assert_status(200).json()
}

fn each(list: &Value, name: &str) -> Value {
    list.as_array().unwrap().iter().map(|item| item[name].clone()).collect()
}

#[test]
fn a_preview_shows_the_reading_and_suggests_a_mapping_which_comes_back_with_its_header() {
    let stack = Stack::start(
        "create table people (id integer primary key, email text not null, born date, note text)",
    );
    let upload =
        hold(&stack, b"Report\nID;E-Mail Address;Birthday;Shoe\n1;zo\xeb@x;25.03.1990;38\nx;b@x;;\n");
    assert_eq!(preview(&stack, &upload, "table=people")["error"]["code"], "invalid_encoding");

    let query = "table=people&encoding=windows-1252";
    let plain = preview(&stack, &upload, query);
    assert_eq!(each(&plain["fields"], "use"), json!(["mapped", "unknown", "unknown", "unknown"]));
    assert_eq!(plain["suggested"], json!({"map.email": "E-Mail Address", "map.born": "Birthday"}));
    assert_eq!(each(&plain["columns"], "required"), json!([true, true, false, false]));
    assert_eq!((&plain["options"]["header_row"], &plain["keys"]), (&json!(2), &json!([["id"]])));

    let query = format!("{query}&map.email=E-Mail Address&map.born=Birthday&drop.Shoe=true");
    let mapped = preview(&stack, &upload, &query);
    assert_eq!((&mapped["error"], &mapped["options"]["date_order"]), (&Value::Null, &json!("dmy")));
    assert_eq!(
        mapped["rows"][0],
        json!({"line": 3, "values": ["1", "zoë@x", "25.03.1990", "38"], "read": {"id": "1", "born": "1990-03-25"}, "reject": null})
    );
    assert!(mapped["rows"][1]["reject"].as_str().unwrap().contains("whole number"), "{mapped}");
    stack.load(&format!("{query}&upload={upload}&dry_run=true"), "");
    assert_eq!(preview(&stack, &upload, "table=people")["remembered"], false);
    let import = stack.load(&format!("{query}&upload={upload}"), "");
    assert_counts(&import, &[("inserted", 1), ("rejected", 1)]);
    assert_eq!((&import["dropped_fields"], &import["filename"]), (&json!(["Shoe"]), &json!("a.csv")));

    let next = preview(&stack, &hold(&stack, "Shoe,Birthday,E-Mail Address,ID\n40,,c@x,3\n"), "table=people");
    assert_eq!((&next["remembered"], &next["suggested"]["drop.Shoe"]), (&json!(true), &json!("true")));
}

#[test]
fn an_upload_is_its_clients_alone_and_outlives_neither_its_day_nor_its_imports() {
    let stack = start();
    let [ours, theirs] = ["a", "b"].map(|name| Client::named(&stack, name));
    let [used, unused] =
        [(); 2].map(|()| id_of(ours.send("POST", "/v1/uploads", None, FILE).assert_status(201)));
    theirs.upload(&format!("&upload={used}"), None, "").assert_problem(404, &["upload"]);
    theirs.call("GET", &format!("/v1/uploads/{used}/preview?target=contacts")).assert_status(404);
    ours.call("GET", &format!("/v1/uploads/{used}/preview?table=contacts")).assert_status(403);
    ours.upload(&format!("&upload={used}"), None, FILE).assert_problem(400, &["not both"]);
    let import = id_of(ours.upload(&format!("&upload={used}"), Some("k"), "").assert_status(202));
    assert_eq!(id_of(ours.upload(&format!("&upload={used}"), Some("k"), "").assert_status(200)), import);
    stack.wait(&import);
    theirs.call("POST", &format!("/v1/uploads?import={import}")).assert_status(404);

    // The admin looks at it, and takes nothing away.
    Response::to(stack.request("POST", &format!("/v1/uploads?import={import}"))).assert_status(201);
    preview(&stack, &used, "target=contacts&param.tenant=1");
    Response::to(stack.request("DELETE", &format!("/v1/uploads/{used}"))).assert_status(204);

    ours.call("DELETE", &format!("/v1/uploads/{used}")).assert_status(204);
    stack.sql(&format!("update longshore.uploads set expires_at = now() where id = '{unused}'"));
    until("both are purged", || {
        Response::to(stack.request("POST", "/v1/purge")).assert_status(200);
        stack.count("longshore.uploads") == 0
    });
    let originals = stack.store().join("originals");
    assert!(!originals.join(&unused).exists() && originals.join(&used).exists());
    assert_eq!(ours.call("GET", &format!("/v1/imports/{import}/original")).text(), FILE);
}

#[test]
fn a_held_file_is_appended_once() {
    let stack = Stack::start("create table notes (note text)");
    let query = format!("table=notes&upload={}", hold(&stack, "note\nhello\n"));
    stack.load(&format!("{query}&dry_run=true"), "");
    stack.load(&query, "");
    stack.upload(&query, "").assert_problem(409, &["add them again"]);
    assert_eq!(stack.count("notes"), 1);
}

#[test]
fn the_sheet_and_the_dropped_fields_are_named_for_every_format() {
    let stack = Stack::start("create table people (id integer primary key, name text)");
    stack.file("book.xlsx", workbook(&[("Notes", "hello"), ("2026", "id,name,shoe\n1,Ada,38")]));
    let summary =
        stack.cli(&["import", "book.xlsx", "--table", "people", "--drop", "shoe"]).assert_code(0).text();
    assert!(summary.contains("sheet: \"2026\"") && summary.contains("dropped fields: \"shoe\""), "{summary}");
    let import = stack.load(
        "table=people&unknown_columns=ignore&drop.name=true&chunk_records=1",
        "{\"id\":1,\"name\":\"X\"}\n{\"id\":2,\"hat\":7}\n",
    );
    let mut dropped: Vec<String> = serde_json::from_value(import["dropped_fields"].clone()).unwrap();
    dropped.sort();
    assert_eq!(
        (dropped, stack.rows("table people order by id")),
        (vec!["hat".into(), "name".into()], vec!["1|Ada".into(), "2|NULL".into()])
    );
}
