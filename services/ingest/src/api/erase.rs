//! Erasing an import's journal before its time.

use axum::http::StatusCode;
use ledger::events::{self, AuditKind};
use ledger::{Entry, imports, journal, undo};
use model::Code;
use serde_json::json;
use sqlx::PgConnection;

use super::extract::{Admin, NoQuery, Salvaged};
use crate::caller::Caller;
use crate::refusal::{Answer, Refusal};
use crate::state::Ingest;

/// Erase an import's journal
///
/// Its changes can then be neither read nor undone. An undo of it has a journal of its own, with the same values.
#[utoipa::path(delete, path = "/v1/imports/{id}/journal", operation_id = "erase_journal", tag = "admin",
    params(("id" = uuid::Uuid, Path)),
    responses(
        (status = 204, description = "No page of it is left"),
        (status = 403), (status = 404),
        (status = 409, description = "still_running: the import, or an undo of it, has not ended"),
    )
)]
pub async fn erase(
    ingest: Ingest,
    Admin(admin): Admin,
    Salvaged(entry): Salvaged,
    _: NoQuery,
) -> Answer<StatusCode> {
    ingest.ledger.transact(async |db| give_up(db, &admin, &entry).await).await?;
    // The lock makes this wait for a purge that is deleting them. If the request breaks off, a purge does the rest.
    let deleting = || {
        ingest.ledger.transact(async |db| {
            imports::lock(db, entry.id).await?;
            journal::delete_some(db, &[entry.id]).await
        })
    };
    while deleting().await? > 0 {}
    Ok(StatusCode::NO_CONTENT)
}

async fn give_up(connection: &mut PgConnection, admin: &Caller, entry: &Entry) -> Answer<()> {
    if !entry.status.has_ended() {
        return Err(Refusal::new(
            Code::StillRunning,
            "The import has not ended. Wait for it, or cancel it first.",
        ));
    }
    imports::lock(connection, entry.id).await?;
    if let Some(undo) = undo::open(connection, entry.id).await? {
        let message = format!("Import {undo} is undoing this one. Wait for it, or cancel it first.");
        return Err(Refusal::new(Code::StillRunning, message));
    }
    if journal::erase(connection, entry.id).await? {
        events::record(connection, admin.audit(AuditKind::JournalErased, entry, json!({}))).await?;
    }
    Ok(())
}
