//! An import's rejects, each with its record, which is cut from the original again.

use std::collections::VecDeque;

use axum::BoxError;
use axum::body::Body;
use axum::http::header;
use axum::response::{IntoResponse, Response};
use futures::stream::{self, BoxStream, Stream, StreamExt};
use ledger::{Entry, imports, rejects};
use model::chunk::Chunk;
use model::layout::Layout;
use model::plan::Plan;
use model::reject::Reject;
use model::{Code, Notice};
use records::{BareRejects, ReadError, RejectLines, RejectSheet};
use store::StoreError;

use super::bare_rejects::{Bare, PAGE};
use super::extract::{Named, Query};
use crate::caller::Caller;
use crate::cut;
use crate::refusal::{Answer, Refusal};
use crate::state::Ingest;
use crate::turns::{Download, Weight};

#[utoipa::path(get, path = "/v1/imports/{id}/rejects", operation_id = "get_rejects", tag = "imports",
    params(("id" = uuid::Uuid, Path), ("limit" = Option<u128>, Query, description = "Only the first so many"),
        ("format" = Option<String>, Query, description = "ndjson (the default) or csv. Either can be fixed and imported again")),
    responses(
        (status = 200, description = "The rejects, in file order", content(("application/x-ndjson"), ("text/csv"))),
        (status = 404),
        (status = 409, description = "unreadable_import: the import's row is damaged. rejects_not_flat: these JSON records do not fit CSV. still_running: not yet"),
        (status = 410, description = "The original, which CSV needs, is gone"),
        (status = 429, description = "too_many_downloads: the client has too many open"),
    )
)]
pub async fn list(ingest: Ingest, caller: Caller, Named(entry): Named, mut query: Query) -> Answer<Response> {
    let limit = query.parse("limit", "a whole number")?.unwrap_or(u64::MAX);
    let format = query.parse("format", "ndjson or csv")?.unwrap_or(Format::Ndjson);
    query.finish()?;
    let (plan, layout) = ingest.ledger.transact(async |db| imports::plan(db, entry.id).await).await?;
    let file = entry.kind().task.original().zip(layout);
    let disposition = format!("attachment; filename=\"rejects-{}.csv\"", entry.id);
    let bare = Bare { ingest: ingest.clone(), import: entry.id, after: 0, left: limit };
    let request = file.map(|(original, layout)| RejectsRequest {
        ingest,
        client: caller.client,
        entry,
        original,
        layout,
        limit,
    });
    Ok(match format {
        Format::Ndjson => {
            let body = match request {
                Some(request) => ndjson(request, &plan).await?,
                None => bare.body(String::new(), BareRejects::line).await?,
            };
            ([(header::CONTENT_TYPE, "application/x-ndjson")], body).into_response()
        }
        Format::Csv => {
            let body = match request {
                Some(request) => csv(request, &plan).await?,
                None => bare.body(BareRejects::header(), BareRejects::row).await?,
            };
            let kind = "text/csv; charset=utf-8".to_owned();
            ([(header::CONTENT_TYPE, kind), (header::CONTENT_DISPOSITION, disposition)], body).into_response()
        }
    })
}

#[derive(strum::EnumString)]
#[strum(serialize_all = "lowercase")]
enum Format {
    Ndjson,
    Csv,
}

async fn ndjson(request: RejectsRequest, plan: &Plan) -> Answer<Body> {
    let lines = RejectLines::new(plan, &request.layout, &request.entry.options).of_import(request.entry.id);
    let download = request.turn().await?;
    let chunks = match request.chunks().await {
        // The lines and reasons are worth having without their records.
        Err(error) if error.is_not_found() => stream::empty().boxed(),
        chunks => chunks?,
    };
    Ok(download.body(Reader::new(request, chunks).write(move |chunk, found| Ok(lines.lines(chunk, found)?))))
}

