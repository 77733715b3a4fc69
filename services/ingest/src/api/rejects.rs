//! An import's rejects, each with its record, which is cut from the original again.

use std::collections::VecDeque;

use axum::body::Body;
use axum::extract::State;
use axum::http::header;
use axum::response::{IntoResponse, Response};
use futures::StreamExt;
use futures::stream::BoxStream;
use ledger::{Entry, imports, rejects};
use model::chunk::Chunk;
use model::layout::Layout;
use model::problem::Problem;
use model::reject::Reject;
use records::{Excerpt, ReadError};
use serde::Serialize;
use serde_json::value::RawValue;

use super::extract::{Named, Query};
use crate::refusal::Answer;
use crate::{Ingest, cut};

const PAGE: u64 = 5000;

#[utoipa::path(get, path = "/v1/imports/{id}/rejects", operation_id = "get_rejects", tag = "imports",
    params(("id" = uuid::Uuid, Path), ("limit" = Option<u64>, Query, description = "Only the first so many")),
    responses(
        (status = 200, description = "One line for each reject, in file order", content_type = "application/x-ndjson"),
        (status = 400, description = "The request is wrong", body = Problem, content_type = "application/problem+json"),
        (status = 401, description = "No valid token", body = Problem, content_type = "application/problem+json"),
        (status = 404, description = "Not found", body = Problem, content_type = "application/problem+json"),
        (status = 503, description = "Try again later", body = Problem, content_type = "application/problem+json"),
    )
)]
pub async fn list(State(ingest): State<Ingest>, Named(entry): Named, mut query: Query) -> Answer<Response> {
    let limit = query.parse("limit", "a whole number")?.unwrap_or(u64::MAX);
    query.finish()?;
    let headers = [(header::CONTENT_TYPE, "application/x-ndjson")];
    let Some(reader) = Reader::open(ingest, entry, limit).await? else { return Ok(headers.into_response()) };
    let lines = futures::stream::try_unfold(reader, async |mut reader| {
        let (mut bytes, found) = (Vec::new(), reader.next().await?);
        for (reject, excerpt) in &found {
            let record = excerpt.as_ref().map(|excerpt| excerpt.to_json(&reader.layout));
            serde_json::to_writer(&mut bytes, &Line { reject, record })?;
            bytes.push(b'\n');
        }
        Ok::<_, axum::BoxError>((!found.is_empty()).then_some((bytes, reader)))
    });
    Ok((headers, Body::from_stream(lines)).into_response())
}

#[derive(Serialize)]
struct Line<'a> {
    #[serde(flatten)]
    reject: &'a Reject,
    record: Option<Box<RawValue>>,
}

/// Walks the rejects and the original side by side.
struct Reader {
    ingest: Ingest,
    entry: Entry,
    layout: Layout,
    chunks: BoxStream<'static, Result<Chunk, ReadError>>,
    chunk: Option<Chunk>,
    page: VecDeque<Reject>,
    after: u64,
    left: u64,
}

impl Reader {
    async fn open(ingest: Ingest, entry: Entry, limit: u64) -> Answer<Option<Self>> {
        let mut transaction = ingest.ledger.begin().await?;
        let (_, layout) = imports::plan(&mut transaction, entry.id).await?;
        transaction.commit().await?;
        let (Some(layout), Some(original)) = (layout, entry.original) else { return Ok(None) };
        let chunks = match ingest.store.reader(original).await {
            Ok(input) => {
                cut::chunks(input, layout.clone(), entry.options.clone(), ingest.limits).fuse().boxed()
            }
            // The lines and reasons are worth having without their records.
            Err(error) if error.is_not_found() => futures::stream::empty().boxed(),
            Err(error) => return Err(error.into()),
        };
        Ok(Some(Self {
            ingest,
            entry,
            layout,
            chunks,
            chunk: None,
            page: VecDeque::new(),
            after: 0,
            left: limit,
        }))
    }

    /// The next rejects that share a chunk. None are left when it gives none.
    async fn next(&mut self) -> Result<Vec<(Reject, Option<Excerpt>)>, axum::BoxError> {
        if self.page.is_empty() && self.left > 0 {
            let mut transaction = self.ingest.ledger.begin().await?;
            self.page =
                rejects::page(&mut transaction, self.entry.id, self.after, self.left.min(PAGE)).await?.into();
            transaction.commit().await?;
            self.left -= self.page.len() as u64;
            self.after = self.page.back().map_or(self.after, |last| last.index);
        }
        let Some(first) = self.page.front().map(|reject| reject.index) else { return Ok(Vec::new()) };
        let end = |chunk: &Chunk| chunk.first_index + u64::from(chunk.records);
        while self.chunk.as_ref().is_none_or(|chunk| end(chunk) <= first) {
            self.chunk = match self.chunks.next().await {
                Some(Ok(chunk)) => Some(chunk),
                Some(Err(ReadError::Io(error))) => return Err(error.into()),
                Some(Err(ReadError::File(_))) | None => {
                    return Ok(self.page.drain(..).map(|reject| (reject, None)).collect());
                }
            };
        }
        let Some(chunk) = &self.chunk else { return Ok(Vec::new()) };
        let indexes: Vec<_> =
            self.page.iter().map(|reject| reject.index).take_while(|&index| index < end(chunk)).collect();
        let mut excerpts = records::excerpts(chunk, &self.layout, &indexes).into_iter();
        Ok(self.page.drain(..indexes.len()).map(|reject| (reject, excerpts.next())).collect())
    }
}
