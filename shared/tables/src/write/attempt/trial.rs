//! An attempt that keeps nothing, and only learns which records the root's table refuses when it gets them one by one.

use postgres::Fault;
use sqlx::PgConnection;

use super::stop::Stop;
use super::{find, stamps};
use crate::write::changes::{ChangeSet, Write};
use crate::write::rules::Change;
use crate::write::statement::row_by_row::{self, Caught, searches_by_triggers};

pub async fn run(
    connection: &mut PgConnection,
    set: &mut ChangeSet<'_>,
) -> Result<Option<Vec<Caught>>, Stop> {
    stamps::stamp(connection, &mut set.tables[0]).await?;
    set.writes.push(Write { node: 0, picks: Vec::new(), is_update: false });
    let root = &set.tables[0];
    let searches = searches_by_triggers(connection, &root.frame).await?;
    sqlx::raw_sql("SAVEPOINT trial").execute(&mut *connection).await?;
    let caught = match row_by_row::write(connection, &root.frame, &root.changes, &root.places).await {
        // The role may not be allowed PL/pgSQL. Halving needs none.
        Err(error) if matches!(Fault::of(&error), Fault::Import(_)) => return Ok(None),
        caught => caught?,
    };
    sqlx::raw_sql("ROLLBACK TO trial; RELEASE trial").execute(&mut *connection).await?;
    // An AFTER trigger that reads the table may have missed rows which one statement would have written by then.
    if caught.iter().any(|caught| caught.refusal.origin.is_some())
        && (searches.is_none() || searches != searches_by_triggers(connection, &root.frame).await?)
    {
        return Ok(None);
    }
    // Another writer may have inserted a key since it was looked for.
    let new: Vec<_> =
        caught.iter().map(|caught| caught.row).filter(|&row| root.changes[row] == Change::Insert).collect();
    if !find::find(connection, set, 0, &new).await?.rows.is_empty() {
        return Err(Stop::Raced);
    }
    Ok(Some(caught))
}
