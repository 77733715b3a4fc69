//! What a release stored still works. `tests/released/COMMIT` has its database, queues and store, as they were with
//! imports under way, and what it answered.

use std::path::{Path, PathBuf};
use std::process::Command;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use lapin::BasicProperties;
use lapin::options::QueueDeclareOptions;
use lapin::types::{AMQPValue, FieldTable};
use longshore_tests::{
    Message, Outcome, Response, Servers, Stack, assert_counts, block_on, in_repository, until,
};
use serde_json::{Value, json};

/// The queries behind `tables` in `answers.json`. A trigger notes each write in `writes`, so a repeat would show.
const TABLES: [&str; 3] = [
    "select id, name, born, score from people order by id",
    "select o.number, c.email, p.sku, l.position, l.quantity
     from orders o join customers c on c.id = o.customer_id
     join order_lines l on l.order_id = o.id join products p on p.id = l.product_id
     order by o.number, l.position",
    "select table_name, count(*) from writes group by table_name order by table_name",
];
/// A later release may word or measure these differently.
const MAY_DIFFER: [&str; 3] = ["message", "timings_ms", "updated_at"];
/// The sample's times are fixed, so it must never grow old enough to be purged.
const KEEP_ALL: [(&str, &str); 2] =
    [("LONGSHORE_IMPORT_RETENTION", "9000d"), ("LONGSHORE_STAGING_RETENTION", "9000d")];

struct Upgraded {
    stack: Stack,
    sample: PathBuf,
    answers: Value,
}

impl Upgraded {
    fn since(release: &str) -> Self {
        let sample = in_repository("tests/released").join(release);
        let stack = Stack::on(Servers::shared());
        let psql = std::env::var_os("PG_BIN").map(PathBuf::from).unwrap_or_default().join("psql");
        let mut restore = Command::new(psql);
        restore.args(["--no-psqlrc", "--set=ON_ERROR_STOP=1", "--file"]).arg(sample.join("database.sql"));
        restore.arg(stack.database_url().as_str());
        Outcome::of(restore, b"").assert_code(0);
        let mut copy = Command::new("cp");
        copy.arg("-R").arg(sample.join("store/.")).arg(stack.store());
        Outcome::of(copy, b"").assert_code(0);
        requeue(&stack, &read_json(&sample.join("messages.json")));

        stack.cli(&["migrate"]).assert_code(0);
        stack.serve("ingest,consumer,coordinator", &KEEP_ALL);
        Self { answers: read_json(&sample.join("answers.json")), stack, sample }
    }

    /// The answers under `running` or `ended`, by import.
    fn imports(&self, which: &str) -> impl Iterator<Item = (&String, &Value)> {
        let imports = self.answers[which].as_object().unwrap();
        assert!(!imports.is_empty());
        imports.iter()
    }

    fn until_all_have_ended(&self) {
        self.imports("running").for_each(|(id, _)| drop(self.stack.wait(id)));
    }
}

fn read_json(path: &Path) -> Value {
    serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap()
}

fn requeue(stack: &Stack, messages: &Value) {
    let amqp = stack.amqp();
    for message in messages.as_array().unwrap() {
        let (queue, sent) = (message["queue"].as_str().unwrap(), &message["properties"]);
        let durable = QueueDeclareOptions { durable: true, ..Default::default() };
        block_on(amqp.channel.queue_declare(amqp.full_name(queue), durable, FieldTable::default())).unwrap();
        let mut headers = FieldTable::default();
        for (name, value) in sent["headers"].as_object().unwrap() {
            let text = || AMQPValue::LongString(value.as_str().unwrap().into());
            headers.insert(name.as_str().into(), value.as_i64().map_or_else(text, AMQPValue::LongLongInt));
        }
        let properties = BasicProperties::default()
            .with_headers(headers)
            .with_type(sent["type"].as_str().unwrap().into())
            .with_delivery_mode(sent["delivery_mode"].as_u64().unwrap() as u8);
        let body = BASE64_STANDARD.decode(message["body"].as_str().unwrap()).unwrap();
        amqp.publish(queue, &Message { properties, body, ..Message::default() });
    }
}

/// Fields may have been added since, but nothing else may differ.
fn assert_still(now: &Value, then: &Value, place: &str) {
    match (now, then) {
        (Value::Object(now), Value::Object(then)) => {
            for (name, then) in then {
                let now = now.get(name).unwrap_or_else(|| panic!("{place}.{name} is gone"));
                if !MAY_DIFFER.contains(&name.as_str()) {
                    assert_still(now, then, &format!("{place}.{name}"));
                }
            }
        }
        (Value::Array(now), Value::Array(then)) if now.len() == then.len() => {
            for (at, (now, then)) in now.iter().zip(then).enumerate() {
                assert_still(now, then, &format!("{place}[{at}]"));
            }
        }
        _ => assert_eq!(now, then, "{place}"),
    }
}

