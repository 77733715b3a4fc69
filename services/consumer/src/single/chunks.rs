//! Writing every chunk of a run in turn, and then the orphans: records that refer to a later row of its own tables.

use std::ops::Range;

use model::batch::Batch;
use model::tally::Tally;
use model::{Code, Notice};
use sqlx::PgConnection;
use tables::write::{Rest, Writer, withheld};

use super::fates::Fates;
use super::writing::Writing;
use crate::error::Error;
use crate::load::{Loaded, load};
use crate::parents;

/// Records that wait for a later row of their table are written together once they fit in this much memory.
const ORPHAN_BYTES: usize = 24 << 20;
const ORPHAN_PASSES: u32 = 50;

/// The records of one chunk that wait for a row of their own table.
struct Orphans {
    chunk: u32,
    records: Vec<usize>,
    bytes: usize,
}

pub struct Chunks<'a, 'w> {
    pub writing: &'a mut Writing<'w>,
    pub writer: Writer<'a>,
    pub numbers: Range<u32>,
    /// In a cycle.
    pub fates: Option<&'a mut Fates>,
}

impl Chunks<'_, '_> {
    pub async fn write(mut self, connection: &mut PgConnection) -> Result<(), Error> {
        if self.writer.plan.looks_inward()
            && let Some(file) = self.take_all(connection).await?
        {
            return self.write_last(connection, &file).await;
        }
        let mut waiting = Vec::new();
        for number in self.numbers.clone() {
            let loaded = match self.fates {
                // The digests are of whole records.
                Some(_) => self.writing.load(connection, self.writer, number).await?,
                None => {
                    self.writing.load_prescanned(connection, self.writer, number..self.numbers.end).await?
                }
            };
            let loaded = self.prepare(connection, loaded).await?;
            self.writing.tally += loaded.tally;
            self.writing.reject(loaded.rejects)?;
            waiting.extend(self.write_chunk(connection, number, &loaded.batch, loaded.records).await?);
        }
        self.place_orphans(connection, waiting).await
    }

    /// Makes a chunk of a cycle fit for its first step.
    async fn prepare(&mut self, connection: &mut PgConnection, mut loaded: Loaded) -> Result<Loaded, Error> {
        if let Some(fates) = &self.fates {
            fates.take_out_refused(&mut loaded);
            parents::note(connection, self.writer, &loaded.batch, &loaded.rejects).await?;
            withheld::withhold(self.writer.plan, &mut loaded.batch);
        }
        Ok(loaded)
    }

    async fn load_again(&mut self, connection: &mut PgConnection, number: u32) -> Result<Batch, Error> {
        let loaded = load(connection, self.writer, number, &[]).await?;
        Ok(self.prepare(connection, loaded).await?.batch)
    }

    /// All the records to write, if they fit in one batch. What a name means then does not depend on where chunks end.
    async fn take_all(&mut self, connection: &mut PgConnection) -> Result<Option<Batch>, Error> {
        let (mut all, mut tally, mut rejects) = (Batch::new(self.writer.plan), Tally::default(), Vec::new());
        for number in self.numbers.clone() {
            let loaded = self.writing.load(connection, self.writer, number).await?;
            let loaded = self.prepare(connection, loaded).await?;
            loaded.records.into_iter().for_each(|record| all.append(self.writer.plan, &loaded.batch, record));
            tally += loaded.tally;
            rejects.extend(loaded.rejects);
            if all.size() > ORPHAN_BYTES {
                return Ok(None);
            }
        }
        self.writing.tally += tally;
        self.writing.reject(rejects)?;
        Ok(Some(all))
    }

    /// Goes back and forth over the orphans until they fit in one batch, where even a ring of them can land.
    async fn place_orphans(
        &mut self,
        connection: &mut PgConnection,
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
                let batch = self.load_again(connection, orphans.chunk).await?;
                waiting.extend(self.write_chunk(connection, orphans.chunk, &batch, orphans.records).await?);
            }
        }
        waiting.sort_by_key(|orphans| orphans.chunk);
        let mut together = Batch::new(self.writer.plan);
        for orphans in waiting {
            let batch = self.load_again(connection, orphans.chunk).await?;
            orphans.records.into_iter().for_each(|record| together.append(self.writer.plan, &batch, record));
        }
        self.write_last(connection, &together).await
    }

    /// Rejects the records whose rows have still not come.
    async fn write_last(&mut self, connection: &mut PgConnection, batch: &Batch) -> Result<(), Error> {
        self.write_records(connection, batch, (0..batch.records.len()).collect(), Rest::None).await.map(drop)
    }

    /// Gives the records that must wait, if any.
    async fn write_chunk(
        &mut self,
        connection: &mut PgConnection,
        chunk: u32,
        batch: &Batch,
        records: Vec<usize>,
    ) -> Result<Option<Orphans>, Error> {
        let records = self.write_records(connection, batch, records, Rest::ToCome).await?;
        let bytes = batch.size() * records.len() / batch.records.len().max(1);
        Ok((!records.is_empty()).then_some(Orphans { chunk, records, bytes }))
    }

    /// Gives the orphans.
    async fn write_records(
        &mut self,
        connection: &mut PgConnection,
        batch: &Batch,
        records: Vec<usize>,
        rest: Rest,
    ) -> Result<Vec<usize>, Error> {
        let left = self.writing.write(connection, self.writer, (batch, records), rest).await?;
        if let Some(fates) = &mut self.fates {
            left.outcomes.into_iter().for_each(|(record, change)| fates.note(&batch.records[record], change));
        }
        Ok(left.orphans.into_iter().map(|(record, _)| record).collect())
    }
}
