//! Pausing an import, and resuming it.

use axum::response::Response;
use ledger::events::{self, AuditKind};
use ledger::{Entry, holds, imports};
use model::import::{WaitReason, Waiting};
use model::{Code, Import, ImportId};
use serde_json::json;
use sqlx::PgConnection;

use super::extract::{Named, NoQuery, readable};
use super::imports::accepted;
use crate::ask::Ask;
use crate::caller::Caller;
use crate::refusal::{Answer, Refusal};
use crate::state::Ingest;

/// Pause an import
#[utoipa::path(post, path = "/v1/imports/{id}/pause", operation_id = "pause_import", tag = "imports",
    params(("id" = uuid::Uuid, Path)),
    responses(
        (status = 202, description = "Chunks under way finish, and no more start", body = Import),
        (status = 403), (status = 404), (status = 409),
    )
)]
pub async fn pause(ingest: Ingest, caller: Caller, Named(entry): Named, _: NoQuery) -> Answer<Response> {
    caller.permit(&Ask::same_as(&entry))?;
    let pausing = ingest.ledger.transact(async |db| {
        let entry = lock_open(db, entry.id).await?;
        if entry.is_paused() {
            return Ok(entry);
        }
        let reason = Waiting::new(WaitReason::Paused, "It was paused, and goes on once it is resumed.");
        let paused = holds::hold(db, &entry, &reason).await?.ok_or_else(|| too_late(&entry))?;
        events::record(db, caller.audit(AuditKind::Paused, &paused, json!({}))).await?;
        Ok::<_, Refusal>(paused)
    });
    let mut paused = pausing.await?;
    paused.files = entry.files;
    ingest.tell_coordinator(entry.id);
    Ok(accepted(&paused))
}

/// Resume a paused import
#[utoipa::path(post, path = "/v1/imports/{id}/resume", operation_id = "resume_import", tag = "imports",
    params(("id" = uuid::Uuid, Path)),
    responses(
        (status = 202, description = "It is not paused any more, or never was", body = Import),
        (status = 403), (status = 404), (status = 409),
    )
)]
pub async fn resume(ingest: Ingest, caller: Caller, Named(entry): Named, _: NoQuery) -> Answer<Response> {
    caller.permit(&Ask::same_as(&entry))?;
    let resuming = ingest.ledger.transact(async |db| {
        let entry = lock_open(db, entry.id).await?;
        if !entry.is_paused() {
            return Ok(entry);
        }
        events::record(db, caller.audit(AuditKind::Resumed, &entry, json!({}))).await?;
        Ok::<_, Refusal>(holds::release(db, entry.id).await?.unwrap_or(entry))
    });
    let mut resumed = resuming.await?;
    resumed.files = entry.files;
    ingest.accepted.notify_one();
    ingest.tell_coordinator(entry.id);
    Ok(accepted(&resumed))
}

async fn lock_open(connection: &mut PgConnection, id: ImportId) -> Answer<Entry> {
    match imports::lock(connection, id).await? {
        Some(entry) if !entry.status.has_ended() => readable(entry),
        _ => Err(Refusal::new(Code::AlreadyEnded, "The import has already ended.")),
    }
}

fn too_late(entry: &Entry) -> Refusal {
    let message = if entry.stop.is_some() || entry.kind().is_per_chunk() || entry.has_committed {
        "The import is about to end, and has nothing left to pause."
    } else {
        "The import's single transaction has begun, and would hold its locks through a pause. Let it finish, or cancel it."
    };
    Refusal::new(Code::TooLateToPause, message)
}
