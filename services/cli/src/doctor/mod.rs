//! `doctor`: what keeps Longshore from working, or from working well, and how to fix it.

mod budget;
mod connection;
mod database;
mod finding;
mod fleet;
mod login;
mod quote;
mod rabbitmq;
mod report;
mod review;
mod schema;
mod server;
mod settings;
mod stores;
mod targets;
mod webhooks;

use std::process::ExitCode;

pub use settings::DoctorArgs;

use self::finding::{Check, Code, Finding, Fix};

/// A token of fewer bytes could be guessed.
const SHORTEST_TOKEN: usize = 16;

pub async fn run(args: DoctorArgs) -> anyhow::Result<ExitCode> {
    let (database, broker, store, inbox) = tokio::join!(
        database::check(&args),
        rabbitmq::check(&args),
        stores::originals(&args),
        stores::inbox(&args)
    );
    let mut findings: Vec<_> = [database, broker, vec![store, inbox, admin_token(&args)]].concat();
    findings.sort_by_key(|finding| finding.check);
    report::print(&findings, args.json)?;
    Ok(if findings.iter().any(Finding::is_broken) { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}

fn admin_token(args: &DoctorArgs) -> Finding {
    match settings::given(&args.admin_token) {
        None => Check::Token.skipped("LONGSHORE_ADMIN_TOKEN is not set. Ingest needs it."),
        Some(token) if token.trim().len() < SHORTEST_TOKEN => {
            let command = r#"export LONGSHORE_ADMIN_TOKEN="$(openssl rand -hex 32)""#;
            let fix = Fix::shell("Give every ingest a new one", [command]);
            Check::Token.warning(Code::WeakToken, "LONGSHORE_ADMIN_TOKEN is short enough to guess.", fix)
        }
        Some(_) => Check::Token.ok("LONGSHORE_ADMIN_TOKEN is set."),
    }
}
