//! What a single transaction has done so far.

use std::time::{Duration, Instant};

use ledger::{Entry, progress};
use model::batch::Batch;
use model::message::Signal;
use model::reject::Reject;
use model::result::RecordResult;
use model::tally::Tally;
use sqlx::PgConnection;
use tables::journal::Pages;
use tables::write::{Rest, Writer};

use super::ahead::ReadAhead;
use super::spool::Spool;
use crate::error::Error;
use crate::job::store;
use crate::load::Loaded;
use crate::{Consumer, prescan};

const REPORT_EVERY: Duration = Duration::from_millis(250);

pub struct Run<'a> {
    consumer: &'a Consumer,
    pub entry: &'a Entry,
    pub writer: Writer<'a>,
    pub tally: Tally,
    pub rejects: Spool<Reject>,
    pub results: Spool<RecordResult>,
    /// Those of a dry run, which must outlive its rollback.
    pub pages: Pages,
    reported: Instant,
    ahead: ReadAhead,
}

impl<'a> Run<'a> {
    pub fn new(consumer: &'a Consumer, entry: &'a Entry, writer: Writer<'a>) -> Self {
        let (rejects, results, pages) = (Spool::new(), Spool::new(), Pages::default());
        Self {
            consumer,
            entry,
            writer,
            tally: Tally::default(),
            rejects,
            results,
            pages,
            reported: Instant::now(),
            ahead: ReadAhead::new(&consumer.ledger, entry.id, entry.chunks.unwrap_or_default()),
        }
    }

    /// For chunks that are taken in order, as it reads the next one ahead.
    pub async fn load(&mut self, connection: &mut PgConnection, number: u32) -> Result<Loaded, Error> {
        self.ahead.fetch(connection, number).await?.complete(connection, self.writer, &[]).await
    }

    /// As [`Self::load`], with what a prescan shows of the records.
    pub async fn load_prescanned(
        &mut self,
        connection: &mut PgConnection,
        number: u32,
    ) -> Result<Loaded, Error> {
        let mut standings = prescan::standings(connection, self.writer, number).await?;
        if standings.is_none() {
            self.tally += prescan::make(connection, self.writer).await?;
            standings = prescan::standings(connection, self.writer, number).await?;
        }
        let fetched = self.ahead.fetch(connection, number).await?;
        fetched.complete(connection, self.writer, &standings.unwrap_or_default()).await
    }

    /// Gives the orphans.
    pub async fn write(
        &mut self,
        connection: &mut PgConnection,
        batch: &Batch,
        records: Vec<usize>,
        rest: Rest,
    ) -> Result<Vec<(usize, Reject)>, Error> {
        let written = self.writer.write(connection, batch, records, rest).await?;
        self.tally += written.tally;
        self.keep(connection, written.pages).await?;
        self.results.push(&written.results)?;
        self.reject(written.rejects)?;
        self.report().await?;
        Ok(written.orphans)
    }

    /// Adds to the import's journal.
    pub async fn keep(&mut self, connection: &mut PgConnection, pages: Pages) -> Result<(), Error> {
        match self.entry.kind().is_kept() {
            true => store(connection, self.entry.id, pages, &mut self.tally).await,
            false => Ok(self.pages.append(pages)?),
        }
    }

    pub fn reject(&mut self, rejects: Vec<Reject>) -> Result<(), Error> {
        self.rejects.push(&rejects)?;
        self.tally.counts.rejected += rejects.len() as u64;
        let rejected = self.entry.tally.counts.rejected + self.tally.counts.rejected;
        self.entry.too_many_rejects(rejected).map_or(Ok(()), |notice| Err(notice.into()))
    }

    /// Through another connection, as this transaction shows nothing until it ends.
    pub async fn report(&mut self) -> Result<(), Error> {
        if self.reported.elapsed() < REPORT_EVERY {
            return Ok(());
        }
        let goes_on = self
            .consumer
            .ledger
            .transact(async |db| progress::note_uncommitted(db, self.entry.id, self.tally.committed).await)
            .await?;
        self.reported = Instant::now();
        // In the background: a broker that hangs must not hold up the commit.
        let (broker, import) = (self.consumer.broker.clone(), self.entry.id);
        tokio::spawn(async move { broker.signal(Signal::Worked(import)).await });
        if goes_on { Ok(()) } else { Err(Error::stopped()) }
    }
}
