//! New imports that are made from ended ones: retries, removals and undos.

use ledger::Entry;
use ledger::admission::NewImport;
use model::Import;
use serde_json::json;

use super::extract::{IdempotencyKey, Named, Query};
use crate::accept::follow_up::{FollowUp, REMOVAL_OPTIONS, UNDO_OPTIONS};
use crate::accept::{Submitted, first_under, repeat, scoped};
use crate::ask::Ask;
use crate::caller::Caller;
use crate::refusal::Answer;
use crate::state::Ingest;

/// Import the same file again, against the target as it is now
///
/// Options, `map.COLUMN` and `param.NAME` in the query replace the first request's. An empty value takes one back.
#[utoipa::path(post, path = "/v1/imports/{id}/retry", operation_id = "retry_import", tag = "imports",
    params(
        ("id" = uuid::Uuid, Path),
        ("target_version" = Option<i32>, Query, description = "Answer 409 if the target is at another version"),
        IdempotencyKey,
    ),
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
    mut query: Query,
) -> Answer<Submitted> {
    let version = query.parse("target_version", "a whole number")?;
    let mut changes = query.0;
    changes.sort();
    follow_up(&ingest, &caller, &entry, key, FollowUp::Retry(changes, version)).await
}

/// Delete the rows that an import inserted
#[utoipa::path(post, path = "/v1/imports/{id}/remove", operation_id = "remove_import", tag = "imports",
    params(
        ("id" = uuid::Uuid, Path),
        ("dry_run" = Option<bool>, Query, description = "Report what it would delete, and delete nothing"),
        IdempotencyKey,
    ),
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
    query: Query,
) -> Answer<Submitted> {
    follow_up(&ingest, &caller, &entry, key, FollowUp::Removal(only(query, REMOVAL_OPTIONS)?)).await
}

/// Take back what an import changed
///
/// A row that has been edited since, or that another row now refers to, is left alone and rejected.
#[utoipa::path(post, path = "/v1/imports/{id}/undo", operation_id = "undo_import", tag = "imports",
    params(
        ("id" = uuid::Uuid, Path),
        ("dry_run" = Option<bool>, Query, description = "Report what it would take back, and change nothing"),
        ("max_rejects" = Option<String>, Query, description = "A count, or a share such as 5%, past which nothing is taken back"),
        IdempotencyKey,
    ),
    responses(
        (status = 202, description = "The new import", body = Import, headers(("Location" = String))),
        (status = 200, description = "The import that this idempotency key already made", body = Import),
        (status = 403, description = "not_allowed: the target's allow lacks undo"),
        (status = 404),
        (status = 409, description = "The import is not undoable: still_running, not_undoable, already_undone or no_journal"),
        (status = 422, description = "table_changed, or permission_denied with the GRANT that the role lacks"),
        (status = 429),
    )
)]
pub async fn undo(
    ingest: Ingest,
    caller: Caller,
    Named(entry): Named,
    IdempotencyKey(key): IdempotencyKey,
    query: Query,
) -> Answer<Submitted> {
    follow_up(&ingest, &caller, &entry, key, FollowUp::Undo(only(query, UNDO_OPTIONS)?)).await
}

/// Those of these options that are given. Any other is refused.
fn only(mut query: Query, names: &[&'static str]) -> Answer<Vec<(String, String)>> {
    let options = names.iter().filter_map(|&name| Some((name.to_owned(), query.take(name)?))).collect();
    query.finish().map(|()| options)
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
    let fingerprint = key.is_some().then(|| what.fingerprint(entry.id));
    if let Some(first) = ingest.ledger.transact(async |db| first_under(db, key.as_deref()).await).await? {
        return repeat(*first, fingerprint.as_deref());
    }
    let kind = what.audit_kind();
    let new = ingest.ledger.transact(async |db| what.prepare(db, caller, entry).await).await?;
    let new = NewImport { client: entry.client.clone(), idempotency_key: key, fingerprint, ..new };
    let audit = caller.audit(kind, entry, json!({"new_import": new.id}));
    ingest.admit(caller, &new, Some(audit)).await
}
