//! Cutting a set. The start of every file is read before any is staged, and their chunks then follow one another.

mod matching;
mod runs;

use std::sync::Arc;

use futures::{StreamExt, stream};
use ledger::transitions;
use ledger::{Entry, files, imports, lanes};
use model::chunk::Chunk;
use model::limits::Limits;
use model::set::FileReading;
use model::{Notice, Status};
use records::{Contents, ReadError};
use uuid::Uuid;

use super::error::CutError;
use super::reading::Prepared;
use super::source::{Chunks, blocking, chunks};
use crate::state::Ingest;

/// Works out how the set is cut, or reads what an earlier cutter recorded.
pub async fn prepare(
    ingest: &Ingest,
    mut entry: Entry,
    original: Uuid,
    warning: Option<Notice>,
) -> Result<Option<Prepared>, CutError> {
    let (input, filename, limits) =
        (ingest.store.reader(original).await?, entry.filename.clone(), ingest.limits);
    let contents = Arc::new(blocking(move || Contents::open(input, filename.as_deref(), &limits)).await?);
    if entry.status == Status::Queued {
        let Some(moved) = begin_staging(ingest, &entry, &contents, warning).await? else { return Ok(None) };
        entry = moved;
    }
    let readings = ingest.ledger.transact(async |db| files::readings(db, entry.id).await).await?;
    Ok(Some(Prepared { chunks: all_chunks(contents, readings, entry.bytes, limits), entry }))
}

async fn begin_staging(
    ingest: &Ingest,
    entry: &Entry,
    contents: &Arc<Contents>,
    warning: Option<Notice>,
) -> Result<Option<Entry>, CutError> {
    let (plan, _) = ingest.ledger.transact(async |db| imports::plan(db, entry.id).await).await?;
    let mut reading = runs::read(ingest, entry, plan, contents).await?;
    reading.warnings.extend(warning);
    let moving = ingest.ledger.transact(async |db| {
        let moved = transitions::begin_staging_set(db, entry.id, entry.kind().task, &reading).await?;
        Ok::<_, sqlx::Error>((moved, lanes::heads(db, entry).await?))
    });
    let (moved, heads) = moving.await?;
    lifecycle::failpoint("ingest.after_survey");
    // It has left the lanes of the targets that have no file.
    heads.into_iter().filter(|&head| head != entry.id).for_each(|head| ingest.tell_coordinator(head));
    Ok(moved)
}

/// `packed` is the size of the original.
fn all_chunks(
    contents: Arc<Contents>,
    files: Vec<(String, FileReading)>,
    packed: u64,
    limits: Limits,
) -> Chunks {
    let of_file = move |(file, (name, reading)): (u32, (String, FileReading))| {
        let FileReading { place, options, layout, chunk_rows, chunk_bytes, .. } = reading;
        let (contents, is_text) = (contents.clone(), layout.has_lines());
        let own = chunks(
            move || contents.file(place),
            layout,
            options,
            Limits { chunk_rows, chunk_bytes, ..limits },
        );
        own.map(move |chunk| {
            chunk.map(|chunk| (Chunk { file, ..chunk }, is_text)).map_err(|error| error.in_file(&name))
        })
    };
    let (mut count, mut bytes, mut text_bytes) = (0, 0, 0);
    // Each file is within the limits by itself, and may be compressed again inside the archive.
    let numbered = move |cut: Result<(Chunk, bool), ReadError>| {
        let (chunk, is_text) = cut?;
        (count, bytes) = (count + 1, bytes + chunk.bytes.len() as u64);
        text_bytes += if is_text { chunk.bytes.len() as u64 } else { 0 };
        ReadError::unless_within(text_bytes, packed, &limits)?;
        // Parquet rightly shrinks a repeated value to next to nothing, so no ratio holds for it.
        ReadError::unless_within(bytes, u64::MAX, &limits)?;
        Ok(Chunk { number: count - 1, ..chunk })
    };
    stream::iter((0..).zip(files)).flat_map(of_file).map(numbered).boxed()
}
