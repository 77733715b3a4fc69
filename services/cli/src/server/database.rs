//! Opening the ledger, and making sure of its schema.

use std::time::Duration;

use anyhow::Context;
use ledger::{Ledger, schema};
use lifecycle::{Backoff, causes};
use postgres::Fault;

use super::{MigrateArgs, database_url};

pub fn open_ledger(url: &str, name: &str, connections: u32, timeout: Duration) -> anyhow::Result<Ledger> {
    let options = database_url::options(url).context(
        "LONGSHORE_DATABASE_URL cannot be read: write it as postgresql://USER:PASSWORD@HOST:PORT/DATABASE",
    )?;
    Ok(Ledger::new(options, name, connections, timeout))
}

pub async fn migrate(args: MigrateArgs) -> anyhow::Result<()> {
    let ledger = open_ledger(&args.database_url, "migrate", 1, Duration::ZERO)?;
    database_url::print_warnings(&args.database_url);
    connect_migrated(&ledger).await?;
    eprintln!("Schema longshore is up to date.");
    Ok(())
}

pub async fn connect_migrated(ledger: &Ledger) -> anyhow::Result<sqlx::PgConnection> {
    let mut connection =
        ledger.connect().await.context("cannot connect to the database: check LONGSHORE_DATABASE_URL")?;
    schema::migrate(&mut connection).await.context("cannot migrate schema longshore")?;
    Ok(connection)
}

/// Waits out a database that is down, but not one that refuses the login or has another schema.
pub async fn await_schema(ledger: &Ledger) -> anyhow::Result<()> {
    let mut backoff = Backoff::default();
    loop {
        let checked = async { schema::check(&mut ledger.connect().await?).await };
        match checked.await {
            Err(schema::SchemaError::Database(error))
                if Fault::of(&error) == Fault::Outage && !postgres::is_misconfigured(&error) =>
            {
                tracing::warn!(error = causes(&error), "waiting for the database");
                backoff.pause().await;
            }
            checked => return checked.context("cannot start"),
        }
    }
}
