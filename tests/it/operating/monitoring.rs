//! The alert rules, the Grafana dashboard and the manual agree with what is served.

use std::collections::BTreeSet;
use std::process::Command;

use longshore_tests::{Outcome, Stack, in_repository, repository_file};
use serde_json::{Value, json};

use super::metrics::Scrape;
use crate::watch::ALL_ROLES;
use crate::{PEOPLE, people};

fn promtool(args: &[&str], input: &str) {
    let mut command = Command::new("promtool");
    command.args(args);
    Outcome::of(command, input.as_bytes()).assert_code(0);
}

fn metrics_named_in(text: &str) -> BTreeSet<&str> {
    let words = text.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_');
    // A shorter name, such as `longshore_app`, is a database role's.
    words.filter(|word| word.strip_prefix("longshore_").is_some_and(|rest| rest.contains('_'))).collect()
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().unwrap().iter()
}

#[test]
fn every_role_passes_promtool_before_and_after_an_import() {
    let stack = Stack::migrated(PEOPLE);
    let processes = ["ingest", "consumer", "coordinator"].map(|role| stack.serve(role, &[]));
    let check = || {
        processes.iter().for_each(|process| promtool(&["check", "metrics"], &Scrape::text(&stack, process)))
    };
    check();
    stack.load("table=people", people(3));
    check();
}

#[test]
fn every_metric_that_is_named_is_served_from_the_start() {
    let stack = Stack::migrated(PEOPLE);
    stack.sql("insert into longshore.webhooks (name, url) values ('app', 'http://127.0.0.1')");
    let text = Scrape::text(&stack, &stack.serve(ALL_ROLES, &[]));
    let served = metrics_named_in(&text);
    let pages = std::fs::read_dir(in_repository("docs")).unwrap().map(|page| page.unwrap().file_name());
    let pages = pages.map(|name| format!("docs/{}", name.display())).filter(|path| path.ends_with(".md"));
    let others = ["README.md", "deploy/monitoring/alerts.yaml", "deploy/monitoring/grafana.json"];
    for path in pages.chain(others.map(String::from)) {
        let page = repository_file(&path);
        let unknown: Vec<_> = metrics_named_in(&page).difference(&served).copied().collect();
        assert!(unknown.is_empty(), "{path} names {unknown:?}");
    }

    let table = repository_file("docs/monitoring.md");
    for family in text.lines().filter_map(|line| line.strip_prefix("# TYPE ")?.split(' ').next()) {
        assert!(table.contains(&format!("| `{family}` |")), "{family} has no row in docs/monitoring.md");
    }
}

#[test]
fn every_alert_has_its_runbook_entry_and_its_test() {
    let rules: Value = serde_norway::from_str(&repository_file("deploy/monitoring/alerts.yaml")).unwrap();
    let (runbook, tests) =
        (repository_file("docs/runbook.md"), repository_file("deploy/monitoring/alerts.test.yaml"));
    let mut alerts = BTreeSet::new();
    for rule in items(&rules["groups"]).flat_map(|group| items(&group["rules"])) {
        let alert = rule["alert"].as_str().unwrap();
        assert_eq!(rule["annotations"]["runbook"], format!("docs/runbook.md#{}", alert.to_lowercase()));
        assert!(tests.contains(&format!("alertname: {alert}\n")), "{alert} is never seen to fire");
        alerts.insert(alert);
    }
    let entries = runbook.lines().filter_map(|line| line.strip_prefix("### "));
    assert_eq!(entries.filter(|heading| heading.starts_with("Longshore")).collect::<BTreeSet<_>>(), alerts);
}

/// As Grafana sends them, for all installations.
fn queries() -> Vec<String> {
    let dashboard: Value = serde_json::from_str(&repository_file("deploy/monitoring/grafana.json")).unwrap();
    let targets = items(&dashboard["panels"]).flat_map(|panel| items(&panel["targets"]));
    let queries = targets.map(|target| target["expr"].as_str().unwrap());
    queries.map(|query| query.replace("$__rate_interval", "1m").replace("$namespace", ".*")).collect()
}

#[test]
fn panels_add_up_the_backlogs_of_installations_and_not_of_processes() {
    let (mut series, mut checks) = (Vec::new(), Vec::new());
    for gauge in ["imports", "chunks", "records", "slots_wanted", "parked_requests"]
        .map(|name| format!("longshore_backlog_{name}"))
        .into_iter()
        .chain(["longshore_outbox_letters".to_owned()])
    {
        for (namespace, instance, value) in [("x", "a", "3"), ("x", "b", "3"), ("y", "c", "4")] {
            let labels = format!(r#"{{namespace="{namespace}", instance="{instance}"}}"#);
            series.push(json!({"series": gauge.clone() + &labels, "values": value}));
        }
        let expect = |query| json!({"expr": query, "exp_samples": [{"labels": "{}", "value": 7}]});
        let before = checks.len();
        checks.extend(queries().into_iter().filter(|query| query.contains(&gauge)).map(expect));
        assert!(checks.len() > before, "no panel shows {gauge}");
    }
    let test = json!({"interval": "1m", "input_series": series, "promql_expr_test": checks});
    promtool(&["test", "rules", "/dev/stdin"], &json!({"tests": [test]}).to_string());
}

#[test]
fn every_panels_query_is_promql() {
    let rules: Vec<_> = queries()
        .iter()
        .enumerate()
        .map(|(n, expr)| json!({"record": format!("query{n}"), "expr": expr}))
        .collect();
    assert!(!rules.is_empty());
    promtool(
        &["check", "rules", "/dev/stdin"],
        &json!({"groups": [{"name": "panels", "rules": rules}]}).to_string(),
    );
}
