//! Managing webhooks, and their deliveries.

use axum::Json;
use axum::body::Body;
use axum::extract::Path;
use axum::extract::rejection::PathRejection;
use axum::http::StatusCode;
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use ledger::events::{self, Audit, AuditKind};
use ledger::webhooks::deliveries::{self, Attempt};
use ledger::webhooks::{self, Subscription, Webhook};
use model::Code;
use model::names::shown;
use model::target::Target;
use serde::Serialize;
use serde_json::json;
use sqlx::PgConnection;
use url::Url;
use utoipa::ToSchema;

use super::extract::{Admin, NoQuery, Query, Segment};
use crate::body;
use crate::caller::Caller;
use crate::refusal::{Answer, Refusal};
use crate::state::Ingest;

const LARGEST_REQUEST: usize = 64 << 10;
const USUAL_OVERLAP: u32 = 86_400;
const TYPES: [AuditKind; 3] =
    [AuditKind::ImportCompleted, AuditKind::ImportFailed, AuditKind::ImportCancelled];

#[derive(Serialize, ToSchema)]
pub struct ShownWebhook {
    #[serde(flatten)]
    webhook: Webhook,
    /// Only when it has just been made.
    #[serde(skip_serializing_if = "Option::is_none")]
    secret: Option<String>,
}

#[derive(Serialize, ToSchema)]
pub struct Webhooks {
    items: Vec<Webhook>,
}

#[derive(Serialize, ToSchema)]
pub struct Attempts {
    items: Vec<Attempt>,
}

fn invalid(detail: impl Into<String>) -> Refusal {
    Refusal::new(Code::InvalidWebhook, detail)
}

fn unknown(name: &str) -> Refusal {
    Refusal::new(
        Code::UnknownWebhook,
        format!("There is no webhook {}. `longshore webhook list` shows them.", shown(name)),
    )
}

/// No error quotes the URL, which may hold a secret.
fn checked(body: &[u8]) -> Answer<Subscription> {
    let given: Subscription = serde_json::from_slice(body).map_err(|_| {
        invalid("Send JSON with url, and if needed client and the lists targets and types, and nothing else.")
    })?;
    let url = Url::parse(&given.url).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    let url = url.ok_or_else(|| invalid("Give url as in https://app.example.com/hooks/longshore."))?;
    let types = given.types.map(|types| Vec::from_iter(types.iter().map(|own| AuditKind::in_full(own))));
    if types.as_ref().is_some_and(|types| {
        types.is_empty() || types.iter().any(|own| TYPES.iter().all(|kind| kind.as_ref() != own))
    }) {
        return Err(invalid("Give types as some of completed, failed and cancelled, or leave it out."));
    }
    if given
        .targets
        .as_ref()
        .is_some_and(|names| names.is_empty() || !names.iter().all(|name| Target::is_valid_name(name)))
    {
        return Err(invalid("Give targets as a list of their names, or leave it out."));
    }
    if given.client.as_ref().is_some_and(|name| name.is_empty() || name.contains('\0')) {
        return Err(invalid("Give client as a client's name, or leave it out."));
    }
    Ok(Subscription { url: url.into(), types, ..given })
}

/// All of them, with no password in a URL.
pub async fn all(connection: &mut PgConnection, name: Option<&str>) -> sqlx::Result<Vec<Webhook>> {
    let mut all = webhooks::list(connection, name).await?;
    for Webhook { subscription, .. } in &mut all {
        if let Ok(mut url) = Url::parse(&subscription.url)
            && url.set_password(None).is_ok()
        {
            subscription.url = url.into();
        }
    }
    Ok(all)
}

async fn read(connection: &mut PgConnection, name: &str) -> Answer<Webhook> {
    if !Target::is_valid_name(name) {
        return Err(unknown(name));
    }
    all(connection, Some(name)).await?.pop().ok_or_else(|| unknown(name))
}

async fn add_secret(connection: &mut PgConnection, name: &str, overlap: u32) -> Answer<String> {
    let secret = rand::random::<[u8; 32]>();
    let is_added = webhooks::add_secret(connection, name, &secret, overlap).await?;
    is_added.then(|| format!("whsec_{}", BASE64_STANDARD.encode(secret))).ok_or_else(|| unknown(name))
}

async fn audit(
    connection: &mut PgConnection,
    kind: AuditKind,
    admin: &Caller,
    name: &str,
) -> sqlx::Result<()> {
    let (client, detail) = (&admin.client, json!({"webhook": name}));
    events::record(connection, Audit { kind, actor: client, client, target: None, import: None, detail })
        .await
}

/// Store a webhook
#[utoipa::path(put, path = "/v1/webhooks/{name}", operation_id = "put_webhook", tag = "webhooks",
    params(("name" = String, Path)), request_body = Subscription,
    responses(
        (status = 201, description = "The new webhook, with its secret, which is shown only this once", body = ShownWebhook),
        (status = 200, description = "One that it replaces, which keeps its secret", body = ShownWebhook),
        (status = 403), (status = 413), (status = 422),
    )
)]
pub async fn put(
    ingest: Ingest,
    Admin(admin): Admin,
    Segment(name): Segment,
    _: NoQuery,
    body: Body,
) -> Answer<(StatusCode, Json<ShownWebhook>)> {
    if !Target::is_valid_name(&name) {
        return Err(invalid("A webhook's name is 1 to 100 of a-z, 0-9, _ and -."));
    }
    let subscription = checked(&body::read_all(body, LARGEST_REQUEST).await?)?;
    let storing = ingest.ledger.transact(async |db| {
        let (status, secret) = match webhooks::put(db, &name, &subscription).await? {
            true => (StatusCode::CREATED, Some(add_secret(db, &name, 0).await?)),
            false => (StatusCode::OK, None),
        };
        audit(db, AuditKind::WebhookStored, &admin, &name).await?;
        Ok((status, Json(ShownWebhook { webhook: read(db, &name).await?, secret })))
    });
    storing.await
}

