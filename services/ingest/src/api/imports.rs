//! Submitting an import, and reading it and its original.

use std::time::Duration;

use axum::body::Body;
use axum::extract::State;
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::{Extension, Json};
use ledger::{Entry, Request, imports, uploads};
use model::Import;
use uuid::Uuid;

use super::body;
use super::extract::{Named, Query};
use crate::Ingest;
use crate::caller::Caller;
use crate::intake::{self, Ask};
use crate::refusal::{Answer, Refusal};

const LONGEST_WAIT: f64 = 60.0;

pub async fn submit(
    State(ingest): State<Ingest>,
    Extension(caller): Extension<Caller>,
    mut query: Query,
    headers: HeaderMap,
    body: Body,
) -> Answer<Response> {
    let (target, table, filename) = (query.take("target"), query.take("table"), query.take("filename"));
    let mut ask = Ask {
        client: caller.client,
        target,
        filename,
        request: Request { table, options: Vec::new() },
        ..Ask::default()
    };
    for (name, value) in query.0 {
        match name.strip_prefix("param.") {
            Some(param) => drop(ask.params.insert(param.to_owned(), value)),
            None => ask.request.options.push((name, value)),
        }
    }
    let length =
        headers.get(header::CONTENT_LENGTH).and_then(|length| length.to_str().ok()?.parse::<u64>().ok());
    if length.is_some_and(|length| length > ingest.limits.upload_bytes) {
        return Err(ingest.too_large());
    }

    let mut transaction = ingest.ledger.begin().await?;
    let mut new = intake::prepare(&mut transaction, ask).await?;
    if let Some(holder) = imports::once_holder(&mut transaction, &new).await? {
        return Err(intake::taken(holder));
    }
    let upload = *new.original.insert(Uuid::now_v7());
    uploads::begin(&mut transaction, upload).await?;
    transaction.commit().await?;

    ingest.keep(upload, body::bytes(body)).await?;
    Ok(accepted(&ingest.admit(&new).await?))
}

pub fn accepted(entry: &Entry) -> Response {
    (StatusCode::ACCEPTED, [(header::LOCATION, format!("/v1/imports/{}", entry.id))], Json(entry.import()))
        .into_response()
}

pub async fn get(
    State(ingest): State<Ingest>,
    Named(entry): Named,
    mut query: Query,
) -> Answer<Json<Import>> {
    let seconds = query.parse::<f64>("wait", "a number of seconds")?.unwrap_or_default();
    query.finish()?;
    let wait = Duration::try_from_secs_f64(seconds.clamp(0.0, LONGEST_WAIT)).unwrap_or_default();
    if wait.is_zero() {
        return Ok(Json(entry.import()));
    }
    let mut following = ingest.follow(entry);
    let ended = async { drop(following.wait_for(|entry| entry.status.has_ended()).await) };
    let _ = tokio::time::timeout(wait, ingest.shutdown.run_until_cancelled(ended)).await;
    let import = following.borrow().import();
    Ok(Json(import))
}

pub async fn original(State(ingest): State<Ingest>, Named(entry): Named) -> Answer<Response> {
    let original =
        entry.original.ok_or_else(|| Refusal::new(404, "no_original", "A removal has no file."))?;
    let filename: String =
        url::form_urlencoded::byte_serialize(entry.filename.unwrap_or("original".into()).as_bytes())
            .collect();
    let headers = [
        (header::CONTENT_TYPE, "application/octet-stream".to_owned()),
        (
            header::CONTENT_DISPOSITION,
            format!("attachment; filename*=UTF-8''{}", filename.replace('+', "%20")),
        ),
    ];
    Ok((headers, Body::from_stream(ingest.store.stream(original).await?)).into_response())
}
