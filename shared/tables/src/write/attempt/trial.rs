//! An attempt that keeps nothing, and only learns which records the root's table refuses when it gets them one by one.

use postgres::Fault;
use sqlx::PgConnection;

use super::stop::Stop;
use super::{find, stamps};
use crate::refusal::Refusal;
use crate::write::changes::{ChangeSet, Write};
use crate::write::rules::Change;
use crate::write::statement::row_by_row;

/// Gives the records, each with its refusal.
pub async fn run(
    connection: &mut PgConnection,
    set: &mut ChangeSet<'_>,
) -> Result<Vec<(usize, Refusal)>, Stop> {
    stamps::stamp(connection, &mut set.tables[0]).await?;
    set.writes.push(Write { node: 0, picks: Vec::new(), is_update: false });
    let root = &set.tables[0];
    sqlx::raw_sql("SAVEPOINT trial").execute(&mut *connection).await?;
    let refused = match row_by_row::write(connection, &root.frame, &root.changes, &root.places).await {
        // The role may not be allowed PL/pgSQL. Halving needs none.
        Err(error) if matches!(Fault::of(&error), Fault::Import(_)) => Vec::new(),
        refused => refused?,
    };
    sqlx::raw_sql("ROLLBACK TO trial; RELEASE trial").execute(&mut *connection).await?;
    // Another writer may have inserted a key since it was looked for.
    let new: Vec<_> =
        refused.iter().map(|(row, _)| *row).filter(|&row| root.changes[row] == Change::Insert).collect();
    if !find::find(connection, set, 0, &new).await?.rows.is_empty() {
        return Err(Stop::Raced);
    }
    Ok(refused.into_iter().map(|(row, refusal)| (root.frame.rows[row], refusal)).collect())
}
