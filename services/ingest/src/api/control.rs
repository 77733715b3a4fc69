//! Cancelling, retrying, removing and purging.

use axum::Json;
use axum::extract::State;
use axum::response::Response;
use ledger::events::{self, Audit, AuditKind};
use ledger::imports::NewImport;
use ledger::purge::{PurgeError, Receipt};
use ledger::{Entry, imports, transitions};
use model::key::Matching;
use model::options::Options;
use model::plan::Fill;
use model::{Import, Status};
use serde_json::{Value, json};
use sqlx::PgConnection;

use super::extract::{Admin, IdempotencyKey, Named};
use super::imports::{accepted, submitted};
use crate::Ingest;
use crate::admission::{first_under, repeat, scoped};
use crate::caller::Caller;
use crate::intake::{self, Ask, digest};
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

/// Import the same file again, against the target as it is now
#[utoipa::path(post, path = "/v1/imports/{id}/retry", operation_id = "retry_import", tag = "imports",
    params(
        ("id" = uuid::Uuid, Path),
        ("Idempotency-Key" = Option<String>, Header, nullable = false, description = "The same request again gives the first import"),
    ),
    responses(
        (status = 202, description = "The new import", body = Import, headers(("Location" = String))),
        (status = 200, description = "The import that this idempotency key already made", body = Import),
        (status = 400, description = "The request is wrong"),
        (status = 401, description = "No valid token"),
        (status = 403, description = "The token does not allow it"),
        (status = 404, description = "Not found"),
        (status = 409, description = "It conflicts with an import"),
        (status = 422, description = "It cannot be used"),
        (status = 429, description = "Too many open imports"),
        (status = 503, description = "Try again later"),
    )
)]
pub async fn retry(
    State(ingest): State<Ingest>,
    caller: Caller,
    Named(entry): Named,
    IdempotencyKey(key): IdempotencyKey,
) -> Answer<Response> {
    follow_up(&ingest, &caller, &entry, key, FollowUp::Retry).await
}

/// Delete the rows that an import inserted
#[utoipa::path(post, path = "/v1/imports/{id}/remove", operation_id = "remove_import", tag = "imports",
    params(
        ("id" = uuid::Uuid, Path),
        ("Idempotency-Key" = Option<String>, Header, nullable = false, description = "The same request again gives the first import"),
    ),
    responses(
        (status = 202, description = "The new import", body = Import, headers(("Location" = String))),
        (status = 200, description = "The import that this idempotency key already made", body = Import),
        (status = 400, description = "The request is wrong"),
        (status = 401, description = "No valid token"),
        (status = 403, description = "The token does not allow it"),
        (status = 404, description = "Not found"),
        (status = 409, description = "It conflicts with an import"),
        (status = 422, description = "It cannot be used"),
        (status = 429, description = "Too many open imports"),
        (status = 503, description = "Try again later"),
    )
)]
pub async fn remove(
    State(ingest): State<Ingest>,
    caller: Caller,
    Named(entry): Named,
    IdempotencyKey(key): IdempotencyKey,
) -> Answer<Response> {
    follow_up(&ingest, &caller, &entry, key, FollowUp::Removal).await
}

#[derive(Clone, Copy, serde::Serialize)]
enum FollowUp {
    Retry,
    Removal,
}

/// Makes a new import from an ended one. It is the same client's, but needs the rights of whoever asks now.
async fn follow_up(
    ingest: &Ingest,
    caller: &Caller,
    entry: &Entry,
    key: Option<String>,
    what: FollowUp,
) -> Answer<Response> {
    caller.permit(&same_ask(entry))?;
    let key = scoped(caller, key);
    let fingerprint = key.is_some().then(|| digest(&(what, entry.id)));
    let mut transaction = ingest.ledger.begin().await?;
    if let Some(first) = first_under(&mut transaction, key.as_deref()).await? {
        return Ok(submitted(&repeat(*first, fingerprint.as_deref())?));
    }
    ensure_ended(entry)?;
    let (new, kind) = match what {
        FollowUp::Retry => (retry_of(&mut transaction, caller, entry).await?, AuditKind::RetryRequested),
        FollowUp::Removal => (removal_of(&mut transaction, caller, entry).await?, AuditKind::RemoveRequested),
    };
    transaction.commit().await?;
    let new = NewImport { client: entry.client.clone(), idempotency_key: key, fingerprint, ..new };
    let audit = audit(kind, caller, entry, json!({"new_import": new.id}));
    Ok(submitted(&ingest.admit(caller, &new, Some(audit)).await?))
}

async fn retry_of(connection: &mut PgConnection, caller: &Caller, entry: &Entry) -> Answer<NewImport> {
    let (plan, _) = imports::plan(connection, entry.id).await?;
    if plan.root().matching == Matching::Append
        && entry.tally.counts.inserted > 0
        && !entry.options.is_dry_run()
    {
        let message = "The import appended rows, and with no key a retry would add them again. Import only the records that are missing.";
        return Err(Refusal::new(409, "append_not_repeatable", message));
    }
    let mut new = intake::prepare(connection, caller, same_ask(entry)).await?;
    (new.original, new.retry_of) = (entry.original, Some(entry.id));
    if let Some(removed) = entry.removal_of {
        into_removal(&mut new, removed)?;
    }
    Ok(new)
}

async fn removal_of(connection: &mut PgConnection, caller: &Caller, entry: &Entry) -> Answer<NewImport> {
    if entry.removal_of.is_some() || entry.options.is_dry_run() && entry.status == Status::Completed {
        return Err(Refusal::new(
            409,
            "not_removable",
            "A removal or a dry run inserts no rows, so there are none to remove.",
        ));
    }
    let mut ask = same_ask(entry);
    ask.request.options.clear();
    let mut new = intake::prepare(connection, caller, ask).await?;
    into_removal(&mut new, entry.id)?;
    Ok(new)
}

fn audit<'a>(kind: AuditKind, caller: &'a Caller, entry: &'a Entry, detail: Value) -> Audit<'a> {
    Audit {
        kind,
        actor: &caller.client,
        client: &entry.client,
        target: Some(&entry.target),
        import: Some(entry.id),
        detail,
    }
}

fn ensure_ended(entry: &Entry) -> Answer<()> {
    let running =
        || Refusal::new(409, "still_running", "The import has not ended. Wait for it, or cancel it first.");
    entry.status.has_ended().then_some(()).ok_or_else(running)
}

fn same_ask(entry: &Entry) -> Ask {
    Ask {
        target: entry.request.table.is_none().then(|| entry.target.clone()),
        request: entry.request.clone(),
        params: entry.params.clone(),
        filename: entry.filename.clone(),
    }
}

fn into_removal(new: &mut NewImport, removed: model::ImportId) -> Answer<()> {
    if !new.plan.root().fills.contains(&Fill::ImportId) {
        let message = "The target has no column with import_id = true, so nothing says which rows this import inserted.";
        return Err(Refusal::new(409, "not_removable", message));
    }
    (new.removal_of, new.once_key, new.options) = (Some(removed), None, Options::default());
    Ok(())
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
