//! Storing, showing and drafting targets.

use axum::Json;
use axum::body::Body;
use axum::http::{HeaderMap, HeaderName, StatusCode, header};
use axum::response::{IntoResponse, Response};
use ledger::events::{self, Audit, AuditKind};
use ledger::targets::{self, Summary};
use model::target::{StoredTarget, Target};
use model::{Code, Notice};
use records::ReadError;
use serde::Serialize;
use serde_json::json;
use tables::resolve::Grants;
use utoipa::ToSchema;

use super::extract::{Admin, NoQuery, Query, Segment};
use crate::accept::intake::{resolve, stored_target, unknown_target};
use crate::body;
use crate::caller::Caller;
use crate::refusal::{Answer, Refusal};
use crate::state::Ingest;
use crate::target_file::TargetFile;
use crate::turns::Weight;

const LARGEST_TARGET: usize = 1 << 20;
const LARGEST_SAMPLE: usize = 32 << 20;
const TOML: [(HeaderName, &str); 1] = [(header::CONTENT_TYPE, "application/toml")];

#[derive(Serialize, ToSchema)]
pub struct Targets {
    items: Vec<Summary>,
}

fn audit<'a>(kind: AuditKind, admin: &'a Caller, name: &'a str, version: i32) -> Audit<'a> {
    let detail = json!({"version": version});
    Audit { kind, actor: &admin.client, client: &admin.client, target: Some(name), import: None, detail }
}

fn mentions(headers: &HeaderMap, name: HeaderName, word: &str) -> bool {
    headers.get(name).and_then(|value| value.to_str().ok()).is_some_and(|value| value.contains(word))
}

fn shown(target: &Target, version: i32, warnings: Vec<Notice>) -> Json<StoredTarget> {
    Json(StoredTarget { target: json!(target), version, warnings })
}

/// Store a target
#[utoipa::path(put, path = "/v1/targets/{name}", operation_id = "put_target", tag = "targets",
    params(("name" = String, Path)),
    request_body(content((String = "application/toml"), (Object = "application/json"))),
    responses(
        (status = 201, description = "The new target, with its version and any warnings", body = Object),
        (status = 200, description = "The same, for one that it replaces", body = Object),
        (status = 403), (status = 413), (status = 422),
    )
)]
pub async fn put(
    ingest: Ingest,
    Admin(admin): Admin,
    Segment(name): Segment,
    headers: HeaderMap,
    _: NoQuery,
    body: Body,
) -> Answer<Response> {
    let bytes = body::read_all(body, LARGEST_TARGET).await?;
    let text = str::from_utf8(&bytes)
        .map_err(|_| Refusal::new(Code::InvalidTarget, "The target is not UTF-8. Save it as that."))?;
    let file = TargetFile::parse(text, mentions(&headers, header::CONTENT_TYPE, "json"))?;
    let (options, mut mistakes) = file.check(&name);
    let storing = ingest.ledger.transact(async |db| {
        let warnings = match resolve(db, &file.target, &options, None, Grants::Checked).await? {
            Ok(resolved) if mistakes.is_empty() => resolved.warnings.into_iter().map(Notice::from).collect(),
            outcome => {
                mistakes.extend(outcome.err().into_iter().flatten());
                return Err(file.refuse(&mistakes));
            }
        };
        let status = if targets::exists(db, &name).await? { StatusCode::OK } else { StatusCode::CREATED };
        let version = targets::put(db, &file.target, file.toml).await?;
        events::record(db, audit(AuditKind::TargetStored, &admin, &name, version)).await?;
        Ok((status, shown(&file.target, version, warnings)).into_response())
    });
    storing.await
}