#[test]
fn imports_under_way_write_each_row_once() {
    let upgraded = Upgraded::since("3bbfbbd");
    let (stack, amqp) = (&upgraded.stack, upgraded.stack.amqp());
    for (id, counts) in upgraded.imports("running") {
        let import = stack.wait(id);
        assert_still(&import, &json!({"status": "completed", "counts": counts}), id);
        assert_eq!(stack.rejects(&import).len() as u64, counts["rejected"], "{id}");
    }
    until("the old messages are taken", || amqp.depth("stage") + amqp.depth("commit") == 0);
    assert_eq!(amqp.depth("dead"), 0);
    assert_eq!(json!(TABLES.map(|query| stack.sql(query))), upgraded.answers["tables"]);
}

#[test]
fn ended_imports_answer_as_they_did_and_every_file_downloads() {
    let upgraded = Upgraded::since("3bbfbbd");
    let stack = &upgraded.stack;
    for (id, then) in upgraded.imports("ended") {
        let import = stack.import(id);
        assert_still(&json!({"rejects": stack.rejects(&import), "import": import}), then, id);
        let sheet = stack.get(&format!("/v1/imports/{id}/rejects?format=csv"));
        if let Some(rejects) = then["rejects"].as_array().filter(|rejects| !rejects.is_empty()) {
            assert_eq!(sheet.assert_status(200).text().lines().count(), 1 + rejects.len(), "{id}");
        }
    }
    for (id, _) in upgraded.imports("ended").chain(upgraded.imports("running")) {
        let name = &stack.rows(&format!("select original from longshore.imports where id = '{id}'"))[0];
        let kept = std::fs::read(upgraded.sample.join("store/originals").join(name)).unwrap();
        assert_eq!(stack.get(&format!("/v1/imports/{id}/original")).assert_status(200).body, kept, "{id}");
    }
}

#[test]
fn stored_tokens_targets_and_imports_make_new_imports() {
    let upgraded = Upgraded::since("3bbfbbd");
    upgraded.until_all_have_ended();
    let (stack, stored) = (&upgraded.stack, |name: &str| upgraded.answers[name].as_str().unwrap());
    let run = |request| stack.wait(Response::to(request).assert_status(202).json()["id"].as_str().unwrap());

    let order = r#"{"number": "C-1", "customer": "c0@example.com", "lines": [{"sku": "P2", "quantity": 3}]}"#;
    let upload = stack.anonymous("POST", "/v1/imports?target=orders").bearer_auth(stored("token"));
    assert_counts(&run(upload.body(order)), &[("inserted", 1)]);

    let retry = run(stack.request("POST", &format!("/v1/imports/{}/retry?max_rejects=5", stored("retry"))));
    assert_counts(&retry, &[("inserted", 28), ("rejected", 2)]);

    assert_eq!(stack.count("orders where number like 'A-%'"), 5);
    assert_counts(&run(stack.request("POST", &format!("/v1/imports/{}/remove", stored("remove")))), &[]);
    assert_eq!(stack.count("orders where number like 'A-%'"), 0);
}

#[test]
fn old_imports_have_no_journal_and_new_ones_can_be_undone() {
    let upgraded = Upgraded::since("3bbfbbd");
    upgraded.until_all_have_ended();
    let stack = &upgraded.stack;
    let undo = |id: &str| Response::to(stack.request("POST", &format!("/v1/imports/{id}/undo")));
    for (id, _) in upgraded.imports("ended").chain(upgraded.imports("running")) {
        let import = stack.import(id);
        assert_eq!(import["undoable"], false);
        undo(id).assert_problem(409, &[if import["kind"] == "dry_run" { "dry run" } else { "release" }]);
    }
    let before = stack.sql(TABLES[0]);
    let import = stack.load("table=people", "id,name\n987654,New\n");
    let undone = undo(import["id"].as_str().unwrap()).assert_status(202).json();
    assert_counts(&stack.wait(undone["id"].as_str().unwrap()), &[("updated", 1)]);
    assert_eq!(stack.sql(TABLES[0]), before);
}

#[test]
fn codes_of_another_release_are_shown_as_they_are() {
    let upgraded = Upgraded::since("3bbfbbd");
    let (stack, id) = (&upgraded.stack, upgraded.answers["retry"].as_str().unwrap());
    stack.sql(&format!(
        r#"update longshore.imports
           set error = '{{"code": "odd_error", "message": "a"}}', warnings = '[{{"code": "odd_warning", "message": "b"}}]'
           where id = '{id}';
           update longshore.rejects set code = 'odd_reject' where import_id = '{id}'"#
    ));
    let listed = stack.get("/v1/imports?status=failed").json()["items"][0].take();
    for import in [stack.import(id), listed, stack.cli(&["status", id, "--json"]).json()] {
        assert_eq!(import["error"]["code"], "odd_error");
        assert_eq!(import["warnings"][0]["code"], "odd_warning");
    }
    assert_eq!(stack.cli(&["rejects", id]).assert_code(0).json()["code"], "odd_reject");
    assert_eq!(
        stack.get(&format!("/v1/imports/{id}/rejects/causes")).json()["items"][0]["code"],
        "odd_reject"
    );
}
