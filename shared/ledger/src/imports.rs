//! Accepting imports and reading them.

use std::time::Duration;

use model::import::Waiting;
use model::layout::Layout;
use model::options::Options;
use model::plan::Plan;
use model::{ImportId, Notice, Params};
use serde::Serialize;
use serde::de::DeserializeOwned;
use sqlx::PgConnection;
use sqlx::postgres::PgArguments;
use sqlx::query::QueryScalar;
use sqlx::types::Json;
use uuid::Uuid;

use crate::{Entry, Request, outbox, owners, throughput};

pub(crate) type EntryQuery<'q> = QueryScalar<'q, sqlx::Postgres, Json<Entry>, PgArguments>;

pub(crate) async fn one(connection: &mut PgConnection, query: EntryQuery<'_>) -> sqlx::Result<Option<Entry>> {
    Ok(query.fetch_optional(connection).await?.map(|Json(entry)| entry))
}

#[derive(Serialize)]
pub struct NewImport {
    pub id: ImportId,
    pub client: String,
    pub target: String,
    pub target_version: Option<i32>,
    pub filename: Option<String>,
    pub original: Option<Uuid>,
    pub bytes: u64,
    pub request: Request,
    pub options: Options,
    pub params: Params,
    pub retry_of: Option<ImportId>,
    pub removal_of: Option<ImportId>,
    pub lane: Option<String>,
    pub once_key: Option<String>,
    pub idempotency_key: Option<String>,
    pub fingerprint: Option<String>,
    pub traceparent: Option<String>,
    pub warnings: Vec<Notice>,
    #[serde(skip)]
    pub plan: Plan,
}

pub enum Admission {
    Accepted(Box<Entry>),
    /// This import holds the same `once` key.
    Taken(Box<Entry>),
}

pub async fn accept(
    connection: &mut PgConnection,
    new: &NewImport,
    owner: Option<Uuid>,
) -> sqlx::Result<Admission> {
    // Held until the commit, so that imports become visible in the order of their times.
    sqlx::query(
        "select pg_advisory_xact_lock(hashtextextended('longshore accept ' || name, 0))
         from unnest($1::text[]) name where name is not null",
    )
    .bind([&new.once_key, &new.lane])
    .execute(&mut *connection)
    .await?;
    if let Some(holder) = once_holder(connection, new).await? {
        return Ok(Admission::Taken(Box::new(holder)));
    }
    let Json(entry): Json<Entry> = sqlx::query_scalar(
        "with plan as (insert into longshore.plans (import_id, plan) values ($3, $2))
         insert into longshore.imports as i (
             id, client, target, target_version, filename, original, request, options, params, retry_of, removal_of,
             idempotency_key, fingerprint, traceparent, bytes, owner,
             lane, once_key, warnings, total, chunks, whole, created_at, updated_at, moved_at
         )
         select id, client, target, target_version, filename, original, request, options, params, retry_of, removal_of,
                idempotency_key, fingerprint, traceparent, bytes, $4,
                lane, once_key, warnings, nothing, nothing, removal_of is not null, at, at, at
         from jsonb_populate_record(null::longshore.imports, $1), clock_timestamp() at,
              lateral (select case when original is null then 0 end as nothing) to_cut
         returning to_jsonb(i)",
    )
    .bind(Json(new))
    .bind(to_text(&new.plan)?)
    .bind(new.id)
    .bind(owner)
    .fetch_one(&mut *connection)
    .await?;
    outbox::announce(connection, &entry).await?;
    Ok(Admission::Accepted(Box::new(entry)))
}

pub async fn once_holder(connection: &mut PgConnection, new: &NewImport) -> sqlx::Result<Option<Entry>> {
    let Some(key) = &new.once_key else { return Ok(None) };
    let query =
        || sqlx::query_scalar("select to_jsonb(i) from longshore.imports i where once_key = $1").bind(key);
    match one(connection, query()).await? {
        // It keeps the key if its commit had gone through.
        Some(holder) if owners::end_if_abandoned(connection, &holder).await? => {
            one(connection, query()).await
        }
        holder => Ok(holder),
    }
}

pub async fn get(connection: &mut PgConnection, id: ImportId) -> sqlx::Result<Option<Entry>> {
    one(connection, sqlx::query_scalar("select to_jsonb(i) from longshore.imports i where id = $1").bind(id))
        .await
}

