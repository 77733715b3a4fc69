//! An import's rejects, grouped.

use std::collections::BTreeMap;

use axum::Json;
use ledger::causes::{self, Causes};
use ledger::{files, targets};
use records::RejectSheet;
use serde::Serialize;
use utoipa::ToSchema;

use super::extract::{Named, Query, file_number};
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
    /// The field that fills each column, by a cause's `column`. Empty for a set, unless one file is asked for.
    fields: BTreeMap<String, String>,
    /// The names of a row's fields, for a file that has rows.
    header: Vec<String>,
}

/// Group an import's rejects by their code, column and constraint
#[utoipa::path(get, path = "/v1/imports/{id}/rejects/causes", operation_id = "get_reject_causes", tag = "imports",
    params(("id" = uuid::Uuid, Path), ("file" = Option<String>, Query, description = "Only those of this file of a set")),
    responses(
        (status = 200, description = "The causes, the largest first", body = RejectSummary),
        (status = 404),
        (status = 409, description = "The import's row cannot be read"),
    )
)]
pub async fn list(ingest: Ingest, Named(entry): Named, mut query: Query) -> Answer<Json<RejectSummary>> {
    let file = query
        .take("file")
        .map(|name| file_number(entry.files.iter().map(|file| &*file.name), &name))
        .transpose()?;
    query.finish()?;
    let is_undo = entry.kind().task.undo_of().is_some();
    let is_kept =
        entry.target_version.is_some() && entry.stop.is_none() && entry.kind().is_kept() && !is_undo;
    let reading = ingest.ledger.transact(async |db| {
        let once = is_kept
            && match targets::get(db, &entry.target).await {
                Err(sqlx::Error::Decode(_)) => false,
                stored => stored?.is_some_and(|stored| !stored.target.once.is_empty()),
            };
        Ok::<_, Refusal>((
            causes::read(db, entry.id, file).await?,
            files::recorded(db, &entry, file.unwrap_or(0)).await?,
            once,
        ))
    });
    let (causes, recorded, once) = reading.await?;
    let sheet = recorded.as_ref().and_then(|own| RejectSheet::new(&own.plan, &own.layout, &own.options).ok());
    let is_archive = entry.is_set() && file.is_none();
    let csv =
        is_undo || is_archive || sheet.is_some_and(|sheet| entry.status.has_ended() || !sheet.lacks_header());
    let recorded = recorded.filter(|_| !is_archive);
    let fields = recorded.iter().flat_map(|own| records::fields_by_column(&own.plan, &own.layout)).collect();
    let rows = recorded.as_ref().and_then(|own| own.plan.sheet(&own.layout));
    let header =
        rows.map(|sheet| sheet.header[..sheet.added_fields().min().unwrap_or(sheet.header.len())].to_vec());
    Ok(Json(RejectSummary { causes, csv, once, fields, header: header.unwrap_or_default() }))
}
