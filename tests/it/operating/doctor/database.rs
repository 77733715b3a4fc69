//! The server, the login, the schema and its grants.

use std::net::TcpListener;

use longshore_tests::Outcome;

use super::site::{PASSWORD, Site, commands, message, script};

#[test]
fn only_the_database_must_be_set() {
    let site = Site::empty();
    let mut command = site.command(&["doctor"]);
    command.env_clear().env("LONGSHORE_AMQP_URL", "");
    let text = Outcome::of(command, b"").assert_code(1).stdout;
    assert!(text.ends_with("1 broken, 0 warnings, 11 skipped.\n"), "{text}");
    assert!(text.contains("LONGSHORE_DATABASE_URL is not set"), "{text}");
}

#[test]
fn it_takes_every_flag_of_serve() {
    let site = Site::empty();
    let help = site.longshore(&["serve", "--help"]).assert_code(0).stdout;
    let flags = help.lines().filter_map(|line| line.strip_prefix("      --")?.split(' ').next());
    let flags: Vec<_> = flags.collect();
    assert!(flags.len() > 20, "{help}");
    for flag in flags {
        let refusal =
            site.longshore(&["doctor", &format!("--{flag}"), "--no-such-flag"]).assert_code(2).stderr;
        assert!(!refusal.contains(&format!("unexpected argument '--{flag}'")), "{refusal}");
    }
}

#[test]
fn servers_that_never_answer_hide_no_other_check() {
    let mut site = Site::empty();
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = silent.local_addr().unwrap();
    site.env.insert("LONGSHORE_DATABASE_URL", format!("postgresql://me:{PASSWORD}@{address}/shop"));
    site.env.insert("LONGSHORE_AMQP_URL", format!("amqp://me:{PASSWORD}@{address}/%2f"));
    let report = site.doctor_after("", "--timeout 2s");
    assert!(message(&report.find("broken database unreachable")).contains(&address.to_string()));
    report.find("broken broker unreachable");
    report.find("skipped targets");
    report.assert_ok("token");
    assert!(!report.has("skipped store"));
}

#[test]
fn no_way_of_writing_a_password_shows_it() {
    let mut site = Site::empty();
    let url = site.database_url();
    let (host, port) = (url.host_str().unwrap(), url.port().unwrap());
    site.env.insert("LONGSHORE_DATABASE_URL", format!("postgresql://me@{host}:{port}/x?password={PASSWORD}"));
    site.doctor().find("broken database login_refused");
    for mark in ["/", "#", "?"] {
        // Read as a URL, the user is the host, and the password's start is the port.
        let rest = format!("{host}:{port}{mark}{PASSWORD}@{host}:{port}/x");
        site.env.insert("LONGSHORE_DATABASE_URL", format!("postgresql://{rest}"));
        site.env.insert("LONGSHORE_AMQP_URL", format!("amqp://{rest}"));
        site.env.insert("LONGSHORE_STORE_URL", format!("s3://me:{PASSWORD}@{host}"));
        let report = site.doctor();
        for check in ["database", "broker", "store"] {
            report.find(&format!("broken {check} invalid_url"));
        }
    }
}

#[test]
fn each_refusal_of_the_login_is_mended() {
    let mut site = Site::least("select");
    for (harm, code) in [
        ("alter role $app nologin", "no_login"),
        ("revoke connect on database $database from $app", "no_connect"),
        ("alter role $app connection limit 0", "too_many_connections"),
        ("alter database $database connection limit 0", "too_many_connections"),
        ("alter role $app set default_transaction_read_only = on", "read_only"),
    ] {
        site.run(harm);
        site.mend(&format!("broken database {code}")).assert_ok("database");
    }
    site.run("alter role $app reset all");
    let url = site.env["LONGSHORE_DATABASE_URL"].clone();
    site.env.insert("LONGSHORE_DATABASE_URL", url.replace(PASSWORD, "wrong"));
    site.mend("broken database login_refused").assert_ok("database");

    site.env.insert("LONGSHORE_DATABASE_URL", format!("{url}_other"));
    let after = site.mend("broken database no_database");
    site.run("drop database $database_other with (force)");
    after.assert_ok("database");
}

#[test]
fn a_login_that_cannot_see_replicas_is_mended_where_their_lag_is_limited() {
    let mut site = Site::least("grant usage on schema public to $app");
    site.doctor().assert_ok("database");
    site.env.insert("LONGSHORE_MAX_REPLICA_LAG", "5s".to_owned());
    site.mend("broken database replicas_unseen").assert_ok("database");
}

#[test]
fn settings_that_weaken_a_promise_are_mended() {
    let site = Site::least("grant usage on schema public to $app");
    for (harm, what) in [
        ("alter role $app set search_path = longshore, public", "database search_path"),
        (
            "create publication \"a\"\"ll\" for all tables with (publish = 'insert')",
            "database staging_replicated",
        ),
        ("create publication few for tables in schema public, longshore", "database staging_replicated"),
        ("create publication one for table longshore.staging", "database staging_replicated"),
        ("alter database $database set synchronous_commit = off", "database not_durable"),
        ("alter role $app connection limit 20", "connections connection_budget"),
        ("alter database $database connection limit 20", "connections connection_budget"),
    ] {
        site.run(harm);
        site.mend(&format!("warning {what}")).assert_ok("database").assert_ok("connections");
    }
    site.run("create table mine (id int primary key)");
    let published =
        "select pubname, tablename, pubupdate from pg_publication_tables join pg_publication using (pubname)";
    assert_eq!(site.rows(&format!("{published} order by 1")), ["a\"ll|mine|f", "few|mine|t"]);
}

#[test]
fn a_schema_that_is_missing_older_or_newer_is_broken() {
    let mut site = Site::least("select");
    site.doctor().assert_ok("schema").assert_ok("grants");

    site.run("insert into longshore.migrations values (9999, 'later', now(), true, '', 0)");
    let newer = site.doctor().find("broken schema schema_newer");
    assert!(message(&newer).contains("9999") && script(&newer).contains("cargo install"), "{newer}");

    // As it would be before its first migration. Only the owner can go on from there.
    site.run(
        "alter table longshore.migrations set schema public; drop schema longshore cascade;
         create schema longshore authorization $owner; alter table migrations set schema longshore;
         truncate longshore.migrations; grant usage on schema longshore to $app",
    );
    site.mend("broken schema schema_older").assert_ok("schema");

    site.run("drop schema longshore cascade");
    site.log_in_as("owner");
    let after = site.mend("broken schema schema_missing");
    assert_eq!(commands(&after.find("broken schema schema_missing")), ["longshore migrate"]);
    site.mend("broken schema schema_missing").assert_ok("schema").assert_ok("grants");
}

#[test]
fn each_grant_on_the_ledger_is_mended() {
    let site = Site::least("select");
    for (harm, what) in [
        ("revoke usage on schema longshore from $app", "broken grants missing_grant"),
        ("revoke delete on longshore.staging from $app", "broken grants missing_grant"),
        ("revoke all on all tables in schema longshore from $app", "broken grants missing_grant"),
        ("revoke all on all functions in schema longshore from $app", "broken grants missing_grant"),
        (
            "alter default privileges for role $owner in schema longshore revoke update on tables from $app",
            "warning grants no_default_grant",
        ),
    ] {
        site.run(harm);
        site.mend(what).assert_ok("grants").assert_ok("schema").assert_ok("targets");
    }
}
