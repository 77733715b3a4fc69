//! Taking back another import's journal, the last page first.

use std::collections::HashSet;

use ledger::{Entry, imports, journal, once, rejects};
use model::journal::Page;
use model::plan::Plan;
use model::reject::Reject;
use model::{Code, ImportId, Notice};
use sqlx::PgConnection;
use tables::deferral::Deferral;
use tables::undo::{Undo, check};

use super::spool::Spool;
use super::writing::Writing;
use crate::error::Error;

/// A page with records to take back.
struct Open {
    number: i64,
    /// That of its first root, among the undo's records.
    first_index: u64,
    /// None until it has been tried.
    left: Option<Vec<usize>>,
}

/// One time through the open pages.
struct Pass<'a> {
    plan: &'a Plan,
    deferral: Option<&'a Deferral>,
    open: Vec<Open>,
    rejects: Spool<Reject>,
    has_written: bool,
    may_yield: bool,
}

/// Rows that refer to each other by deferred keys can only go together. If one of them must stay, they all do.
pub async fn undo(
    connection: &mut PgConnection,
    writing: &mut Writing<'_>,
    plan: &Plan,
    import: ImportId,
) -> Result<(), Error> {
    if let Some(deferral) = Deferral::begin(connection, &[plan]).await? {
        let before = writing.checkpoint(connection).await?;
        let outcome = take_back(connection, writing, (plan, Some(&deferral)), import).await;
        if outcome.is_err() || deferral.end(connection).await?.is_ok() {
            return writing.release(before).and(outcome);
        }
        writing.roll_back(connection, before).await?;
    }
    take_back(connection, writing, (plan, None), import).await
}

async fn take_back(
    connection: &mut PgConnection,
    writing: &mut Writing<'_>,
    (plan, deferral): (&Plan, Option<&Deferral>),
    import: ImportId,
) -> Result<(), Error> {
    let undone = undoable(connection, import).await?;
    let (mut open, mut first_index) = (Vec::new(), 1);
    for heading in journal::headings(connection, import).await? {
        open.push(Open { number: heading.number, first_index, left: None });
        first_index += u64::from(heading.records.unsigned_abs());
    }
    open.reverse();
    // A record that another row held gets a further try for as long as other rows go on changing.
    let rejects = loop {
        let mut pass = Pass {
            plan,
            deferral,
            open: Vec::new(),
            rejects: Spool::new(),
            has_written: false,
            may_yield: false,
        };
        for page in open {
            pass.take_back(connection, writing, &undone, page).await?;
        }
        if !(pass.has_written && pass.may_yield) {
            break pass.rejects;
        }
        open = pass.open;
    };
    for some in rejects.drain()? {
        let some = some?;
        writing.tally.committed += some.len() as u64;
        writing.reject(some)?;
    }
    if writing.tally.counts.updated > 0 {
        once::retake(connection, writing.entry).await?.map_or(Ok(()), Err)?;
    }
    // The writes' locks now keep the tables as they are.
    undoable(connection, import).await.map(drop)
}

/// The import, if it still has its journal and its tables are as they were.
async fn undoable(connection: &mut PgConnection, import: ImportId) -> Result<Entry, Error> {
    let entry =
        imports::get(connection, import).await?.filter(Entry::has_journal).ok_or_else(journal_gone)?;
    check::ensure_unaltered(connection, &entry.tally.journal).await?;
    Ok(entry)
}

fn journal_gone() -> Notice {
    Notice::new(Code::NoJournal, "The import's journal has expired or been erased. Nothing was changed.")
}

impl Pass<'_> {
    async fn take_back(
        &mut self,
        connection: &mut PgConnection,
        writing: &mut Writing<'_>,
        undone: &Entry,
        Open { number, first_index, left }: Open,
    ) -> Result<(), Error> {
        let page =
            &Page::unpack(&journal::page(connection, undone.id, number).await?.ok_or_else(journal_gone)?)?;
        let records = match left {
            Some(left) => left,
            None => outstanding(connection, writing, undone, page, first_index).await?,
        };
        let lost_attachments =
            &HashSet::from_iter(journal::lost_attachments(connection, undone.id, number).await?);
        let (plan, deferral, is_last_try) = (self.plan, self.deferral, writing.is_last_try);
        let undo = Undo { plan, page, first_index, lost_attachments, is_last_try, deferral };
        let mut outcome = undo.run(connection, &records).await?;
        self.has_written |= !outcome.tally.tables.is_empty();
        self.may_yield |= outcome.may_yield;
        self.rejects.push(&outcome.rejects)?;
        if !outcome.left.is_empty() {
            self.open.push(Open { number, first_index, left: Some(outcome.left) });
        }
        outcome.tally.committed = outcome.tally.counts.updated + outcome.tally.counts.unchanged;
        writing.tally += outcome.tally;
        writing.keep(connection, outcome.pages).await?;
        writing.report().await
    }
}

/// The page's records that no earlier undo has taken back. The others count as unchanged, whatever they hold now.
async fn outstanding(
    connection: &mut PgConnection,
    writing: &mut Writing<'_>,
    undone: &Entry,
    page: &Page,
    first_index: u64,
) -> sqlx::Result<Vec<usize>> {
    let mut records = Vec::from_iter(0..page.records.len());
    if let Some(earlier) = undone.undone_by {
        let left = rejects::page(connection, earlier, None, first_index - 1, page.root_count()).await?;
        let (left, indexes): (HashSet<_>, _) =
            (left.iter().map(|reject| reject.index).collect(), page.indexes(first_index));
        records.retain(|&record| !page.records[record].is_root() || left.contains(&indexes[record]));
        let settled = (page.records.len() - records.len()) as u64;
        writing.tally.counts.unchanged += settled;
        writing.tally.committed += settled;
    }
    Ok(records)
}
