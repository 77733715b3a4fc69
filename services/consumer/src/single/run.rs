//! Committing all of an import in one transaction: an atomic commit, a dry run, a mirror, a removal, or a table
//! that refers to itself. Each chunk is loaded and written just as it would be alone.

mod orphans;
mod spool;

use std::time::{Duration, Instant};

use ledger::{Entry, chunks, gate, imports, progress, rejects, results, transitions};
use lifecycle::failpoint;
use model::batch::Batch;
use model::message::Signal;
use model::options::Mode;
use model::reject::Reject;
use model::result::RecordResult;
use model::tally::Tally;
use model::{ImportId, Status};
use postgres::Fault;
use sqlx::PgConnection;
use tables::Error;
use tables::write::{Mirror, Writer};
use telemetry::metrics::{self, Phase};

use self::spool::{Spool, no_room};
use crate::commit::load;
use crate::{Consumer, stopped};

const REPORT_EVERY: Duration = Duration::from_millis(250);

pub async fn commit(consumer: &Consumer, import: ImportId, is_last_try: bool) -> Result<(), Error> {
    let started = Instant::now();
    let committing = consumer.ledger.transact(async |db| write(consumer, db, import, is_last_try).await);
    let Some((entry, tally)) = committing.await? else { return Ok(()) };
    failpoint("whole.after_commit");
    metrics::records(&tally.counts, &entry.options);
    metrics::spent(Phase::Whole, started.elapsed());
    if let Some(notice) = entry.error {
        // Already recorded, with its rejects. The caller reports it as it does any other.
        return Err(notice.into());
    }
    tracing::info!(records = tally.committed, rejected = tally.counts.rejected, "committed");
    Ok(())
}

/// Gives the import as this leaves it: sealed, or told to fail. None if there was nothing left to do.
async fn write(
    consumer: &Consumer,
    connection: &mut PgConnection,
    import: ImportId,
    is_last_try: bool,
) -> Result<Option<(Entry, Tally)>, Error> {
    let Some(entry) = gate::enter_alone(connection, import, Status::Committing).await? else {
        return Ok(None);
    };
    let (plan, _) = imports::plan(connection, import).await?;
    let writer = Writer { plan: &plan, options: &entry.options, import, is_last_try };
    let mut run = Run {
        consumer,
        entry: &entry,
        writer,
        tally: Tally::default(),
        rejects: Spool::new(),
        results: Spool::new(),
        reported: Instant::now(),
    };

    sqlx::raw_sql("SAVEPOINT whole").execute(&mut *connection).await?;
    let failure = match run.write_all(connection).await {
        Ok(()) => None,
        Err(error) => match error.fault() {
            Fault::Import(notice) => Some(notice),
            _ => return Err(error),
        },
    };
    if failure.is_some() || entry.options.is_dry_run() {
        let undone = sqlx::raw_sql("ROLLBACK TO whole").execute(&mut *connection).await;
        // A failure that cost the session is still the import's, and no outage to wait out.
        undone.map_err(|error| failure.clone().map_or(Error::from(error), Error::from))?;
    }

    let Run { mut tally, rejects: spool, results: reported, .. } = run;
    if failure.is_some() {
        // Nothing was written, but the rejects may be the explanation.
        let rejected = std::mem::take(&mut tally).counts.rejected;
        tally.counts.rejected = rejected;
    } else {
        for some in reported.drain().map_err(no_room)? {
            results::add(connection, import, &some.map_err(no_room)?).await?;
        }
    }
    for some in spool.drain().map_err(no_room)? {
        rejects::add(connection, import, &some.map_err(no_room)?).await?;
    }
    chunks::leave_tally(connection, import, &tally).await?;
    let moved = match &failure {
        None => transitions::seal(connection, import).await?,
        Some(notice) => transitions::request_stop(connection, import, Some(notice)).await?,
    };
    let moved = moved.ok_or_else(stopped)?;
    failpoint("whole.before_commit");
    Ok(Some((moved, tally)))
}

