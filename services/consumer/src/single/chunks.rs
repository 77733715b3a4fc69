//! Writing every chunk in turn, and then the orphans: records that refer to a later row of the target's own tables.

use model::batch::Batch;
use model::tally::Tally;
use model::{Code, Notice};
use sqlx::PgConnection;
use tables::write::Rest;

use super::run::Run;
use crate::error::Error;
use crate::load::load;

/// Records that wait for a later row of their table are written together once they fit in this much memory.
const ORPHAN_BYTES: usize = 24 << 20;
const ORPHAN_PASSES: u32 = 50;

/// The records of one chunk that wait for a row of their own table.
struct Orphans {
    chunk: u32,
    records: Vec<usize>,
    bytes: usize,
}

pub async fn write_chunks(connection: &mut PgConnection, run: &mut Run<'_>) -> Result<(), Error> {
    if run.writer.plan.looks_inward()
        && let Some(file) = take_whole_file(connection, run).await?
    {
        return write_last(connection, run, &file).await;
    }
    let mut waiting = Vec::new();
    for number in 0..run.entry.chunks.unwrap_or_default() {
        let loaded = run.load_prescanned(connection, number).await?;
        run.tally += loaded.tally;
        run.reject(loaded.rejects)?;
        waiting.extend(write_chunk(connection, run, number, &loaded.batch, loaded.records).await?);
    }
    place_orphans(connection, run, waiting).await
}

/// All the records to write, if they fit in one batch. What a name means then does not depend on where chunks end.
async fn take_whole_file(connection: &mut PgConnection, run: &mut Run<'_>) -> Result<Option<Batch>, Error> {
    let (mut file, mut tally, mut rejects) = (Batch::new(run.writer.plan), Tally::default(), Vec::new());
    for number in 0..run.entry.chunks.unwrap_or_default() {
        let loaded = run.load(connection, number).await?;
        loaded.records.into_iter().for_each(|record| file.append(run.writer.plan, &loaded.batch, record));
        tally += loaded.tally;
        rejects.extend(loaded.rejects);
        if file.size() > ORPHAN_BYTES {
            return Ok(None);
        }
    }
    run.tally += tally;
    run.reject(rejects)?;
    Ok(Some(file))
}

/// Goes back and forth over the orphans until they fit in one batch, where even a cycle can land.
async fn place_orphans(
    connection: &mut PgConnection,
    run: &mut Run<'_>,
    mut waiting: Vec<Orphans>,
) -> Result<(), Error> {
    let count = |waiting: &[Orphans]| waiting.iter().map(|orphans| orphans.records.len()).sum::<usize>();
    let (mut passes, mut before) = (0, usize::MAX);
    while waiting.iter().map(|orphans| orphans.bytes).sum::<usize>() > ORPHAN_BYTES {
        if passes == ORPHAN_PASSES || count(&waiting) == before {
            let message = format!(
                "{} records refer to rows of their own table that are missing or come much later, which is more \
                     than the limit of {} MiB. Add the missing rows, or sort the file with parents first.",
                count(&waiting),
                ORPHAN_BYTES >> 20
            );
            return Err(Notice::new(Code::TooManyOrphans, message).into());
        }
        (passes, before) = (passes + 1, count(&waiting));
        for orphans in std::mem::take(&mut waiting).into_iter().rev() {
            let batch = load(connection, run.writer, orphans.chunk, &[]).await?.batch;
            waiting.extend(write_chunk(connection, run, orphans.chunk, &batch, orphans.records).await?);
        }
    }
    waiting.sort_by_key(|orphans| orphans.chunk);
    let mut together = Batch::new(run.writer.plan);
    for orphans in waiting {
        let batch = load(connection, run.writer, orphans.chunk, &[]).await?.batch;
        orphans.records.into_iter().for_each(|record| together.append(run.writer.plan, &batch, record));
    }
    write_last(connection, run, &together).await
}

/// Rejects the records whose rows have still not come.
async fn write_last(connection: &mut PgConnection, run: &mut Run<'_>, batch: &Batch) -> Result<(), Error> {
    let left = run.write(connection, batch, (0..batch.records.len()).collect(), Rest::None).await?;
    run.reject(left.into_iter().map(|(_, reject)| reject).collect())
}

/// Gives the records that must wait, if any.
async fn write_chunk(
    connection: &mut PgConnection,
    run: &mut Run<'_>,
    chunk: u32,
    batch: &Batch,
    records: Vec<usize>,
) -> Result<Option<Orphans>, Error> {
    let records: Vec<_> = run
        .write(connection, batch, records, Rest::ToCome)
        .await?
        .into_iter()
        .map(|(record, _)| record)
        .collect();
    let bytes = batch.size() * records.len() / batch.records.len().max(1);
    Ok((!records.is_empty()).then_some(Orphans { chunk, records, bytes }))
}
