//! Files that are sent once, and then previewed and imported by their id.

use std::collections::BTreeMap;

use axum::Json;
use axum::body::Body;
use axum::extract::FromRequestParts;
use axum::http::request::Parts;
use axum::http::{HeaderMap, StatusCode};
use ledger::uploads::{self, HeldUpload};
use ledger::{Entry, imports};
use model::Code;
use serde::Serialize;
use utoipa::ToSchema;

use super::extract::{NoQuery, Query, Segment, named, unknown_import};
use crate::accept::unknown_upload;
use crate::ask::Ask;
use crate::caller::Caller;
use crate::refusal::{Answer, Refusal};
use crate::state::Ingest;

#[derive(Serialize, ToSchema)]
pub struct NewUpload {
    #[serde(flatten)]
    held: HeldUpload,
    /// With `import`: the destination, params and options that it was asked for with.
    #[serde(skip_serializing_if = "Option::is_none")]
    query: Option<BTreeMap<String, String>>,
}

/// The upload that the path names. Another client's is taken not to exist.
pub struct Own(pub HeldUpload);

impl FromRequestParts<Ingest> for Own {
    type Rejection = Refusal;

    async fn from_request_parts(parts: &mut Parts, ingest: &Ingest) -> Answer<Self> {
        let caller = Caller::from_request_parts(parts, ingest).await?;
        let id = Segment::from_request_parts(parts, ingest).await?.0.parse().map_err(|_| unknown_upload())?;
        let held = ingest.ledger.transact(async |db| uploads::held(db, &caller.holder(), id).await).await?;
        held.map(Self).ok_or_else(unknown_upload)
    }
}

/// Upload a file, to preview it and then import it
#[utoipa::path(post, path = "/v1/uploads", operation_id = "create_upload", tag = "uploads",
    params(
        ("filename" = Option<String>, Query, description = "Shown with its imports, and a hint of the format"),
        ("import" = Option<uuid::Uuid>, Query, description = "Take this import's file, in place of a body"),
    ),
    request_body(description = "The file, or a form with `file` and attachments", content(("application/octet-stream"), ("multipart/form-data"))),
    responses(
        (status = 201, description = "The upload, which is held for a day", body = NewUpload),
        (status = 403), (status = 404), (status = 408, description = "The upload stalled"), (status = 409), (status = 413), (status = 422),
    )
)]
pub async fn create(
    ingest: Ingest,
    caller: Caller,
    mut query: Query,
    headers: HeaderMap,
    body: Body,
) -> Answer<(StatusCode, Json<NewUpload>)> {
    let (filename, import) = (query.take("filename"), query.parse("import", "an import's id")?);
    query.finish()?;
    if !caller.may_import() {
        return Err(Refusal::new(
            Code::TargetNotAllowed,
            "The token is for no target. Ask the admin for one that is.",
        ));
    }
    let upload = match import {
        Some(id) => of_import(&ingest, &caller, &named(&ingest, &caller, id).await?).await?,
        None => NewUpload {
            held: ingest.hold_upload(&caller, filename, ingest.upload(&caller, &headers, body)?).await?,
            query: None,
        },
    };
    Ok((StatusCode::CREATED, Json(upload)))
}

async fn of_import(ingest: &Ingest, caller: &Caller, entry: &Entry) -> Answer<NewUpload> {
    let ask = Ask::same_as(entry);
    caller.permit(&ask)?;
    let no_file = || Refusal::new(Code::NoOriginal, "A removal or an undo has no file.");
    let file = (entry.kind().task.original().ok_or_else(no_file)?, entry.filename.as_deref(), entry.bytes);
    let holding = ingest.ledger.transact(async |db| {
        // So that no purge takes its original first.
        imports::lock(db, entry.id).await?.ok_or_else(|| unknown_import(&entry.id.to_string()))?;
        Answer::Ok(uploads::hold(db, &caller.holder(), file, ingest.most_uploads(caller)).await?)
    });
    Ok(NewUpload { held: holding.await?, query: Some(ask.query()) })
}

/// Give an upload up before it expires
#[utoipa::path(delete, path = "/v1/uploads/{id}", operation_id = "delete_upload", tag = "uploads",
    params(("id" = uuid::Uuid, Path)),
    responses((status = 204, description = "The next purge deletes it, unless an import has it"), (status = 404))
)]
pub async fn delete(ingest: Ingest, caller: Caller, _: NoQuery, Own(held): Own) -> Answer<StatusCode> {
    ingest.ledger.transact(async |db| uploads::expire(db, &caller.holder(), held.id).await).await?;
    Ok(StatusCode::NO_CONTENT)
}