/// Read a target
#[utoipa::path(get, path = "/v1/targets/{name}", operation_id = "get_target", tag = "targets",
    params(("name" = String, Path)),
    responses(
        (status = 200, description = "The target", content((Object = "application/json"), (String = "application/toml"))),
        (status = 404),
        (status = 409, description = "What is stored cannot be read"),
    )
)]
pub async fn get(
    ingest: Ingest,
    caller: Caller,
    Segment(name): Segment,
    headers: HeaderMap,
    _: NoQuery,
) -> Answer<Response> {
    if !caller.has_target(&name) {
        return Err(unknown_target(&name));
    }
    let stored = ingest.ledger.transact(async |db| stored_target(db, &name).await).await?;
    let toml = || stored.source.clone().or_else(|| toml::to_string(&stored.target).ok());
    Ok(match mentions(&headers, header::ACCEPT, "toml").then(toml).flatten() {
        Some(toml) => (TOML, toml).into_response(),
        None => shown(&stored.target, stored.version, Vec::new()).into_response(),
    })
}

/// List the targets that the token is for
#[utoipa::path(get, path = "/v1/targets", operation_id = "list_targets", tag = "targets",
    responses((status = 200, description = "The targets, by name", body = Targets))
)]
pub async fn list(ingest: Ingest, caller: Caller, _: NoQuery) -> Answer<Json<Targets>> {
    let mut items = ingest.ledger.transact(async |db| targets::list(db).await).await?;
    items.retain(|target| caller.has_target(&target.name));
    Ok(Json(Targets { items }))
}

/// Delete a target
#[utoipa::path(delete, path = "/v1/targets/{name}", operation_id = "delete_target", tag = "targets",
    params(("name" = String, Path)),
    responses(
        (status = 204, description = "It is deleted; its running imports go on"),
        (status = 403), (status = 404),
    )
)]
pub async fn delete(
    ingest: Ingest,
    Admin(admin): Admin,
    Segment(name): Segment,
    _: NoQuery,
) -> Answer<StatusCode> {
    let deleting = ingest.ledger.transact(async |db| {
        let version = targets::delete(db, &name).await?.ok_or_else(|| unknown_target(&name))?;
        events::record(db, audit(AuditKind::TargetDeleted, &admin, &name, version)).await?;
        Ok(StatusCode::NO_CONTENT)
    });
    deleting.await
}

/// Draft a target from a table
#[utoipa::path(post, path = "/v1/drafts", operation_id = "draft_target", tag = "targets",
    params(
        ("table" = String, Query),
        ("filename" = Option<String>, Query, description = "A hint of the file's format"),
    ),
    request_body(description = "The start of a file, or nothing", content(("application/octet-stream"))),
    responses(
        (status = 200, description = "A commented target", body = String, content_type = "application/toml"),
        (status = 403), (status = 404), (status = 413), (status = 422),
    )
)]
pub async fn draft(ingest: Ingest, _: Admin, mut query: Query, body: Body) -> Answer<Response> {
    let (table, filename) = (query.take("table"), query.take("filename"));
    query.finish()?;
    let table = table
        .ok_or_else(|| Refusal::new(Code::NoTarget, "Say which table to draft a target for: give table."))?;
    let sample = body::read_all(body, LARGEST_SAMPLE).await?;
    let found = ingest.ledger.transact(async |db| tables::catalog::table(db, &table).await).await?;
    let columns: Vec<_> =
        found.into_iter().flat_map(|table| table.columns).map(|column| column.name).collect();
    let turn = ingest.turns.take(Weight::Workbook).await?;
    let outlining = move || {
        let _turn = turn;
        (!sample.is_empty())
            .then(|| records::outline(Box::new(std::io::Cursor::new(sample)), filename.as_deref(), &columns))
    };
    let outline = match tokio::task::spawn_blocking(outlining).await.map(Option::transpose) {
        Ok(Ok(outline)) => outline,
        Ok(Err(ReadError::File(notice))) => return Err(Refusal::from(notice)),
        _ => {
            let message = "The file could not be read. Draft the target without it.";
            return Err(Refusal::new(Code::UnreadableFile, message));
        }
    };
    let draft = ingest.ledger.transact(async |db| draft::target(db, &table, outline.as_ref()).await).await?;
    Ok((TOML, draft.map_err(|missing| Refusal::new(Code::UnknownTable, missing.to_string()))?)
        .into_response())
}
