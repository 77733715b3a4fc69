//! One try at writing some records whole: each table of the tree in turn, parents first.

use std::collections::HashSet;
use std::time::Instant;

use model::batch::Batch;
use model::cells::{Cell, Cells};
use model::key::Matching;
use model::options::Mode;
use model::reject::Code;
use model::tally::Tally;
use model::target::{Absent, Missing};
use sqlx::PgConnection;

use super::Writer;
use super::delete::delete;
use super::frame::{Frame, Input, Places, links};
use super::insert::insert;
use super::lookup::Lookups;
use super::probe::{Found, probe, scope, table};
use super::update::update;
use crate::sql::{self, Statement, Wire, all_of};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    Inserted,
    Updated,
    Unchanged,
    Skipped,
}

/// Why an attempt must be rolled back.
#[derive(Debug)]
pub enum Stop {
    Database(sqlx::Error),
    /// A row changed between being found and being written.
    Raced,
    /// Some record cannot land, for a reason that the database did not raise.
    Unfit(Code, String),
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

/// One table's part in an attempt.
#[derive(Default)]
pub struct Level {
    pub frame: Frame,
    pub places: Places,
    /// For each row, its record's place in the attempt.
    records: Vec<usize>,
    outcomes: Vec<Outcome>,
    /// What the statements reported, and for each row which report has it and where.
    reports: Vec<Vec<Cells>>,
    reported: Vec<(usize, usize)>,
}

impl Level {
    fn note(&mut self, rows: &[usize], outcome: Outcome, outputs: Vec<Cells>) {
        for (at, &row) in rows.iter().enumerate() {
            self.outcomes[row] = outcome;
            self.reported[row] = (self.reports.len(), at);
        }
        self.reports.push(outputs);
    }

