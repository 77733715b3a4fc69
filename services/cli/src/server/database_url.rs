//! Reading `LONGSHORE_DATABASE_URL`.

use sqlx::ConnectOptions;
use sqlx::postgres::PgConnectOptions;
use url::Url;

/// The parameters that the driver acts on.
const KNOWN: [&str; 18] = [
    "application_name",
    "dbname",
    "host",
    "hostaddr",
    "options",
    "password",
    "port",
    "ssl-ca",
    "ssl-cert",
    "ssl-key",
    "ssl-mode",
    "ssl-root-cert",
    "sslcert",
    "sslkey",
    "sslmode",
    "sslrootcert",
    "statement-cache-capacity",
    "user",
];

/// The commoner ones of libpq's others.
const LIBPQ: [&str; 8] = [
    "connect_timeout",
    "gssencmode",
    "keepalives",
    "passfile",
    "require_auth",
    "service",
    "sslcrl",
    "sslpassword",
];

fn is_known(name: &str) -> bool {
    KNOWN.contains(&name) || name.starts_with("options[")
}

/// With no cause, which could quote the URL, and with it a password.
pub fn options(url: &str) -> Option<PgConnectOptions> {
    let mut url = Url::parse(url).ok().filter(|url| url.scheme().starts_with("postgres"))?;
    // The driver would log the others with their values, such as sslpassword.
    let known: Vec<_> = url.query_pairs().into_owned().filter(|(name, _)| is_known(name)).collect();
    url.query_pairs_mut().clear().extend_pairs(known);
    PgConnectOptions::from_url(&url).ok()
}

/// A warning for each parameter that has no effect.
pub fn warnings(url: &str) -> Vec<String> {
    let Ok(url) = Url::parse(url) else { return Vec::new() };
    let warning = |name: &str| {
        let (name, instead) = match name {
            "channel_binding" => (name, " Use sslmode=verify-full to be sure of the server."),
            "target_session_attrs" => (name, " Give a host name that always leads to the primary."),
            _ if LIBPQ.contains(&name) => (name, ""),
            // It may be the rest of a password that holds a question mark.
            _ => ("a parameter that it does not know", ""),
        };
        format!("Longshore ignores {name} in LONGSHORE_DATABASE_URL.{instead}")
    };
    url.query_pairs().filter(|(name, _)| !is_known(name)).map(|(name, _)| warning(&name)).collect()
}

/// For a command, whose output is no log.
pub fn print_warnings(url: &str) {
    warnings(url).iter().for_each(|warning| eprintln!("warning: {warning}"));
}
