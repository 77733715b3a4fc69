//! New imports that are made from ended ones: retries and removals.

use axum::extract::State;
use axum::response::Response;
use ledger::Entry;
use ledger::admission::NewImport;
use ledger::events::AuditKind;
use model::kind::Task;
use model::options::Options;
use model::plan::Fill;
use model::{Code, Import, Status};
use serde_json::json;
use sqlx::PgConnection;

use super::extract::{IdempotencyKey, Named, Query};
use super::imports::submitted;
use crate::accept::{first_under, intake, repeat, scoped};
use crate::ask::Ask;
use crate::caller::Caller;
use crate::digest::digest;
use crate::refusal::{Answer, Refusal};
use crate::state::Ingest;

/// Import the same file again, against the target as it is now
///
/// Options, `map.COLUMN` and `param.NAME` in the query replace the first request's. An empty value takes one back.
#[utoipa::path(post, path = "/v1/imports/{id}/retry", operation_id = "retry_import", tag = "imports",
    params(
        ("id" = uuid::Uuid, Path),
        ("Idempotency-Key" = Option<String>, Header, nullable = false, description = "The same request again gives the first import"),
    ),
    responses(
        (status = 202, description = "The new import", body = Import, headers(("Location" = String))),
        (status = 200, description = "The import that this idempotency key already made", body = Import),
        (status = 403), (status = 404), (status = 409), (status = 422), (status = 429),
    )
)]
pub async fn retry(
    State(ingest): State<Ingest>,
    caller: Caller,
    Named(entry): Named,
    IdempotencyKey(key): IdempotencyKey,
    query: Query,
) -> Answer<Response> {
    // A removal has no options, and one that ignored `dry_run` would delete for real.
    if matches!(entry.kind().task, Task::Remove { .. }) && !query.0.is_empty() {
        return Err(Refusal::new(Code::InvalidOption, "A removal takes no options. Retry it without them."));
    }
    let mut changes = query.0;
    changes.sort();
    follow_up(&ingest, &caller, &entry, key, FollowUp::Retry(changes)).await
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
        (status = 403), (status = 404), (status = 409), (status = 422), (status = 429),
    )
)]
pub async fn remove(
    State(ingest): State<Ingest>,
    caller: Caller,
    Named(entry): Named,
    IdempotencyKey(key): IdempotencyKey,
    query: Query,
) -> Answer<Response> {
    query.finish()?;
    follow_up(&ingest, &caller, &entry, key, FollowUp::Removal).await
}

#[derive(serde::Serialize)]
enum FollowUp {
    /// With these options and params changed.
    Retry(Vec<(String, String)>),
    Removal,
}

/// The new import is the same client's, but needs the rights of whoever asks now.
async fn follow_up(
    ingest: &Ingest,
    caller: &Caller,
    entry: &Entry,
    key: Option<String>,
    what: FollowUp,
) -> Answer<Response> {
    // The first request's too: a token that is pinned to one tenant must not take up another's file.
    caller.permit(&Ask::same_as(entry))?;
    let key = scoped(caller, key);
    let fingerprint = key.is_some().then(|| digest(&(&what, entry.id)));
    if let Some(first) = ingest.ledger.transact(async |db| first_under(db, key.as_deref()).await).await? {
        return Ok(submitted(&repeat(*first, fingerprint.as_deref())?));
    }
    ensure_ended(entry)?;
    let preparing = ingest.ledger.transact(async |db| match what {
        FollowUp::Retry(changes) => {
            let ask = changed(Ask::same_as(entry), changes);
            caller.permit(&ask)?;
            Ok::<_, Refusal>((retry_of(db, caller, entry, ask).await?, AuditKind::RetryRequested))
        }
        FollowUp::Removal => Ok((removal_of(db, caller, entry).await?, AuditKind::RemoveRequested)),
    });
    let (new, kind) = preparing.await?;
    let new = NewImport { client: entry.client.clone(), idempotency_key: key, fingerprint, ..new };
    let audit = caller.audit(kind, entry, json!({"new_import": new.id}));
    Ok(submitted(&ingest.admit(caller, &new, Some(audit)).await?))
}

fn changed(mut ask: Ask, changes: Vec<(String, String)>) -> Ask {
    for (name, value) in changes {
        // With nothing to take back, an empty value is judged as it is on an upload.
        if !(value.is_empty() && ask.unset(&name)) {
            ask.set(name, value);
        }
    }
    ask
}

async fn retry_of(
    connection: &mut PgConnection,
    caller: &Caller,
    entry: &Entry,
    ask: Ask,
) -> Answer<NewImport> {
    let new = prepare(connection, caller, ask, entry.kind().task).await?;
    Ok(NewImport { bytes: entry.bytes, retry_of: Some(entry.id), ..new })
}

async fn removal_of(connection: &mut PgConnection, caller: &Caller, entry: &Entry) -> Answer<NewImport> {
    let kind = entry.kind();
    if matches!(kind.task, Task::Remove { .. }) || !kind.is_kept() && entry.status == Status::Completed {
        return Err(Refusal::new(
            Code::NotRemovable,
            "A removal or a dry run inserts no rows, so there are none to remove.",
        ));
    }
    let mut ask = Ask::same_as(entry);
    ask.request.options.clear();
    prepare(connection, caller, ask, Task::Remove { import: entry.id }).await
}

fn ensure_ended(entry: &Entry) -> Answer<()> {
    let running =
        || Refusal::new(Code::StillRunning, "The import has not ended. Wait for it, or cancel it first.");
    entry.status.has_ended().then_some(()).ok_or_else(running)
}

async fn prepare(connection: &mut PgConnection, caller: &Caller, ask: Ask, task: Task) -> Answer<NewImport> {
    let new = intake::prepare(connection, caller, ask, task).await?;
    match task {
        Task::Load { .. } | Task::Mirror { .. } => Ok(new),
        Task::Remove { .. } if new.plan.root().fills.contains(&Fill::ImportId) => {
            Ok(NewImport { once_key: None, options: Options::default(), ..new })
        }
        Task::Remove { .. } => Err(Refusal::new(
            Code::NotRemovable,
            "The target has no column with import_id = true, so nothing says which rows this import inserted.",
        )),
    }
}
