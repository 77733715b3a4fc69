//! Writing a batch: all its records at once, in a fixed number of statements per table, and then, if the
//! database refuses, all but the bad ones.
//!
//! `isolate` makes one `attempt` after another, each of which runs a few `statement`s for each table.

mod attempt;
mod children;
mod isolate;
mod mirror;
mod statement;
mod sweep;

use std::time::Instant;

use model::ImportId;
use model::batch::Batch;
use model::options::Options;
use model::plan::Plan;
use model::reject::Reject;
use model::result::RecordResult;
use model::tally::Tally;
use sqlx::PgConnection;

pub use mirror::Mirror;
pub use sweep::remove;

use crate::actor;
use crate::lookup::Lookups;
use crate::sql::integer;

/// Writes one import's batches, inside a transaction that the caller owns.
#[derive(Clone, Copy)]
pub struct Writer<'a> {
    pub plan: &'a Plan,
    pub options: &'a Options,
    pub import: ImportId,
    /// Conflicts that functions raise have had their time to pass. One is now its record's fault.
    pub is_last_try: bool,
}

#[derive(Default)]
pub struct Written {
    /// Counts all records but the rejects and orphans.
    pub tally: Tally,
    pub rejects: Vec<Reject>,
    /// Empty without `returning`.
    pub results: Vec<RecordResult>,
    /// Records that refer to a row of their own table that is not there yet, and their rejects should it never come.
    pub orphans: Vec<(usize, Reject)>,
    /// Likewise, records that break a deferrable unique constraint. Two that swap values can only land together.
    clashes: Vec<(usize, Reject)>,
}

impl Writer<'_> {
    /// Writes these records of a batch. An error is never one record's fault.
    pub async fn write(
        &self,
        connection: &mut PgConnection,
        batch: &Batch,
        mut records: Vec<usize>,
    ) -> sqlx::Result<Written> {
        let mut written = Written::default();
        // Before any savepoint, so that rolling an attempt back keeps the role.
        actor::enter(connection, &self.plan.actor).await?;
        let started = Instant::now();
        let lookups = Lookups::find(connection, self.plan, batch).await?;
        if !self.plan.lookups.is_empty() {
            written.tally.spend("lookup", started.elapsed());
        }
        if self.plan.nodes.len() > 1 || !self.plan.lookups.is_empty() {
            records.retain(|&record| {
                let reject = children::fault_in(self.plan, batch, &lookups, record);
                reject.map(|reject| written.rejects.push(reject)).is_none()
            });
        }
        if !self.options.is_ordered() {
            self.sort_by_key(batch, &mut records);
        }
        while !records.is_empty() {
            let tried = records.len();
            written.orphans.clear();
            written.clashes.clear();
            isolate::settle(connection, *self, batch, &lookups, records, &mut written).await?;
            records = written.orphans.iter().chain(&written.clashes).map(|(record, _)| *record).collect();
            records.sort_unstable();
            if records.len() == tried {
                break;
            }
        }
        written.rejects.extend(written.clashes.drain(..).map(|(_, reject)| reject));
        actor::leave(connection, &self.plan.actor).await?;
        Ok(written)
    }

    /// Imports that run side by side deadlock less when they all take their rows in one order.
    fn sort_by_key(&self, batch: &Batch, records: &mut [usize]) {
        if self.options.concurrency == Some(1) {
            return;
        }
        for column in self.plan.root().staged_key().into_iter().rev() {
            let cells = &batch.nodes[0].columns[column];
            if self.plan.staged_type(0, column).kind.is_integer() {
                records.sort_by_key(|&record| integer(cells.get(record)));
            } else {
                records.sort_by_key(|&record| cells.get(record).value());
            }
        }
    }
}
