//! Finding the bad records among the good, so that each is rejected alone.
//!
//! A refusal names its constraint, and one query can usually find every row that breaks it. Where it cannot, as
//! with a trigger, blocks are halved until one record is left, and grow again as they succeed.

mod explain;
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
use super::attempt::{self, Stop};
use super::changes::ChangeSet;
use super::statement::delete::is_link;
use super::writer::Writer;
use crate::Error;
use crate::journal::{Gap, Pages, blank_page};
use crate::lookup::{Lookups, Trouble, Use};
use crate::queue::Queue;
use crate::refusal::{self, BEGIN, DISCARD, KEEP, REWIND};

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
    let mut queue = Queue::new(records);
    let mut careful = !writer.options.is_ordered();
    // A policy may let a row be written but not read back, so a record that one refuses is tried without the journal.
    let mut unjournaled = None;
    while let Some(block) = queue.next_block() {
        let (started, on_trial) = (Instant::now(), unjournaled.take());
        let page = blank_page(writer.plan, &mut written.tally.journal).filter(|_| on_trial.is_none());
        let mut set = ChangeSet::new(writer, batch, careful, page);
        sqlx::raw_sql(BEGIN).execute(&mut *connection).await?;
        let outcome = attempt::run(connection, &mut set, lookups, &block).await;
        let was_deferred = outcome.is_ok();
        let stop = match outcome {
            Ok(()) => sqlx::raw_sql(KEEP).execute(&mut *connection).await.err().map(Stop::from),
            Err(stop) => Some(stop),
        };
        match stop {
            None => {
                written.results.extend(set.results());
                written.pages.add(set.page.take().unwrap_or_default())?;
                set.tally.journal.gap = on_trial;
                written.tally += set.into_tally();
                queue.landed(block.len());
                continue;
            }
            Some(Stop::Raced) => careful = true,
            Some(Stop::Gap(Gap::TooLarge)) if block.len() > 1 => drop(queue.narrow(&block)),
            Some(Stop::Gap(gap)) => written.tally.journal.gap = Some(gap.reason()),
            Some(Stop::Apart(records)) => drop(queue.suspect(records.into_iter())),
            Some(Stop::Skipped(records)) => {
                written.tally.counts.skipped += records.len() as u64;
                queue.remove(&records.into_iter().collect());
            }
            Some(Stop::Rejected(rejects)) => {
                queue.remove(&rejects.iter().map(|(record, _)| *record).collect());
                written.rejects.extend(rejects.into_iter().map(|(_, reject)| reject));
            }
            Some(Stop::Unconfirmed(uses)) => {
                let mut records = HashSet::new();
                for (at, trouble) in uses {
                    written.unconfirmed.push(at);
                    if records.insert(at.record) {
                        written.orphans.push((at.record, at.reject(writer.plan, batch, trouble)));
                    }
                }
                queue.remove(&records);
            }
            Some(Stop::Unfit(code, message)) => {
                if let Some(record) = queue.narrow(&block) {
                    written.rejects.push(Reject::new(&batch.records[record], code, None, message + "."));
                }
            }
            Some(Stop::Database(error)) => {
                let lasting = raised_conflict(&error).filter(|_| writer.is_last_try);
                let Some(refusal) = records_fault(&error).or(lasting) else { return Err(error.into()) };
                if may_be_race(writer, refusal) && !std::mem::replace(&mut queue.retried, true) {
                    careful = true;
                } else if block.len() == 1 && set.page.is_some() && refusal::code(refusal) == Code::Policy {
                    unjournaled = Some("a policy lets its role write rows that it may not read".to_owned());
                } else {
                    sqlx::raw_sql(REWIND).execute(&mut *connection).await?;
                    let failure = Failure { set: &set, lookups, refusal, was_deferred };
                    blame(connection, failure, &block, &mut queue, written).await?;
                }
            }
        }
        strand(writer, batch, lookups, &mut queue, written);
        sqlx::raw_sql(DISCARD).execute(&mut *connection).await?;
        written.tally.spend("isolate", started.elapsed());
    }
    Ok(())
}

/// Since the probe, another writer may have inserted the key, or a row below a child that is being deleted. The next
/// attempt will find that row.
fn may_be_race(writer: Writer<'_>, refusal: &PgDatabaseError) -> bool {
    refusal.code() == UNIQUE_VIOLATION || writer.plan.nodes.len() > 2 && is_link(writer.plan, refusal)
}

/// Makes orphans of the records that need one which has just left the queue, however long the chain.
fn strand(writer: Writer<'_>, batch: &Batch, lookups: &Lookups, queue: &mut Queue, written: &mut Written) {
    let dropped = queue.take_dropped();
    let stranded = lookups.needs.stranded(&dropped, queue.records(), |_| true);
    if !stranded.is_empty() {
        queue.remove(&stranded.iter().map(|at| at.record).collect());
        let orphan = |at: Use| (at.record, at.reject(writer.plan, batch, Trouble::Unknown));
        written.orphans.extend(stranded.into_iter().map(orphan));
    }
}

/// An attempt that the database refused.
struct Failure<'a> {
    set: &'a ChangeSet<'a>,
    lookups: &'a Lookups,
    refusal: &'a PgDatabaseError,
    was_deferred: bool,
}

async fn blame(
    connection: &mut PgConnection,
    Failure { set, lookups, refusal, was_deferred }: Failure<'_>,
    block: &[usize],
    queue: &mut Queue,
    written: &mut Written,
) -> sqlx::Result<()> {
    let (plan, batch) = (set.writer.plan, set.batch);
    let breach = Breach::new(set, refusal);
    let found = violations::find(connection, set, &breach).await?;
    let mut refuse = |record, reject| match refusal.code() {
        _ if breach.makes_orphans() => written.orphans.push((record, reject)),
        FOREIGN_KEY_VIOLATION if lookups.needs.is_needy(record) => written.orphans.push((record, reject)),
        UNIQUE_VIOLATION if was_deferred => written.clashes.push((record, reject)),
        _ => written.rejects.push(reject),
    };
    let record_of = |row| batch.record_of(plan, breach.node.unwrap_or(0), row);
    if found.certain && !found.culprits.is_empty() {
        let mut refused = HashSet::new();
        for culprit in found.culprits.iter().filter(|culprit| refused.insert(record_of(culprit.row))) {
            let record = record_of(culprit.row);
            refuse(record, breach.reject(record, Some(culprit.row), culprit.detail.as_deref()));
        }
        queue.remove(&refused);
    } else if block.len() > 1 && queue.suspect(found.culprits.iter().map(|culprit| record_of(culprit.row))) {
        queue.retried = false;
    } else if let Some(record) = queue.narrow(block) {
        refuse(
            record,
            breach.reject(record, found.culprits.first().map(|culprit| culprit.row), breach.detail()),
        );
    }
    Ok(())
}
