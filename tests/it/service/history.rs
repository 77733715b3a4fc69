//! The listings of imports and events.

use longshore_tests::{Response, Stack, until};
use serde_json::{Value, json};

use crate::watch::{ALL_ROLES, post};
use crate::{PEOPLE, people};

/// Imports and events `n` from 1, made at `time`. The first third are of client and target `old`, and failed.
fn seed(stack: &Stack, rows: u64, time: &str) {
    stack.sql(&format!(
        "insert into longshore.imports (id, client, target, filename, request, options, params, status,
                                        staging_kept, created_at, updated_at, moved_at, finished_at)
         select md5(n::text)::uuid, name, name, 'file-' || n || '.csv', '{{}}', '{{}}', '{{}}',
                case name when 'old' then 'failed' else 'completed' end, false, at, at, at, now()
         from generate_series(1, {rows}) n,
              lateral (select case when n <= {rows} / 3 then 'old' else 'new' end, {time}) row (name, at);
         insert into longshore.events (id, created_at, type, client, target, import_id, detail)
         select id, created_at, 'longshore.import.' || status, client, target, id, jsonb_build_object('filename', filename)
         from longshore.imports;
         analyze longshore.imports, longshore.events"
    ));
}

const SECOND_BY_SECOND: &str = "timestamptz '2025-01-01Z' + n * interval '1s'";

fn column(items: &[Value], name: &str) -> Vec<String> {
    items.iter().map(|item| item[name].as_str().unwrap_or("-").to_owned()).collect()
}

/// Every page's items.
fn pages(stack: &Stack, path: &str) -> Vec<Vec<Value>> {
    let (mut pages, mut cursors) = (Vec::new(), vec![String::new()]);
    loop {
        let page = stack.get(&format!("{path}{}", cursors.last().unwrap())).assert_status(200).json();
        pages.push(page["items"].as_array().unwrap().clone());
        assert_eq!(page["has_more"], page["next_cursor"].is_string());
        let Some(cursor) = page["next_cursor"].as_str() else { return pages };
        assert!(!cursors.iter().any(|earlier| earlier.ends_with(cursor)), "the cursor went back");
        cursors.push(format!("&cursor={cursor}"));
    }
}

#[test]
fn rows_with_one_timestamp_neither_repeat_nor_vanish() {
    let stack = Stack::migrated("");
    seed(&stack, 63, "timestamptz '2025-01-01Z' + n / 30 * interval '1 microsecond'");
    stack.serve("ingest", &[]);
    for table in ["imports", "events"] {
        for (query, condition, count) in [("", "true", 9), ("&client=old&target=old", "client = 'old'", 3)] {
            let pages = pages(&stack, &format!("/v1/{table}?limit=7{query}"));
            let all = format!(
                "select id from longshore.{table} where {condition} order by created_at desc, id desc"
            );
            assert_eq!(column(&pages.concat(), "id"), stack.rows(&all));
            assert_eq!(pages.len(), count, "the last full page says that it is the last");
        }
    }
}

#[test]
fn a_damaged_or_newer_row_loses_a_field_and_is_marked_and_logged_once() {
    let stack = Stack::migrated("");
    seed(&stack, 5, SECOND_BY_SECOND);
    let ingest = stack.serve("ingest", &[]);
    stack.sql(
        r#"alter table longshore.imports drop constraint imports_status_check, drop constraint imports_check,
               add column from_the_future text default 'x';
           update longshore.imports set options = '{"mode": "teleport"}' where filename = 'file-5.csv';
           update longshore.imports set tally = '"torn"', status = 'paused' where filename = 'file-4.csv';
           update longshore.imports set warnings = (repeat('[', 300) || repeat(']', 300))::jsonb where filename = 'file-3.csv';
           update longshore.imports set created_at = '-infinity' where filename = 'file-1.csv';
           update longshore.events set detail = '{"n": 1e999}' where id = md5('2')::uuid"#,
    );
    for limit in [1, 20] {
        let items = pages(&stack, &format!("/v1/imports?limit={limit}")).concat();
        let marks: Value = items.iter().map(|item| item["unreadable"].clone()).collect();
        assert_eq!(marks, json!([["options"], ["status", "tally"], ["warnings"], null, ["created_at"]]));
        assert!(items[0].get("options").is_none() && items[0]["status"] == "completed", "{items:?}");
        assert!(items[1].get("counts").is_none() && items[1]["filename"] == "file-4.csv", "{items:?}");
        let events = pages(&stack, &format!("/v1/events?limit={limit}")).concat();
        assert_eq!((events.len(), &events[3]["unreadable"]), (5, &json!(["detail"])));
    }
    assert_eq!(ingest.log().matches("is damaged").count(), 5);
    assert!(stack.cli(&["list"]).assert_code(0).stdout.contains("file-4.csv"));
}

