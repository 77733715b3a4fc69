//! Submitting an import, and reading it and its original.

use std::time::Duration;

use axum::Json;
use axum::body::Body;
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{IntoResponse, Response};
use ledger::Entry;
use model::names::shown;
use model::{Code, Import};

use super::extract::{IdempotencyKey, Named, NoQuery, Query, named};
use crate::accept::Submitted;
use crate::ask::Ask;
use crate::body;
use crate::caller::Caller;
use crate::refusal::{Answer, Refusal};
use crate::state::Ingest;

const LONGEST_WAIT: f64 = 60.0;

/// Import a file, or a set of them
///
/// The query also takes each option by its name, `map.COLUMN`, `drop.FIELD`, `meta.NAME`, and `param.NAME` for each of the target's params.
#[utoipa::path(post, path = "/v1/imports", operation_id = "submit_import", tag = "imports",
    params(
        ("target" = Option<String>, Query, description = "A stored target"),
        ("table" = Option<String>, Query, description = "In place of a target, for the admin"),
        ("schema" = Option<String>, Query, description = "Likewise, for a set: each file goes to the table of its name"),
        ("filename" = Option<String>, Query, description = "Shown with the import, and a hint of the format"),
        ("upload" = Option<uuid::Uuid>, Query, description = "A held upload, in place of a body"),
        ("repair_of" = Option<uuid::Uuid>, Query, description = "The import whose rejects the file holds, fixed. Its target, params and options apply"),
        IdempotencyKey,
    ),
    request_body(description = "The file, or a form with `file` and attachments", content(("application/octet-stream"), ("multipart/form-data"))),
    responses(
        (status = 202, description = "The new import", body = Import, headers(("Location" = String))),
        (status = 200, description = "The import that this idempotency key already made", body = Import),
        (status = 403), (status = 404),
        (status = 408, description = "The upload stalled"),
        (status = 409), (status = 413), (status = 422), (status = 429),
    )
)]
pub async fn submit(
    ingest: Ingest,
    caller: Caller,
    IdempotencyKey(key): IdempotencyKey,
    mut query: Query,
    headers: HeaderMap,
    body: Body,
) -> Answer<Submitted> {
    let (held, repaired) =
        (query.parse("upload", "an upload's id")?, query.parse("repair_of", "an import's id")?);
    let mut ask = query.into_ask();
    if let Some(id) = repaired {
        ask = repair(&caller, &named(&ingest, &caller, id).await?, ask)?;
    }
    match held {
        None => ingest.submit(&caller, ask, key, ingest.upload(&caller, &headers, body)?).await,
        Some(held) if body::read_all(body, 0).await.is_ok() => {
            ingest.submit_held(&caller, ask, key, held).await
        }
        Some(_) => Err(Refusal::new(Code::InvalidOption, "Give either upload or a body, and not both.")),
    }
}

/// Fixed rejects go where their import went, with its params and options, and any that are `given` on top.
fn repair(caller: &Caller, entry: &Entry, given: Ask) -> Answer<Ask> {
    entry.repair_obstacle().map_or(Ok(()), Err)?;
    let mut ask = Ask::same_as(entry);
    ask.request.most_fixes = caller.ticket.as_ref().map(|_| entry.tally.counts.rejected);
    let first = ask.query();
    for (name, value) in given.query() {
        let is_place = ["target", "table", "schema"].contains(&name.as_str()) || name.starts_with("param.");
        if !is_place {
            ask.set(name, value);
        } else if first.get(&name) != Some(&value) {
            let message = format!("A repair goes where its import went. Leave {} out.", shown(&name));
            return Err(Refusal::new(Code::InvalidOption, message));
        }
    }
    Ok(Ask { filename: given.filename, repair_of: Some(entry.id), ..ask })
}

impl IntoResponse for Submitted {
    fn into_response(self) -> Response {
        let status = if self.is_repeat { StatusCode::OK } else { StatusCode::ACCEPTED };
        (status, accepted(&self.entry)).into_response()
    }
}

pub fn accepted(entry: &Entry) -> Response {
    (StatusCode::ACCEPTED, [(header::LOCATION, format!("/v1/imports/{}", entry.id))], Json(entry.import()))
        .into_response()
}

/// Read an import
#[utoipa::path(get, path = "/v1/imports/{id}", operation_id = "get_import", tag = "imports",
    params(
        ("id" = uuid::Uuid, Path),
        ("wait" = Option<f64>, Query, description = "Answer once it has ended, or after this many seconds: 60 at most"),
    ),
    responses(
        (status = 200, description = "The import", body = Import),
        (status = 404),
        (status = 409, description = "Its row cannot be read"),
    )
)]
pub async fn get(ingest: Ingest, Named(entry): Named, mut query: Query) -> Answer<Json<Import>> {
    let seconds = query.parse::<f64>("wait", "a number of seconds")?.unwrap_or_default();
    query.finish()?;
    let wait = Duration::try_from_secs_f64(seconds.clamp(0.0, LONGEST_WAIT)).unwrap_or_default();
    if wait.is_zero() {
        return Ok(Json(entry.import()));
    }
    let mut following = ingest.watchers.follow(entry);
    let ended = async { drop(following.wait_for(|entry| entry.status.has_ended()).await) };
    let _ = tokio::time::timeout(wait, ingest.shutdown.run_until_cancelled(ended)).await;
    let import = following.borrow().import();
    Ok(Json(import))
}

/// Download an import's file
#[utoipa::path(get, path = "/v1/imports/{id}/original", operation_id = "get_original", tag = "imports",
    params(("id" = uuid::Uuid, Path)),
    responses(
        (status = 200, description = "The file, byte for byte", content_type = "application/octet-stream"),
        (status = 404),
        (status = 409, description = "The import cannot be read"),
        (status = 410, description = "No longer in the store"),
    )
)]
pub async fn original(ingest: Ingest, Named(entry): Named, _: NoQuery) -> Answer<Response> {
    let Some(original) = entry.kind().task.original() else {
        return Err(Refusal::new(Code::NoOriginal, "A removal or an undo has no file."));
    };
    let filename = entry.filename.as_deref().unwrap_or("original");
    let encoded: String = url::form_urlencoded::byte_serialize(filename.as_bytes()).collect();
    let disposition = format!("attachment; filename*=UTF-8''{}", encoded.replace('+', "%20"));
    let headers =
        [(header::CONTENT_TYPE, "application/octet-stream"), (header::CONTENT_DISPOSITION, &disposition)];
    Ok((headers, Body::from_stream(ingest.store.stream(original).await?)).into_response())
}
