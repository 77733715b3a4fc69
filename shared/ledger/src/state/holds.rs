//! Keeping an import's work from starting: for a pause, for a brake, or until its lost batches are back.
//!
//! Consumers hand back the work of such an import, and a coordinator sends it again afterwards.

use model::import::Waiting;
use model::message::Item;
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
    }
    Ok(())
}

pub async fn finish_restaging(connection: &mut PgConnection, id: ImportId) -> Moved {
    one(connection, update!("restaging = false" where "restaging and finished_at is null").bind(id)).await
}

pub async fn hand_back(connection: &mut PgConnection, id: ImportId, item: Item) -> sqlx::Result<()> {
    let number = if let Item::Chunk(number) = item { number } else { 0 };
    let query = sqlx::query(
        "update longshore.imports set handed_back = handed_back || $2
         where id = $1 and status = 'committing' and $2 <> all (handed_back)",
    );
    query.bind(id).bind(number as i32).execute(connection).await.map(drop)
}

/// Records that what was handed back of a locked import is, or is about to be, on the queue.
pub async fn redispatch(connection: &mut PgConnection, id: ImportId) -> Moved {
    one(connection, update!("handed_back = '{}'" where "status = 'committing' and stop is null").bind(id))
        .await
}