struct Run<'a> {
    consumer: &'a Consumer,
    entry: &'a Entry,
    writer: Writer<'a>,
    tally: Tally,
    rejects: Spool<Reject>,
    results: Spool<RecordResult>,
    reported: Instant,
}

impl Run<'_> {
    async fn write_all(&mut self, connection: &mut PgConnection) -> Result<(), Error> {
        let (plan, import) = (self.writer.plan, self.entry.id);
        match self.entry.removal_of {
            Some(removed) => {
                let started = Instant::now();
                self.tally += tables::write::remove(connection, plan, removed).await?;
                self.tally.spend("delete", started.elapsed());
            }
            None if self.entry.options.mode() == Mode::Mirror => self.mirror(connection).await?,
            None => self.write_chunks(connection).await?,
        }
        tables::catalog::ensure_unchanged(connection, plan).await?;
        let started = Instant::now();
        tables::finalize::call(connection, plan, import, &self.entry.params, self.writer.is_last_try).await?;
        if plan.finalize.is_some() {
            self.tally.spend("finalize", started.elapsed());
        }
        Ok(())
    }

    async fn mirror(&mut self, connection: &mut PgConnection) -> Result<(), Error> {
        let started = Instant::now();
        let mut mirror = Mirror::begin(connection, self.writer).await?;
        for number in 0..self.entry.chunks.unwrap_or_default() {
            let batch = load(connection, self.entry.id, number).await?.batch;
            mirror.keep(connection, &batch).await?;
            self.report().await?;
        }
        mirror.guard(connection).await?;
        self.tally.spend("delete", started.elapsed());
        if mirror.deletes_last() {
            self.write_chunks(connection).await?;
        }
        let started = Instant::now();
        mirror.delete(connection, &mut self.tally).await?;
        self.tally.spend("delete", started.elapsed());
        if !mirror.deletes_last() {
            self.write_chunks(connection).await?;
        }
        Ok(())
    }

    async fn write_chunks(&mut self, connection: &mut PgConnection) -> Result<(), Error> {
        let mut waiting = Vec::new();
        for number in 0..self.entry.chunks.unwrap_or_default() {
            let loaded = load(connection, self.entry.id, number).await?;
            self.tally += loaded.tally;
            waiting.extend(self.write_chunk(connection, number, &loaded.batch, loaded.records).await?);
        }
        self.place_orphans(connection, waiting).await
    }

    /// Gives the orphans.
    async fn write(
        &mut self,
        connection: &mut PgConnection,
        batch: &Batch,
        records: Vec<usize>,
    ) -> Result<Vec<(usize, Reject)>, Error> {
        let written = self.writer.write(connection, batch, records).await?;
        self.tally += written.tally;
        self.results.push(&written.results).map_err(no_room)?;
        self.reject(written.rejects)?;
        self.report().await?;
        Ok(written.orphans)
    }

    fn reject(&mut self, rejects: Vec<Reject>) -> Result<(), Error> {
        self.rejects.push(&rejects).map_err(no_room)?;
        self.tally.counts.rejected += rejects.len() as u64;
        let rejected = self.entry.tally.counts.rejected + self.tally.counts.rejected;
        self.entry
            .options
            .too_many_rejects(rejected, self.entry.total)
            .map_or(Ok(()), |notice| Err(notice.into()))
    }

    /// Through another connection, as this transaction shows nothing until it ends.
    async fn report(&mut self) -> Result<(), Error> {
        if self.reported.elapsed() < REPORT_EVERY {
            return Ok(());
        }
        let goes_on = self
            .consumer
            .ledger
            .transact(async |db| progress::note_whole_progress(db, self.entry.id, self.tally.committed).await)
            .await?;
        self.reported = Instant::now();
        // In the background: a broker that hangs must not hold up the commit.
        let (broker, import) = (self.consumer.broker.clone(), self.entry.id);
        tokio::spawn(async move { broker.signal(Signal::Worked(import)).await });
        if goes_on { Ok(()) } else { Err(stopped()) }
    }
}
