//! One try at taking back some records of a page.

use std::collections::HashMap;

use model::catalog::Name;
use model::journal::{Action, Page, Part};
use model::reject::Code;
use model::tally::Tally;
use sqlx::PgConnection;

use super::conflict::{Cause, Conflict};
use super::judge::{Verdict, judge};
use super::referrers::{self, Hold, Watch};
use super::revert::{self, Reverted, revert};
use super::rows::Rows;
use super::surroundings::Surroundings;
use crate::journal::{self, ROOM};

/// Why an attempt must be rolled back.
pub enum Stop {
    Database(sqlx::Error),
    /// Some record has this conflict, and nothing says which.
    Unfit(Cause),
    /// A record was found in conflict after some of its rows had been written.
    Incomplete,
}

impl From<sqlx::Error> for Stop {
    fn from(error: sqlx::Error) -> Self {
        Self::Database(error)
    }
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    /// It is not in the block, or is in conflict.
    Out,
    Untouched,
    Written,
}

pub struct Attempt<'a> {
    page: &'a Page,
    surroundings: &'a [Surroundings<'a>],
    /// By the page's records.
    states: Vec<State>,
    is_alone: bool,
    is_incomplete: bool,
    /// At most one for each record.
    pub conflicts: Vec<Conflict>,
    written: Page,
    kept: Vec<Rows<'a>>,
}