/// Give a webhook a new secret
#[utoipa::path(post, path = "/v1/webhooks/{name}/rotate", operation_id = "rotate_secret", tag = "webhooks",
    params(
        ("name" = String, Path),
        ("overlap" = Option<u32>, Query, description = "For how many seconds the earlier secrets sign too: a day by default"),
    ),
    responses((status = 200, description = "The webhook, with its new secret", body = ShownWebhook), (status = 403), (status = 404))
)]
pub async fn rotate(
    ingest: Ingest,
    Admin(admin): Admin,
    Segment(name): Segment,
    mut query: Query,
) -> Answer<Json<ShownWebhook>> {
    let overlap = query.parse("overlap", "a whole number of seconds")?.unwrap_or(USUAL_OVERLAP);
    query.finish()?;
    let rotating = ingest.ledger.transact(async |db| {
        let (webhook, secret) = (read(db, &name).await?, add_secret(db, &name, overlap).await?);
        audit(db, AuditKind::SecretRotated, &admin, &name).await?;
        Ok(Json(ShownWebhook { webhook, secret: Some(secret) }))
    });
    rotating.await
}

/// Read a webhook, and how its deliveries fare
#[utoipa::path(get, path = "/v1/webhooks/{name}", operation_id = "get_webhook", tag = "webhooks", params(("name" = String, Path)),
    responses((status = 200, description = "The webhook", body = Webhook), (status = 403), (status = 404))
)]
pub async fn get(ingest: Ingest, _: Admin, Segment(name): Segment, _: NoQuery) -> Answer<Json<Webhook>> {
    ingest.ledger.transact(async |db| read(db, &name).await).await.map(Json)
}

/// List the webhooks
#[utoipa::path(get, path = "/v1/webhooks", operation_id = "list_webhooks", tag = "webhooks",
    responses((status = 200, description = "All of them, by name", body = Webhooks), (status = 403))
)]
pub async fn list(ingest: Ingest, _: Admin, _: NoQuery) -> Answer<Json<Webhooks>> {
    Ok(Json(Webhooks { items: ingest.ledger.transact(async |db| all(db, None).await).await? }))
}

/// Delete a webhook, with its deliveries
#[utoipa::path(delete, path = "/v1/webhooks/{name}", operation_id = "delete_webhook", tag = "webhooks", params(("name" = String, Path)),
    responses((status = 204, description = "It is deleted"), (status = 403), (status = 404))
)]
pub async fn delete(
    ingest: Ingest,
    Admin(admin): Admin,
    Segment(name): Segment,
    _: NoQuery,
) -> Answer<StatusCode> {
    let deleting = ingest.ledger.transact(async |db| {
        if !Target::is_valid_name(&name) || !webhooks::delete(db, &name).await? {
            return Err(unknown(&name));
        }
        audit(db, AuditKind::WebhookDeleted, &admin, &name).await?;
        Ok(StatusCode::NO_CONTENT)
    });
    deleting.await
}

/// List a webhook's recent attempts
#[utoipa::path(get, path = "/v1/webhooks/{name}/deliveries", operation_id = "list_deliveries", tag = "webhooks",
    params(("name" = String, Path), ("limit" = Option<u32>, Query, description = "Clamped to 1..1000; 50 by default")),
    responses((status = 200, description = "The attempts, newest first", body = Attempts), (status = 403), (status = 404))
)]
pub async fn attempts(
    ingest: Ingest,
    _: Admin,
    Segment(name): Segment,
    mut query: Query,
) -> Answer<Json<Attempts>> {
    let limit = query.parse::<u32>("limit", "a whole number")?.unwrap_or(50).clamp(1, 1000);
    query.finish()?;
    let listing = ingest.ledger.transact(async |db| {
        read(db, &name).await?;
        Ok(Json(Attempts { items: deliveries::attempts(db, &name, limit).await? }))
    });
    listing.await
}

/// Send a delivery again
#[utoipa::path(post, path = "/v1/webhooks/{name}/deliveries/{id}/resend", operation_id = "resend_delivery", tag = "webhooks",
    params(("name" = String, Path), ("id" = uuid::Uuid, Path)),
    responses((status = 202, description = "It is due now, with the same webhook-id"), (status = 403), (status = 404))
)]
pub async fn resend(
    ingest: Ingest,
    Admin(admin): Admin,
    _: NoQuery,
    path: Result<Path<(String, uuid::Uuid)>, PathRejection>,
) -> Answer<StatusCode> {
    let no_such = || {
        Refusal::new(
            Code::UnknownDelivery,
            "The webhook has no such delivery. Take an id from its deliveries.",
        )
    };
    let Path((name, id)) = path.map_err(|_| no_such())?;
    let resending = ingest.ledger.transact(async |db| {
        if !Target::is_valid_name(&name) || !deliveries::resend(db, &name, id).await? {
            return Err(no_such());
        }
        audit(db, AuditKind::ResendRequested, &admin, &name).await?;
        Ok(StatusCode::ACCEPTED)
    });
    resending.await
}
