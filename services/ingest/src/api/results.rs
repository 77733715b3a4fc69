//! What `returning` reported of an import's records.

use axum::body::Body;
use axum::http::header;
use axum::response::{IntoResponse, Response};
use futures::{StreamExt, stream};
use ledger::results;
use model::result::RecordResult;
use model::{Code, ImportId, Notice};
use serde::Serialize;
use serde_json::value::RawValue;
use utoipa::ToSchema;

use super::extract::{Named, NoQuery};
use crate::refusal::Answer;
use crate::state::Ingest;

#[derive(Serialize, ToSchema)]
struct ResultLine<'a> {
    /// The record's place in the file, from 1.
    index: u64,
    /// `inserted`, `updated` or `unchanged`.
    outcome: &'a str,
    /// The columns that `returning` named.
    #[schema(value_type = Object)]
    values: &'a RawValue,
}

/// The columns that `returning` named, for each inserted, updated or unchanged record.
#[utoipa::path(
    get,
    path = "/v1/imports/{id}/results",
    operation_id = "list_results",
    params(("id" = uuid::Uuid, Path, description = "The import's id")),
    responses(
        (status = 200, description = "A line for each record, in file order", body = ResultLine, content_type = "application/x-ndjson"),
        (status = 404),
        (status = 409, description = "The import had no `returning`"),
    )
)]
pub async fn list(ingest: Ingest, Named(entry): Named, _: NoQuery) -> Answer<Response> {
    if entry.options.returning.is_none() {
        let message = "This import kept no results. Name the columns when you import, as in returning=id.";
        return Err(Notice::new(Code::NoReturning, message).ask_for("returning").into());
    }
    let id = entry.id;
    // Read before answering, while a failure can still be told as a problem.
    let first = page(&ingest, id, 0).await?;
    let rest = stream::try_unfold((ingest, last_index(&first)), move |(ingest, after)| async move {
        let Some(after) = after else { return Ok::<_, axum::BoxError>(None) };
        let results = page(&ingest, id, after).await?;
        Ok(Some((lines(&results)?, (ingest, last_index(&results)))))
    });
    let body = Body::from_stream(stream::iter([lines(&first)]).chain(rest));
    Ok(([(header::CONTENT_TYPE, "application/x-ndjson")], body).into_response())
}

/// Each in a transaction of its own, so that a slow reader holds no connection.
async fn page(ingest: &Ingest, id: ImportId, after: u64) -> sqlx::Result<Vec<RecordResult>> {
    ingest.ledger.transact(async |db| results::page(db, id, after).await).await
}

fn last_index(results: &[RecordResult]) -> Option<u64> {
    results.last().map(|result| result.index)
}

fn lines(results: &[RecordResult]) -> Result<Vec<u8>, axum::BoxError> {
    let mut bytes = Vec::new();
    for RecordResult { index, outcome, values } in results {
        let line = ResultLine { index: *index, outcome, values: serde_json::from_str(values)? };
        serde_json::to_writer(&mut bytes, &line)?;
        bytes.push(b'\n');
    }
    Ok(bytes)
}
