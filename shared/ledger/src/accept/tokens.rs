//! Clients' tokens. Only their hashes are kept.

use jiff::Timestamp;
use model::Params;
use serde::{Deserialize, Serialize};
use sqlx::PgConnection;
use sqlx::types::Json;
use utoipa::ToSchema;
use uuid::Uuid;

use crate::json::readable;

/// What a token stands for.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Grant {
    pub client: String,
    /// It imports only into these.
    pub targets: Vec<String>,
    /// It imports only with these values.
    #[schema(value_type = std::collections::BTreeMap<String, String>)]
    pub params: Params,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Token {
    pub id: Uuid,
    #[serde(flatten)]
    pub grant: Grant,
    #[schema(value_type = String, format = DateTime)]
    pub created_at: Timestamp,
    #[schema(value_type = Option<String>, format = DateTime)]
    pub expires_at: Option<Timestamp>,
    #[schema(value_type = Option<String>, format = DateTime)]
    pub revoked_at: Option<Timestamp>,
}

pub async fn create(
    connection: &mut PgConnection,
    hash: &[u8],
    grant: &Grant,
    seconds: Option<u32>,
) -> sqlx::Result<Token> {
    let query = sqlx::query_scalar(
        "insert into longshore.tokens as t (id, hash, client, targets, params, expires_at)
         values ($1, $2, $3, $4, $5, now() + make_interval(secs => $6)) returning to_jsonb(t)",
    );
    let query = query.bind(Uuid::now_v7()).bind(hash).bind(&grant.client).bind(&grant.targets);
    let Json(token) =
        query.bind(Json(&grant.params)).bind(seconds.map(f64::from)).fetch_one(connection).await?;
    Ok(token)
}

/// None unless the token holds now.
pub async fn grant(connection: &mut PgConnection, hash: &[u8]) -> sqlx::Result<Option<Grant>> {
    let query = sqlx::query_scalar(
        "select to_jsonb(t)::text from longshore.tokens t
         where hash = $1 and revoked_at is null and (expires_at is null or expires_at > now())",
    );
    Ok(readable(query.bind(hash).fetch_all(connection).await?).pop())
}

/// Newest first.
pub async fn list(connection: &mut PgConnection) -> sqlx::Result<Vec<Token>> {
    let query = sqlx::query_scalar("select to_jsonb(t)::text from longshore.tokens t order by id desc");
    query.fetch_all(connection).await.map(readable)
}

/// Reads a token, and keeps others from changing it until the transaction ends.
pub async fn lock(connection: &mut PgConnection, id: Uuid) -> sqlx::Result<Option<Token>> {
    let query =
        sqlx::query_scalar("select to_jsonb(t) from longshore.tokens t where id = $1 for no key update");
    Ok(query.bind(id).fetch_optional(connection).await?.map(|Json(token)| token))
}

pub async fn revoke(connection: &mut PgConnection, id: Uuid) -> sqlx::Result<()> {
    let query = sqlx::query("update longshore.tokens set revoked_at = now() where id = $1");
    query.bind(id).execute(connection).await.map(drop)
}
