//! Requests that are still uploading. Each holds its idempotency key, and a place among its client's open imports.

use std::time::Duration;

use model::ImportId;
use sqlx::PgConnection;
use sqlx::types::Json;

use crate::{Entry, files};

/// How long a claim outlives an ingest that has crashed.
pub const LEASE: Duration = Duration::from_secs(10);

/// The import that was accepted under a key.
pub struct First {
    pub entry: Entry,
    pub fingerprint: String,
}

pub enum KeyUse {
    Free,
    Uploading,
    Accepted(Box<First>),
}

/// Lets one transaction at a time judge a client's requests, or a key's.
pub async fn lock(connection: &mut PgConnection, client: &str, key: Option<&str>) -> sqlx::Result<()> {
    let query = sqlx::query(
        "select pg_advisory_xact_lock(hashtextextended('longshore claim ' || name, 0))
         from unnest($1::text[]) name where name is not null",
    );
    query.bind([key, Some(client)]).execute(connection).await.map(drop)
}

pub async fn key_use(connection: &mut PgConnection, key: Option<&str>) -> sqlx::Result<KeyUse> {
    let Some(key) = key else { return Ok(KeyUse::Free) };
    // One statement, so that a claim which becomes an import is seen as one or the other.
    let query = sqlx::query_as(
        "select to_jsonb(i), fingerprint from longshore.imports i where idempotency_key = $1
         union all
         select null, null from longshore.claims where idempotency_key = $1 and expires_at > clock_timestamp()
         order by 2 nulls last limit 1",
    );
    Ok(match query.bind(key).fetch_optional(&mut *connection).await? {
        Some((Some(Json(mut entry)), Some(fingerprint))) => {
            files::attach(connection, &mut entry).await?;
            KeyUse::Accepted(Box::new(First { entry, fingerprint }))
        }
        Some(_) => KeyUse::Uploading,
        None => KeyUse::Free,
    })
}

/// How many of a client's imports are uploading or have not ended.
pub async fn open(connection: &mut PgConnection, client: &str) -> sqlx::Result<i64> {
    let query = sqlx::query_scalar(
        "select (select count(*) from longshore.imports where client = $1 and finished_at is null)
              + (select count(*) from longshore.claims where client = $1 and expires_at > clock_timestamp())",
    );
    query.bind(client).fetch_one(connection).await
}

/// Claims for the import to be, and clears away the client's claims that have lapsed.
pub async fn take(
    connection: &mut PgConnection,
    id: ImportId,
    client: &str,
    key: Option<&str>,
) -> sqlx::Result<()> {
    let query = sqlx::query(
        "with lapsed as (delete from longshore.claims where client = $2 and expires_at <= now())
         insert into longshore.claims (import_id, client, idempotency_key, expires_at)
         values ($1, $2, $3, clock_timestamp() + make_interval(secs => $4))",
    );
    query.bind(id).bind(client).bind(key).bind(LEASE.as_secs_f64()).execute(connection).await.map(drop)
}

/// One that has lapsed stays so, as another may have taken its key or its place.
pub async fn renew(connection: &mut PgConnection, id: ImportId) -> sqlx::Result<()> {
    let query = sqlx::query(
        "update longshore.claims set expires_at = now() + make_interval(secs => $2)
         where import_id = $1 and expires_at > now()",
    );
    query.bind(id).bind(LEASE.as_secs_f64()).execute(connection).await.map(drop)
}

pub async fn release(connection: &mut PgConnection, id: ImportId) -> sqlx::Result<()> {
    sqlx::query("delete from longshore.claims where import_id = $1")
        .bind(id)
        .execute(connection)
        .await
        .map(drop)
}
