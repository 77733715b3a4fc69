//! AMQP requests that wait their turn, in a line for each client.

use std::time::Duration;

use sqlx::PgConnection;

#[derive(sqlx::FromRow)]
pub struct Parked {
    pub client: String,
    /// The token is checked again when the request's turn comes.
    pub token_hash: Vec<u8>,
    pub message_id: String,
    pub correlation_id: Option<String>,
    pub reply_to: Option<String>,
    pub traceparent: Option<String>,
    pub body: Vec<u8>,
}

/// The first request of a line.
#[derive(sqlx::FromRow)]
pub struct Head {
    id: i64,
    #[sqlx(flatten)]
    pub request: Parked,
}

/// False if its client's line has no room for it.
pub async fn park(
    connection: &mut PgConnection,
    request: &Parked,
    most: u32,
    most_bytes: u64,
) -> sqlx::Result<bool> {
    // Held until the commit, so that two ingests cannot both take the last place.
    let lock = sqlx::query("select pg_advisory_xact_lock(hashtextextended('longshore park ' || $1, 0))");
    lock.bind(&request.client).execute(&mut *connection).await?;
    let line = sqlx::query_as(
        "select count(*), coalesce(sum(octet_length(body)), 0) from longshore.parked where client = $1",
    );
    let (count, bytes): (i64, i64) = line.bind(&request.client).fetch_one(&mut *connection).await?;
    if count >= most.into() || bytes.unsigned_abs() + request.body.len() as u64 > most_bytes {
        return is_parked(connection, request).await;
    }
    sqlx::query(
        "insert into longshore.parked (client, token_hash, message_id, correlation_id, reply_to, traceparent, body)
         values ($1, $2, $3, $4, $5, $6, $7)",
    )
    .bind(&request.client)
    .bind(&request.token_hash)
    .bind(&request.message_id)
    .bind(&request.correlation_id)
    .bind(&request.reply_to)
    .bind(&request.traceparent)
    .bind(&request.body)
    .execute(connection)
    .await
    .map(|_| true)
}

/// A repeat needs no room, as the first copy's answer is also its own.
async fn is_parked(connection: &mut PgConnection, request: &Parked) -> sqlx::Result<bool> {
    sqlx::query_scalar(
        "select exists (
             select from longshore.parked
             where (client, token_hash, message_id, body) = ($1, $2, $3, $4)
               and (correlation_id, reply_to) is not distinct from ($5, $6)
         )",
    )
    .bind(&request.client)
    .bind(&request.token_hash)
    .bind(&request.message_id)
    .bind(&request.body)
    .bind(&request.correlation_id)
    .bind(&request.reply_to)
    .fetch_one(connection)
    .await
}

/// Fails if the database cannot hold the text.
pub async fn try_text(connection: &mut PgConnection, text: &str) -> sqlx::Result<()> {
    sqlx::query("select $1::text").bind(text).execute(connection).await.map(drop)
}

pub async fn has_line(connection: &mut PgConnection, client: &str) -> sqlx::Result<bool> {
    let query = sqlx::query_scalar("select exists (select from longshore.parked where client = $1)");
    query.bind(client).fetch_one(connection).await
}

pub async fn is_empty(connection: &mut PgConnection) -> sqlx::Result<bool> {
    sqlx::query_scalar("select not exists (select from longshore.parked)").fetch_one(connection).await
}

/// Takes the head that has been due longest, and keeps others off it for a while. Reads one row of each line.
pub async fn claim(connection: &mut PgConnection, lease: Duration) -> sqlx::Result<Option<Head>> {
    let query = sqlx::query_as(
        "with recursive heads as (
             (select client, id, due_at from longshore.parked order by client, id limit 1)
             union all
             select next.* from heads, lateral (
                 select client, id, due_at from longshore.parked where client > heads.client order by client, id limit 1
             ) next
         )
         update longshore.parked set due_at = now() + make_interval(secs => $1)
         where (client, id) = (select client, id from heads where due_at <= now() order by due_at limit 1)
           and due_at <= now()
         returning *",
    );
    query.bind(lease.as_secs_f64()).fetch_optional(connection).await
}

pub async fn postpone(connection: &mut PgConnection, head: &Head, by: Duration) -> sqlx::Result<()> {
    let query = sqlx::query(
        "update longshore.parked set due_at = now() + make_interval(secs => $3) where client = $1 and id = $2",
    );
    query.bind(&head.request.client).bind(head.id).bind(by.as_secs_f64()).execute(connection).await.map(drop)
}

pub async fn remove(connection: &mut PgConnection, head: &Head) -> sqlx::Result<()> {
    let query = sqlx::query("delete from longshore.parked where client = $1 and id = $2");
    query.bind(&head.request.client).bind(head.id).execute(connection).await.map(drop)
}
