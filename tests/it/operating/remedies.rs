//! An error that names an option carries it, and a retry takes it.

use longshore_tests::{Import, Response, Stack, assert_counts};
use serde_json::{Value, json};

use crate::{PEOPLE, people};

const SCHEMA: &str = "
    create table people (id integer primary key, email text unique, born date, height numeric);
    create table parts (id integer primary key, name text, qty integer);
    create table notes (code text, body text);
    create unique index on notes (code) where body is not null";

fn retry(stack: &Stack, import: &Import, query: &[(&str, &str)]) -> Response {
    let path = format!("/v1/imports/{}/retry", import["id"].as_str().unwrap());
    Response::to(stack.request("POST", &path).query(query))
}

fn ended(stack: &Stack, accepted: Response) -> Import {
    stack.wait(accepted.assert_status(202).json()["id"].as_str().unwrap())
}

#[test]
fn the_first_value_that_an_error_offers_puts_it_right() {
    let stack = Stack::start(SCHEMA);
    let workbook = include_bytes!("../../../shared/records/tests/workbooks/months.xlsx");
    let cases: &[(&str, &[u8], &str, &str, &str)] = &[
        ("people", b"id,email\n1,Ren\xe9\n", "invalid_encoding", "encoding", "windows-1252"),
        ("people", b"i\0d\0\n\x001\0\n\0", "invalid_encoding", "encoding", "utf-16le"),
        ("people", b"id,born\n1,03/04/2024\n", "ambiguous_date_order", "date_order", "dmy"),
        ("people", b"id;height\n1;1,234\n", "ambiguous_decimal", "decimal", "."),
        ("people", b"id,colour\n1,red\n", "unknown_column", "unknown_columns", "ignore"),
        ("people", b"id,\n1,red\n", "unknown_column", "unknown_columns", "ignore"),
        ("people", b"id,Mail to\n7,a\n", "unknown_column", "map.email", "Mail to"),
        ("people", b"Nr\n8\n", "no_matching_columns", "map.id", "Nr"),
        ("people&unknown_columns=ignore", b"{\"nr\": 8}", "no_matching_columns", "map.id", "nr"),
        ("people&map.email=Mial", b"id,Mail\n9,b\n", "missing_field", "map.email", "Mail"),
        ("people&key=email", b"id\n1\n", "missing_key", "key", "id"),
        ("people&key=email&unknown_columns=ignore", b"id,mail\n10,c\n", "missing_key", "map.email", "mail"),
        ("people&max_rejects=0", b"id\n1\nx\n", "too_many_rejects", "max_rejects", "100%"),
        ("people&mode=mirror", b"id\n1\nx\n", "unreadable_key", "mode", "upsert"),
        ("people&mode=mirror", b"id\n1\n", "too_many_deletes", "max_deletes", "4"),
        ("people&format=xlsx", b"id\n1\n", "unsupported_file", "format", "csv"),
        ("people&format=json", b"{\"id\": 1}\n{\"id\": 2}\n", "invalid_json", "format", "ndjson"),
        ("notes&mode=update", b"code,body\na,b\n", "no_key", "key", "code"),
        ("parts", workbook, "ambiguous_sheet", "sheet", "Jan"),
        ("parts&sheet=Febr", workbook, "unknown_sheet", "sheet", "Feb"),
        ("parts&sheet=Jan&format=csv", workbook, "unsupported_file", "format", "xlsx"),
    ];
    for &(query, file, code, option, value) in cases {
        let failed = stack.load(&format!("table={query}"), file);
        let error = &failed["error"];
        assert_eq!(error["code"], code, "{query}: {failed}");
        let offered =
            error["options"].as_array().and_then(|all| all.iter().find(|one| one["name"] == option));
        assert_eq!(offered.map(|offered| &offered["values"][0]), Some(&json!(value)), "{error}");
        let again = ended(&stack, retry(&stack, &failed, &[(option, value)]));
        assert_eq!(again["status"], "completed", "{query}: {again}");
    }
}

#[test]
fn warnings_and_refusals_carry_options_and_other_errors_do_not() {
    let stack = Stack::start(SCHEMA);
    let warnings = stack.load("table=notes", "code,body\na,b\n")["warnings"].take();
    let expected = json!([{"name": "key", "values": ["code"]}, {"name": "mode", "values": ["append"]}]);
    assert_eq!(warnings[0]["options"], expected);
    assert_eq!(stack.load("table=people&format=csv", "")["error"].get("options"), None);

    let columns = "[columns]\nemail = { param = 'a' }\nborn = { param = 'b' }";
    stack.target("people", &format!("name = 'people'\ntable = 'people'\nparams = ['a', 'b']\n{columns}"));
    for (query, options) in [
        ("target=people", json!([{"name": "param.a", "values": []}, {"name": "param.b", "values": []}])),
        ("table=people&date_order=ymd", json!([{"name": "date_order", "values": ["dmy", "mdy"]}])),
        ("table=people&key=height", json!([{"name": "key", "values": []}])),
        ("table=people&colour=red", Value::Null),
    ] {
        assert_eq!(stack.upload(query, "id\n1\n").assert_status(400).json()["options"], options, "{query}");
    }
}

