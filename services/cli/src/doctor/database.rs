//! The checks that need the database, in the order in which each depends on the last.

use std::time::Duration;

use ledger::fleet::Fleet;

use super::connection::{Asked, Database, found};
use super::finding::{Check, Code, Finding, Fix};
use super::settings::given;
use super::{DoctorArgs, budget, fleet, login, schema, server, targets, webhooks};
use crate::server::database_url;

const ALL: [Check; 8] = [
    Check::Database,
    Check::Connections,
    Check::Schema,
    Check::Grants,
    Check::Processes,
    Check::Imports,
    Check::Webhooks,
    Check::Targets,
];

pub async fn check(args: &DoctorArgs) -> Vec<Finding> {
    let mut findings = Vec::new();
    for warning in database_url::warnings(given(&args.database_url).unwrap_or_default()) {
        let fix = Fix::setting("Take it out", login::VARIABLE, login::FORM);
        findings.push(Check::Database.warning(Code::IgnoredParameter, warning, fix));
    }
    let why = match login::open(given(&args.database_url), args.timeout).await {
        Ok(mut database) => {
            let unfinished = examine(&mut database, args, &mut findings).await.err();
            findings.extend(unfinished);
            let _ = tokio::time::timeout(Duration::from_secs(1), database.ledger.close()).await;
            "It needs schema longshore, current and open to this login."
        }
        Err(finding) => {
            findings.push(finding);
            "It needs the database."
        }
    };
    for check in ALL.into_iter().chain((!args.table.is_empty()).then_some(Check::Tables)) {
        if findings.iter().all(|finding| finding.check != check) {
            findings.push(check.skipped(why));
        }
    }
    findings
}

async fn examine(database: &mut Database, args: &DoctorArgs, findings: &mut Vec<Finding>) -> Asked<()> {
    let server = database.ask(Check::Database, ledger::checkup::server).await?;
    findings.extend(server::judge(&server, &database.url));
    findings.extend(args.tuning.max_replica_lag.and_then(|_| server::unseen_replicas(&server)));
    let mut alive = Fleet::default();
    if schema::check(database, &server, findings).await {
        findings.extend(found(fleet::processes(database, &mut alive).await));
        findings.extend(found(fleet::imports(database, args.stuck_after).await));
        findings.extend(found(webhooks::check(database).await));
        findings.extend(found(targets::stored(database).await));
    }
    findings.extend(budget::judge(&server, &alive, args));
    for table in &args.table {
        findings.extend(targets::table(database, table).await);
    }
    Ok(())
}
