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
mod writer;

use model::batch::{Batch, Standing};
use model::tally::Tally;
use sqlx::PgConnection;

pub use deletion::bulk::remove;
pub use isolate::Written;
pub use mirror::Mirror;
pub use writer::Writer;

use self::rounds::Rounds;
use self::rules::{Change, Verdict};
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
        let given = records.len();
        records.retain(|&record| batch.records[record].standing != Standing::Unchanged);
        let unchanged = (given - records.len()) as u64;
        let mut rounds = Rounds::new(*self, batch, records);
        rounds.while_any_lands(connection).await?;
        if rest == Rest::None && self.plan.looks_inward() {
            rounds.settle(connection).await?;
        }
        actor::leave(connection, &self.plan.actor).await?;
        let mut written = rounds.into_written();
        if unchanged > 0 {
            self.count_unchanged(&mut written.tally, unchanged);
        }
        Ok(written)
    }

    fn count_unchanged(&self, tally: &mut Tally, records: u64) {
        let root = self.plan.root();
        match rules::decide(root, self.options.mode(), Some(Verdict::Same)) {
            Change::Skip => tally.counts.skipped += records,
            _ => tally.counts.unchanged += records,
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
