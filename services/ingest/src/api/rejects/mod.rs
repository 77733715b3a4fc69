//! An import's rejects, each with its record, which is cut from the original again.

mod bare;
mod original;
mod reader;
mod set;

use axum::body::Body;
use axum::http::header;
use axum::response::{IntoResponse, Response};
use futures::stream::{self, StreamExt};
use ledger::files::{self, Recorded};
use ledger::{Entry, rejects};
use model::{Code, Notice};
use records::{BareRejects, RejectSheet};
use uuid::Uuid;

use self::bare::Bare;
use self::original::{Original, as_rows};
use self::set::SetRejects;
use super::extract::{Named, Query, file_number};
use crate::caller::Caller;
use crate::refusal::{Answer, Refusal};
use crate::state::Ingest;
use crate::turns::{Download, Weight};

#[derive(Clone, Copy, PartialEq, strum::EnumString, strum::Display)]
#[strum(serialize_all = "lowercase")]
enum Format {
    Ndjson,
    Csv,
    Zip,
}

#[utoipa::path(get, path = "/v1/imports/{id}/rejects", operation_id = "get_rejects", tag = "imports",
    params(("id" = uuid::Uuid, Path), ("limit" = Option<u128>, Query, description = "Only the first so many"),
        ("file" = Option<String>, Query, description = "Only those of this file of a set"),
        ("format" = Option<String>, Query, description = "ndjson (the default), csv, or for a set zip, which csv also gives unless there is a file. Each can be fixed and imported again")),
    responses(
        (status = 200, description = "The rejects, in file order", content(("application/x-ndjson"), ("text/csv"), ("application/zip"))),
        (status = 404),
        (status = 409, description = "unreadable_import: the import's row is damaged. rejects_not_flat: these JSON records do not fit CSV. still_running: not yet"),
        (status = 410, description = "The original, which CSV needs, is gone"),
        (status = 429, description = "too_many_downloads: the client has too many open"),
    ))]
pub async fn list(ingest: Ingest, caller: Caller, Named(entry): Named, mut query: Query) -> Answer<Response> {
    let limit = query.parse("limit", "a whole number")?.unwrap_or(u64::MAX);
    let mut format = query.parse("format", "ndjson, csv or zip")?.unwrap_or(Format::Ndjson);
    let file = query
        .take("file")
        .map(|name| file_number(entry.files.iter().map(|file| &*file.name), &name))
        .transpose()?;
    query.finish()?;
    let has_files = entry.is_set() && entry.kind().task.original().is_some();
    match format {
        Format::Csv if has_files && file.is_none() => format = Format::Zip,
        Format::Zip if !has_files => {
            return Err(Refusal::new(
                Code::InvalidOption,
                "Only the rejects of a set's files come as a zip. Give format=csv or ndjson.",
            ));
        }
        _ => {}
    }
    let disposition = format!("attachment; filename=\"rejects-{}.{format}\"", entry.id);
    let body = Request { ingest, caller, entry, format, limit }.body(file).await?;
    let kind = match format {
        Format::Ndjson => return Ok(([(header::CONTENT_TYPE, "application/x-ndjson")], body).into_response()),
        Format::Csv => "text/csv; charset=utf-8",
        Format::Zip => "application/zip",
    };
    Ok(([(header::CONTENT_TYPE, kind), (header::CONTENT_DISPOSITION, &disposition)], body).into_response())
}

struct Request {
    ingest: Ingest,
    caller: Caller,
    entry: Entry,
    format: Format,
    limit: u64,
}

impl Request {
    async fn body(self, file: Option<u32>) -> Answer<Body> {
        let Some(original) = self.entry.kind().task.original() else { return self.without_records().await };
        if self.entry.is_set() && self.format != Format::Csv {
            return self.of_set(original, file).await;
        }
        let entry = &self.entry;
        match self
            .ingest
            .ledger
            .transact(async |db| files::recorded(db, entry, file.unwrap_or(0)).await)
            .await?
        {
            Some(file) if self.format == Format::Csv => self.csv(original, &file).await,
            Some(file) => self.ndjson(original, &file).await,
            None => self.without_records().await,
        }
    }

    async fn without_records(self) -> Answer<Body> {
        let bare = Bare { ingest: self.ingest, import: self.entry.id, after: 0, left: self.limit };
        match self.format {
            Format::Csv => bare.body(BareRejects::header(), BareRejects::row).await,
            _ => bare.body(String::new(), BareRejects::line).await,
        }
    }

    async fn of_set(self, original: Uuid, file: Option<u32>) -> Answer<Body> {
        let id = self.entry.id;
        let mut files = self.ingest.ledger.transact(async |db| rejects::files(db, id).await).await?;
        files.retain(|&own| file.is_none_or(|wanted| wanted == own));
        let download = self.turn(true).await?;
        let original = match files.is_empty() {
            true => Original::unread(&self.ingest, &self.entry),
            false => Original::open(&self.ingest, &self.entry, original, self.format == Format::Zip).await?,
        };
        let set = SetRejects::new(original, self.entry, files, self.limit);
        Ok(download.body(if self.format == Format::Zip { set.in_archive() } else { set }.parts()))
    }

    async fn ndjson(self, original: Uuid, file: &Recorded) -> Answer<Body> {
        let download = self.turn(file.layout.is_costly_to_open()).await?;
        let original = Original::open(&self.ingest, &self.entry, original, false).await?;
        Ok(download.body(original.reader(file, self.limit).await?.write_all(original.as_lines(file))))
    }

    async fn csv(self, original: Uuid, file: &Recorded) -> Answer<Body> {
        let mut sheet = RejectSheet::new(&file.plan, &file.layout, &file.options)?.of_import(self.entry.id);
        // A later reject could have a field that the header lacks.
        if sheet.lacks_header() && !self.entry.status.has_ended() {
            let detail = "The columns of JSON rejects are known once the import has ended. Wait, or ask for format=ndjson.";
            return Err(Notice::new(Code::StillRunning, detail).offer("format", ["ndjson"]).into());
        }
        let download = self.turn(self.entry.is_set() || file.layout.is_costly_to_open()).await?;
        let original = Original::open(&self.ingest, &self.entry, original, true).await?;
        if sheet.lacks_header() {
            let mut reader = original.reader(file, self.limit).await?;
            while let Some(found) = reader.next().await? {
                if let Some(chunk) = reader.chunk.as_ref().filter(|_| !found.is_empty()) {
                    sheet.learn(chunk, &found, &self.ingest.limits)?;
                }
            }
        }
        let header = sheet.header();
        let rows = original.reader(file, self.limit).await?.write_all(as_rows(sheet));
        Ok(download.body(stream::iter([Ok(header.into())]).chain(rows)))
    }

    async fn turn(&self, is_costly: bool) -> Answer<Download> {
        self.ingest
            .turns
            .download(&self.caller.holder(), if is_costly { Weight::Workbook } else { Weight::Text })
            .await
    }
}
