//! One try at writing some records whole: each table of the tree in turn, parents first.

mod absent;
mod find;
pub mod level;
mod names;
mod outside;
mod results;

use std::time::Instant;

use model::batch::Batch;
use model::cells::Cells;
use model::key::Matching;
use model::options::Mode;
use model::reject::{Code, Reject};
use model::tally::Tally;
use sqlx::PgConnection;

use self::level::{Level, Outcome};
use super::Writer;
use super::statement::frame::{Frame, links};
use super::statement::insert::insert;
use super::statement::probe::Found;
use super::statement::update::update;
use crate::lookup::Lookups;

/// Why an attempt must be rolled back.
#[derive(Debug)]
pub enum Stop {
    Database(sqlx::Error),
    /// A row changed between being found and being written.
    Raced,
    /// Some record cannot land, for a reason that the database did not raise.
    Unfit(Code, String),
    /// These records cannot land, for such a reason.
    Rejected(Vec<(usize, Reject)>),
    /// These records turned out to be skipped, so the rows created for their names must go.
    Skipped(Vec<usize>),
}

impl From<sqlx::Error> for Stop {
    fn from(error: sqlx::Error) -> Self {
        Self::Database(error)
    }
}

/// A statement that was tried, kept so that a refusal can be traced to its rows.
pub struct Write {
    /// A place in the attempt's levels.
    pub level: usize,
    pub picks: Vec<usize>,
    pub is_update: bool,
}

pub struct Attempt<'a> {
    pub writer: Writer<'a>,
    pub batch: &'a Batch,
    pub lookups: &'a Lookups,
    /// Lock rows on finding them and assume nothing: slower, but it cannot lose a race.
    pub careful: bool,
    pub levels: Vec<Level>,
    pub writes: Vec<Write>,
    pub tally: Tally,
}

