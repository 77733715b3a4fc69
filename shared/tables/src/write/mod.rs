//! Writing a batch: all its records at once, in a fixed number of statements per table, and then, if the
//! database refuses, all but the bad ones.
//!
//! A `prescan` may have shown some to be unchanged. For the rest, in each of the `rounds`, names are looked up, with
//! `foresight` where they may be those of the file's own records, and `isolate` makes one `attempt` after another. Each
//! builds a set of `changes` by the `rules`, and writes it with a few `statement`s for each table. `journaling` and
//! `deletion` put that on a page of the journal. The caller owns the transaction.

mod attempt;
mod changes;
mod children;
mod deletion;
mod foresight;
mod frame;
mod isolate;
mod journaling;
mod meanings;
mod mirror;
pub mod prescan;
mod rounds;
mod rules;
mod statement;
pub mod withheld;
mod writer;

use model::batch::{Batch, Standing};

use sqlx::PgConnection;

pub use deletion::bulk::remove;
pub use isolate::Written;
pub use mirror::Mirror;
pub use rules::Change;
pub use writer::Writer;

use self::rounds::Rounds;
use self::rules::Verdict;
use crate::journal::blank_page;
use crate::lookup::use_names;
use crate::sql::integer;
use crate::{Error, actor};

/// Whether other records of the file will be written after these, in the same transaction.
#[derive(Clone, Copy, PartialEq)]
pub enum Rest {
    ToCome,
    None,
}

impl Writer<'_> {
    /// Writes these records of a batch. An error is never one record's fault.
    pub async fn write(
        &self,
        connection: &mut PgConnection,
        batch: &Batch,
        mut records: Vec<usize>,
        rest: Rest,
    ) -> Result<Written, Error> {
        // Before any savepoint, so that rolling an attempt back keeps the role.
        actor::enter(connection, &self.plan.actor).await?;
        use_names(connection, self.plan).await?;
        if !self.options.is_ordered() {
            self.sort_by_key(batch, &mut records);
        }
        let unchanged: Vec<_> = records
            .extract_if(.., |&mut record| batch.records[record].standing == Standing::Unchanged)
            .collect();
        let mut rounds = Rounds::new(*self, batch, records);
        rounds.while_any_lands(connection).await?;
        if rest == Rest::None && self.plan.looks_inward() {
            rounds.settle(connection).await?;
        }
        actor::leave(connection, &self.plan.actor).await?;
        let mut written = rounds.into_written();
        if !unchanged.is_empty() {
            self.count_unchanged(&mut written, unchanged);
        }
        for &(record, change) in &written.outcomes {
            if let Some(file) = batch.records[record].file {
                *change.among(&mut written.tally.file(file).counts) += 1;
            }
        }
        Ok(written)
    }

    fn count_unchanged(&self, Written { tally, outcomes, .. }: &mut Written, records: Vec<usize>) {
        let root = self.plan.root();
        let change = rules::decide(root, self.options.mode(), Some(Verdict::Same));
        *change.among(&mut tally.counts) += records.len() as u64;
        if self.plan.run.is_some() {
            outcomes.extend(records.into_iter().map(|record| (record, change)));
        }
        // The table is listed, and its journal begun, as by an attempt that changed nothing.
        tally.table(root.table.name.to_string());
        blank_page(self.plan, &mut tally.journal);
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
