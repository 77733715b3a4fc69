//! The change set: what one attempt does to each row of each table.
//!
//! Rows are written from it, and children, counts and results follow from it. Where a trigger holds a row back, the
//! write corrects it.

use std::borrow::Cow;

use model::batch::Batch;
use model::cells::{Cell, Cells};
use model::journal::Page;
use model::result::RecordResult;
use model::tally::Tally;

use super::frame::{Frame, links};
use super::rules::Change;
use super::statement::places::Places;
use super::writer::Writer;

pub struct ChangeSet<'a> {
    pub writer: Writer<'a>,
    pub batch: &'a Batch,
    /// Rows are locked as they are found, and nothing is assumed: slower, but it cannot lose a race.
    pub careful: bool,
    /// It does not look for the rows of records that a prescan found new.
    pub trusts_prescan: bool,
    /// One for each node of the plan that the attempt has come to.
    pub tables: Vec<Changes<'a>>,
    /// The statements that were tried, so that a refusal can be traced to its rows.
    pub writes: Vec<Write>,
    /// What the rows' changes do not tell: names looked up, rows deleted and time spent.
    pub tally: Tally,
    /// What it has written so far, if it keeps a journal. The first records are the rows of the root's frame.
    pub page: Option<Page>,
}

pub struct Write {
    pub node: usize,
    pub picks: Vec<usize>,
    pub is_update: bool,
}

/// One table's part of a change set. Its lists go by the frame's rows.
pub struct Changes<'a> {
    pub frame: Frame<'a>,
    /// Each row's record, as a row of the root's frame.
    pub records: Vec<usize>,
    /// For a child, each row's parent, as a row of the frame above.
    pub parents: Vec<usize>,
    pub changes: Vec<Change>,
    /// The rows whose update clears a `soft_delete` mark, in rising order.
    pub revived: Vec<usize>,
    /// Where the stored rows were found.
    pub places: Places,
    /// Some columns of those that may differ, if they have been read ahead of the update.
    pub stored: Vec<(usize, Cells)>,
    pub deletes: Deletes,
    /// Whether this attempt has written or locked the row.
    pub is_held: Vec<bool>,
    /// What the statements reported, and for each row which report has it and where.
    reports: Vec<Vec<Cells>>,
    reported: Vec<(usize, usize)>,
}

/// Stored children that the file does not have.
#[derive(Default)]
pub struct Deletes {
    /// For each, its parent, as a row of the frame above.
    pub parents: Vec<usize>,
    pub places: Places,
}

impl<'a> Changes<'a> {
    pub fn new(frame: Frame<'a>, records: Vec<usize>, parents: Vec<usize>) -> Self {
        let (is_held, reported) = (vec![false; records.len()], vec![(0, 0); records.len()]);
        let (changes, revived, places, stored, deletes, reports) = Default::default();
        Self {
            frame,
            records,
            parents,
            changes,
            revived,
            places,
            stored,
            deletes,
            is_held,
            reports,
            reported,
        }
    }

    /// The rows whose change is one of these.
    pub fn rows(&self, changes: &[Change]) -> Vec<usize> {
        (0..self.changes.len()).filter(|&row| changes.contains(&self.changes[row])).collect()
    }

    /// Keeps what a statement reported of these rows.
    pub fn report(&mut self, rows: &[usize], outputs: Vec<Cells>) {
        for (at, &row) in rows.iter().enumerate() {
            self.reported[row] = (self.reports.len(), at);
        }
        self.reports.push(outputs);
    }

    fn output(&self, row: usize, output: usize) -> Cell<'_> {
        let (report, at) = self.reported[row];
        self.reports[report][output].get(at)
    }
}

impl<'a> ChangeSet<'a> {
    pub fn new(writer: Writer<'a>, batch: &'a Batch, careful: bool, page: Option<Page>) -> Self {
        let (tables, writes, tally) = Default::default();
        Self { writer, batch, careful, trusts_prescan: false, tables, writes, tally, page }
    }

    /// Fills a child's linking columns, for rows under these rows of its parent.
    pub fn link(&self, frame: &mut Frame<'_>, parent: usize, parents: &[usize]) {
        let links = links(self.writer.plan, parent).into_iter().enumerate();
        for (output, link) in links.filter(|(_, link)| link.child == frame.node) {
            frame.columns[link.column] =
                Cow::Owned(parents.iter().map(|&row| self.tables[parent].output(row, output)).collect());
        }
    }

    /// Each record's change: its root's, or an update if only its children change.
    pub fn by_record(&self) -> Vec<Change> {
        let mut changes = self.tables[0].changes.clone();
        for (table, node) in self.tables.iter().zip(&self.writer.plan.nodes) {
            let Some(parent) = node.parent else { continue };
            let written =
                table.rows(&[Change::Insert, Change::Update]).into_iter().map(|row| table.records[row]);
            for record in
                written.chain(table.deletes.parents.iter().map(|&row| self.tables[parent].records[row]))
            {
                if changes[record] == Change::Keep {
                    changes[record] = Change::Update;
                }
            }
        }
        changes
    }

    /// The counts, once all of it has been written.
    pub fn into_tally(self) -> Tally {
        let count =
            |changes: &[Change], change| changes.iter().filter(|&&other| other == change).count() as u64;
        let (records, mut tally) = (self.by_record(), self.tally);
        tally.counts.inserted = count(&records, Change::Insert);
        tally.counts.updated = count(&records, Change::Update);
        tally.counts.unchanged = count(&records, Change::Keep);
        tally.counts.skipped = count(&records, Change::Skip);
        for (table, node) in self.tables.iter().zip(&self.writer.plan.nodes) {
            let rows = tally.table(node.table.name.to_string());
            rows.inserted += count(&table.changes, Change::Insert);
            rows.updated += count(&table.changes, Change::Update);
        }
        tally
    }

    /// What there is to report for `returning`, once all of it has been written.
    pub fn results(&self) -> Vec<RecordResult> {
        if self.writer.plan.returning.is_empty() {
            return Vec::new();
        }
        let (root, output) = (&self.tables[0], links(self.writer.plan, 0).len());
        let result = |(row, change): (usize, Change)| {
            let outcome = match change {
                Change::Insert => "inserted",
                Change::Update => "updated",
                Change::Keep => "unchanged",
                Change::Skip => return None,
            };
            let values = String::from_utf8_lossy(root.output(row, output).value()?);
            Some(RecordResult {
                index: self.batch.records[root.frame.rows[row]].index,
                outcome: outcome.to_owned(),
                // A json column keeps the line breaks between its tokens.
                values: values.replace(['\n', '\r'], " "),
            })
        };
        self.by_record().into_iter().enumerate().filter_map(result).collect()
    }
}
