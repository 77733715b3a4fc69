//! What is known while a batch's records are tried, and one attempt at some of them.

use model::batch::Batch;
use model::reject::Reject;
use model::result::RecordResult;
use model::tally::Tally;
use sqlx::PgConnection;

use super::trials::Trials;
use crate::Error;
use crate::deferral::keep_attempt;
use crate::journal::{Pages, blank_page};
use crate::lookup::{Lookups, Use};
use crate::queue::Queue;
use crate::refusal::BEGIN;
use crate::write::attempt::{self, Stop};
use crate::write::changes::ChangeSet;
use crate::write::rules::Change;
use crate::write::writer::Writer;

#[derive(Default)]
pub struct Written {
    /// Counts all records but the rejects and orphans.
    pub tally: Tally,
    pub rejects: Vec<Reject>,
    /// Empty without `returning`.
    pub results: Vec<RecordResult>,
    pub pages: Pages,
    /// In a set: what became of each record that the tally counts.
    pub outcomes: Vec<(usize, Change)>,
    /// Records that refer to a row of the target's own tables that is not there yet, and their rejects should it never come.
    pub orphans: Vec<(usize, Reject)>,
    /// Likewise, records that break a deferrable unique constraint. Two that swap values can only land together.
    pub(in crate::write) clashes: Vec<(usize, Reject)>,
    /// The names that made orphans by not leading where they were expected to.
    pub(in crate::write) unconfirmed: Vec<Use>,
}

pub struct Isolation<'a, 'w> {
    pub writer: Writer<'a>,
    pub batch: &'a Batch,
    pub lookups: &'a Lookups,
    pub written: &'w mut Written,
    pub queue: Queue,
    pub trials: Trials,
    pub careful: bool,
    pub trusts_prescan: bool,
    /// A policy may let a row be written but not read back, so a record that one refuses is tried without the journal.
    pub unjournaled: Option<String>,
}

/// An attempt that has yet to be rolled back.
pub struct Failure<'a> {
    pub set: ChangeSet<'a>,
    pub stop: Stop,
    /// Only the check of deferred constraints failed.
    pub was_deferred: bool,
}

impl<'a> Isolation<'a, '_> {
    /// None if the records have landed.
    pub async fn attempt(
        &mut self,
        connection: &mut PgConnection,
        block: &[usize],
    ) -> Result<Option<Failure<'a>>, Error> {
        let (written, gap) = (&mut *self.written, self.unjournaled.take());
        let page = blank_page(self.writer.plan, &mut written.tally.journal).filter(|_| gap.is_none());
        let mut set = ChangeSet::new(self.writer, self.batch, self.careful, page);
        set.trusts_prescan = self.trusts_prescan;
        sqlx::raw_sql(BEGIN).execute(&mut *connection).await?;
        if let Err(stop) = attempt::run(connection, &mut set, self.lookups, block).await {
            return Ok(Some(Failure { set, stop, was_deferred: false }));
        }
        if let Err(error) = keep_attempt(connection, self.writer.deferral).await {
            return Ok(Some(Failure { set, stop: error.into(), was_deferred: true }));
        }
        written.results.extend(set.results());
        if self.writer.plan.run.is_some() {
            written.outcomes.extend(set.tables[0].frame.rows.iter().copied().zip(set.by_record()));
        }
        written.pages.add(set.page.take().unwrap_or_default())?;
        set.tally.journal.gap = gap;
        written.tally += set.into_tally();
        Ok(None)
    }
}