#[test]
fn a_sparse_search_with_a_tiny_budget_moves_on_and_knows_the_end() {
    let stack = Stack::migrated("");
    seed(&stack, 900, SECOND_BY_SECOND);
    stack.serve("ingest", &[("LONGSHORE_SEARCH_TIMEOUT", "1ms")]);
    for table in ["imports", "events"] {
        let found = pages(&stack, &format!("/v1/{table}?limit=2&q=00.CSV"));
        let hundreds = "select md5(n::text)::uuid from generate_series(900, 100, -100) n";
        assert_eq!(column(&found.concat(), "id"), stack.rows(hundreds));
        assert!(found.iter().any(Vec::is_empty), "the time never ran out");
        assert!(pages(&stack, &format!("/v1/{table}?q=%25")).concat().is_empty());
        // Three rows are one batch exactly, and the oldest.
        let at_the_end = format!("/v1/{table}?limit=2&q=nothing&until=2025-01-01T00:00:04Z");
        assert_eq!(pages(&stack, &at_the_end).len(), 1);
    }
}

#[test]
fn a_page_reads_about_as_many_rows_as_it_returns_under_every_filter() {
    let rows = std::env::var("LONGSHORE_TEST_HISTORY_ROWS").map_or(9_000, |rows| rows.parse().unwrap());
    let stack = Stack::migrated("");
    seed(&stack, rows, SECOND_BY_SECOND);
    let import = stack.rows("select md5('7')::uuid").remove(0);
    // A backend reports what it has read by the time that it ends.
    let read_so_far = |table: &str| -> u64 {
        let others = "pg_stat_activity where datname = current_database() and pid <> pg_backend_pid()
                      and backend_type = 'client backend'";
        stack.sql(&format!("select pg_terminate_backend(pid, 30000) from {others}"));
        let read = format!(
            "select seq_tup_read + (select sum(idx_tup_read) from pg_stat_user_indexes i where i.relid = t.relid)
             from pg_stat_user_tables t where relid = 'longshore.{table}'::regclass"
        );
        stack.rows(&read)[0].parse().unwrap()
    };
    for (table, kind) in [("imports", "status=failed"), ("events", "type=failed")] {
        let before = read_so_far(table);
        let ingest = stack.serve("ingest", &[]);
        let mut filters =
            ["", "target=old", kind, "until=2025-01-01T00:30:00Z", "since=2025-01-01T00:10:00Z"]
                .map(str::to_owned)
                .to_vec();
        filters.extend((table == "events").then(|| format!("import={import}")));
        let mut returned = 0;
        for filter in filters.iter().flat_map(|it| [it.clone(), format!("{it}&client=old")]) {
            let mut cursor = String::new();
            // More than five, after which PostgreSQL may keep one plan for all values.
            for _ in 0..7 {
                let page = stack.get(&format!("/v1/{table}?{filter}{cursor}")).assert_status(200).json();
                assert_ne!(page["items"], json!([]), "{filter}");
                returned += page["items"].as_array().unwrap().len() as u64;
                cursor = page["next_cursor"].as_str().map_or_else(String::new, |at| format!("&cursor={at}"));
            }
        }
        for nothing in
            ["target=none".to_owned(), "client=new&target=old".to_owned(), format!("client=new&{kind}")]
        {
            assert_eq!(pages(&stack, &format!("/v1/{table}?{nothing}")), [[0; 0]]);
        }
        ingest.kill();
        let read = read_so_far(table) - before;
        eprintln!("{table}: of {rows} rows, {read} were read and {returned} returned");
        assert!((returned..returned * 3 / 2).contains(&read), "{read} read for {returned}");
    }
}

