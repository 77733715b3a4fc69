//! An import's changes, counted by table and column.

use axum::Json;
use model::changes::ChangeSummary;
use model::target::Right;

use crate::api::extract::{Named, NoQuery};
use crate::caller::Caller;
use crate::refusal::Answer;
use crate::state::Ingest;

/// How many rows an import changed in each table, and how many values in each column
#[utoipa::path(get, path = "/v1/imports/{id}/changes/summary", operation_id = "summarize_changes", tag = "imports",
    params(("id" = uuid::Uuid, Path)),
    responses(
        (status = 200, description = "The counts", body = ChangeSummary),
        (status = 403, description = "not_allowed: the target's allow lacks changes"),
        (status = 404),
        (status = 409, description = "no_journal: none was kept, or it is gone"),
    )
)]
pub async fn get(
    ingest: Ingest,
    caller: Caller,
    Named(entry): Named,
    _: NoQuery,
) -> Answer<Json<ChangeSummary>> {
    ingest.ledger.transact(async |db| caller.permit_right(db, &entry, Right::Changes).await).await?;
    entry.no_journal().map_or(Ok(()), Err)?;
    Ok(Json(ChangeSummary::from(entry.tally.journal)))
}
