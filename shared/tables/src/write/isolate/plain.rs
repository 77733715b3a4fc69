//! Writing a block as it is, and learning from what stops that.

use std::collections::HashSet;
use std::time::Instant;

use model::reject::{Code, Reject};
use postgres::fault::{FOREIGN_KEY_VIOLATION, UNIQUE_VIOLATION};
use sqlx::PgConnection;
use sqlx::postgres::PgDatabaseError;

use super::explain::Breach;
use super::isolation::{Failure, Isolation};
use super::trials::FIRST_BLOCK;
use super::violations;
use crate::Error;
use crate::journal::Gap;
use crate::lookup::{Trouble, Use};
use crate::refusal::{DISCARD, REWIND, Refusal, of_record};
use crate::write::attempt::Stop;
use crate::write::changes::ChangeSet;
use crate::write::rules::Change;
use crate::write::statement::delete::is_link;
use crate::write::writer::Writer;

impl Isolation<'_, '_> {
    pub async fn write_block(&mut self, connection: &mut PgConnection, block: &[usize]) -> Result<(), Error> {
        let started = Instant::now();
        let Some(failure) = self.attempt(connection, block).await? else {
            self.queue.landed(block.len());
            self.trials.count(0, block.len());
            return Ok(());
        };
        self.answer(connection, failure, block).await?;
        self.strand();
        sqlx::raw_sql(DISCARD).execute(connection).await?;
        self.written.tally.spend("isolate", started.elapsed());
        Ok(())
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
            Stop::Skipped(records) => {
                written.tally.counts.skipped += records.len() as u64;
                if self.writer.plan.run.is_some() {
                    written.outcomes.extend(records.iter().map(|&record| (record, Change::Skip)));
                }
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
                let Some(said) = of_record(&error, self.writer.is_last_try) else { return Err(error.into()) };
                let refusal = Refusal::from(said);
                if self.trusts_prescan {
                    // A new row can be refused for what the row that has come since would have kept.
                    self.trusts_prescan = false;
                } else if may_be_race(self.writer, said) && !std::mem::replace(&mut self.queue.retried, true)
                {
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
            trials.learn(refusal);
            trials.count(usize::from(would_trial_see_it), 0);
            if would_trial_see_it && trials.is_due(FIRST_BLOCK) {
                queue.widen(FIRST_BLOCK);
            }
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
