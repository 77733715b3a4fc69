//! One try at writing some records, all or none. For each table of the tree, parents first, it finds the stored rows,
//! decides what happens to each, and writes that.

mod absent;
mod apply;
mod find;
mod handovers;
mod names;
mod stamps;
mod stop;
mod trial;
mod unknown;

use std::borrow::Cow;
use std::time::Instant;

use model::batch::Standing;
use model::cells::Cells;
use model::journal::Record;
use model::plan::Matching;
use sqlx::PgConnection;

pub use self::stop::Stop;
use super::changes::{ChangeSet, Changes};
use super::frame::Frame;
use super::journaling;
use super::rules::{self, Change, Verdict};
use super::statement::found::Found;
use super::statement::row_by_row::Caught;
use crate::journal;
use crate::lookup::Lookups;

/// Fills an empty change set as it goes, so that it also tells how far a refused attempt came.
pub async fn run(
    connection: &mut PgConnection,
    set: &mut ChangeSet<'_>,
    lookups: &Lookups,
    records: &[usize],
) -> Result<(), Stop> {
    if let Some(page) = &mut set.page {
        page.records.extend(records.iter().map(|&record| Record::of(&set.batch.records[record])));
    }
    for (node, own) in set.writer.plan.nodes.iter().enumerate() {
        let started = Instant::now();
        decide_table(connection, set, lookups, records, node).await?;
        let old = handovers::read(connection, set, node).await?;
        apply::apply(connection, set, lookups, node).await?;
        handovers::keep_apart(connection, set, node, &old).await?;
        set.tally.spend(format!("write {}", own.table.name), started.elapsed());
    }
    names::confirm(connection, set, lookups).await?;
    complete_page(connection, set).await
}

/// In place of [`run`]: writes the root's rows one by one, keeps none, and gives the errors that they met.
///
/// None if that is of no use for this table.
pub async fn trial(
    connection: &mut PgConnection,
    set: &mut ChangeSet<'_>,
    lookups: &Lookups,
    records: &[usize],
) -> Result<Option<Vec<Caught>>, Stop> {
    decide_table(connection, set, lookups, records, 0).await?;
    trial::run(connection, set).await
}

/// Adds a node's changes to the set.
async fn decide_table(
    connection: &mut PgConnection,
    set: &mut ChangeSet<'_>,
    lookups: &Lookups,
    records: &[usize],
    node: usize,
) -> Result<(), Stop> {
    let parent = set.writer.plan.nodes[node].parent;
    let mut table = match parent {
        None => Changes::new(frame(set, node, records.to_vec()), (0..records.len()).collect(), Vec::new()),
        Some(parent) => children(set, node, parent),
    };
    let mut unknown = names::look_up(connection, set, lookups, &mut table.frame).await?;
    set.tables.push(table);
    loop {
        match parent {
            None => decide_root(connection, set).await?,
            Some(parent) => decide_children(connection, set, node, parent).await?,
        }
        if !unknown::create_written(connection, set, node, &mut unknown).await? {
            break;
        }
    }
    names::give_drawn_ids(set, lookups, node);
    Ok(())
}

async fn complete_page(connection: &mut PgConnection, set: &mut ChangeSet<'_>) -> Result<(), Stop> {
    let (mut kept, records) = (set.tables[0].rows(&[Change::Keep]), set.by_record());
    let Some(page) = &mut set.page else { return Ok(()) };
    kept.retain(|&row| records[row] == Change::Update);
    journaling::kept(connection, page, &set.tables[0], &kept).await?;
    Ok(journal::ensure_identified(page)?)
}

