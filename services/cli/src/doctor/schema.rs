//! Whether schema `longshore` is the one for this binary, and open to this login.

use ledger::checkup::{self, Access, Server};
use ledger::schema::{self, SchemaError};
use url::Url;

use super::connection::Database;
use super::finding::{AS_ADMIN, Check, Code, Finding, Fix};
use super::login::VARIABLE;
use super::quote::word;

const DML: &str = "SELECT, INSERT, UPDATE, DELETE";

/// True if the ledger can be read.
pub async fn check(database: &mut Database, server: &Server, findings: &mut Vec<Finding>) -> bool {
    let access = match database.ask(Check::Grants, checkup::access).await {
        Ok(access) => access,
        Err(finding) => {
            findings.push(finding);
            return false;
        }
    };
    findings.extend(grants(&access, server));
    if !access.has_tables {
        let fix = migrate(&access, server, &database.url);
        findings.push(Check::Schema.broken(
            Code::SchemaMissing,
            "Schema longshore has not been set up.",
            fix,
        ));
        return false;
    }
    if access.lacks_usage || access.closed_tables.iter().any(|table| table == "migrations") {
        findings.push(Check::Schema.skipped("Its version cannot be read without the grants."));
        return false;
    }
    let comparing = database.ask(Check::Schema, async |connection| match schema::check(connection).await {
        Err(SchemaError::Database(error)) => Err(error),
        verdict => Ok(verdict),
    });
    let finding = match comparing.await {
        Ok(Ok(())) => Check::Schema.ok("Schema longshore is up to date."),
        Ok(Err(SchemaError::Unknown(version))) => Check::Schema.broken(
            Code::SchemaNewer,
            format!("Schema longshore has migration {version}, which this binary does not know."),
            Fix::shell(
                "Install the release that migrated it, or a later one",
                ["cargo install --locked --git URL longshore"],
            ),
        ),
        Ok(Err(_)) => Check::Schema.broken(
            Code::SchemaOlder,
            "Schema longshore is older than this binary.",
            migrate(&access, server, &database.url),
        ),
        Err(finding) => finding,
    };
    let is_usable = !finding.is_broken() && access.closed_tables.is_empty() && !access.lacks_execute;
    findings.push(finding);
    is_usable
}

fn migrate(access: &Access, server: &Server, url: &Url) -> Fix {
    match &access.owner {
        _ if access.may_migrate => Fix::shell("Run", ["longshore migrate"]),
        Some(owner) => {
            let mut url = url.clone();
            let _ = url.set_username(&owner.replace('%', "%25"));
            Fix::shell("Run as its owner", [format!("{VARIABLE}={} longshore migrate", word(url.as_str()))])
        }
        None => Fix::sql(
            "This login may not make it. Migrate as a login that may, or first, as an administrator",
            [format!("CREATE SCHEMA longshore AUTHORIZATION {};", postgres::quote(&server.login))],
        ),
    }
}

fn grants(access: &Access, server: &Server) -> Vec<Finding> {
    let Some(owner) = &access.owner else { return Vec::new() };
    let (login, owner) = (postgres::quote(&server.login), postgres::quote(owner));
    let tables = format!("{DML} on {} of its tables", access.closed_tables.len());
    let needs = [
        (access.lacks_usage, "USAGE", "USAGE ON SCHEMA".to_owned()),
        (!access.closed_tables.is_empty(), &tables, format!("{DML} ON ALL TABLES IN SCHEMA")),
        (access.lacks_execute, "EXECUTE on its functions", "EXECUTE ON ALL FUNCTIONS IN SCHEMA".to_owned()),
    ];
    let lacking = needs.into_iter().filter(|(is_lacking, ..)| *is_lacking);
    let (words, statements): (Vec<_>, Vec<_>) =
        lacking.map(|(_, words, grant)| (words, format!("GRANT {grant} longshore TO {login};"))).unzip();
    let mut findings = Vec::new();
    if !statements.is_empty() {
        let message = format!("In schema longshore, {login} lacks {}.", words.join("; "));
        findings.push(Check::Grants.broken(Code::MissingGrant, message, Fix::sql(AS_ADMIN, statements)));
    }
    if !access.gets_new_tables {
        let default = |grant: String| {
            format!("ALTER DEFAULT PRIVILEGES FOR ROLE {owner} IN SCHEMA longshore GRANT {grant} TO {login};")
        };
        findings.push(Check::Grants.warning(
            Code::NoDefaultGrant,
            format!("A table that an upgrade adds to schema longshore would be closed to {login}."),
            Fix::sql(AS_ADMIN, [format!("{DML} ON TABLES"), "EXECUTE ON FUNCTIONS".to_owned()].map(default)),
        ));
    }
    Check::Grants.or_ok(findings, format!("{login} can use schema longshore."))
}
