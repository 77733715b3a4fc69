//! Keeping an import's work from starting: for a pause, for a brake, or until its lost batches are back.
//!
//! Consumers drop the work of such an import, so whatever has been dispatched and not done counts as undispatched again.

use model::import::Waiting;
use model::{ImportId, Status};
use sqlx::PgConnection;

use super::transitions::{Moved, update};
use crate::imports::one;
use crate::json::storable;
use crate::{Entry, gate};

/// Holds a locked import, or changes the reason. None if it is too late, as its single transaction has begun.
pub async fn hold(connection: &mut PgConnection, entry: &Entry, reason: &Waiting) -> Moved {
    let may_have_begun =
        entry.hold.is_none() && entry.status == Status::Committing && !entry.kind().is_per_chunk();
    if may_have_begun && gate::is_taken(connection, entry.id).await? {
        return Ok(None);
    }
    let query = update!(
        "hold = $2::jsonb, held_at = clock_timestamp()"
        where "status in ('queued', 'staging', 'committing') and stop is null"
    );
    let reason = storable(connection, Some(reason)).await?;
    recall(connection, entry.id).await?;
    one(connection, query.bind(entry.id).bind(reason)).await
}

pub async fn release(connection: &mut PgConnection, id: ImportId) -> Moved {
    let query = update!("hold = null, waiting = null" where "hold is not null and finished_at is null");
    one(connection, query.bind(id)).await
}

/// Asks for an ingest to send again the chunks whose batches are missing.
pub async fn begin_restaging(connection: &mut PgConnection, id: ImportId) -> sqlx::Result<()> {
    let query = update!(
        "restaging = true, cutter_until = null"
        where "status in ('staging', 'committing') and stop is null and not restaging"
    );
    if one(connection, query.bind(id)).await?.is_some() {
        tracing::warn!(import = %id, "the database has lost staged chunks; staging them again");
        recall(connection, id).await?;
    }
    Ok(())
}

pub async fn finish_restaging(connection: &mut PgConnection, id: ImportId) -> Moved {
    one(connection, update!("restaging = false" where "restaging and finished_at is null").bind(id)).await
}

/// A single transaction marks no chunk as committed, so its one item is taken back too.
async fn recall(connection: &mut PgConnection, id: ImportId) -> sqlx::Result<()> {
    let query = sqlx::query(
        "update longshore.imports
         set dispatched = least(
             dispatched,
             coalesce((select min(number) from longshore.chunks where import_id = $1 and not committed), chunks, 0)
         )
         where id = $1 and status = 'committing' and stop is null",
    );
    query.bind(id).execute(connection).await.map(drop)
}
