//! Writing a batch: all its records at once, in a fixed number of statements per table, and then, if the
//! database refuses, all but the bad ones.
//!
//! `isolate` makes one `attempt` after another. Each builds a set of `changes` by the `rules`, and writes it with a
//! few `statement`s for each table. The caller owns the transaction.

mod attempt;
mod bulk_delete;
mod changes;
mod children;
mod frame;
mod isolate;
mod mirror;
mod rules;
mod statement;
mod writer;

use std::time::Instant;

use model::batch::Batch;
use sqlx::PgConnection;

pub use bulk_delete::remove;
pub use isolate::Written;
pub use mirror::Mirror;
pub use writer::Writer;

use crate::actor;
use crate::lookup::Lookups;
use crate::sql::integer;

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
            isolate::write(connection, *self, batch, &lookups, records, &mut written).await?;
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