    fn output(&self, row: usize, output: usize) -> Cell<'_> {
        let (report, at) = self.reported[row];
        self.reports[report][output].get(at)
    }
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
        let mut found =
            probe(connection, self.writer, &self.levels[0].frame, &everyone, self.careful).await?;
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
        let found = probe(connection, self.writer, &self.levels[node].frame, &asked, self.careful).await?;
        let new = without(&everyone, &found.rows);
        let changed = self.note_found(node, found);
        if plan.nodes[node].absent == Absent::Delete {
            self.delete_absent(connection, node, parent).await?;
        }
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
        let pick = |cells: &Cells| {
            if cells.is_empty() { Cells::default() } else { rows.iter().map(|&row| cells.get(row)).collect() }
        };
        let mut frame =
            Frame { node, columns: staged.columns.iter().map(pick).collect(), ..Frame::default() };
        if own.matching == Matching::Position {
            frame.positions = rows.iter().map(|&row| staged.position(row) as i32).collect();
        }
        self.tally.table(own.table.name.to_string());
        self.look_up(connection, &mut frame).await?;
        let (outcomes, reported) = (vec![Outcome::Skipped; rows.len()], vec![(0, 0); rows.len()]);
        frame.rows = rows;
        self.levels.push(Level { frame, records, outcomes, reported, ..Level::default() });
        Ok(())
    }

    /// Replaces the frame's names with ids, creating rows for those that should have one.
    async fn look_up(&mut self, connection: &mut PgConnection, frame: &mut Frame) -> Result<(), Stop> {
        let plan = self.writer.plan;
        for (column, names) in self.lookups.of(frame.node) {
            let (lookup, cells) = (names.lookup(plan), &frame.columns[column]);
            let mut ids = names.ids(cells);
            let unknown: Vec<_> = (0..cells.len())
                .filter(|&r| cells.get(r).value().is_some() && ids.get(r) == Cell::Null)
                .collect();
            let (mut created, mut missing) = (0, unknown.len());
            if lookup.missing == Missing::Create && missing > 0 {
                let fresh;
                (fresh, created) = names.create(connection, plan, cells, &unknown).await?;
                let fresh = fresh.ids(cells);
                if unknown.iter().any(|&row| fresh.get(row) == Cell::Null) {
                    let message = format!(
                        "A name does not lead to exactly one row of {}, even after creating one",
                        lookup.source.table
                    );
                    return Err(Stop::Unfit(Code::UnknownName, message));
                }
                ids = ids
                    .iter()
                    .zip(fresh.iter())
                    .map(|(known, fresh)| if known == Cell::Null { fresh } else { known })
                    .collect();
                missing = 0;
            }
            let counts = self.tally.lookups.entry(lookup.name.clone()).or_default();
            counts.matched += (cells.iter().filter_map(Cell::value).count() - created - missing) as u64;
            counts.created += created as u64;
            counts.missing += missing as u64;
            frame.columns[column] = ids;
        }
        Ok(())
    }

    /// For each linking column of `node`, its value under each of these rows of the parent.
    fn link_cells(&self, node: usize, parent: usize, parents: &[usize]) -> Vec<(usize, Cells)> {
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
    fn touch(&mut self, node: usize, rows: &[usize]) {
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
        if some_dropped && self.writer.plan.nodes.len() > 1 {
            return Err(Stop::Unfit(
                Code::Trigger,
                format!("A trigger on {name} dropped some of the record's rows"),
            ));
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
            update(connection, self.writer, &level.frame, &picks, (!self.careful).then_some(&level.places))
                .await?;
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

    /// Deletes the stored children that their parent's array lacks.
    async fn delete_absent(
        &mut self,
        connection: &mut PgConnection,
        node: usize,
        parent: usize,
    ) -> Result<(), Stop> {
        let (plan, above) = (self.writer.plan, &self.levels[parent]);
        let was_stored = |&p: &usize| matches!(above.outcomes[p], Outcome::Unchanged | Outcome::Updated);
        let is_given = |&p: &usize| self.batch.nodes[node].is_given(above.frame.rows[p]);
        let parents: Vec<_> = (0..above.outcomes.len()).filter(was_stored).filter(is_given).collect();
        if parents.is_empty() {
            return Ok(());
        }
        let mut frame =
            Frame { node, columns: vec![Cells::default(); plan.nodes[node].fills.len()], ..Frame::default() };
        for (column, cells) in self.link_cells(node, parent, &parents) {
            frame.columns[column] = cells;
        }
        let everyone: Vec<_> = (0..parents.len()).collect();
        let mut input = Input::new(self.writer, &frame, &everyone);
        let (siblings, lock) =
            (all_of(scope(&mut input)), if self.careful { "FOR NO KEY UPDATE" } else { "" });
        let sql = format!(
            "SELECT array_agg(i.n), array_agg(s.ctid), array_agg(s.tableoid) FROM {}
             CROSS JOIN LATERAL (SELECT t.ctid, t.tableoid FROM {} t WHERE {siblings} OFFSET 0 {lock}) s",
            input.relation(),
            table(input.node)
        );
        let result = input.statement.fetch(connection, sql).await?;
        let (owners, tids, partitions) =
            (sql::numbers(&result, 0)?, sql::cells(&result, 1)?, sql::cells(&result, 2)?);
        let places = &self.levels[node].places;
        let kept: HashSet<_> = places
            .tids
            .iter()
            .zip(places.partitions.iter())
            .filter(|(tid, _)| tid.value().is_some())
            .collect();
        let absent: Vec<_> =
            (0..tids.len()).filter(|&at| !kept.contains(&(tids.get(at), partitions.get(at)))).collect();
        // A kept row that has moved since the probe would look absent.
        if tids.len() - absent.len() < kept.len() && !self.careful {
            return Err(Stop::Raced);
        }
        if absent.is_empty() {
            return Ok(());
        }
        let at_those_places = |statement: &mut Statement| {
            let (tids, partitions) = (
                statement.array(Wire::TID, &tids, &absent),
                statement.array(Wire::OID, &partitions, &absent),
            );
            format!(
                "(t.ctid, t.tableoid) IN (SELECT unnest({tids}), unnest({partitions})) AND t.ctid = ANY ({tids})"
            )
        };
        if delete(connection, plan, node, &at_those_places, &mut self.tally).await? < absent.len()
            && !self.careful
        {
            return Err(Stop::Raced);
        }
        self.touch(parent, &absent.iter().map(|&at| parents[owners[at]]).collect::<Vec<_>>());
        Ok(())
    }
}

/// `all` without `some`. Both rise.
fn without(all: &[usize], some: &[usize]) -> Vec<usize> {
    let mut some = some.iter().peekable();
    all.iter().copied().filter(|row| some.next_if_eq(&row).is_none()).collect()
}
