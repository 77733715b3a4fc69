//! Creating, upgrading and recognising schema `longshore`.

use sqlx::migrate::{MigrateError, Migrator};
use sqlx::{AssertSqlSafe, Connection, PgConnection};

use crate::deadline::unless_silent;
use crate::pool::{LONGEST_SILENCE, begin_unlimited};

#[derive(Debug, thiserror::Error)]
pub enum SchemaError {
    #[error("schema longshore is missing or older than this binary: run `longshore migrate`")]
    Older,
    #[error(
        "schema longshore has migration {0}, which this binary does not know: \
         run the release that migrated it, or a later one"
    )]
    Unknown(i64),
    #[error(transparent)]
    Migration(#[from] MigrateError),
    #[error(transparent)]
    Database(#[from] sqlx::Error),
}

fn migrator() -> Migrator {
    let mut migrator = sqlx::migrate!("../../migrations");
    migrator.dangerous_set_table_name("longshore.migrations");
    // Its own lock belongs to the session, and is shared with the user's migrations.
    migrator.set_locking(false);
    migrator
}

pub async fn migrate(connection: &mut PgConnection) -> Result<(), SchemaError> {
    let mut transaction = connection.begin_with(AssertSqlSafe(begin_unlimited())).await?;
    sqlx::raw_sql("select pg_advisory_xact_lock(hashtextextended('longshore migrate', 0))")
        .execute(&mut *transaction)
        .await?;
    match compare(&mut transaction).await {
        Err(SchemaError::Older) => {}
        verdict => return verdict,
    }
    // IF NOT EXISTS would ask for the right to create schemas even where an administrator has made this one.
    sqlx::raw_sql(
        "do $$ begin
             if not exists (select from pg_namespace where nspname = 'longshore') then create schema longshore; end if;
         end $$",
    )
    .execute(&mut *transaction)
    .await?;
    migrator().run_direct(None, &mut *transaction, false).await?;
    Ok(transaction.commit().await?)
}

/// Whether the schema is exactly the one that this binary was built for.
pub async fn check(connection: &mut PgConnection) -> Result<(), SchemaError> {
    // Outside a transaction, a pooler may prepare a statement on one connection and run it on another.
    let checking = async {
        let mut transaction = connection.begin().await?;
        let verdict = compare(&mut transaction).await;
        transaction.rollback().await?;
        verdict
    };
    unless_silent(LONGEST_SILENCE, checking).await?
}

async fn compare(connection: &mut PgConnection) -> Result<(), SchemaError> {
    let exists =
        "select exists (select from pg_tables where schemaname = 'longshore' and tablename = 'migrations')";
    if !sqlx::query_scalar::<_, bool>(exists).fetch_one(&mut *connection).await? {
        return Err(SchemaError::Older);
    }
    let applied: Vec<(i64, Vec<u8>)> =
        sqlx::query_as("select version, checksum from longshore.migrations").fetch_all(connection).await?;
    let migrator = migrator();
    let is_known = |(version, sum): &&(i64, Vec<u8>)| {
        migrator.iter().any(|m| m.version == *version && *m.checksum == *sum)
    };
    match applied.iter().find(|applied| !is_known(applied)) {
        Some((version, _)) => Err(SchemaError::Unknown(*version)),
        None if applied.len() < migrator.iter().count() => Err(SchemaError::Older),
        None => Ok(()),
    }
}
