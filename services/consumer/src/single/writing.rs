//! What a single transaction has done so far.

use std::ops::Range;
use std::time::{Duration, Instant};

use ledger::{Entry, progress};
use model::batch::Batch;
use model::message::Signal;
use model::reject::Reject;
use model::result::RecordResult;
use model::tally::Tally;
use sqlx::PgConnection;
use tables::journal::Pages;
use tables::write::{Change, Rest, Writer};

use super::ahead::ReadAhead;
use super::spool::Spool;
use crate::error::Error;
use crate::job::store;
use crate::load::Loaded;
use crate::{Consumer, parents, prescan};

const REPORT_EVERY: Duration = Duration::from_millis(250);

pub struct Writing<'a> {
    consumer: &'a Consumer,
    pub entry: &'a Entry,
    pub is_last_try: bool,
    pub tally: Tally,
    pub rejects: Spool<Reject>,
    pub results: Spool<RecordResult>,
    /// Those of a dry run, which must outlive its rollback.
    pub pages: Pages,
    reported: Instant,
    ahead: ReadAhead,
}

/// What had been done before a savepoint.
pub struct Checkpoint {
    tally: Tally,
    rejects: Spool<Reject>,
    pages: Pages,
}

/// What a write has left to its caller.
pub struct Left {
    pub orphans: Vec<(usize, Reject)>,
    pub outcomes: Vec<(usize, Change)>,
}

impl<'a> Writing<'a> {
    pub fn new(consumer: &'a Consumer, entry: &'a Entry, is_last_try: bool) -> Self {
        let (rejects, results, pages) = (Spool::new(), Spool::new(), Pages::default());
        let ahead = ReadAhead::new(&consumer.ledger, entry.id, entry.chunks.unwrap_or_default());
        Self {
            consumer,
            entry,
            is_last_try,
            tally: Tally::default(),
            rejects,
            results,
            pages,
            reported: Instant::now(),
            ahead,
        }
    }

    /// For chunks that are taken in order, as it reads the next one ahead.
    pub async fn load(
        &mut self,
        connection: &mut PgConnection,
        writer: Writer<'_>,
        number: u32,
    ) -> Result<Loaded, Error> {
        self.ahead.fetch(connection, number).await?.complete(connection, writer, &[]).await
    }

    /// As [`Self::load`], for the first of these chunks of a run, with what a prescan shows of its records.
    pub async fn load_prescanned(
        &mut self,
        connection: &mut PgConnection,
        writer: Writer<'_>,
        chunks: Range<u32>,
    ) -> Result<Loaded, Error> {
        let number = chunks.start;
        let mut standings = prescan::standings(connection, writer, number).await?;
        if standings.is_none() {
            self.tally += prescan::make(connection, writer, chunks).await?;
            standings = prescan::standings(connection, writer, number).await?;
        }
        self.ahead
            .fetch(connection, number)
            .await?
            .complete(connection, writer, &standings.unwrap_or_default())
            .await
    }

    pub async fn write(
        &mut self,
        connection: &mut PgConnection,
        writer: Writer<'_>,
        (batch, records): (&Batch, Vec<usize>),
        rest: Rest,
    ) -> Result<Left, Error> {
        let mut written = writer.write(connection, batch, records, rest).await?;
        self.tally += written.tally;
        self.keep(connection, written.pages).await?;
        self.results.push(&written.results)?;
        if rest == Rest::None {
            written.rejects.extend(written.orphans.drain(..).map(|(_, reject)| reject));
        }
        parents::explain(connection, writer, batch, &mut written.rejects).await?;
        self.reject(written.rejects)?;
        self.report().await?;
        Ok(Left { orphans: written.orphans, outcomes: written.outcomes })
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
        self.tally.count_rejects(&rejects);
        self.entry.too_many_rejects(&self.tally).map_or(Ok(()), |notice| Err(notice.into()))
    }

    /// Names the chunk's file in an error about it, if the import is a set.
    pub fn in_file_of(&self, chunk: u32, error: Error) -> Error {
        match (error, self.entry.files.iter().find(|file| file.chunks().contains(&chunk))) {
            (Error::Import(notice), Some(file)) => notice.in_file(&file.name).into(),
            (error, _) => error,
        }
    }

    /// Begins work that may have to be done over. It ends with [`Self::roll_back`] or [`Self::release`].
    pub async fn checkpoint(&mut self, connection: &mut PgConnection) -> Result<Checkpoint, Error> {
        sqlx::raw_sql("SAVEPOINT checkpoint").execute(connection).await?;
        let (rejects, pages) =
            (std::mem::replace(&mut self.rejects, Spool::new()), std::mem::take(&mut self.pages));
        Ok(Checkpoint { tally: self.tally.clone(), rejects, pages })
    }

    pub async fn roll_back(
        &mut self,
        connection: &mut PgConnection,
        before: Checkpoint,
    ) -> Result<(), Error> {
        (self.tally, self.rejects, self.pages) = (before.tally, before.rejects, before.pages);
        Ok(sqlx::raw_sql("ROLLBACK TO checkpoint; RELEASE checkpoint").execute(connection).await.map(drop)?)
    }

    /// Keeps the work, and after a failure its rejects. The savepoint ends with the transaction.
    pub fn release(&mut self, before: Checkpoint) -> Result<(), Error> {
        let (rejects, pages) = (
            std::mem::replace(&mut self.rejects, before.rejects),
            std::mem::replace(&mut self.pages, before.pages),
        );
        rejects.drain()?.try_for_each(|some| self.rejects.push(&some?))?;
        Ok(self.pages.append(pages)?)
    }

    /// Through another connection, as this transaction shows nothing until it ends.
    pub async fn report(&mut self) -> Result<(), Error> {
        // A unit of a set is reported as a chunk is: once it has committed.
        if self.reported.elapsed() < REPORT_EVERY || self.entry.kind().is_per_chunk() {
            return Ok(());
        }
        let noting = self
            .consumer
            .ledger
            .transact(async |db| progress::note_uncommitted(db, self.entry.id, self.tally.committed).await);
        let goes_on = noting.await?;
        self.reported = Instant::now();
        // In the background: a broker that hangs must not hold up the commit.
        let (broker, import) = (self.consumer.broker.clone(), self.entry.id);
        tokio::spawn(async move { broker.signal(Signal::Worked(import)).await });
        if goes_on { Ok(()) } else { Err(Error::stopped()) }
    }
}
