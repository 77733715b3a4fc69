//! Objects in the store that no import owns, so that none is ever forgotten there.

use sqlx::PgConnection;
use uuid::Uuid;

use crate::Owner;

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

/// Forgets an object that an import now owns, or that has been deleted.
pub async fn forget(connection: &mut PgConnection, id: Uuid) -> sqlx::Result<()> {
    let query = sqlx::query("delete from longshore.uploads where id = $1");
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
