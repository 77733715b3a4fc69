//! Whether every role runs, and whether imports move.

use std::time::Duration;

use jiff::SignedDuration;
use ledger::checkup::{self, Stuck};
use ledger::fleet::{self, Fleet, Process, ROLES};
use ledger::gate;

use super::connection::{Asked, Database};
use super::finding::{Check, Code, Finding, Fix};

const MOST_STUCK: i64 = 20;

pub async fn processes(database: &mut Database, alive: &mut Fleet) -> Asked<Vec<Finding>> {
    let asking = database.ask(Check::Processes, async |connection| {
        Ok((fleet::alive(connection).await?, checkup::open_imports(connection).await?))
    });
    let (fleet, open) = asking.await?;
    *alive = fleet;
    Ok(judge(alive, open))
}

fn judge(fleet: &Fleet, open: i64) -> Vec<Finding> {
    let count = |has: fn(&Process) -> bool| fleet.0.iter().filter(|process| has(process)).count();
    let serve =
        |how: &str, roles: &[&str]| Fix::shell(how, [format!("longshore serve --role {}", roles.join(","))]);
    let mut findings = Vec::new();
    let absent: Vec<_> = ROLES.iter().filter(|(_, has)| count(*has) == 0).map(|(role, _)| *role).collect();
    if !absent.is_empty() {
        // With nothing to do, it may not have been started yet, or be scaled to zero.
        let waiting = if open > 0 { format!(" Open imports: {open}.") } else { String::new() };
        let message = format!("No {} is running.{waiting}", absent.join(" or "));
        let fix = serve("Start it", &absent);
        findings.push(Check::Processes.broken_if(open > 0, Code::MissingRole, message, fix));
    }
    let cut_off: Vec<_> = fleet.0.iter().filter(|process| !process.broker_up).collect();
    if !cut_off.is_empty() {
        let roles = ROLES.iter().filter(|(_, has)| cut_off.iter().any(|process| has(process)));
        let roles: Vec<_> = roles.map(|(role, _)| *role).collect();
        let how = "Mend the broker first. If it is well, restart them with the LONGSHORE_AMQP_URL used here";
        let message = format!("{} of {} processes cannot use RabbitMQ.", cut_off.len(), fleet.0.len());
        findings.push(Check::Processes.broken(Code::BrokerDown, message, serve(how, &roles)));
    }
    let counts = ROLES.map(|(role, has)| format!("{} {role}", count(has)));
    Check::Processes.or_ok(findings, format!("Running: {}; {} slots.", counts.join(", "), fleet.slots()))
}

pub async fn imports(database: &mut Database, stuck_after: Duration) -> Asked<Vec<Finding>> {
    let asking = database.ask(Check::Imports, async |connection| {
        let mut findings = Vec::new();
        for import in checkup::stuck(connection, stuck_after, MOST_STUCK).await? {
            let holder = gate::workers(connection, import.id).await?.into_iter().flatten().min();
            findings.push(stuck(&import, holder));
        }
        Ok(findings)
    });
    Ok(Check::Imports.or_ok(asking.await?, "None is stuck."))
}

fn stuck(import: &Stuck, lock_holder: Option<i32>) -> Finding {
    let Stuck { id, target, status, waiting, seconds } = import;
    let time = SignedDuration::from_secs(*seconds);
    let (why, fix) = match lock_holder {
        Some(holder) => (
            format!(" It waits for a lock that PostgreSQL process {holder} holds."),
            Fix::sql(
                "Let that process finish or, having seen what it does in pg_stat_activity, end it and undo its work",
                [format!("SELECT pg_terminate_backend({holder});")],
            ),
        ),
        None => (
            waiting.as_ref().map(|waiting| format!(" {}", waiting.message)).unwrap_or_default(),
            Fix::shell(
                "Mend what is broken above, or give the import up",
                [format!("longshore cancel {id}")],
            ),
        ),
    };
    let message = format!("Import {id} into {target} is {status}, and has not moved for {time:#}.{why}");
    Check::Imports.warning(Code::StuckImport, message, fix)
}
