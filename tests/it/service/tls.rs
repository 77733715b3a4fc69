//! TLS to PostgreSQL and RabbitMQ, with certificates from a private authority.

use std::path::Path;
use std::process::Command;

use longshore_tests::{BreakableServers, Stack, assert_counts, until};

use super::requester::{Requester, person};
use crate::PEOPLE;
use crate::watch::ALL_ROLES;

/// Makes NAME.pem and NAME.key.
fn certify(directory: &Path, name: &str, more: &str) {
    let request = format!(
        "req -x509 -newkey rsa:2048 -nodes -days 2 -subj /CN={name} -keyout {name}.key -out {name}.pem {more}"
    );
    let run =
        Command::new("openssl").args(request.split_whitespace()).current_dir(directory).output().unwrap();
    assert!(run.status.success(), "{run:?}");
}

#[test]
fn servers_are_trusted_only_under_their_own_authority_and_name() {
    let directory = tempfile::tempdir().unwrap();
    let certificates = directory.path();
    certify(certificates, "ca", "");
    certify(certificates, "other", "");
    let leaf =
        "-CA ca.pem -CAkey ca.key -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE";
    certify(certificates, "server", leaf);
    let (breakable, amqps_url) = BreakableServers::start_with_tls(certificates);
    let stack = Stack::migrated_on(breakable.servers.clone(), PEOPLE);
    let at = certificates.display();
    let database = |ca| format!("{}?sslmode=verify-full&sslrootcert={at}/{ca}.pem", stack.database_url());
    let broker = |ca| format!("{amqps_url}?cacertfile={at}/{ca}.pem");
    let misnamed = |url: String| url.replace("127.0.0.1", "localhost");

    for url in [database("other"), misnamed(database("ca"))] {
        let run = stack.command(&["migrate"]).env("LONGSHORE_DATABASE_URL", url).output().unwrap();
        assert!(
            !run.status.success() && String::from_utf8_lossy(&run.stderr).contains("certificate"),
            "{run:?}"
        );
    }
    for url in [broker("other"), misnamed(broker("ca")), amqps_url.clone()] {
        let process = stack.spawn("consumer", &[("LONGSHORE_AMQP_URL", &url)]);
        until("the broker's certificate is refused", || process.log().contains("invalid peer certificate"));
        assert_eq!(stack.probe(&format!("{}/readyz", process.url())).status, 503);
        process.kill();
    }

    stack.serve(
        ALL_ROLES,
        &[("LONGSHORE_DATABASE_URL", &database("ca")), ("LONGSHORE_AMQP_URL", &broker("ca"))],
    );
    stack.target("people", "name = 'people'\ntable = 'people'");
    assert_counts(&Requester::admin(&stack).ask("m", person(1)), &[("inserted", 1)]);
    let encrypted = "select distinct ssl from pg_stat_ssl join pg_stat_activity using (pid)
                     where application_name like 'longshore %'";
    assert_eq!(stack.rows(encrypted), ["t"]);
}
