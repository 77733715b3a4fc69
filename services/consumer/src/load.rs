//! Reading a staged chunk back.

use std::time::{Duration, Instant};

use ledger::chunks;
use model::ImportId;
use model::batch::{Batch, Standing};
use model::reject::Reject;
use model::tally::Tally;
use sqlx::PgConnection;
use tables::write::Writer;

use crate::error::Error;
use crate::occurrences;

/// A chunk as it was staged.
pub struct Fetched {
    number: u32,
    file: Option<u32>,
    batch: Batch,
    /// Places in the batch, rising.
    superseded: Vec<i32>,
    took: Duration,
}

/// A chunk that is ready to be written.
pub struct Loaded {
    pub batch: Batch,
    /// The records to write: those neither rejected nor superseded.
    pub records: Vec<usize>,
    /// Counts the chunk, and its superseded records.
    pub tally: Tally,
    /// The records that are not to be written after all, as those whose `occurrence` is too large for its column.
    pub rejects: Vec<Reject>,
}

/// Fetches a chunk and completes it, on one connection.
pub async fn load(
    connection: &mut PgConnection,
    writer: Writer<'_>,
    number: u32,
    standings: &[Standing],
) -> Result<Loaded, Error> {
    fetch(connection, writer.import, number).await?.complete(connection, writer, standings).await
}

pub async fn fetch(connection: &mut PgConnection, import: ImportId, number: u32) -> Result<Fetched, Error> {
    let started = Instant::now();
    let staged = chunks::load(connection, import, number).await?.ok_or(Error::BatchLost)?;
    let mut batch = Batch::decode(&staged.batch)?;
    batch.records.iter_mut().for_each(|record| record.file = staged.file);
    Ok(Fetched { number, file: staged.file, batch, superseded: staged.superseded, took: started.elapsed() })
}

impl Fetched {
    /// `standings` has one for each record, or none.
    pub async fn complete(
        self,
        connection: &mut PgConnection,
        Writer { plan, import, .. }: Writer<'_>,
        standings: &[Standing],
    ) -> Result<Loaded, Error> {
        let (Self { number, file, mut batch, superseded, took }, started) = (self, Instant::now());
        let rejects = occurrences::fill(connection, import, number, plan, &mut batch).await?;
        batch.records.iter_mut().zip(standings).for_each(|(record, &standing)| record.standing = standing);
        let good = (0..batch.records.len()).filter(|&record| batch.records[record].is_sound());
        let (superseded, records): (Vec<_>, Vec<_>) =
            good.partition(|&record| superseded.binary_search(&(record as i32)).is_ok());
        let mut tally =
            Tally { chunks_committed: 1, committed: batch.records.len() as u64, ..Tally::default() };
        tally.counts.superseded = superseded.len() as u64;
        tally.assign_to(file);
        tally.spend("load", took + started.elapsed());
        Ok(Loaded { batch, records, tally, rejects })
    }
}
