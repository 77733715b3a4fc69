//! The live processes, and imports that do not move.

use longshore_tests::{assert_counts, until_some};

use super::site::{Site, message, script};

const STUCK: &str = "--stuck-after 1ms";

fn site() -> Site {
    let site = Site::least("create table t (id int primary key); grant all on t to $app");
    site.run("grant usage on schema public to $app");
    site
}

#[test]
fn a_missing_role_is_broken_once_an_import_needs_it() {
    let site = site();
    site.start("ingest");
    assert!(
        message(&site.doctor().find("warning processes missing_role")).contains("consumer or coordinator")
    );
    let (given_up, id) = (site.submit("table=t", "id\n1\n"), site.submit("table=t&ordered=false", "id\n2\n"));
    let report = site.doctor_after("", STUCK);
    let stuck = report.find("warning imports stuck_import");
    assert!(message(&stuck).contains(&given_up), "{stuck}");
    site.doctor().assert_ok("imports");

    site.start("coordinator");
    site.follow(&stuck, "");
    assert_eq!(site.wait(&given_up)["status"], "cancelled");
    let missing = site.doctor().find("broken processes missing_role");
    site.launch("the fix", site.shell(&format!("exec {}", script(&missing))));
    assert_counts(&site.wait(&id), &[("inserted", 1)]);
    let report =
        until_some("all report", || Some(site.doctor_after("", STUCK)).filter(|it| it.has("ok processes")));
    report.assert_ok("imports");
    // Three pools, and one connection for each process.
    assert!(message(&report.find("ok connections")).contains("processes may open 23 "), "{report:?}");
}

#[test]
fn an_import_behind_a_lock_names_its_holder() {
    let site = site();
    site.start("ingest,consumer,coordinator");
    let mut gate = site.gate("t", "true");
    let id = site.submit("table=t", "id\n1\n");
    gate.until_reached();
    let stuck = site.doctor_after("", STUCK).find("warning imports stuck_import");
    assert!(message(&stuck).contains("waits for a lock"), "{stuck}");
    site.follow(&stuck, "");
    assert_counts(&site.wait(&id), &[("inserted", 1)]);
    site.doctor_after("", STUCK).assert_ok("imports");
}