/// An import's client and `events_key`, even if the rest of its row cannot be read.
pub async fn access(connection: &mut PgConnection, id: ImportId) -> sqlx::Result<Option<(String, Uuid)>> {
    let query = sqlx::query_as("select client, events_key from longshore.imports where id = $1");
    query.bind(id).fetch_optional(connection).await
}

/// Those of these imports that exist and can be read: one damaged row does not hide the others.
pub async fn get_readable(connection: &mut PgConnection, ids: &[ImportId]) -> sqlx::Result<Vec<Entry>> {
    let query = sqlx::query_scalar("select to_jsonb(i)::text from longshore.imports i where id = any ($1)");
    let rows: Vec<String> = query.bind(ids).fetch_all(connection).await?;
    Ok(rows.iter().filter_map(|row| from_text(row).ok()).collect())
}

/// Reads an import, and keeps others from changing it until the transaction ends.
pub async fn lock(connection: &mut PgConnection, id: ImportId) -> sqlx::Result<Option<Entry>> {
    let sql = "select to_jsonb(i) from longshore.imports i where id = $1 for no key update";
    one(connection, sqlx::query_scalar(sql).bind(id)).await
}

/// How an import's records are read and written. The layout is known once staging has begun.
pub async fn plan(connection: &mut PgConnection, id: ImportId) -> sqlx::Result<(Plan, Option<Layout>)> {
    let (plan, layout): (String, Option<String>) =
        sqlx::query_as("select plan, layout from longshore.plans where import_id = $1")
            .bind(id)
            .fetch_one(connection)
            .await?;
    Ok((from_text(&plan)?, layout.as_deref().map(from_text).transpose()?))
}

/// The first import of a lane that has not ended.
pub async fn head_of_lane(connection: &mut PgConnection, lane: &str) -> sqlx::Result<Option<ImportId>> {
    sqlx::query_scalar(
        "select id from longshore.imports where lane = $1 and finished_at is null order by created_at, id limit 1",
    )
    .bind(lane)
    .fetch_optional(connection)
    .await
}

/// The import that this one must wait for, if any. One whose owner has died is failed instead.
pub async fn ahead_of(connection: &mut PgConnection, entry: &Entry) -> sqlx::Result<Option<ImportId>> {
    let Some(lane) = &entry.lane else { return Ok(None) };
    while let Some(head) = head_of_lane(connection, lane).await?.filter(|&head| head != entry.id) {
        match get_readable(connection, &[head]).await?.first() {
            Some(first) if owners::end_if_abandoned(connection, first).await? => {}
            _ => return Ok(Some(head)),
        }
    }
    Ok(None)
}

/// The owner's open imports that have shown no sign of life for a while, and for how many seconds.
pub async fn quiet(
    connection: &mut PgConnection,
    owner: Option<Uuid>,
    at_least: Duration,
) -> sqlx::Result<Vec<(ImportId, f64)>> {
    sqlx::query_as(
        "select id, extract(epoch from now() - moved_at)::float8 from longshore.imports
         where finished_at is null and moved_at <= now() - make_interval(secs => $1) and owner is not distinct from $2
         order by created_at, id",
    )
    .bind(at_least.as_secs_f64())
    .bind(owner)
    .fetch_all(connection)
    .await
}

/// Says why an import waits, or that it no longer does. It counts as a sign of life.
pub async fn note_waiting(
    connection: &mut PgConnection,
    id: ImportId,
    waiting: Option<&Waiting>,
) -> sqlx::Result<()> {
    sqlx::query(
        "update longshore.imports
         set waiting = $2, moved_at = now(), revision = revision + (waiting is distinct from $2)::integer
         where id = $1 and finished_at is null",
    )
    .bind(id)
    .bind(waiting.map(Json))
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

/// Starts the safety net's count of quiet time again.
pub async fn note_resent(connection: &mut PgConnection, id: ImportId) -> sqlx::Result<()> {
    let sql = "update longshore.imports set moved_at = now() where id = $1 and finished_at is null";
    sqlx::query(sql).bind(id).execute(connection).await.map(drop)
}

/// Reports how far a whole commit has come. False if it should stop.
pub async fn note_whole_progress(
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

pub(crate) fn to_text(value: &impl Serialize) -> sqlx::Result<String> {
    serde_json::to_string(value).map_err(|error| sqlx::Error::Encode(error.into()))
}

pub(crate) fn from_text<T: DeserializeOwned>(text: &str) -> sqlx::Result<T> {
    serde_json::from_str(text).map_err(|error| sqlx::Error::Decode(error.into()))
}
