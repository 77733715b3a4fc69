//! Cancelling an import.

use axum::response::Response;
use ledger::events::{self, AuditKind};
use ledger::{files, imports, transitions};
use model::{Code, Import};
use serde_json::json;

use super::extract::{NoQuery, Salvaged, readable};
use super::imports::accepted;
use crate::ask::Ask;
use crate::caller::Caller;
use crate::refusal::{Answer, Refusal};
use crate::state::Ingest;

/// Cancel an import
#[utoipa::path(post, path = "/v1/imports/{id}/cancel", operation_id = "cancel_import", tag = "imports",
    params(("id" = uuid::Uuid, Path)),
    responses(
        (status = 202, description = "It will end soon", body = Import),
        (status = 403), (status = 404), (status = 409),
    )
)]
pub async fn cancel(
    ingest: Ingest,
    caller: Caller,
    Salvaged(entry): Salvaged,
    _: NoQuery,
) -> Answer<Response> {
    // A damaged import fails by itself. A newer release's would wait for that release for ever.
    let entry = if entry.is_newer() { entry } else { readable(entry)? };
    caller.permit(&Ask::same_as(&entry))?;
    let asking = ingest.ledger.transact(async |db| {
        let mut entry = match transitions::request_stop(db, entry.id, None).await? {
            Some(entry) => {
                events::record(db, caller.audit(AuditKind::CancelRequested, &entry, json!({}))).await?;
                entry
            }
            None => imports::get(db, entry.id).await?.unwrap_or(entry),
        };
        files::attach(db, &mut entry).await?;
        Ok::<_, Refusal>(entry)
    });
    let entry = asking.await?;
    if entry.status.has_ended() {
        return Err(Refusal::new(
            Code::AlreadyEnded,
            format!("The import has already ended, as {}.", entry.status),
        ));
    }
    if entry.has_committed {
        return Err(Refusal::new(
            Code::AlreadyCommitted,
            "The import's commit has gone through, and it is about to complete.",
        ));
    }
    lifecycle::failpoint("ingest.after_cancel");
    ingest.tell_coordinator(entry.id);
    Ok(accepted(&entry))
}
