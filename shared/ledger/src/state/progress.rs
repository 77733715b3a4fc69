//! An open import's signs of life, and why it waits.

use std::time::Duration;

use model::ImportId;
use model::import::Waiting;
use sqlx::PgConnection;
use sqlx::types::Json;

use crate::json::storable;
use crate::{Owner, throughput};

/// The owner's open imports that have shown no sign of life for a while, and for how many seconds.
pub async fn quiet(
    connection: &mut PgConnection,
    owner: Owner,
    at_least: Duration,
) -> sqlx::Result<Vec<(ImportId, f64)>> {
    sqlx::query_as(
        "select id, extract(epoch from now() - moved_at)::float8 from longshore.imports
         where finished_at is null and moved_at <= now() - make_interval(secs => $1) and owner is not distinct from $2
         order by created_at, id",
    )
    .bind(at_least.as_secs_f64())
    .bind(owner.id())
    .fetch_all(connection)
    .await
}

/// Says why an import waits, or that it no longer does. It counts as a sign of life.
pub async fn note_waiting(
    connection: &mut PgConnection,
    id: ImportId,
    waiting: Option<&Waiting>,
) -> sqlx::Result<()> {
    let waiting = storable(connection, waiting).await?;
    sqlx::query(
        "update longshore.imports
         set waiting = $2::jsonb, moved_at = now(), revision = revision + (waiting is distinct from $2::jsonb)::integer
         where id = $1 and finished_at is null",
    )
    .bind(id)
    .bind(waiting)
    .execute(connection)
    .await
    .map(drop)
}

/// As [`note_waiting`], from an onlooker: it is no sign of life, so it does not put off the safety net.
pub async fn explain_waiting(
    connection: &mut PgConnection,
    id: ImportId,
    waiting: Option<&Waiting>,
) -> sqlx::Result<()> {
    let sql = "update longshore.imports set waiting = $2, revision = revision + 1 where id = $1 and finished_at is null";
    sqlx::query(sql).bind(id).bind(waiting.map(Json)).execute(connection).await.map(drop)
}

/// Notes this wait on the servers' open imports, which no coordinator is there to do, or takes it back.
pub async fn note_for_all(connection: &mut PgConnection, waiting: &Waiting, holds: bool) -> sqlx::Result<()> {
    let query = sqlx::query(
        "update longshore.imports set waiting = case when $2 then $1 end where id = any (array(
             select id from longshore.imports
             where finished_at is null and owner is null
               and case when $2 then waiting is null or waiting ->> 'reason' = 'no_consumer' else waiting = $1 end
             for no key update skip locked))",
    );
    query.bind(Json(waiting)).bind(holds).execute(connection).await.map(drop)
}

/// Starts the safety net's count of quiet time again.
pub async fn note_resent(connection: &mut PgConnection, id: ImportId) -> sqlx::Result<()> {
    let sql = "update longshore.imports set moved_at = now() where id = $1 and finished_at is null";
    sqlx::query(sql).bind(id).execute(connection).await.map(drop)
}

/// Reports how far a single transaction has come. False if it should stop.
pub async fn note_uncommitted(
    connection: &mut PgConnection,
    id: ImportId,
    records: u64,
) -> sqlx::Result<bool> {
    let updated = sqlx::query(concat!(
        "with noted as (",
        throughput::note!(
            "0, $2 - whole_progress from longshore.imports where id = $1 and whole_progress < $2"
        ),
        ") update longshore.imports
         set whole_progress = greatest(whole_progress, $2), waiting = null,
             revision = revision + 1, updated_at = clock_timestamp(), moved_at = now()
         where id = $1 and status = 'committing' and stop is null",
    ));
    Ok(updated.bind(id).bind(records as i64).execute(connection).await?.rows_affected() == 1)
}
