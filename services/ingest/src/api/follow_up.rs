//! New imports that are made from ended ones: retries and removals.

use ledger::Entry;
use ledger::admission::NewImport;
use ledger::events::AuditKind;
use model::kind::Task;
use model::options::Options;
use model::plan::Fill;
use model::{Code, Import, Status};
use serde_json::json;
use sqlx::PgConnection;

use super::extract::{IdempotencyKey, Named, NoQuery, Query};
use crate::accept::{Submitted, first_under, intake, repeat, scoped};
use crate::ask::Ask;
use crate::caller::Caller;
use crate::digest::digest;
use crate::refusal::{Answer, Refusal};
use crate::state::Ingest;

/// Import the same file again, against the target as it is now
///
/// Options, `map.COLUMN` and `param.NAME` in the query replace the first request's. An empty value takes one back.
#[utoipa::path(post, path = "/v1/imports/{id}/retry", operation_id = "retry_import", tag = "imports",
    params(("id" = uuid::Uuid, Path), IdempotencyKey),
    responses(
        (status = 202, description = "The new import", body = Import, headers(("Location" = String))),
        (status = 200, description = "The import that this idempotency key already made", body = Import),
        (status = 403), (status = 404), (status = 409), (status = 422), (status = 429),
    )
)]
pub async fn retry(
    ingest: Ingest,
    caller: Caller,
    Named(entry): Named,
    IdempotencyKey(key): IdempotencyKey,
    query: Query,
) -> Answer<Submitted> {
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
    params(("id" = uuid::Uuid, Path), IdempotencyKey),
    responses(
        (status = 202, description = "The new import", body = Import, headers(("Location" = String))),
        (status = 200, description = "The import that this idempotency key already made", body = Import),
        (status = 403), (status = 404), (status = 409), (status = 422), (status = 429),
    )
)]
pub async fn remove(
    ingest: Ingest,
    caller: Caller,
    Named(entry): Named,
    IdempotencyKey(key): IdempotencyKey,
    _: NoQuery,
) -> Answer<Submitted> {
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
) -> Answer<Submitted> {
    // The first request's too: a token that is pinned to one tenant must not take up another's file.
    caller.permit(&Ask::same_as(entry))?;
    let key = scoped(caller, key);
    let fingerprint = key.is_some().then(|| digest(&(&what, entry.id)));
    if let Some(first) = ingest.ledger.transact(async |db| first_under(db, key.as_deref()).await).await? {
        return repeat(*first, fingerprint.as_deref());
    }
    if entry.is_newer() {
        let message = "A newer release of Longshore made this import. Ask an ingest of that release.";
        return Err(Refusal::new(Code::UnreadableImport, message));
    }
    if !entry.status.has_ended() {
        let message = "The import has not ended. Wait for it, or cancel it first.";
        return Err(Refusal::new(Code::StillRunning, message));
    }
    let kind = match what {
        FollowUp::Retry(_) => AuditKind::RetryRequested,
        FollowUp::Removal => AuditKind::RemoveRequested,
    };
    let new = ingest.ledger.transact(async |db| prepare(db, caller, entry, what).await).await?;
    let new = NewImport { client: entry.client.clone(), idempotency_key: key, fingerprint, ..new };
    let audit = caller.audit(kind, entry, json!({"new_import": new.id}));
    ingest.admit(caller, &new, Some(audit)).await
}

async fn prepare(
    connection: &mut PgConnection,
    caller: &Caller,
    entry: &Entry,
    what: FollowUp,
) -> Answer<NewImport> {
    let (mut ask, kind) = (Ask::same_as(entry), entry.kind());
    let new = match what {
        FollowUp::Retry(changes) => {
            for (name, value) in changes {
                // With nothing to take back, an empty value is judged as it is on an upload.
                if !(value.is_empty() && ask.unset(&name)) {
                    ask.set(name, value);
                }
            }
            caller.permit(&ask)?;
            let new = intake::prepare(connection, caller, ask, kind.task).await?;
            NewImport { bytes: entry.bytes, retry_of: Some(entry.id), ..new }
        }
        FollowUp::Removal => {
            if kind.task.removal_of().is_some() || !kind.is_kept() && entry.status == Status::Completed {
                let message = "A removal or a dry run inserts no rows, so there are none to remove.";
                return Err(Refusal::new(Code::NotRemovable, message));
            }
            ask.request.options.clear();
            intake::prepare(connection, caller, ask, Task::Remove { import: entry.id }).await?
        }
    };
    match new.task {
        Task::Load { .. } | Task::Mirror { .. } | Task::Undo { .. } => Ok(new),
        Task::Remove { .. } if new.plan.root().fills.contains(&Fill::ImportId) => {
            // Its marks are in the zone of the rows that it takes back.
            let marks = new.plan.nodes.iter().any(|node| node.soft_delete().is_some());
            let timezone = entry.options.timezone.clone().filter(|_| marks);
            Ok(NewImport { once_key: None, options: Options { timezone, ..Options::default() }, ..new })
        }
        Task::Remove { .. } => Err(Refusal::new(
            Code::NotRemovable,
            "The target has no column with import_id = true, so nothing says which rows this import inserted.",
        )),
    }
}
