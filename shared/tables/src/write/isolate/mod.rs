//! Finding the bad records among the good, so that each is rejected alone.
//!
//! A refusal names its constraint, and one query can usually find every row that breaks it. Where it cannot, as
//! with a trigger, blocks are halved until one record is left, and grow again as they succeed. Where many are refused,
//! a trial on the server finds them all.

mod explain;
mod trials;
mod violations;

use std::collections::HashSet;
use std::time::Instant;

use model::batch::Batch;
use model::reject::{Code, Reject};
use model::result::RecordResult;
use model::tally::Tally;
use postgres::fault::{FOREIGN_KEY_VIOLATION, UNIQUE_VIOLATION, raised_conflict, records_fault};
use sqlx::PgConnection;
use sqlx::postgres::PgDatabaseError;

use self::explain::Breach;
use self::trials::Trials;
use super::attempt::{self, Stop};
use super::changes::ChangeSet;
use super::statement::delete::is_link;
use super::writer::Writer;
use crate::Error;
use crate::journal::{Gap, Pages, blank_page};
use crate::lookup::{Lookups, Trouble, Use};
use crate::queue::Queue;
use crate::refusal::{BEGIN, DISCARD, KEEP, REWIND, Refusal};

#[derive(Default)]
pub struct Written {
    /// Counts all records but the rejects and orphans.
    pub tally: Tally,
    pub rejects: Vec<Reject>,
    /// Empty without `returning`.
    pub results: Vec<RecordResult>,
    pub pages: Pages,
    /// Records that refer to a row of the target's own tables that is not there yet, and their rejects should it never come.
    pub orphans: Vec<(usize, Reject)>,
    /// Likewise, records that break a deferrable unique constraint. Two that swap values can only land together.
    pub(super) clashes: Vec<(usize, Reject)>,
    /// The names that made orphans by not leading where they were expected to.
    pub(super) unconfirmed: Vec<Use>,
}

/// Gives each record an outcome, a reject or a place among the orphans.
pub async fn write(
    connection: &mut PgConnection,
    writer: Writer<'_>,
    batch: &Batch,
    lookups: &Lookups,
    records: Vec<usize>,
    written: &mut Written,
) -> Result<(), Error> {
    let mut isolation = Isolation {
        writer,
        batch,
        lookups,
        written,
        queue: Queue::new(records),
        trials: Trials::new(writer.plan, lookups),
        careful: !writer.options.is_ordered(),
        unjournaled: None,
    };
    while let Some(block) = isolation.queue.next_block() {
        match isolation.trials.is_due() {
            true => isolation.write_after_trial(connection).await?,
            false => isolation.write_block(connection, &block).await?,
        }
    }
    Ok(())
}

struct Isolation<'a, 'w> {
    writer: Writer<'a>,
    batch: &'a Batch,
    lookups: &'a Lookups,
    written: &'w mut Written,
    queue: Queue,
    trials: Trials,
    careful: bool,
    /// A policy may let a row be written but not read back, so a record that one refuses is tried without the journal.
    unjournaled: Option<String>,
}

/// An attempt that has yet to be rolled back.
struct Failure<'a> {
    set: ChangeSet<'a>,
    stop: Stop,
    /// Only the check of deferred constraints failed.
    was_deferred: bool,
}