#[test]
fn the_audit_log_says_who_did_what_and_a_client_sees_only_its_own() {
    let stack = Stack::start(PEOPLE);
    stack.target("people", "name = 'people'\ntable = 'people'");
    let made = stack.cli(&["token", "create", "app", "--target", "people", "--json"]).assert_code(0).json();
    let as_app =
        |method, path: &str| stack.anonymous(method, path).bearer_auth(made["token"].as_str().unwrap());
    let mine =
        Response::to(as_app("POST", "/v1/imports?target=people").body(people(2))).assert_status(202).json();
    let id = mine["id"].as_str().unwrap();
    stack.wait(id);
    let others = stack.load("target=people", "nothing\n1\n");
    let others = others["id"].as_str().unwrap();
    stack.wait(post(&stack, others, "retry").json()["id"].as_str().unwrap());

    let events = pages(&stack, &format!("/v1/events?import={id}")).concat();
    assert_eq!(column(&events, "type"), ["longshore.import.completed", "longshore.import.queued"]);
    assert_eq!(column(&events, "actor"), ["-", "app"]);
    assert_eq!(events[0]["detail"]["counts"]["inserted"], 2);
    assert!(events.iter().all(|event| event["detail"]["kind"] == "import"), "{events:?}");
    for kind in ["target.stored", "token.created", "retry_requested"] {
        assert_eq!(column(&pages(&stack, &format!("/v1/events?type={kind}")).concat(), "actor"), ["admin"]);
    }
    assert!(!stack.get("/v1/events").text().contains(made["token"].as_str().unwrap()));

    for listing in ["/v1/imports", "/v1/events"] {
        let seen = |query: &str| {
            Response::to(as_app("GET", &format!("{listing}?{query}"))).assert_status(200).text()
        };
        assert!(seen("").contains(id) && seen("target=people").contains(id));
        for query in ["", "client=admin", "target=people", &format!("q={others}")] {
            assert!(!seen(query).contains(others), "{listing}?{query}");
        }
    }
    assert_eq!(
        Response::to(as_app("GET", &format!("/v1/events?import={others}"))).json()["items"],
        json!([])
    );
    Response::to(as_app("GET", &format!("/v1/imports/{others}/events"))).assert_problem(404, &[]);
}

#[test]
fn events_are_purged_with_the_imports_retention() {
    let stack = Stack::migrated("");
    stack.sql(
        "insert into longshore.events (id, created_at, type, client, detail)
         select gen_random_uuid(), now() - case when n > 1 then interval '3h' else '1h' end, 'seeded', 'app', '{}'
         from generate_series(1, 10002) n",
    );
    stack.serve(ALL_ROLES, &[("LONGSHORE_IMPORT_RETENTION", "2h"), ("LONGSHORE_PURGE_INTERVAL", "100ms")]);
    until("one is left", || stack.count("longshore.events where type = 'seeded'") == 1);
}

#[test]
fn a_bad_filter_is_named_and_a_limit_is_clamped() {
    let stack = Stack::migrated("");
    seed(&stack, 201, SECOND_BY_SECOND);
    stack.serve("ingest", &[]);
    let far = format!("cursor=7ffffffffffffffe{}", "0".repeat(32));
    for query in ["cursor=é", &far, "limit=many", "since=yesterday", "status=done", "type=x", "q=%00"] {
        stack.get(&format!("/v1/imports?{query}")).assert_problem(400, &[query.split('=').next().unwrap()]);
    }
    stack.get("/v1/events?import=7").assert_problem(400, &["import"]);
    let size = |query| stack.get(&format!("/v1/imports?{query}")).json()["items"].as_array().unwrap().len();
    assert_eq!(
        ["limit=-5", "limit=999", "since=-009000-01-01", "until=2025-01-01"].map(size),
        [1, 200, 20, 0]
    );
    let all = stack.cli(&["list", "--limit", "500", "--json"]).assert_code(0).json();
    assert_eq!((all["items"].as_array().unwrap().len(), &all["has_more"]), (201, &json!(false)));
}
