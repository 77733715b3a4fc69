//! An import's rejects, grouped.

use axum::Json;
use ledger::causes::{self, Causes};
use ledger::{imports, targets};
use records::RejectSheet;
use serde::Serialize;
use utoipa::ToSchema;

use super::extract::{Named, NoQuery};
use crate::refusal::{Answer, Refusal};
use crate::state::Ingest;

#[derive(Serialize, ToSchema)]
pub struct RejectSummary {
    #[serde(flatten)]
    causes: Causes,
    /// Whether the rejects can be had with `format=csv` now.
    csv: bool,
    /// Present if the target's `once` admits no other import, not even of these rejects, until this one is removed.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    #[schema(required = false)]
    once: bool,
}

/// Group an import's rejects by their code, column and constraint
#[utoipa::path(get, path = "/v1/imports/{id}/rejects/causes", operation_id = "get_reject_causes", tag = "imports",
    params(("id" = uuid::Uuid, Path)),
    responses(
        (status = 200, description = "The causes, the largest first", body = RejectSummary),
        (status = 404),
        (status = 409, description = "The import's row cannot be read"),
    )
)]
pub async fn list(ingest: Ingest, Named(entry): Named, _: NoQuery) -> Answer<Json<RejectSummary>> {
    let is_undo = entry.kind().task.undo_of().is_some();
    let is_kept =
        entry.target_version.is_some() && entry.stop.is_none() && entry.kind().is_kept() && !is_undo;
    let reading = ingest.ledger.transact(async |db| {
        let once = is_kept
            && match targets::get(db, &entry.target).await {
                Err(sqlx::Error::Decode(_)) => false,
                stored => stored?.is_some_and(|stored| !stored.target.once.is_empty()),
            };
        Ok::<_, Refusal>((causes::read(db, entry.id).await?, imports::plan(db, entry.id).await?, once))
    });
    let (causes, (plan, layout), once) = reading.await?;
    let sheet = layout.and_then(|layout| RejectSheet::new(&plan, &layout, &entry.options).ok());
    let csv = is_undo || sheet.is_some_and(|sheet| entry.status.has_ended() || !sheet.lacks_header());
    Ok(Json(RejectSummary { causes, csv, once }))
}
