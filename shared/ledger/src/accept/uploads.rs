//! Objects in the store that no import owns, so that none is ever forgotten there.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use sqlx::PgConnection;
use sqlx::types::Json;
use uuid::Uuid;

use crate::Owner;

/// A file that is held for its client, to be previewed and imported.
#[derive(Debug, Serialize, Deserialize, utoipa::ToSchema)]
pub struct HeldUpload {
    pub id: Uuid,
    pub filename: Option<String>,
    pub bytes: u64,
    #[schema(value_type = String, format = DateTime)]
    pub expires_at: Timestamp,
}

/// Notes an upload before its first byte is stored.
pub async fn begin(connection: &mut PgConnection, id: Uuid, owner: Owner) -> sqlx::Result<()> {
    let query = sqlx::query(
        "insert into longshore.uploads (id, in_process, expires_at) values ($1, $2, now() + interval '1 hour')",
    );
    query.bind(id).bind(owner.id().is_some()).execute(connection).await.map(drop)
}

/// Says that an upload is still going on.
pub async fn extend(connection: &mut PgConnection, id: Uuid) -> sqlx::Result<()> {
    let query =
        sqlx::query("update longshore.uploads set expires_at = now() + interval '1 hour' where id = $1");
    query.bind(id).execute(connection).await.map(drop)
}

/// Holds an object for a day. The client's oldest expire, so that it has no more than `most`.
/// The admin takes none away from a client, and may use any.
pub async fn hold(
    connection: &mut PgConnection,
    client: &str,
    (id, filename, bytes): (Uuid, Option<&str>, u64),
    most: u32,
) -> sqlx::Result<HeldUpload> {
    let query = sqlx::query_scalar(
        "with oldest as (
             update longshore.uploads set expires_at = now() where id = any (array(
                 select id from longshore.uploads where client = $2 and expires_at > now() and id <> $1
                 order by expires_at desc offset $5 - 1))
         )
         insert into longshore.uploads as u (id, client, filename, bytes, expires_at) values ($1, $2, $3, $4, now() + interval '1 day')
         on conflict (id) do update set (filename, bytes, expires_at) = ($3, $4, excluded.expires_at),
             client = case when u.expires_at > now() and $2 = 'admin' then coalesce(u.client, $2) else $2 end
         returning to_jsonb(u)",
    );
    let query = query.bind(id).bind(client).bind(filename).bind(bytes as i64).bind(i64::from(most));
    query.fetch_one(connection).await.map(|Json(held)| held)
}

/// No purge takes it until the transaction ends.
pub async fn held(connection: &mut PgConnection, client: &str, id: Uuid) -> sqlx::Result<Option<HeldUpload>> {
    let query = sqlx::query_scalar(
        "select to_jsonb(u) from longshore.uploads u
         where id = $1 and client is not null and $2 in (client, 'admin') and expires_at > now() for key share",
    );
    Ok(query.bind(id).bind(client).fetch_optional(connection).await?.map(|Json(held)| held))
}

/// The next purge deletes it, unless an import has it as its original.
pub async fn expire(connection: &mut PgConnection, client: &str, id: Uuid) -> sqlx::Result<()> {
    let query = sqlx::query("update longshore.uploads set expires_at = now() where id = $1 and client = $2");
    query.bind(id).bind(client).execute(connection).await.map(drop)
}

/// Forgets an object that an import now owns, or that has been deleted. One that is held stays so.
pub async fn forget(connection: &mut PgConnection, id: Uuid) -> sqlx::Result<()> {
    let query = sqlx::query("delete from longshore.uploads where id = $1 and client is null");
    query.bind(id).execute(connection).await.map(drop)
}

/// Takes objects that are due for deletion. They are forgotten only if the transaction commits.
pub async fn take_expired(
    connection: &mut PgConnection,
    most: u32,
    only_in_process: bool,
) -> sqlx::Result<Vec<Uuid>> {
    let query = sqlx::query_scalar(
        "delete from longshore.uploads where id = any (array(
             select id from longshore.uploads where expires_at <= now() and (in_process or not $2)
             order by expires_at limit $1 for update skip locked
         )) returning id",
    );
    query.bind(i64::from(most)).bind(only_in_process).fetch_all(connection).await
}
