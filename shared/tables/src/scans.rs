//! Longshore's transactions rule out sequential scans, so that a chunk's cost does not grow with the table.
//! Work on a whole table needs them back.

use model::plan::Actor;
use sqlx::PgConnection;
use sqlx::postgres::PgRow;

use crate::actor;
use crate::sql::Statement;

pub async fn allow(connection: &mut PgConnection, allowed: bool) -> sqlx::Result<()> {
    let sql = if allowed { "SET LOCAL enable_seqscan TO DEFAULT" } else { "SET LOCAL enable_seqscan = off" };
    sqlx::raw_sql(sql).execute(connection).await.map(drop)
}

/// Runs a join that must read each side once, however few rows the planner expects of either.
pub async fn fetch_without_loops(
    connection: &mut PgConnection,
    statement: Statement,
    sql: String,
) -> sqlx::Result<PgRow> {
    sqlx::raw_sql("SET LOCAL enable_nestloop = off").execute(&mut *connection).await?;
    let result = statement.fetch(connection, sql).await?;
    sqlx::raw_sql("SET LOCAL enable_nestloop TO DEFAULT").execute(connection).await?;
    Ok(result)
}

/// Before a write that may reach any row, as the target's role.
pub async fn begin_write(connection: &mut PgConnection, actor: &Actor) -> sqlx::Result<()> {
    // Earlier writes in this transaction have left them immediate.
    sqlx::raw_sql("SET CONSTRAINTS ALL DEFERRED").execute(&mut *connection).await?;
    actor::enter(connection, actor).await?;
    allow(connection, true).await
}

/// Checks deferred constraints too, which would otherwise be blamed on the next record, or fail the COMMIT.
pub async fn end_write(connection: &mut PgConnection, actor: &Actor) -> sqlx::Result<()> {
    sqlx::raw_sql("SET CONSTRAINTS ALL IMMEDIATE").execute(&mut *connection).await?;
    actor::leave(connection, actor).await?;
    allow(connection, false).await
}
