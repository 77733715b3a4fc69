//! Webhooks, and their secrets.

pub mod deliveries;

use serde::{Deserialize, Serialize};
use sqlx::PgConnection;
use sqlx::types::Json;
use utoipa::ToSchema;

/// Where events go, and which. A filter that is left out lets all through.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Subscription {
    pub url: String,
    pub targets: Option<Vec<String>>,
    pub client: Option<String>,
    /// Any of `completed`, `failed` and `cancelled`, with or without `longshore.import.` before it.
    pub types: Option<Vec<String>>,
}

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct Webhook {
    pub name: String,
    #[serde(flatten)]
    pub subscription: Subscription,
    #[serde(flatten)]
    pub standing: Standing,
}

/// How its deliveries fare.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Standing {
    /// Those that are yet to be delivered.
    pub pending: u64,
    /// Those of them whose last attempt failed.
    pub failing: u64,
    /// In the last week, and not delivered since.
    pub given_up: u64,
    /// The age of the oldest that is pending.
    pub lag_seconds: f64,
    /// Of the latest attempt, if that failed.
    pub last_error: Option<String>,
}

/// The one of this name, or else all, by name.
pub async fn list(connection: &mut PgConnection, name: Option<&str>) -> sqlx::Result<Vec<Webhook>> {
    let query = sqlx::query_as(
        "select name, to_jsonb(w) - 'name' - 'created_at', to_jsonb(s) from longshore.webhooks w, lateral (
             select count(*) as pending, count(error) as failing,
                    coalesce(extract(epoch from now() - min(created_at)), 0)::float8 as lag_seconds,
                    (select count(*) from longshore.deliveries
                     where webhook = w.name and due_at is null and error is not null) as given_up,
                    (select error from longshore.delivery_attempts where webhook = w.name order by at desc limit 1) as last_error
             from longshore.deliveries where webhook = w.name and due_at is not null
         ) s
         where $1::text is null or name = $1 order by name",
    );
    let webhook = |(name, Json(subscription), Json(standing))| Webhook { name, subscription, standing };
    Ok(query.bind(name).fetch_all(connection).await?.into_iter().map(webhook).collect())
}

/// True if it is new, and so has no secret yet. Deliveries that are pending go to the new URL.
pub async fn put(connection: &mut PgConnection, name: &str, to: &Subscription) -> sqlx::Result<bool> {
    let query = sqlx::query_scalar(
        "insert into longshore.webhooks (name, url, targets, client, types) values ($1, $2, $3, $4, $5)
         on conflict (name) do update set (url, targets, client, types) = ($2, $3, $4, $5)
         returning xmax = 0",
    );
    query
        .bind(name)
        .bind(&to.url)
        .bind(&to.targets)
        .bind(&to.client)
        .bind(&to.types)
        .fetch_one(connection)
        .await
}

/// The earlier secrets sign too, for up to `overlap` seconds more. False if there is no such webhook.
pub async fn add_secret(
    connection: &mut PgConnection,
    name: &str,
    secret: &[u8],
    overlap: u32,
) -> sqlx::Result<bool> {
    let lock = sqlx::query("select from longshore.webhooks where name = $1 for no key update");
    if lock.bind(name).fetch_optional(&mut *connection).await?.is_none() {
        return Ok(false);
    }
    let query = sqlx::query(
        "with expired as (delete from longshore.webhook_secrets where webhook = $1 and expires_at <= now()),
         earlier as (
             update longshore.webhook_secrets set expires_at = least(expires_at, now() + make_interval(secs => $3))
             where webhook = $1 and (expires_at <= now()) is not true
         )
         insert into longshore.webhook_secrets (webhook, secret) values ($1, $2)",
    );
    query.bind(name).bind(secret).bind(f64::from(overlap)).execute(connection).await.map(|_| true)
}

/// With its deliveries. False if there is no such webhook.
pub async fn delete(connection: &mut PgConnection, name: &str) -> sqlx::Result<bool> {
    let query = sqlx::query("delete from longshore.webhooks where name = $1");
    Ok(query.bind(name).execute(connection).await?.rows_affected() > 0)
}