async fn csv(request: RejectsRequest, plan: &Plan) -> Answer<Body> {
    let mut sheet =
        RejectSheet::new(plan, &request.layout, &request.entry.options)?.of_import(request.entry.id);
    // A later reject could have a field that the header lacks.
    if sheet.lacks_header() && !request.entry.status.has_ended() {
        let detail = "The columns of JSON rejects are known once the import has ended. Wait, or ask for format=ndjson.";
        return Err(Notice::new(Code::StillRunning, detail).offer("format", ["ndjson"]).into());
    }
    let download = request.turn().await?;
    if sheet.lacks_header() {
        let mut reader = Reader::new(request.clone(), request.chunks().await?);
        while let Some(found) = reader.next().await? {
            if let Some(chunk) = reader.chunk.as_ref().filter(|_| !found.is_empty()) {
                sheet.learn(chunk, &found, &request.ingest.limits)?;
            }
        }
    }
    let (header, chunks) = (sheet.header(), request.chunks().await?);
    let rows = Reader::new(request, chunks).write(move |chunk, found| Ok(sheet.rows(chunk, found).into()));
    Ok(download.body(stream::iter([Ok(header.into())]).chain(rows)))
}

#[derive(Debug, thiserror::Error)]
enum Unread {
    #[error("the rejects could not be read")]
    Rejects(#[from] sqlx::Error),
    #[error("the original could not be read")]
    Original(#[from] std::io::Error),
}

impl From<Unread> for Refusal {
    fn from(unread: Unread) -> Self {
        match unread {
            Unread::Rejects(error) => error.into(),
            Unread::Original(error) => {
                tracing::warn!(error = lifecycle::causes(&error), "a request met a store error");
                Self::new(Code::StoreUnavailable, "The original could not be read. Try again shortly.")
            }
        }
    }
}

type Chunks = BoxStream<'static, Result<Chunk, ReadError>>;

#[derive(Clone)]
struct RejectsRequest {
    ingest: Ingest,
    /// The one that asks.
    client: String,
    entry: Entry,
    original: uuid::Uuid,
    layout: Layout,
    limit: u64,
}

impl RejectsRequest {
    async fn turn(&self) -> Answer<Download> {
        let weight = if self.layout.is_costly_to_open() { Weight::Workbook } else { Weight::Text };
        self.ingest.turns.download(&self.client, weight).await
    }

    async fn chunks(&self) -> Result<Chunks, StoreError> {
        let input = self.ingest.store.reader(self.original).await?;
        Ok(cut::chunks(input, self.layout.clone(), self.entry.options.clone(), self.ingest.limits)
            .fuse()
            .boxed())
    }
}

/// Walks the rejects and the original side by side.
struct Reader {
    request: RejectsRequest,
    chunks: Chunks,
    /// The one that holds the last rejects given, unless it cannot be read.
    chunk: Option<Chunk>,
    page: VecDeque<Reject>,
    after: u64,
    left: u64,
}

impl Reader {
    fn new(request: RejectsRequest, chunks: Chunks) -> Self {
        Self { left: request.limit, request, chunks, chunk: None, page: VecDeque::new(), after: 0 }
    }

    fn write(
        self,
        write: impl Fn(Option<&Chunk>, &[Reject]) -> Result<Vec<u8>, BoxError> + Send + 'static,
    ) -> impl Stream<Item = Result<Vec<u8>, BoxError>> + Send + 'static {
        stream::try_unfold((self, write), |(mut reader, write)| async move {
            let Some(found) = reader.next().await? else { return Ok(None) };
            let part = if found.is_empty() { Vec::new() } else { write(reader.chunk.as_ref(), &found)? };
            Ok(Some((part, (reader, write))))
        })
    }

    /// The next rejects that share a chunk: none, for a chunk that has none. It cuts one chunk at most.
    async fn next(&mut self) -> Result<Option<Vec<Reject>>, Unread> {
        if self.page.is_empty() && self.left > 0 {
            let (id, after, most) = (self.request.entry.id, self.after, self.left.min(PAGE));
            let reading =
                self.request.ingest.ledger.transact(async |db| rejects::page(db, id, after, most).await);
            self.page = reading.await?.into();
            self.left -= self.page.len() as u64;
            self.after = self.page.back().map_or(self.after, |last| last.index);
        }
        let Some(first) = self.page.front().map(|reject| reject.index) else { return Ok(None) };
        let end = |chunk: &Chunk| chunk.first_index + u64::from(chunk.records);
        if self.chunk.as_ref().is_none_or(|chunk| end(chunk) <= first) {
            self.chunk = match self.chunks.next().await {
                Some(Ok(chunk)) => Some(chunk),
                Some(Err(ReadError::Io(error))) => return Err(error.into()),
                Some(Err(ReadError::File(_))) | None => None,
            };
        }
        let end = self.chunk.as_ref().map_or(u64::MAX, end);
        let count = self.page.partition_point(|reject| reject.index < end);
        Ok(Some(self.page.drain(..count).collect()))
    }
}