impl Attempt<'_> {
    pub async fn run(&mut self, connection: &mut PgConnection, records: &[usize]) -> Result<(), Stop> {
        for node in 0..self.writer.plan.nodes.len() {
            let started = Instant::now();
            match self.writer.plan.nodes[node].parent {
                None => self.write_root(connection, records).await?,
                Some(parent) => self.write_children(connection, node, parent).await?,
            }
            self.tally.spend(format!("write {}", self.writer.plan.nodes[node].table.name), started.elapsed());
        }
        let counts = &mut self.tally.counts;
        for outcome in &self.levels[0].outcomes {
            *match outcome {
                Outcome::Inserted => &mut counts.inserted,
                Outcome::Updated => &mut counts.updated,
                Outcome::Unchanged => &mut counts.unchanged,
                Outcome::Skipped => &mut counts.skipped,
            } += 1;
        }
        Ok(())
    }

    async fn write_root(&mut self, connection: &mut PgConnection, records: &[usize]) -> Result<(), Stop> {
        let everyone: Vec<_> = (0..records.len()).collect();
        self.begin_level(connection, 0, records.to_vec(), everyone.clone()).await?;
        let mut found = self.find(connection, 0, &everyone).await?;
        let mut new = without(&everyone, &found.rows);
        let skipped = match self.writer.options.mode() {
            Mode::Insert => std::mem::take(&mut found).rows,
            Mode::Update => std::mem::take(&mut new),
            _ => Vec::new(),
        };
        if !skipped.is_empty() && !self.tally.lookups.is_empty() {
            return Err(Stop::Skipped(skipped.into_iter().map(|row| records[row]).collect()));
        }
        let changed = self.note_found(0, found);
        // Inserts go first: they free no unique value, so the result is that of taking the records one by one.
        self.insert(connection, 0, new).await?;
        self.update(connection, 0, changed).await
    }

    async fn write_children(
        &mut self,
        connection: &mut PgConnection,
        node: usize,
        parent: usize,
    ) -> Result<(), Stop> {
        let (plan, staged, above) = (self.writer.plan, &self.batch.nodes[node], &self.levels[parent]);
        let landed = (0..above.outcomes.len()).filter(|&row| above.outcomes[row] != Outcome::Skipped);
        let (parents, rows): (Vec<_>, Vec<_>) =
            landed.flat_map(|p| staged.under(above.frame.rows[p]).map(move |row| (p, row))).unzip();
        let records = parents.iter().map(|&p| above.records[p]).collect();
        self.begin_level(connection, node, rows, records).await?;
        let linked = self.link_cells(node, parent, &parents);
        for (column, cells) in linked {
            self.levels[node].frame.columns[column] = cells;
        }
        let everyone: Vec<_> = (0..parents.len()).collect();
        // A row that has only just been inserted has no stored children, if a foreign key says so.
        let trusted = !self.careful
            && plan.nodes[node]
                .table
                .foreign_keys
                .iter()
                .any(|k| k.references == plan.nodes[parent].table.name);
        let may_have_children = |p: usize| !(trusted && self.levels[parent].outcomes[p] == Outcome::Inserted);
        let asked: Vec<_> = everyone.iter().copied().filter(|&row| may_have_children(parents[row])).collect();
        let (found, new, absentees) = loop {
            let siblings = self.siblings(connection, node, parent).await?;
            let found = self.find(connection, node, &asked).await?;
            let (new, absentees) = (without(&everyone, &found.rows), siblings.without(&found));
            let written_under =
                found.changed.iter().chain(&new).map(|&row| parents[row]).chain(absentees.parents());
            // An application that locks a parent to rewrite its children may have done so since they were read.
            if !self.hold(connection, parent, written_under.collect()).await? {
                break (found, new, absentees);
            }
        };
        let changed = self.note_found(node, found);
        self.levels[node].parents = parents;
        self.delete_absent(connection, node, parent, &absentees).await?;
        // Updates go first: they may free a unique value, such as a position, that a new sibling takes.
        self.update(connection, node, changed).await?;
        self.insert(connection, node, new).await
    }

    async fn begin_level(
        &mut self,
        connection: &mut PgConnection,
        node: usize,
        rows: Vec<usize>,
        records: Vec<usize>,
    ) -> Result<(), Stop> {
        let (own, staged) = (&self.writer.plan.nodes[node], &self.batch.nodes[node]);
        let is_all = rows.iter().copied().eq(0..self.batch.row_count(node));
        let pick = |cells: &Cells| match is_all || cells.is_empty() {
            true => cells.clone(),
            false => rows.iter().map(|&row| cells.get(row)).collect(),
        };
        let mut frame =
            Frame { node, columns: staged.columns.iter().map(pick).collect(), ..Frame::default() };
        if own.matching == Matching::Position {
            frame.positions = rows.iter().map(|&row| staged.position(row) as i32).collect();
        }
        self.tally.table(own.table.name.to_string());
        self.look_up(connection, &mut frame).await?;
        frame.rows = rows;
        self.levels.push(Level::new(frame, records));
        Ok(())
    }

    /// For each linking column of `node`, its value under each of these rows of the parent.
    pub fn link_cells(&self, node: usize, parent: usize, parents: &[usize]) -> Vec<(usize, Cells)> {
        let own =
            links(self.writer.plan, parent).into_iter().enumerate().filter(|(_, link)| link.child == node);
        own.map(|(output, link)| {
            (link.column, parents.iter().map(|&p| self.levels[parent].output(p, output)).collect())
        })
        .collect()
    }

    fn note_found(&mut self, node: usize, found: Found) -> Vec<usize> {
        self.levels[node].note(&found.rows, Outcome::Unchanged, found.outputs);
        self.levels[node].places = found.places;
        found.changed
    }

    /// A record counts as updated if any of its rows changed.
    pub fn touch(&mut self, node: usize, rows: &[usize]) {
        for &row in rows {
            let record = self.levels[node].records[row];
            if self.levels[0].outcomes[record] == Outcome::Unchanged {
                self.levels[0].outcomes[record] = Outcome::Updated;
            }
        }
    }

    async fn insert(
        &mut self,
        connection: &mut PgConnection,
        node: usize,
        picks: Vec<usize>,
    ) -> Result<(), Stop> {
        if picks.is_empty() {
            return Ok(());
        }
        self.writes.push(Write { level: node, picks: picks.clone(), is_update: false });
        let inserted = insert(connection, self.writer, &self.levels[node].frame, &picks).await?;
        let name = &self.writer.plan.nodes[node].table.name;
        let some_dropped = (1..picks.len()).contains(&inserted.count);
        // Nothing says which, so outputs cannot be matched to rows until the block is smaller.
        let needs_outputs = self.writer.plan.nodes.len() > 1 || !self.writer.plan.returning.is_empty();
        if some_dropped && (needs_outputs || !inserted.outside.is_empty()) {
            return Err(Stop::Unfit(
                Code::Trigger,
                format!("A trigger on {name} dropped some of the record's rows"),
            ));
        }
        if !inserted.outside.is_empty() {
            return Err(self.reject_outside(node, inserted.outside.iter().map(|&n| picks[n])));
        }
        let landed = &picks[..inserted.count.min(picks.len())];
        self.tally.table(name.to_string()).inserted += landed.len() as u64;
        self.levels[node].note(landed, Outcome::Inserted, inserted.outputs);
        self.touch(node, landed);
        Ok(())
    }

    async fn update(
        &mut self,
        connection: &mut PgConnection,
        node: usize,
        picks: Vec<usize>,
    ) -> Result<(), Stop> {
        if picks.is_empty() {
            return Ok(());
        }
        self.writes.push(Write { level: node, picks: picks.clone(), is_update: true });
        let level = &self.levels[node];
        let updated =
            update(connection, self.writer, &level.frame, &picks, &level.places, self.careful).await?;
        // With the rows locked, only a trigger can have held one back, and that row is then unchanged.
        if updated.rows.len() < picks.len() && !self.careful {
            return Err(Stop::Raced);
        }
        self.tally.table(self.writer.plan.nodes[node].table.name.to_string()).updated +=
            updated.rows.len() as u64;
        self.levels[node].note(&updated.rows, Outcome::Updated, updated.outputs);
        self.touch(node, &updated.rows);
        Ok(())
    }
}

/// `all` without `some`. Both rise.
fn without(all: &[usize], some: &[usize]) -> Vec<usize> {
    let mut some = some.iter().peekable();
    all.iter().copied().filter(|row| some.next_if_eq(&row).is_none()).collect()
}
