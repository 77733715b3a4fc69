//! Keeping an undo from deleting a created name while another import has its id, and has yet to commit the row for it.

use model::catalog::Name;
use model::plan::Plan;
use model::target::Missing;
use sqlx::PgConnection;

use crate::sql::qualified;

/// Before names are looked up, and until the transaction ends.
pub async fn use_names(connection: &mut PgConnection, plan: &Plan) -> sqlx::Result<()> {
    let creating = plan.lookups.iter().filter(|lookup| lookup.missing == Missing::Create);
    let tables: Vec<_> = creating.map(|lookup| &lookup.source.table).collect();
    let sql = "select pg_advisory_xact_lock_shared(hashtextextended('longshore names ' || t, 0)) from unnest($1::text[]) t";
    lock(connection, sql, &tables).await
}

/// Waits for the transactions that use these tables' names, and keeps others out until this one ends.
pub async fn reserve_names(connection: &mut PgConnection, tables: &[&Name]) -> sqlx::Result<()> {
    let sql = "select pg_advisory_xact_lock(hashtextextended('longshore names ' || t, 0)) from unnest($1::text[]) t";
    lock(connection, sql, tables).await
}

async fn lock(connection: &mut PgConnection, sql: &'static str, tables: &[&Name]) -> sqlx::Result<()> {
    if tables.is_empty() {
        return Ok(());
    }
    let mut tables: Vec<_> = tables.iter().map(|table| qualified(table)).collect();
    tables.sort();
    sqlx::query(sql).bind(tables).execute(connection).await.map(drop)
}
