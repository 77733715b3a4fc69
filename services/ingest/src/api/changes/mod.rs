//! What an import changed, read from its journal.

mod filter;
mod format;
mod reader;
mod render;
mod rows;
pub mod summary;

use axum::http::header;
use axum::response::{IntoResponse, Response};
use futures::{StreamExt, stream};
use ledger::{files, imports, journal};
use model::target::Right;

use self::filter::Wanted;
use self::format::{ChangeLine, Format};
use self::reader::Reader;
use super::extract::{Named, Query, unknown_import};
use crate::caller::Caller;
use crate::refusal::Answer;
use crate::state::Ingest;
use crate::turns::Weight;

/// The rows that an import inserted, updated and deleted, with their old and new values
///
/// A dry run has those that it would have. While an import runs, it has those that are committed.
#[utoipa::path(get, path = "/v1/imports/{id}/changes", operation_id = "list_changes", tag = "imports",
    params(("id" = uuid::Uuid, Path),
        ("table" = Option<String>, Query, description = "Only this table's rows, with or without its schema"),
        ("action" = Option<String>, Query, description = "Only those with this action: insert, update or delete"),
        ("column" = Option<String>, Query, description = "Only those whose old or new has this column"),
        ("file" = Option<String>, Query, description = "Only those that this file of a set wrote"),
        ("limit" = Option<u128>, Query, description = "Only the first so many rows"),
        ("format" = Option<String>, Query, description = "ndjson (the default), or csv with a line for each cell")),
    responses(
        (status = 200, description = "A line for each row", content((ChangeLine = "application/x-ndjson"), ("text/csv"))),
        (status = 403, description = "not_allowed: the target's allow lacks changes"),
        (status = 404),
        (status = 409, description = "no_journal: none was kept, or it is gone"),
        (status = 422, description = "permission_denied: Longshore can no longer act as the target's role"),
        (status = 429, description = "too_many_downloads: the client has too many open"),
    )
)]
pub async fn list(ingest: Ingest, caller: Caller, Named(entry): Named, mut query: Query) -> Answer<Response> {
    let wanted = Wanted::take(&mut query)?;
    let limit = query.parse("limit", "a whole number")?.unwrap_or(usize::MAX);
    let format = query.parse("format", "ndjson or csv")?.unwrap_or(Format::Ndjson);
    query.finish()?;
    ingest.ledger.transact(async |db| caller.permit_right(db, &entry, Right::Changes).await).await?;

    let (id, download) = (entry.id, ingest.turns.download(&caller.holder(), Weight::Text).await?);
    let opening = ingest.ledger.transact(async |db| {
        let headings = journal::headings(db, id).await?;
        // Read after the headings, it proves that no purge had thinned them.
        let entry = imports::get(db, id).await?.ok_or_else(|| unknown_import(&id.to_string()))?;
        entry.no_journal().map_or(Ok(()), Err)?;
        let (plan, _) = imports::plan(db, id).await?;
        let files = if entry.is_set() { files::names(db, id).await? } else { Vec::new() };
        let filter = wanted.resolve(db, &plan, &entry.tally.journal, &files).await?;
        Answer::Ok((headings, plan, files, filter))
    });
    let (headings, plan, files, filter) = opening.await?;
    let header = format.header(&files);
    let mut reader = Reader::new(ingest, id, (&plan, files), headings, filter, limit);

    // Read before answering, while a failure can still be told as a problem.
    let first = reader.next(format).await?.unwrap_or_default();
    let rest = stream::try_unfold(reader, move |mut reader| async move {
        Ok(reader.next(format).await?.map(|part| (part.into_bytes(), reader)))
    });
    let body = download.body(stream::iter([Ok((header + &first).into_bytes())]).chain(rest));
    let disposition = (format == Format::Csv)
        .then(|| [(header::CONTENT_DISPOSITION, format!("attachment; filename=\"changes-{id}.csv\""))]);
    Ok(([(header::CONTENT_TYPE, format.content_type())], disposition, body).into_response())
}
