//! The alert rules, the Grafana dashboard and the manual agree with what is served.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;

use longshore_tests::{Outcome, Stack};
use serde_json::{Value, json};

use super::metrics::Scrape;
use crate::watch::ALL_ROLES;
use crate::{PEOPLE, people};

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..")
}

fn read(path: &str) -> String {
    std::fs::read_to_string(root().join(path)).unwrap()
}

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
    let text = Scrape::text(&stack, &stack.serve(ALL_ROLES, &[]));
    let served = metrics_named_in(&text);
    let pages = std::fs::read_dir(root().join("docs")).unwrap().map(|page| page.unwrap().file_name());
    let pages = pages.map(|name| format!("docs/{}", name.display())).filter(|path| path.ends_with(".md"));
    let others = ["README.md", "deploy/monitoring/alerts.yaml", "deploy/monitoring/grafana.json"];
    for path in pages.chain(others.map(String::from)) {
        let page = read(&path);
        let unknown: Vec<_> = metrics_named_in(&page).difference(&served).copied().collect();
        assert!(unknown.is_empty(), "{path} names {unknown:?}");
    }

    let table = read("docs/monitoring.md");
    for family in text.lines().filter_map(|line| line.strip_prefix("# TYPE ")?.split(' ').next()) {
        assert!(table.contains(&format!("| `{family}` |")), "{family} has no row in docs/monitoring.md");
    }
}

#[test]
fn every_alert_has_its_runbook_entry_and_its_test() {
    let rules: Value = serde_norway::from_str(&read("deploy/monitoring/alerts.yaml")).unwrap();
    let (runbook, tests) = (read("docs/runbook.md"), read("deploy/monitoring/alerts.test.yaml"));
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

#[test]
fn every_panels_query_is_promql() {
    let dashboard: Value = serde_json::from_str(&read("deploy/monitoring/grafana.json")).unwrap();
    let targets = items(&dashboard["panels"]).flat_map(|panel| items(&panel["targets"]));
    let queries = targets.map(|target| target["expr"].as_str().unwrap().replace("$__rate_interval", "1m"));
    let rules: Vec<_> =
        queries.enumerate().map(|(n, expr)| json!({"record": format!("query{n}"), "expr": expr})).collect();
    assert!(!rules.is_empty());
    promtool(
        &["check", "rules", "/dev/stdin"],
        &json!({"groups": [{"name": "panels", "rules": rules}]}).to_string(),
    );
}
