//! Purging on request.

use axum::Json;
use ledger::events::{self, Audit, AuditKind};
use ledger::purge::Receipt;
use purge::PurgeError;
use serde_json::json;

use super::extract::{Admin, NoQuery};
use crate::refusal::{Answer, Refusal};
use crate::state::Ingest;

/// Delete what has outlived its retention
#[utoipa::path(post, path = "/v1/purge", operation_id = "purge", tag = "admin",
    responses((status = 200, description = "What was deleted", body = Receipt), (status = 403))
)]
pub async fn purge(ingest: Ingest, Admin(admin): Admin, _: NoQuery) -> Answer<Json<Receipt>> {
    let receipt = purge::run(&ingest.ledger, &ingest.store, ingest.retention).await;
    let receipt = receipt.map_err(|error| match error {
        PurgeError::Database(error) => Refusal::from(error),
        PurgeError::Store(error) => error.into(),
    })?;
    let (actor, detail) = (&admin.client, json!(receipt));
    let audit = Audit { kind: AuditKind::Purged, actor, client: actor, target: None, import: None, detail };
    ingest.ledger.transact(async |db| events::record(db, audit).await).await?;
    Ok(Json(receipt))
}
