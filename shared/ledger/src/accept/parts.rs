//! The attachments that came with an original, and where each lies in its bundle.

use sqlx::PgConnection;
use uuid::Uuid;

#[derive(Clone, Debug)]
pub struct Part {
    pub name: String,
    pub start: i64,
    pub bytes: i64,
    pub sha256: Vec<u8>,
    /// With its dot, or empty.
    pub extension: String,
}

pub async fn add(connection: &mut PgConnection, original: Uuid, parts: &[Part]) -> sqlx::Result<()> {
    let query = sqlx::query(
        "insert into longshore.parts (original, name, start, bytes, sha256, extension)
         select $1, * from unnest($2::text[], $3::bigint[], $4::bigint[], $5::bytea[], $6::text[])",
    )
    .bind(original)
    .bind(parts.iter().map(|part| part.name.as_str()).collect::<Vec<_>>())
    .bind(parts.iter().map(|part| part.start).collect::<Vec<_>>())
    .bind(parts.iter().map(|part| part.bytes).collect::<Vec<_>>())
    .bind(parts.iter().map(|part| part.sha256.as_slice()).collect::<Vec<_>>())
    .bind(parts.iter().map(|part| part.extension.as_str()).collect::<Vec<_>>());
    query.execute(connection).await.map(drop)
}

pub async fn any(connection: &mut PgConnection, original: Uuid) -> sqlx::Result<bool> {
    let query = sqlx::query_scalar("select exists (select from longshore.parts where original = $1)");
    query.bind(original).fetch_one(connection).await
}

pub async fn forget(connection: &mut PgConnection, original: Uuid) -> sqlx::Result<()> {
    let query = sqlx::query("delete from longshore.parts where original = $1");
    query.bind(original).execute(connection).await.map(drop)
}
