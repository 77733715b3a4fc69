//! Drafting a target, or a set with its targets.

use std::io::Cursor;
use std::sync::Arc;

use axum::body::Body;
use axum::response::{IntoResponse, Response};
use draft::SetDraft;
use model::Code;
use records::{Contents, ReadError};
use tables::catalog;
use tokio::io::AsyncReadExt;
use tokio_util::io::{StreamReader, SyncIoBridge};

use super::extract::{Admin, Query};
use super::targets::TOML;
use crate::body;
use crate::refusal::{Answer, Refusal};
use crate::state::Ingest;
use crate::turns::Weight;

const LARGEST_SAMPLE: usize = 32 << 20;

/// Draft a target from a table, or a set and its targets from a schema
#[utoipa::path(post, path = "/v1/drafts", operation_id = "draft_target", tag = "targets",
    params(
        ("table" = Option<String>, Query),
        ("schema" = Option<String>, Query, description = "In place of a table, with a zip or a workbook"),
        ("filename" = Option<String>, Query, description = "A hint of the file's format"),
    ),
    request_body(description = "The start of a file, or nothing. For a set, all of it", content(("application/octet-stream"))),
    responses(
        (status = 200, description = "A commented target. Several have a line of --- between them", body = String, content_type = "application/toml"),
        (status = 403), (status = 404), (status = 413), (status = 422),
    ))]
pub async fn draft(ingest: Ingest, _: Admin, mut query: Query, body: Body) -> Answer<Response> {
    let (table, schema, filename) = (query.take("table"), query.take("schema"), query.take("filename"));
    query.finish()?;
    let text = match (table, schema) {
        (Some(table), None) => of_table(&ingest, &table, filename, body).await?,
        (None, Some(schema)) => of_schema(&ingest, &schema, filename, body).await?,
        _ => {
            return Err(Refusal::new(
                Code::NoTarget,
                "Say what to draft a target for: give either table or schema.",
            ));
        }
    };
    Ok((TOML, text).into_response())
}

async fn of_table(ingest: &Ingest, table: &str, filename: Option<String>, body: Body) -> Answer<String> {
    let sample = body::read_all(body, LARGEST_SAMPLE).await?;
    let columns = columns(ingest, table).await?;
    let outlining = move || {
        (!sample.is_empty())
            .then(|| records::outline(Box::new(Cursor::new(sample)), filename.as_deref(), None, &columns))
            .transpose()
    };
    let outline = read(ingest, outlining).await?;
    target(ingest, (table, None), outline.as_ref()).await
}

async fn of_schema(ingest: &Ingest, schema: &str, filename: Option<String>, body: Body) -> Answer<String> {
    let schema = ingest.ledger.transact(async |db| catalog::schema(db, schema).await).await?;
    let schema = schema.map_err(|missing| Refusal::new(Code::UnknownSchema, missing.to_string()))?;
    let (limits, name) = (ingest.limits, filename.clone());
    let input = Box::new(SyncIoBridge::new(StreamReader::new(body::bytes(body)).take(limits.upload_bytes)));
    let contents = Arc::new(read(ingest, move || Contents::open(input, name.as_deref(), &limits)).await?);
    let (set, mut targets) = (SetDraft::new(&schema, &contents)?, Vec::new());
    for (table, name, place) in set.first_files() {
        let (table, contents) = (postgres::qualified(&table), contents.clone());
        let columns = columns(ingest, &table).await?;
        let outlining = move || {
            let name = &contents.names[place];
            let outline = contents
                .file(place)
                .and_then(|input| records::outline(input, Some(name), contents.sheet(place), &columns));
            outline.map_err(|error| error.in_file(name))
        };
        let outline = read(ingest, outlining).await?;
        targets.push(target(ingest, (&table, Some(&name)), Some(&outline)).await?);
    }
    Ok(set.text(filename.as_deref(), &targets))
}

async fn columns(ingest: &Ingest, table: &str) -> Answer<Vec<String>> {
    let found = ingest.ledger.transact(async |db| catalog::table(db, table).await).await?;
    Ok(found.into_iter().flat_map(|table| table.columns).map(|column| column.name).collect())
}

async fn target(
    ingest: &Ingest,
    named: (&str, Option<&str>),
    outline: Option<&records::Outline>,
) -> Answer<String> {
    let draft = ingest.ledger.transact(async |db| draft::target(db, named, outline).await).await?;
    draft.map_err(|missing| Refusal::new(Code::UnknownTable, missing.to_string()))
}

async fn read<T: Send + 'static>(
    ingest: &Ingest,
    work: impl FnOnce() -> Result<T, ReadError> + Send + 'static,
) -> Answer<T> {
    let turn = ingest.turns.take(Weight::Workbook).await?;
    match tokio::task::spawn_blocking(move || (work(), turn).0).await {
        Ok(Ok(read)) => Ok(read),
        Ok(Err(ReadError::File(notice))) => Err(Refusal::from(notice)),
        _ => Err(Refusal::new(
            Code::UnreadableFile,
            "The file could not be read. Draft the target without it.",
        )),
    }
}