impl<'a> Isolation<'a, '_> {
    /// None if the records have landed.
    async fn attempt(
        &mut self,
        connection: &mut PgConnection,
        block: &[usize],
    ) -> Result<Option<Failure<'a>>, Error> {
        let (written, gap) = (&mut *self.written, self.unjournaled.take());
        let page = blank_page(self.writer.plan, &mut written.tally.journal).filter(|_| gap.is_none());
        let mut set = ChangeSet::new(self.writer, self.batch, self.careful, page);
        sqlx::raw_sql(BEGIN).execute(&mut *connection).await?;
        if let Err(stop) = attempt::run(connection, &mut set, self.lookups, block).await {
            return Ok(Some(Failure { set, stop, was_deferred: false }));
        }
        if let Err(error) = sqlx::raw_sql(KEEP).execute(connection).await {
            return Ok(Some(Failure { set, stop: error.into(), was_deferred: true }));
        }
        written.results.extend(set.results());
        written.pages.add(set.page.take().unwrap_or_default())?;
        set.tally.journal.gap = gap;
        written.tally += set.into_tally();
        Ok(None)
    }

    async fn write_block(&mut self, connection: &mut PgConnection, block: &[usize]) -> Result<(), Error> {
        let started = Instant::now();
        let Some(failure) = self.attempt(connection, block).await? else {
            self.queue.landed(block.len());
            self.trials.note(0, block.len());
            return Ok(());
        };
        self.answer(connection, failure, block).await?;
        self.strand();
        sqlx::raw_sql(DISCARD).execute(connection).await?;
        self.written.tally.spend("isolate", started.elapsed());
        Ok(())
    }

    /// A trial's refusals stand only if all its other records land, as one of those may have caused them.
    async fn write_after_trial(&mut self, connection: &mut PgConnection) -> Result<(), Error> {
        let (started, block) = (Instant::now(), self.queue.widest_block());
        let mut set = ChangeSet::new(self.writer, self.batch, self.careful, None);
        set.is_trial = true;
        sqlx::raw_sql(BEGIN).execute(&mut *connection).await?;
        let refused = match attempt::run(connection, &mut set, self.lookups, &block).await {
            Err(Stop::Tried(refused)) => refused,
            Err(stop) => return self.abandon_trial(connection, stop).await,
            Ok(()) => Vec::new(),
        };
        sqlx::raw_sql(DISCARD).execute(&mut *connection).await?;
        self.written.tally.spend("isolate", started.elapsed());
        let gone: HashSet<_> = refused.iter().map(|(record, _)| *record).collect();
        let rest: Vec<_> = block.iter().copied().filter(|record| !gone.contains(record)).collect();
        if !rest.is_empty()
            && let Some(failure) = self.attempt(connection, &rest).await?
        {
            return self.abandon_trial(connection, failure.stop).await;
        }
        for (record, refusal) in &refused {
            let breach = Breach::new(&set, refusal);
            self.written.rejects.push(breach.reject(*record, None, breach.detail()));
        }
        self.queue.landed(block.len());
        self.trials.start_over();
        Ok(())
    }

    /// Plain attempts will come to the same stop, and know what to do about it.
    async fn abandon_trial(&mut self, connection: &mut PgConnection, stop: Stop) -> Result<(), Error> {
        match stop {
            Stop::Database(error) if self.refusal(&error).is_none() => return Err(error.into()),
            Stop::Raced if !self.careful => self.careful = true,
            _ => self.trials.close(),
        }
        Ok(sqlx::raw_sql(DISCARD).execute(connection).await.map(drop)?)
    }

    /// The server's refusal, if a record is to blame for it.
    fn refusal<'e>(&self, error: &'e sqlx::Error) -> Option<&'e PgDatabaseError> {
        records_fault(error).or(raised_conflict(error).filter(|_| self.writer.is_last_try))
    }

    /// Changes the queue, or the way of writing, so that the next attempt gets further.
    async fn answer(
        &mut self,
        connection: &mut PgConnection,
        Failure { set, stop, was_deferred }: Failure<'_>,
        block: &[usize],
    ) -> Result<(), Error> {
        let (queue, written) = (&mut self.queue, &mut *self.written);
        match stop {
            Stop::Raced => self.careful = true,
            Stop::Gap(Gap::TooLarge) if block.len() > 1 => drop(queue.narrow(block)),
            Stop::Gap(gap) => written.tally.journal.gap = Some(gap.reason()),
            Stop::Apart(records) => drop(queue.suspect(records.into_iter())),
            Stop::Tried(refused) => drop(queue.suspect(refused.into_iter().map(|(record, _)| record))),
            Stop::Skipped(records) => {
                written.tally.counts.skipped += records.len() as u64;
                queue.remove(&records.into_iter().collect());
            }
            Stop::Rejected(rejects) => {
                queue.remove(&rejects.iter().map(|(record, _)| *record).collect());
                written.rejects.extend(rejects.into_iter().map(|(_, reject)| reject));
            }
            Stop::Unconfirmed(uses) => {
                let mut records = HashSet::new();
                for (at, trouble) in uses {
                    written.unconfirmed.push(at);
                    if records.insert(at.record) {
                        written.orphans.push((at.record, at.reject(self.writer.plan, self.batch, trouble)));
                    }
                }
                queue.remove(&records);
            }
            Stop::Unfit(code, message) => {
                if let Some(record) = queue.narrow(block) {
                    written.rejects.push(Reject::new(&self.batch.records[record], code, None, message + "."));
                }
            }
            Stop::Database(error) => {
                let Some(said) = self.refusal(&error) else { return Err(error.into()) };
                let refusal = Refusal::from(said);
                if may_be_race(self.writer, said) && !std::mem::replace(&mut self.queue.retried, true) {
                    self.careful = true;
                } else if block.len() == 1 && set.page.is_some() && refusal.code() == Code::Policy {
                    self.unjournaled =
                        Some("a policy lets its role write rows that it may not read".to_owned());
                } else {
                    sqlx::raw_sql(REWIND).execute(&mut *connection).await?;
                    self.blame(connection, &set, (&refusal, was_deferred), block).await?;
                }
            }
        }
        Ok(())
    }

    async fn blame(
        &mut self,
        connection: &mut PgConnection,
        set: &ChangeSet<'_>,
        (refusal, was_deferred): (&Refusal, bool),
        block: &[usize],
    ) -> sqlx::Result<()> {
        let Self { writer, batch, lookups, written, queue, trials, .. } = self;
        let breach = Breach::new(set, refusal);
        let found = violations::find(connection, set, &breach).await?;
        let mut refuse = |record, reject| match refusal.sqlstate.as_str() {
            _ if breach.makes_orphans() => written.orphans.push((record, reject)),
            FOREIGN_KEY_VIOLATION if lookups.needs.is_needy(record) => written.orphans.push((record, reject)),
            UNIQUE_VIOLATION if was_deferred => written.clashes.push((record, reject)),
            _ => written.rejects.push(reject),
        };
        let record_of = |row| batch.record_of(writer.plan, breach.node.unwrap_or(0), row);
        if found.certain && !found.culprits.is_empty() {
            let mut refused = HashSet::new();
            for culprit in found.culprits.iter().filter(|culprit| refused.insert(record_of(culprit.row))) {
                let record = record_of(culprit.row);
                refuse(record, breach.reject(record, Some(culprit.row), culprit.detail.as_deref()));
            }
            queue.remove(&refused);
            return Ok(());
        }
        let suspects = || found.culprits.iter().map(|culprit| record_of(culprit.row));
        let would_trial_see_it = breach.node == Some(0) && !was_deferred;
        let is_for_trial = would_trial_see_it && trials.take_on(found.culprits.len(), block.len());
        if is_for_trial || block.len() > 1 && queue.suspect(suspects()) {
            queue.retried = false;
        } else if let Some(record) = queue.narrow(block) {
            trials.note(usize::from(would_trial_see_it), 0);
            let row = found.culprits.first().map(|culprit| culprit.row);
            refuse(record, breach.reject(record, row, breach.detail()));
        }
        Ok(())
    }

    /// Makes orphans of the records that need one which has just left the queue, however long the chain.
    fn strand(&mut self) {
        let dropped = self.queue.take_dropped();
        let stranded = self.lookups.needs.stranded(&dropped, self.queue.records(), |_| true);
        if !stranded.is_empty() {
            self.queue.remove(&stranded.iter().map(|at| at.record).collect());
            let orphan = |at: Use| (at.record, at.reject(self.writer.plan, self.batch, Trouble::Unknown));
            self.written.orphans.extend(stranded.into_iter().map(orphan));
        }
    }
}

/// Since the probe, another writer may have inserted the key, or a row below a child that is being deleted. The next
/// attempt will find that row.
fn may_be_race(writer: Writer<'_>, refusal: &PgDatabaseError) -> bool {
    refusal.code() == UNIQUE_VIOLATION || writer.plan.nodes.len() > 2 && is_link(writer.plan, refusal)
}