/// These rows of the batch.
fn frame<'a>(set: &ChangeSet<'a>, node: usize, rows: Vec<usize>) -> Frame<'a> {
    let staged = &set.batch.nodes[node];
    let is_all = rows.iter().copied().eq(0..set.batch.row_count(node));
    let pick = |cells: &'a Cells| match is_all || cells.is_empty() {
        true => Cow::Borrowed(cells),
        false => Cow::Owned(rows.iter().map(|&row| cells.get(row)).collect()),
    };
    let positions = match set.writer.plan.nodes[node].matching {
        Matching::Position => rows.iter().map(|&row| staged.position(row) as i32).collect(),
        _ => Vec::new(),
    };
    Frame { writer: set.writer, node, columns: staged.columns.iter().map(pick).collect(), positions, rows }
}

/// The children of the rows that landed, linked to them.
fn children<'a>(set: &ChangeSet<'a>, node: usize, parent: usize) -> Changes<'a> {
    let (staged, above) = (&set.batch.nodes[node], &set.tables[parent]);
    let landed = above.rows(&[Change::Insert, Change::Update, Change::Keep]).into_iter();
    let (parents, rows): (Vec<_>, Vec<_>) =
        landed.flat_map(|p| staged.under(above.frame.rows[p]).map(move |row| (p, row))).unzip();
    let mut frame = frame(set, node, rows);
    set.link(&mut frame, parent, &parents);
    Changes::new(frame, parents.iter().map(|&p| above.records[p]).collect(), parents)
}

async fn decide_root(connection: &mut PgConnection, set: &mut ChangeSet<'_>) -> Result<(), Stop> {
    // If a row has come since the prescan, the insert is refused, and the next attempt looks for it.
    let (root, records) = (&set.tables[0], &set.batch.records);
    let may_be_stored =
        |&row: &usize| !set.trusts_prescan || records[root.frame.rows[row]].standing != Standing::New;
    let asked: Vec<_> = root.records.iter().copied().filter(may_be_stored).collect();
    let found = find::find(connection, set, 0, &asked).await?;
    decide(set, 0, found);
    let (root, skipped) = (&set.tables[0], set.tables[0].rows(&[Change::Skip]));
    if !skipped.is_empty() && !set.tally.lookups.is_empty() {
        return Err(Stop::Skipped(skipped.into_iter().map(|row| root.frame.rows[row]).collect()));
    }
    Ok(())
}

async fn decide_children(
    connection: &mut PgConnection,
    set: &mut ChangeSet<'_>,
    node: usize,
    parent: usize,
) -> Result<(), Stop> {
    let (nodes, parents) = (&set.writer.plan.nodes, &set.tables[node].parents);
    // A row that has only just been inserted has no stored children, if a foreign key says so.
    let trusted = !set.careful
        && nodes[node].table.foreign_keys.iter().any(|k| k.references == nodes[parent].table.name);
    let may_be_stored =
        |&row: &usize| !(trusted && set.tables[parent].changes[parents[row]] == Change::Insert);
    let asked: Vec<_> = (0..parents.len()).filter(may_be_stored).collect();
    loop {
        let siblings = absent::siblings(connection, set, node, parent).await?;
        let found = find::find(connection, set, node, &asked).await?;
        set.tables[node].deletes = absent::not_found(siblings, &found);
        decide(set, node, found);
        let table = &set.tables[node];
        let written = table.rows(&[Change::Insert, Change::Update]).into_iter().map(|row| table.parents[row]);
        let written_under = written.chain(table.deletes.parents.iter().copied()).collect();
        // An application that locks a parent to rewrite its children may have done so since they were read.
        if !find::hold(connection, set, parent, written_under).await? {
            return Ok(());
        }
    }
}

fn decide(set: &mut ChangeSet<'_>, node: usize, found: Found) {
    let (own, mode, table) = (&set.writer.plan.nodes[node], set.writer.options.mode(), &mut set.tables[node]);
    table.changes = vec![rules::decide(own, mode, None); table.records.len()];
    for (&row, &verdict) in found.rows.iter().zip(&found.verdicts) {
        table.changes[row] = rules::decide(own, mode, Some(verdict));
    }
    table.revived = found.rows_with(|verdict| verdict == Verdict::Marked);
    table.report(&found.rows, found.outputs);
    (table.places, table.stored) = (found.places, found.stored);
}
