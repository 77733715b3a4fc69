//! Whether PostgreSQL is set up so that Longshore can keep its promises.

use std::ops::RangeInclusive;

use ledger::checkup::{Publication, Reach, Server, Setting};
use url::Url;

use super::finding::{AS_ADMIN, Check, Code, Finding, Fix};
use super::login::VARIABLE;

const VERSIONS: RangeInclusive<u32> = 15..=18;

pub fn judge(server: &Server, url: &Url) -> Vec<Finding> {
    let (login, database) = (postgres::quote(&server.login), postgres::quote(&server.database));
    let check = Check::Database;
    // This outranks what is set for the role, the database or the server.
    let set = |setting: &str| {
        let how = format!("{AS_ADMIN}, then restart Longshore");
        Fix::sql(how, [format!("ALTER ROLE {login} IN DATABASE {database} SET {setting};")])
    };
    let elsewhere = |how: &str, host| {
        let mut url = url.clone();
        let _ = url.set_host(Some(host));
        Fix::setting(how, VARIABLE, url.as_str())
    };
    let version = server.major_version;
    let mut findings = vec![check.ok(format!("PostgreSQL {version} lets {login} into {database}."))];
    if !VERSIONS.contains(&version) {
        let range = format!("{} to {}", VERSIONS.start(), VERSIONS.end());
        let fix =
            elsewhere(&format!("Upgrade whichever is older, or use a server of version {range}"), "HOST");
        let message = format!("This release is for PostgreSQL {range}, not {version}.");
        findings.push(check.broken_if(version < *VERSIONS.start(), Code::UnsupportedVersion, message, fix));
    }
    if server.is_replica {
        let fix = elsewhere("Connect to the primary", "PRIMARY");
        findings.push(check.broken(Code::Replica, "The server is a replica, which takes no writes.", fix));
    } else if server.is_read_only {
        let message = "This login's transactions are read-only.";
        findings.push(check.broken(Code::ReadOnly, message, set("default_transaction_read_only = off")));
    }
    if server.commits_early {
        let message =
            "synchronous_commit is off, so a crash can undo an import that was reported as completed.";
        findings.push(check.warning(Code::NotDurable, message, set("synchronous_commit = on")));
    }
    findings.extend(server.unsafe_settings.iter().map(unsafe_setting));
    if server.search_path.iter().any(|schema| schema == "longshore") {
        let others = server.search_path.iter().filter(|schema| *schema != "longshore");
        let message = "Schema longshore is on this login's search path, where its tables hide yours of the same \
                       name, such as events, from targets and triggers.";
        findings.push(check.warning(
            Code::SearchPath,
            message,
            set(&format!("search_path = {}", list(others))),
        ));
    }
    findings.extend(server.publications.iter().map(|publication| replicated(publication, server)));
    findings
}

/// For where `LONGSHORE_MAX_REPLICA_LAG` is set.
pub fn unseen_replicas(server: &Server) -> Option<Finding> {
    let message =
        "This login cannot see how far replicas are behind, so LONGSHORE_MAX_REPLICA_LAG holds nothing back.";
    let fix = Fix::sql(AS_ADMIN, [format!("GRANT pg_read_all_stats TO {};", postgres::quote(&server.login))]);
    (!server.sees_replicas).then(|| Check::Database.broken(Code::ReplicasUnseen, message, fix))
}

fn list<'a>(schemas: impl Iterator<Item = &'a String>) -> String {
    let names: Vec<_> = schemas.map(|schema| postgres::quote(schema)).collect();
    if names.is_empty() { "public".to_owned() } else { names.join(", ") }
}

fn unsafe_setting(Setting { name, is_on_command_line }: &Setting) -> Finding {
    let how = match is_on_command_line {
        true => "Take it off PostgreSQL's command line and restart, then as an administrator",
        false => AS_ADMIN,
    };
    let fix =
        Fix::sql(how, [format!("ALTER SYSTEM SET {name} = on;"), "SELECT pg_reload_conf();".to_owned()]);
    let message = format!("{name} is off, so a power cut can lose or damage what was imported.");
    Check::Database.warning(Code::NotDurable, message, fix)
}

fn replicated(publication: &Publication, server: &Server) -> Finding {
    let publication_name = postgres::quote(&publication.name);
    let take_out = |what| Fix::sql(AS_ADMIN, [format!("ALTER PUBLICATION {publication_name} DROP {what};")]);
    let fix = match publication.reach {
        Reach::Schema => take_out("TABLES IN SCHEMA longshore"),
        Reach::Table => take_out("TABLE longshore.staging"),
        // It cannot be altered to leave a schema out.
        Reach::AllTables => Fix::sql(
            "As a superuser, make it again for your schemas; add to it any that you make later",
            [
                "BEGIN;".to_owned(),
                format!("DROP PUBLICATION {publication_name};"),
                format!(
                    "CREATE PUBLICATION {publication_name} FOR TABLES IN SCHEMA {} \
                     WITH (publish = '{}', publish_via_partition_root = {});",
                    list(server.user_schemas.iter()),
                    publication.operations,
                    publication.via_root
                ),
                "COMMIT;".to_owned(),
            ],
        ),
    };
    let message = format!(
        "Publication {publication_name} takes in longshore.staging, so it sends Longshore's working data to its \
         subscribers, and stops one that lacks that table."
    );
    Check::Database.warning(Code::StagingReplicated, message, fix)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_old_server_and_a_replica_are_broken_but_a_later_version_is_not() {
        let url = Url::parse("postgresql://me:PASSWORD@db/shop").unwrap();
        let verdicts = |major_version, is_replica| {
            let findings = judge(&Server { major_version, is_replica, ..Server::default() }, &url);
            findings[1..].iter().map(Finding::is_broken).collect::<Vec<_>>()
        };
        assert!(verdicts(15, false).is_empty() && verdicts(18, false).is_empty());
        assert_eq!([verdicts(14, false), verdicts(19, false), verdicts(17, true)], [[true], [false], [true]]);
    }
}
