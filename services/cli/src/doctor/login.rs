//! Reaching the database, and what to do about each way of being turned away.

use std::time::Duration;

use lifecycle::causes;
use sqlx::Connection;
use sqlx::postgres::{PgConnectOptions, PgDatabaseError};
use url::Url;

use super::connection::Database;
use super::finding::{AS_ADMIN, Check, Finding, Fix, no_answer};
use super::quote;
use crate::server::{database_url, open_ledger};

pub const VARIABLE: &str = "LONGSHORE_DATABASE_URL";

pub async fn open(given: Option<&str>, patience: Duration) -> Result<Database, Box<Finding>> {
    let unusable = |code, fault| {
        let how = "Write it in this form, with any of / ? # @ in a part percent-encoded";
        let fix = Fix::setting(how, VARIABLE, "postgresql://USER:PASSWORD@HOST:5432/DATABASE");
        Check::Database.broken(code, format!("{VARIABLE} {fault}."), fix)
    };
    // Nothing works without it, so to skip it would pass an empty environment as healthy.
    let given = given.ok_or_else(|| unusable("not_set", "is not set"))?;
    let (Some(url), Ok(ledger), Some(options)) = (
        quote::without_password(given),
        open_ledger(given, "doctor", 1, patience),
        database_url::options(given),
    ) else {
        return Err(unusable("invalid_url", "cannot be read").into());
    };
    let trying = async { ledger.connect().await?.close().await };
    let cause = match tokio::time::timeout(patience, trying).await {
        Ok(Ok(())) => return Ok(Database { ledger, url, patience, is_silent: false }),
        Ok(Err(error)) => match error.as_database_error().and_then(|error| error.try_downcast_ref()) {
            Some(refusal) => return Err(refused(refusal, &options, &url).into()),
            None => causes(&error),
        },
        Err(_) => no_answer(patience),
    };
    let message =
        format!("PostgreSQL at {}:{} is out of reach: {cause}.", options.get_host(), options.get_port());
    let fix =
        Fix::setting("Start it, or correct the host, the port or the TLS settings", VARIABLE, url.as_str());
    Err(Check::Database.broken("unreachable", message, fix).into())
}

fn refused(refusal: &PgDatabaseError, options: &PgConnectOptions, url: &Url) -> Finding {
    let login = postgres::quote(options.get_username());
    let database = options.get_database().map_or(login.clone(), postgres::quote);
    let sql = |how: &str, statement| Fix::sql(how, [statement]);
    // The routine tells causes apart whatever the server's language.
    let (code, fix) = match (refusal.code(), refusal.routine().unwrap_or_default()) {
        ("3D000", _) => {
            let how = format!("Correct its name in {VARIABLE}, or as an administrator make it");
            ("no_database", sql(&how, format!("CREATE DATABASE {database};")))
        }
        ("42501", _) => {
            ("no_connect", sql(AS_ADMIN, format!("GRANT CONNECT ON DATABASE {database} TO {login};")))
        }
        ("28000", "InitializeSessionUserId") => {
            let how = format!("Correct the user in {VARIABLE}, or as an administrator let it log in");
            ("no_login", sql(&how, format!("ALTER ROLE {login} LOGIN;")))
        }
        ("28000", "ClientAuthentication") => {
            let how = "Add a line for this host, user and database to pg_hba.conf, then as an administrator";
            ("no_login", sql(how, "SELECT pg_reload_conf();".to_owned()))
        }
        ("55000", "CheckMyDatabase") => {
            ("no_connect", sql(AS_ADMIN, format!("ALTER DATABASE {database} ALLOW_CONNECTIONS true;")))
        }
        ("53300", "InitializeSessionUserId") => {
            ("too_many_connections", sql(AS_ADMIN, format!("ALTER ROLE {login} CONNECTION LIMIT -1;")))
        }
        ("53300", "CheckMyDatabase") => {
            ("too_many_connections", sql(AS_ADMIN, format!("ALTER DATABASE {database} CONNECTION LIMIT -1;")))
        }
        ("53300", _) => {
            let how = "Close other connections, or as an administrator allow more, and restart PostgreSQL";
            ("too_many_connections", sql(how, "ALTER SYSTEM SET max_connections = NUMBER;".to_owned()))
        }
        ("28P01", _) => {
            ("login_refused", Fix::setting("Give the right user and password", VARIABLE, url.as_str()))
        }
        _ => (
            "refused",
            Fix::setting("Wait until it takes connections, or correct the URL", VARIABLE, url.as_str()),
        ),
    };
    Check::Database.broken(code, format!("PostgreSQL refused the connection: {}.", refusal.message()), fix)
}