impl<'a> Attempt<'a> {
    pub fn new(page: &'a Page, surroundings: &'a [Surroundings<'a>], block: &[usize]) -> Self {
        let mut states = vec![State::Out; page.records.len()];
        block.iter().for_each(|&record| states[record] = State::Untouched);
        let (conflicts, written, kept) = Default::default();
        Self {
            page,
            surroundings,
            states,
            is_alone: block.len() == 1,
            is_incomplete: false,
            conflicts,
            written,
            kept,
        }
    }

    pub async fn run(&mut self, connection: &mut PgConnection) -> Result<(), Stop> {
        for step in (0..self.page.steps.len()).rev() {
            let parts = self.page.steps[step]
                .parts
                .iter()
                .enumerate()
                .map(|(place, part)| self.rows(step, place, part));
            let mut parts: Vec<_> = parts.filter(|rows| !rows.picks.is_empty()).collect();
            if let [only] = &mut parts[..]
                && needs_no_look(only)
            {
                let written = self.write(connection, std::slice::from_ref(only)).await?;
                only.picks = missed(only, &written[0]);
            }
            parts.retain(|rows| !rows.picks.is_empty());
            if !parts.is_empty() {
                self.judge(connection, &mut parts).await?;
                self.write_due(connection, parts).await?;
            }
        }
        if self.is_incomplete { Err(Stop::Incomplete) } else { Ok(()) }
    }

    /// The counts, and the page of the undo's own journal.
    pub fn finish(mut self) -> (Tally, Page) {
        let mut tally = Tally::default();
        for (state, _) in self.states.iter().zip(&self.page.records).filter(|(_, record)| record.is_root()) {
            tally.counts.updated += u64::from(*state == State::Written);
            tally.counts.unchanged += u64::from(*state == State::Untouched);
        }
        for part in self.written.parts() {
            let (counts, rows) =
                (tally.table(self.page.shapes[part.shape].table.name.to_string()), part.len() as u64);
            match part.action {
                Action::Insert => counts.inserted += rows,
                Action::Delete => counts.deleted += rows,
                _ => counts.updated += rows,
            }
        }
        for mut rows in self.kept {
            rows.picks.retain(|&row| self.states[rows.part.records[row] as usize] == State::Written);
            self.written.push([revert::kept(&rows, &rows.picks)]);
        }
        let page =
            Page { shapes: self.page.shapes.clone(), records: self.page.records.clone(), ..self.written };
        tally.journal.gap = journal::ensure_identified(&page).err().map(journal::Gap::reason);
        (tally, page)
    }

    /// Those of a part's rows that are in the block, but for updates that changed nothing.
    fn rows(&self, step: usize, place: usize, part: &'a Part) -> Rows<'a> {
        let shape = &self.page.shapes[part.shape];
        let settable = || part.columns.iter().filter(|values| !shape.table.columns[values.column].generated);
        let matters =
            |row: usize| part.action != Action::Update || settable().any(|values| values.is_changed(row));
        let picks = (0..part.len())
            .rev()
            .filter(|&row| self.states[part.records[row] as usize] != State::Out && matters(row));
        Rows {
            step,
            place,
            part,
            shape,
            surroundings: &self.surroundings[part.shape],
            picks: picks.collect(),
        }
    }

    /// Leaves each part with the rows that are due.
    async fn judge(&mut self, connection: &mut PgConnection, parts: &mut [Rows<'a>]) -> sqlx::Result<()> {
        let mut judged = Vec::new();
        for rows in &*parts {
            let own = judge(connection, rows).await?;
            for (&row, verdict) in rows.picks.iter().zip(&own.verdicts) {
                if let Verdict::Conflict(cause) = verdict {
                    self.leave(rows.conflict(row, cause.clone()));
                }
            }
            judged.push(own);
        }
        self.leave_held(referrers::holds(connection, &Vec::from_iter(parts.iter().zip(&judged))).await?);
        for (rows, judged) in parts.iter_mut().zip(judged) {
            let picks = std::mem::take(&mut rows.picks).into_iter().zip(judged.verdicts);
            let is_due = |(row, verdict): &(usize, Verdict)| {
                self.states[rows.record(*row)] != State::Out
                    && (matches!(verdict, Verdict::Due) || rows.part.action == Action::Keep)
            };
            rows.picks = picks.filter(is_due).map(|(row, _)| row).collect();
        }
        Ok(())
    }

    /// A row that stays holds those that it refers to, however long the chain.
    fn leave_held(&mut self, holds: Vec<Hold>) {
        let (mut standing, mut by_holder) = (Vec::new(), HashMap::<_, Vec<_>>::new());
        for Hold { conflict, by } in holds {
            match by.filter(|&holder| self.states[holder] != State::Out) {
                Some(holder) => by_holder.entry(holder).or_default().push(conflict),
                None => standing.push(conflict),
            }
        }
        while let Some(conflict) = standing.pop() {
            standing.extend(by_holder.remove(&conflict.record).into_iter().flatten());
            self.leave(conflict);
        }
    }

    fn leave(&mut self, conflict: Conflict) {
        let state = std::mem::replace(&mut self.states[conflict.record], State::Out);
        self.is_incomplete |= state == State::Written;
        if state != State::Out {
            self.conflicts.push(conflict);
        }
    }

    async fn write_due(
        &mut self,
        connection: &mut PgConnection,
        mut parts: Vec<Rows<'a>>,
    ) -> Result<(), Stop> {
        parts.retain(|rows| !rows.picks.is_empty());
        let Some(action) = parts.first().map(|rows| rows.part.action) else { return Ok(()) };
        if action == Action::Keep {
            self.kept.extend(parts);
            return Ok(());
        }
        let watch = Watch::begin(connection, &parts).await?;
        let written = self.write(connection, &parts).await?;
        for (rows, written) in
            parts.iter().zip(&written).filter(|(rows, written)| written.len() < rows.picks.len())
        {
            if action == Action::Delete {
                return Err(Stop::Unfit(Cause::HeldBack));
            }
            // The trigger that held it back may have written something else.
            self.is_incomplete = true;
            for row in missed(rows, written) {
                self.leave(rows.conflict(row, Cause::HeldBack));
            }
        }
        let written_in = |table: &Name| {
            let own = parts.iter().zip(&written).filter(|(rows, _)| rows.shape.table.name == *table);
            own.map(|(_, written)| written.len() as u64).sum()
        };
        watch
            .end(connection, written_in)
            .await?
            .map_or(Ok(()), |table| Err(Stop::Unfit(Cause::Referenced(table))))
    }

    /// Gives the rows written of each part.
    async fn write(
        &mut self,
        connection: &mut PgConnection,
        parts: &[Rows<'a>],
    ) -> Result<Vec<Vec<usize>>, Stop> {
        let too_large =
            || Stop::Unfit(Cause::Refused { code: Code::TooLarge, constraint: None, message: String::new() });
        let reverted = revert(connection, parts, if self.is_alone { usize::MAX } else { ROOM })
            .await?
            .ok_or_else(too_large)?;
        for &record in reverted.iter().flat_map(|own| &own.part.records) {
            self.states[record as usize] = State::Written;
        }
        for (rows, own) in parts.iter().zip(&reverted) {
            for (row, columns) in &own.rewritten {
                self.leave(rows.conflict(*row, Cause::Rewritten(columns.clone())));
            }
        }
        let (rows, parts): (_, Vec<_>) =
            reverted.into_iter().map(|Reverted { rows, part, .. }| (rows, part)).unzip();
        self.written.push(parts);
        Ok(rows)
    }
}

/// Whether the write can go first, so that only the rows that it misses need judging.
fn needs_no_look(rows: &Rows<'_>) -> bool {
    matches!(rows.part.action, Action::Insert | Action::Update | Action::Mark)
        && !rows.surroundings.access.has_before_trigger
        && rows.references().is_empty()
}

fn missed(rows: &Rows<'_>, written: &[usize]) -> Vec<usize> {
    let mut is_written = vec![false; rows.part.len()];
    written.iter().for_each(|&row| is_written[row] = true);
    rows.picks.iter().copied().filter(|&row| !is_written[row]).collect()
}
