//! Taking back what a journal holds, a page at a time. The caller owns the transaction.
//!
//! An `attempt` goes through the page's steps in reverse. For each it has `judge` compare the stored rows with what the
//! import wrote, `referrers` look for rows that a delete would harm, and `revert` write. What it writes goes on a page
//! of the undo's own journal. A record with a `conflict` is left alone, and `explain` says why.

mod attempt;
pub mod check;
mod conflict;
mod explain;
mod judge;
mod referrers;
mod revert;
mod rows;
mod surroundings;

use std::collections::{HashMap, HashSet};

use model::catalog::Name;
use model::journal::{Action, OldKey, Page};
use model::plan::Plan;
use model::reject::Reject;
use model::tally::Tally;
use sqlx::PgConnection;

use self::attempt::{Attempt, Stop};
use self::conflict::{Cause, Conflict};
use self::surroundings::Surroundings;
use crate::deferral::{Deferral, keep_attempt};
use crate::journal::Pages;
use crate::lookup::reserve_names;
use crate::queue::Queue;
use crate::refusal::{BEGIN, DISCARD, of_record};
use crate::{Error, actor};

pub struct Undo<'a> {
    /// Of the target as it is now.
    pub plan: &'a Plan,
    pub page: &'a Page,
    /// The index of the page's first root among the undo's records.
    pub first_index: u64,
    /// The keys among the page's old values whose objects have been swept.
    pub lost_attachments: &'a HashSet<String>,
    /// As for a [`Writer`](crate::write::Writer).
    pub is_last_try: bool,
    /// With one, a row is deleted although the plan's deferred keys still refer to it.
    pub deferral: Option<&'a Deferral>,
}

#[derive(Default)]
pub struct Undone {
    /// Counts all records but those that are left.
    pub tally: Tally,
    pub pages: Pages,
    /// The page's records that were left alone.
    pub left: Vec<usize>,
    /// For those of them that are roots.
    pub rejects: Vec<Reject>,
    /// Whether one was held by another row, which the undo may yet take back.
    pub may_yield: bool,
}

impl Undo<'_> {
    /// Takes back these records of the page, which are in rising order. An error is never one record's fault.
    pub async fn run(&self, connection: &mut PgConnection, records: &[usize]) -> Result<Undone, Error> {
        actor::enter(connection, &self.plan.actor).await?;
        let mut surroundings = Surroundings::of_page(connection, self.plan, self.page).await?;
        if self.deferral.is_some() {
            surroundings.iter_mut().for_each(|own| own.overlook(&self.plan.deferred));
        }
        let mut records = records.to_vec();
        let (mut undone, mut conflicts) = (Undone::default(), self.set_aside_swept(&mut records));
        let [returning, roots, going] = self.groups(&records);
        for group in [returning, roots] {
            conflicts.extend(self.take_back(connection, &surroundings, group, &mut undone).await?);
        }
        if !going.is_empty() {
            reserve_names(connection, &self.tables_of_names()).await?;
            conflicts.extend(self.take_back(connection, &surroundings, going, &mut undone).await?);
        }
        conflicts.sort_by_key(|conflict| conflict.record);
        undone.left = conflicts.iter().map(|conflict| conflict.record).collect();
        undone.may_yield = conflicts.iter().any(|conflict| conflict.cause.may_yield());
        undone.rejects = explain::rejects(connection, self.page, self.first_index, &conflicts).await?;
        actor::leave(connection, &self.plan.actor).await?;
        Ok(undone)
    }

    /// Takes out the records that would point a row to an object that is gone.
    fn set_aside_swept(&self, records: &mut Vec<usize>) -> Vec<Conflict> {
        if self.lost_attachments.is_empty() {
            return Vec::new();
        }
        let lost = self.page.old_keys().filter(|old| self.lost_attachments.contains(old.key));
        let lost: HashMap<_, _> = lost.map(|old| (old.record, old)).collect();
        let conflict = |record| {
            let OldKey { table, column, .. } = lost[&record];
            Conflict {
                record,
                row: None,
                cause: Cause::Swept { table: table.clone(), column: column.to_owned() },
            }
        };
        records.extract_if(.., |record| lost.contains_key(record)).map(conflict).collect()
    }

    /// The last record first. A name comes back before the roots that use it, and goes after them.
    fn groups(&self, records: &[usize]) -> [Vec<usize>; 3] {
        let deletes = self.page.parts().filter(|part| part.action == Action::Delete);
        let is_root = |record: usize| self.page.records[record].is_root();
        let deleted_names: HashSet<_> = deletes
            .flat_map(|part| &part.records)
            .map(|&record| record as usize)
            .filter(|&record| !is_root(record))
            .collect();
        let (roots, names): (Vec<_>, Vec<_>) = records.iter().rev().partition(|&&record| is_root(record));
        let (returning, going) = names.into_iter().partition(|name| deleted_names.contains(name));
        [returning, roots, going]
    }

    fn tables_of_names(&self) -> Vec<&Name> {
        let is_name = |record: &u32| !self.page.records[*record as usize].is_root();
        let parts = self.page.parts().filter(|part| part.records.first().is_some_and(is_name));
        parts.map(|part| &self.page.shapes[part.shape].table.name).collect()
    }

    /// Gives a conflict for each record that is left. Where the database refuses, the block is halved.
    async fn take_back(
        &self,
        connection: &mut PgConnection,
        surroundings: &[Surroundings<'_>],
        records: Vec<usize>,
        undone: &mut Undone,
    ) -> Result<Vec<Conflict>, Error> {
        let (mut queue, mut conflicts) = (Queue::new(records), Vec::new());
        while let Some(block) = queue.next_block() {
            let mut attempt = Attempt::new(self.page, surroundings, &block);
            sqlx::raw_sql(BEGIN).execute(&mut *connection).await?;
            let stop = match attempt.run(connection).await {
                Ok(()) => keep_attempt(connection, self.deferral).await.err().map(Stop::from),
                Err(stop) => Some(stop),
            };
            let found = std::mem::take(&mut attempt.conflicts);
            let Some(stop) = stop else {
                conflicts.extend(found);
                let (tally, page) = attempt.finish();
                undone.tally += tally;
                undone.pages.add(page)?;
                queue.landed(block.len());
                continue;
            };
            let cause = match stop {
                Stop::Database(error) => {
                    let Some(refusal) = of_record(&error, self.is_last_try) else { return Err(error.into()) };
                    Some(Cause::of(refusal))
                }
                Stop::Unfit(cause) => Some(cause),
                Stop::Incomplete => None,
            };
            sqlx::raw_sql(DISCARD).execute(&mut *connection).await?;
            if !found.is_empty() {
                // Leaving them half done may be all that was wrong.
                queue.remove(&found.iter().map(|conflict| conflict.record).collect());
                conflicts.extend(found);
            } else if let (Some(record), Some(cause)) = (queue.narrow(&block), cause) {
                conflicts.push(Conflict { record, row: None, cause });
            }
        }
        Ok(conflicts)
    }
}
