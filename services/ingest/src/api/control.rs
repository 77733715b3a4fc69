//! Cancelling and purging.

use axum::Json;
use axum::extract::State;
use axum::response::Response;
use ledger::events::{self, Audit, AuditKind};
use ledger::purge::{PurgeError, Receipt};
use ledger::{Entry, imports, transitions};
use model::Import;
use serde_json::{Value, json};

use super::extract::{Admin, Named};
use super::imports::accepted;
use crate::Ingest;
use crate::accept::intake::Ask;
use crate::caller::Caller;
use crate::refusal::{Answer, Refusal};

/// Cancel an import
#[utoipa::path(post, path = "/v1/imports/{id}/cancel", operation_id = "cancel_import", tag = "imports",
    params(("id" = uuid::Uuid, Path)),
    responses(
        (status = 202, description = "It will end soon", body = Import),
        (status = 401, description = "No valid token"),
        (status = 403, description = "The token does not allow it"),
        (status = 404, description = "Not found"),
        (status = 409, description = "It conflicts with an import"),
        (status = 503, description = "Try again later"),
    )
)]
pub async fn cancel(State(ingest): State<Ingest>, caller: Caller, Named(entry): Named) -> Answer<Response> {
    caller.permit(&same_ask(&entry))?;
    let mut transaction = ingest.ledger.begin().await?;
    let entry = match transitions::request_stop(&mut transaction, entry.id, None).await? {
        Some(entry) => {
            events::record(&mut transaction, audit(AuditKind::CancelRequested, &caller, &entry, json!({})))
                .await?;
            entry
        }
        None => imports::get(&mut transaction, entry.id).await?.unwrap_or(entry),
    };
    transaction.commit().await?;
    if entry.status.has_ended() {
        return Err(Refusal::new(
            409,
            "already_ended",
            format!("The import has already ended, as {}.", entry.status),
        ));
    }
    if entry.sealed {
        return Err(Refusal::new(
            409,
            "already_committed",
            "The import's commit has gone through, and it is about to complete.",
        ));
    }
    lifecycle::failpoint("ingest.after_cancel");
    ingest.tell_coordinator(entry.id);
    Ok(accepted(&entry))
}

pub fn audit<'a>(kind: AuditKind, caller: &'a Caller, entry: &'a Entry, detail: Value) -> Audit<'a> {
    Audit {
        kind,
        actor: &caller.client,
        client: &entry.client,
        target: Some(&entry.target),
        import: Some(entry.id),
        detail,
    }
}

pub fn same_ask(entry: &Entry) -> Ask {
    Ask {
        target: entry.request.table.is_none().then(|| entry.target.clone()),
        request: entry.request.clone(),
        params: entry.params.clone(),
        filename: entry.filename.clone(),
    }
}

/// Delete what has outlived its retention
#[utoipa::path(post, path = "/v1/purge", operation_id = "purge", tag = "admin",
    responses(
        (status = 200, description = "What was deleted", body = Receipt),
        (status = 401, description = "No valid token"),
        (status = 403, description = "The token does not allow it"),
        (status = 503, description = "Try again later"),
    )
)]
pub async fn purge(State(ingest): State<Ingest>, Admin(admin): Admin) -> Answer<Json<Receipt>> {
    let receipt = ledger::purge::purge(&ingest.ledger, &ingest.store, ingest.retention).await;
    let receipt = receipt.map_err(|error| match error {
        PurgeError::Database(error) => Refusal::from(error),
        PurgeError::Store(error) => error.into(),
    })?;
    let (actor, detail) = (&admin.client, json!(receipt));
    let audit = Audit { kind: AuditKind::Purged, actor, client: actor, target: None, import: None, detail };
    let mut transaction = ingest.ledger.begin().await?;
    events::record(&mut transaction, audit).await?;
    transaction.commit().await?;
    Ok(Json(receipt))
}
