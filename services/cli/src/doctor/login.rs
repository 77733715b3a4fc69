//! Reaching the database, and what to do about each way of being turned away.

use std::time::Duration;

use lifecycle::causes;
use sqlx::Connection;
use sqlx::postgres::{PgConnectOptions, PgDatabaseError};
use url::Url;

use super::connection::Database;
use super::finding::{AS_ADMIN, Check, Code, Finding, Fix, no_answer};
use super::quote;
use crate::server::{database_url, open_ledger};

pub const VARIABLE: &str = "LONGSHORE_DATABASE_URL";
pub const FORM: &str = "postgresql://USER:PASSWORD@HOST:5432/DATABASE";

pub async fn open(given: Option<&str>, patience: Duration) -> Result<Database, Finding> {
    let unusable = |code, fault| {
        let how = "Write it in this form, with any of / ? # @ in a part percent-encoded";
        let fix = Fix::setting(how, VARIABLE, FORM);
        Check::Database.broken(code, format!("{VARIABLE} {fault}."), fix)
    };
    // Nothing works without it, so to skip it would pass an empty environment as healthy.
    let given = given.ok_or_else(|| unusable(Code::NotSet, "is not set"))?;
    let (Some(url), Ok(ledger), Some(options)) = (
        quote::without_password(given),
        open_ledger(given, "doctor", 1, patience),
        database_url::options(given),
    ) else {
        return Err(unusable(Code::InvalidUrl, "cannot be read"));
    };
    let trying = async { ledger.connect().await?.close().await };
    let cause = match tokio::time::timeout(patience, trying).await {
        Ok(Ok(())) => return Ok(Database { ledger, url, patience, is_silent: false }),
        Ok(Err(error)) => match error.as_database_error().and_then(|error| error.try_downcast_ref()) {
            Some(refusal) => return Err(refused(refusal, &options, &url)),
            None => causes(&error),
        },
        Err(_) => no_answer(patience),
    };
    let message =
        format!("PostgreSQL at {}:{} is out of reach: {cause}.", options.get_host(), options.get_port());
    let fix =
        Fix::setting("Start it, or correct the host, the port or the TLS settings", VARIABLE, url.as_str());
    Err(Check::Database.broken(Code::Unreachable, message, fix))
}

fn refused(refusal: &PgDatabaseError, options: &PgConnectOptions, url: &Url) -> Finding {
    let login = postgres::quote(options.get_username());
    let database = options.get_database().map_or(login.clone(), postgres::quote);
    let sql = |how: &str, statement| Fix::sql(how, [statement]);
    let correct = |how| Fix::setting(how, VARIABLE, url.as_str());
    // The routine tells causes apart whatever the server's language.
    let (code, fix) = match (refusal.code(), refusal.routine().unwrap_or_default()) {
        ("3D000", _) => {
            let how = format!("Correct its name in {VARIABLE}, or as an administrator make it");
            (Code::NoDatabase, sql(&how, format!("CREATE DATABASE {database};")))
        }
        ("42501", _) => {
            (Code::NoConnect, sql(AS_ADMIN, format!("GRANT CONNECT ON DATABASE {database} TO {login};")))
        }
        ("28000", "InitializeSessionUserId") => {
            let how = format!("Correct the user in {VARIABLE}, or as an administrator let it log in");
            (Code::NoLogin, sql(&how, format!("ALTER ROLE {login} LOGIN;")))
        }
        ("28000", "ClientAuthentication") => {
            let how = "Add a line for this host, user and database to pg_hba.conf, then as an administrator";
            (Code::NoLogin, sql(how, "SELECT pg_reload_conf();".to_owned()))
        }
        ("55000", "CheckMyDatabase") => {
            (Code::NoConnect, sql(AS_ADMIN, format!("ALTER DATABASE {database} ALLOW_CONNECTIONS true;")))
        }
        ("53300", "InitializeSessionUserId") => {
            (Code::TooManyConnections, sql(AS_ADMIN, format!("ALTER ROLE {login} CONNECTION LIMIT -1;")))
        }
        ("53300", "CheckMyDatabase") => (
            Code::TooManyConnections,
            sql(AS_ADMIN, format!("ALTER DATABASE {database} CONNECTION LIMIT -1;")),
        ),
        ("53300", _) => {
            let how = "Close other connections, or as an administrator allow more, and restart PostgreSQL";
            (Code::TooManyConnections, sql(how, "ALTER SYSTEM SET max_connections = NUMBER;".to_owned()))
        }
        ("28P01", _) => (Code::LoginRefused, correct("Give the right user and password")),
        _ => (Code::Refused, correct("Wait until it takes connections, or correct the URL")),
    };
    Check::Database.broken(code, format!("PostgreSQL refused the connection: {}.", refusal.message()), fix)
}
