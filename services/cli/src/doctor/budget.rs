//! Whether PostgreSQL would take every connection that the processes may open.

use consumer::Consumer;
use coordinator::Coordinator;
use ingest::Ingest;
use ledger::checkup::Server;
use ledger::fleet::Fleet;

use super::DoctorArgs;
use super::finding::{AS_ADMIN, Check, Code, Finding, Fix};
use crate::server::Role;

/// Every process has one for its health checks.
fn connections(ingest: bool, consumer_slots: u32, coordinator: bool) -> u32 {
    let slots = u16::try_from(consumer_slots).unwrap_or(u16::MAX);
    1 + u32::from(ingest) * Ingest::CONNECTIONS
        + u32::from(slots > 0) * Consumer::connections(slots)
        + u32::from(coordinator) * Coordinator::CONNECTIONS
}

pub fn judge(server: &Server, fleet: &Fleet, args: &DoctorArgs) -> Vec<Finding> {
    let (who, wanted) = if fleet.0.is_empty() {
        let runs = |role| args.role.contains(&role);
        let slots = if runs(Role::Consumer) { args.tuning.concurrency.into() } else { 0 };
        ("One process with these settings", connections(runs(Role::Ingest), slots, runs(Role::Coordinator)))
    } else {
        let each = fleet.0.iter().map(|it| connections(it.ingest, it.consumer_slots, it.coordinator));
        ("The live processes", each.sum())
    };
    let limits = &server.connections;
    let room = limits.most.saturating_sub(limits.reserved + limits.others);
    let need = format!("{who} may open {wanted} connections");
    // Twice over, for a rolling restart.
    let ample = 2 * wanted;
    let short = |limit: String, how: String, statement| {
        let how = format!("Run fewer consumers, or lower LONGSHORE_CONCURRENCY. {how}");
        let fix = Fix::sql(how, [statement]);
        Check::Connections.warning(Code::ConnectionBudget, format!("{need}, but {limit}."), fix)
    };
    let or_raise = format!("Or, {}", AS_ADMIN.to_lowercase());
    let mut findings = Vec::new();
    if wanted > room {
        findings.push(short(
            format!("max_connections of {} leaves {room} beside those reserved or in other use", limits.most),
            format!("{or_raise}, and then restart PostgreSQL"),
            format!("ALTER SYSTEM SET max_connections = {};", limits.reserved + limits.others + ample),
        ));
    }
    for (kind, holder, limit) in
        [("ROLE", &server.login, limits.login_limit), ("DATABASE", &server.database, limits.database_limit)]
    {
        if let Some(limit) = limit.filter(|&limit| wanted > limit) {
            findings.push(short(
                format!("{} {} is limited to {limit}", kind.to_lowercase(), postgres::quote(holder)),
                or_raise.clone(),
                format!("ALTER {kind} {} CONNECTION LIMIT {ample};", postgres::quote(holder)),
            ));
        }
    }
    let room = [limits.login_limit, limits.database_limit].into_iter().flatten().fold(room, u32::min);
    Check::Connections.or_ok(findings, format!("{need}, and there is room for {room}."))
}