#[test]
fn a_dry_run_is_started_for_real_with_its_other_options() {
    let stack = Stack::start(PEOPLE);
    let dry = stack.load("table=people&dry_run=true&null=Person 1&max_rejects=0", people(2));
    let args = ["retry", dry["id"].as_str().unwrap(), "--dry-run", "false", "--max-rejects", "", "--json"];
    assert_eq!(stack.count("people"), 0);
    let real = stack.cli(&args).assert_code(0).json();
    assert_counts(&real, &[("inserted", 2)]);
    assert_eq!((&real["options"]["commit"], real["options"].get("max_rejects")), (&json!("chunk"), None));
    assert_eq!(stack.rows("select name from people order by id"), ["NULL", "Person 2"]);
    retry(&stack, &dry, &[("table", "others")]).assert_problem(400, &["no option", "table"]);
}

#[test]
fn a_file_is_appended_once_whichever_of_its_imports_is_retried() {
    let stack = Stack::start("create table visits (page text)");
    let dry = stack.load("table=visits&dry_run=true", "page\na\n");
    let start = || retry(&stack, &dry, &[("dry_run", "false")]);
    let mut holder = stack.session();
    holder.sql("begin; lock table visits in share mode");
    let answers =
        std::thread::scope(|scope| [(); 4].map(|()| scope.spawn(start)).map(|it| it.join().unwrap()));
    let (accepted, refused): (Vec<_>, Vec<_>) =
        answers.into_iter().partition(|it| it.json()["code"].is_null());
    assert_eq!(accepted.len(), 1);
    assert!(refused.iter().all(|it| it.json()["code"] == "still_running"));
    holder.sql("rollback");

    let real = ended(&stack, accepted.into_iter().next().unwrap());
    start().assert_problem(409, &["appended", real["id"].as_str().unwrap()]);
    retry(&stack, &real, &[("mode", "insert")]).assert_problem(409, &["appended"]);
    assert_eq!(stack.count("visits"), 1);
}

#[test]
fn a_retrys_changes_do_not_get_round_once() {
    let stack = Stack::start("create table notes (id integer, tenant integer, unique (tenant, id))");
    let rest = "params = ['tenant']\nonce = ['tenant']\ncolumns.tenant.param = 'tenant'";
    stack.target("notes", &format!("name = 'notes'\ntable = 'notes'\n{rest}"));
    let dry = stack.load("target=notes&param.tenant=1&dry_run=true", "id\n1\n");
    stack.load("target=notes&param.tenant=7", "id\n1\n");
    let start =
        |tenant| retry(&stack, &dry, &[("dry_run", "false"), ("commit", "chunk"), ("param.tenant", tenant)]);
    start("07").assert_problem(409, &["admits one"]);
    assert_eq!(ended(&stack, start("1"))["options"]["commit"], "atomic");
    start("1").assert_problem(409, &["admits one"]);
}

#[test]
fn a_retrys_changes_need_the_same_rights_and_belong_to_its_idempotency_key() {
    let stack = Stack::start("create table notes (id integer primary key, tenant text, import uuid)");
    let columns = "[columns]\ntenant = { param = 'tenant' }\nimport = { import_id = true }";
    stack.target("notes", &format!("name = 'notes'\ntable = 'notes'\nparams = ['tenant']\n{columns}"));
    let grant = json!({"client": "a", "targets": ["notes"], "params": {"tenant": "a"}});
    let made = Response::to(stack.request("POST", "/v1/tokens").json(&grant)).json();
    let post = |path: &str| stack.anonymous("POST", path).bearer_auth(made["token"].as_str().unwrap());
    let first = ended(&stack, Response::to(post("/v1/imports?target=notes").body("id\n1\n")));
    let path = format!("/v1/imports/{}", first["id"].as_str().unwrap());
    let again =
        |query: &str| Response::to(post(&format!("{path}/retry?{query}")).header("idempotency-key", "k"));

    let theirs = stack.load("target=notes&param.tenant=a", "id\nx\n");
    let causes = format!("/v1/imports/{}/rejects/causes", theirs["id"].as_str().unwrap());
    let asked = stack.anonymous("GET", &causes).bearer_auth(made["token"].as_str().unwrap());
    Response::to(asked).assert_problem(404, &["no import"]);

    again("mode=mirror").assert_problem(403, &["mode"]);
    again("param.tenant=b").assert_problem(403, &["pins"]);
    let second = ended(&stack, again("param.tenant=&null=NA"));
    assert_eq!(second["params"], json!({"tenant": "a"}));
    assert_eq!(again("null=NA&param.tenant=").assert_status(200).json()["id"], second["id"]);
    again("null=other").assert_problem(422, &["idempotency key"]);

    let removal = ended(&stack, Response::to(post(&format!("{path}/remove"))));
    retry(&stack, &removal, &[("null", "NA")]).assert_problem(400, &["removal", "dry_run"]);
}
