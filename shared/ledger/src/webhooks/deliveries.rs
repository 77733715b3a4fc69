//! The webhooks' outbox. A delivery is leased for an attempt, so no transaction is open while a receiver is awaited.

use std::time::Duration;

use jiff::Timestamp;
use model::event::Event;
use serde::{Deserialize, Serialize};
use sqlx::PgConnection;
use sqlx::types::Json;
use utoipa::ToSchema;
use uuid::Uuid;

use crate::json::{readable, to_text};

/// One that has been leased.
#[derive(sqlx::FromRow)]
pub struct Delivery {
    pub id: Uuid,
    pub webhook: String,
    pub url: String,
    pub secrets: Vec<Vec<u8>>,
    pub event_id: String,
    pub body: String,
    /// This one too.
    pub attempts: i32,
}

/// What became of an attempt.
#[derive(Serialize)]
pub struct Outcome {
    pub delivery: Uuid,
    pub attempt: i32,
    pub status: Option<u16>,
    /// None if it was delivered.
    pub error: Option<String>,
    pub duration_ms: u32,
    /// None if there is to be no further attempt.
    pub retry_seconds: Option<f64>,
}

/// An attempt as the admin sees it.
#[derive(Serialize, Deserialize, ToSchema)]
pub struct Attempt {
    /// Its delivery's, by which that can be sent again.
    id: Uuid,
    /// As in `webhook-id`.
    event_id: String,
    import: Uuid,
    r#type: String,
    attempt: u32,
    #[schema(value_type = String, format = DateTime)]
    at: Timestamp,
    /// `delivered` or `failed`.
    outcome: String,
    /// Null if there was no answer.
    status: Option<u16>,
    error: Option<String>,
    duration_ms: u32,
    /// Null once its delivery has succeeded, or has been given up.
    #[schema(value_type = Option<String>, format = DateTime)]
    next_attempt_at: Option<Timestamp>,
}

/// For each webhook that wants the event. The lock passes over one that is being deleted.
pub(crate) async fn post(connection: &mut PgConnection, event: &Event) -> sqlx::Result<()> {
    let query = sqlx::query(
        "insert into longshore.deliveries (webhook, event_id, import_id, type, body)
         select name, $1, $2, $3, $4 from longshore.webhooks
         where (types is null or $3 = any (types)) and (targets is null or $5 = any (targets)) and (client is null or client = $6)
         for key share",
    );
    let query = query.bind(&event.id).bind(event.subject).bind(&event.r#type).bind(to_text(event)?);
    query.bind(&event.data.target).bind(&event.data.client).execute(connection).await.map(drop)
}

/// Takes those that are due, so that no webhook has more than `most` under way. `busy` names a webhook for each that it has.
pub async fn lease(
    connection: &mut PgConnection,
    most: u32,
    busy: &[&str],
    lease: Duration,
) -> sqlx::Result<Vec<Delivery>> {
    let query = sqlx::query_as(
        "update longshore.deliveries d set due_at = now() + make_interval(secs => $3), attempts = attempts + 1
         from longshore.webhooks w
         where w.name = d.webhook and d.id = any (array(
             select due.id from longshore.webhooks own, lateral (
                 select id from longshore.deliveries where webhook = own.name and due_at <= now() order by due_at
                 limit greatest($1 - cardinality(array_positions($2::text[], own.name)), 0) for no key update skip locked
             ) due))
         returning d.id, d.webhook, w.url, d.event_id, d.body, d.attempts, array(
             select secret from longshore.webhook_secrets where webhook = w.name and (expires_at <= now()) is not true
             order by expires_at desc) as secrets",
    );
    query.bind(i64::from(most)).bind(busy).bind(lease.as_secs_f64()).fetch_all(connection).await
}

pub async fn is_any_pending(connection: &mut PgConnection) -> sqlx::Result<bool> {
    sqlx::query_scalar("select exists (select from longshore.deliveries where due_at is not null)")
        .fetch_one(connection)
        .await
}

/// A failure is only listed if a later attempt has begun since, or succeeded.
pub async fn note(connection: &mut PgConnection, outcomes: &[Outcome]) -> sqlx::Result<()> {
    let query = sqlx::query(
        "with outcomes as (
             select o.*, d.webhook from jsonb_to_recordset($1)
                 o (delivery uuid, attempt int, status int, error text, duration_ms int, retry_seconds float8)
             join longshore.deliveries d on d.id = o.delivery for no key update of d
         ), listed as (
             insert into longshore.delivery_attempts (delivery, webhook, attempt, status, error, duration_ms)
             select delivery, webhook, attempt, status, error, duration_ms from outcomes
         )
         update longshore.deliveries d set error = o.error, due_at = now() + make_interval(secs => o.retry_seconds)
         from outcomes o where d.id = o.delivery and (o.error is null or d.attempts = o.attempt and d.due_at is not null)",
    );
    query.bind(Json(outcomes)).execute(connection).await.map(drop)
}

/// Newest first.
pub async fn attempts(connection: &mut PgConnection, webhook: &str, most: u32) -> sqlx::Result<Vec<Attempt>> {
    let query = sqlx::query_scalar(
        "select (to_jsonb(a) || jsonb_build_object(
             'id', d.id, 'event_id', d.event_id, 'import', d.import_id, 'type', d.type, 'next_attempt_at', d.due_at,
             'outcome', case when a.error is null then 'delivered' else 'failed' end))::text
         from longshore.delivery_attempts a join longshore.deliveries d on d.id = a.delivery
         where a.webhook = $1 order by a.at desc limit $2",
    );
    query.bind(webhook).bind(i64::from(most)).fetch_all(connection).await.map(readable)
}

/// Makes it due now, with all of its retries before it. False if the webhook has no such delivery.
pub async fn resend(connection: &mut PgConnection, webhook: &str, id: Uuid) -> sqlx::Result<bool> {
    let query = sqlx::query(
        "update longshore.deliveries set due_at = now(), attempts = 0, created_at = now() where webhook = $1 and id = $2",
    );
    Ok(query.bind(webhook).bind(id).execute(connection).await?.rows_affected() > 0)
}

/// Deletes some that have ended and are a week old. False if there was none.
pub(crate) async fn purge(connection: &mut PgConnection) -> sqlx::Result<bool> {
    let query = sqlx::query(
        "delete from longshore.deliveries where id = any (array(
             select id from longshore.deliveries where due_at is null and created_at < now() - interval '7 days'
             limit 1000 for update skip locked))",
    );
    Ok(query.execute(connection).await?.rows_affected() > 0)
}
