//! Storing, showing and drafting targets.

use axum::Json;
use axum::body::Body;
use axum::extract::State;
use axum::http::{HeaderMap, HeaderName, StatusCode, header};
use axum::response::{IntoResponse, Response};
use ledger::targets;
use model::Notice;
use model::target::{StoredTarget, Target};
use records::ReadError;
use serde_json::{Value, json};
use tables::resolve::resolve;

use super::body;
use super::extract::{Query, Segment};
use crate::Ingest;
use crate::intake::stored_target;
use crate::refusal::{Answer, Refusal};
use crate::target_file::TargetFile;

const LARGEST_TARGET: usize = 1 << 20;
const LARGEST_SAMPLE: usize = 32 << 20;
const TOML: [(HeaderName, &str); 1] = [(header::CONTENT_TYPE, "application/toml")];

fn mentions(headers: &HeaderMap, name: HeaderName, word: &str) -> bool {
    headers.get(name).and_then(|value| value.to_str().ok()).is_some_and(|value| value.contains(word))
}

fn shown(target: &Target, version: i32, warnings: Vec<Notice>) -> Json<StoredTarget> {
    Json(StoredTarget { target: json!(target), version, warnings })
}

pub async fn put(
    State(ingest): State<Ingest>,
    Segment(name): Segment,
    headers: HeaderMap,
    body: Body,
) -> Answer<Response> {
    let bytes = body::whole(body, LARGEST_TARGET).await?;
    let text = str::from_utf8(&bytes)
        .map_err(|_| Refusal::new(422, "invalid_target", "The target is not UTF-8. Save it as that."))?;
    let file = TargetFile::parse(text, mentions(&headers, header::CONTENT_TYPE, "json"))?;
    let (options, mut mistakes) = file.check(&name);
    let mut transaction = ingest.ledger.begin().await?;
    let warnings = match resolve(&mut transaction, &file.target, &options, None).await? {
        Ok(resolved) if mistakes.is_empty() => resolved.warnings,
        outcome => {
            mistakes.extend(outcome.err().into_iter().flatten());
            return Err(file.refuse(&mistakes));
        }
    };
    let status = if targets::get(&mut transaction, &name).await?.is_some() {
        StatusCode::OK
    } else {
        StatusCode::CREATED
    };
    let version = targets::put(&mut transaction, &file.target, file.toml).await?;
    transaction.commit().await?;
    Ok((status, shown(&file.target, version, warnings)).into_response())
}

pub async fn get(
    State(ingest): State<Ingest>,
    Segment(name): Segment,
    headers: HeaderMap,
) -> Answer<Response> {
    let mut transaction = ingest.ledger.begin().await?;
    let stored = stored_target(&mut transaction, &name).await?;
    transaction.commit().await?;
    let toml = || stored.source.clone().or_else(|| toml::to_string(&stored.target).ok());
    Ok(match mentions(&headers, header::ACCEPT, "toml").then(toml).flatten() {
        Some(toml) => (TOML, toml).into_response(),
        None => shown(&stored.target, stored.version, Vec::new()).into_response(),
    })
}

pub async fn list(State(ingest): State<Ingest>) -> Answer<Json<Value>> {
    let mut transaction = ingest.ledger.begin().await?;
    let items = targets::list(&mut transaction).await?;
    transaction.commit().await?;
    Ok(Json(json!({ "items": items })))
}

pub async fn delete(State(ingest): State<Ingest>, Segment(name): Segment) -> Answer<StatusCode> {
    let mut transaction = ingest.ledger.begin().await?;
    stored_target(&mut transaction, &name).await?;
    targets::delete(&mut transaction, &name).await?;
    transaction.commit().await?;
    Ok(StatusCode::NO_CONTENT)
}

pub async fn draft(State(ingest): State<Ingest>, mut query: Query, body: Body) -> Answer<Response> {
    let (table, filename) = (query.take("table"), query.take("filename"));
    query.finish()?;
    let table = table.ok_or_else(|| {
        Refusal::new(400, "no_target", "Say which table to draft a target for: give table.")
    })?;
    let sample = body::whole(body, LARGEST_SAMPLE).await?;
    let outlining = move || {
        (!sample.is_empty())
            .then(|| records::outline(Box::new(std::io::Cursor::new(sample)), filename.as_deref()))
    };
    let outline = match tokio::task::spawn_blocking(outlining).await.map(Option::transpose) {
        Ok(Ok(outline)) => outline,
        Ok(Err(ReadError::File(notice))) => return Err(Refusal::of(422, notice)),
        _ => {
            return Err(Refusal::new(
                422,
                "unreadable_file",
                "The file could not be read. Draft the target without it.",
            ));
        }
    };
    let mut transaction = ingest.ledger.begin().await?;
    let draft = tables::draft::draft(&mut transaction, &table, outline.as_ref()).await?;
    transaction.commit().await?;
    Ok((TOML, draft.map_err(|missing| Refusal::new(404, "unknown_table", missing.to_string()))?)
        .into_response())
}
