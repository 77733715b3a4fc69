//! Moving sequences past the ids that a file brings.

use std::collections::BTreeMap;

use sqlx::PgConnection;

/// Moves each sequence up to its highest explicit id, and never back.
pub async fn advance(connection: &mut PgConnection, highest_ids: &BTreeMap<String, i64>) -> sqlx::Result<()> {
    for (sequence, id) in highest_ids {
        sqlx::query(
            "select setval(seqrelid, least($2, seqmax)) from pg_sequence
             where seqrelid = to_regclass($1) and seqincrement > 0
               and $2 > coalesce(pg_sequence_last_value(seqrelid), $3 - 1)",
        )
        .bind(sequence)
        .bind(id)
        .bind(next_if_unused(connection, sequence).await?)
        .execute(&mut *connection)
        .await?;
    }
    Ok(())
}

/// A sequence that was restarted and not drawn from since reports no last value, only this.
async fn next_if_unused(connection: &mut PgConnection, sequence: &str) -> sqlx::Result<i64> {
    // The catalog wrote this name, already quoted.
    let sql = sqlx::AssertSqlSafe(format!("select last_value from {sequence}"));
    sqlx::query_scalar(sql).persistent(false).fetch_one(connection).await
}
