//! From the names in a file to ids.

use std::borrow::Cow;

use model::cells::Cell;
use model::target::Missing;
use sqlx::PgConnection;

use super::stop::Stop;
use super::unknown::Unknown;
use crate::lookup::{Lookups, Meaning, Trouble, Use};
use crate::write::changes::ChangeSet;
use crate::write::frame::Frame;
use crate::write::meanings;
use crate::write::rules::Change;

/// Replaces the frame's names with ids, creating rows for those that should have one. Returns those that should only
/// if they turn out to be written.
pub async fn look_up<'a>(
    connection: &mut PgConnection,
    set: &mut ChangeSet<'_>,
    lookups: &'a Lookups,
    frame: &mut Frame<'_>,
) -> Result<Vec<Unknown<'a>>, Stop> {
    let (plan, mut undecided) = (set.writer.plan, Vec::new());
    for (column, names) in lookups.of(frame.node) {
        let cells = std::mem::take(&mut frame.columns[column]).into_owned();
        let ids = names.ids(&cells);
        let rows: Vec<_> = (0..cells.len())
            .filter(|&r| cells.get(r).value().is_some() && ids.get(r) == Cell::Null)
            .collect();
        let counts = set.tally.lookups.entry(names.lookup(plan).name.clone()).or_default();
        counts.matched += ids.iter().filter_map(Cell::value).count() as u64;
        counts.missing += rows.len() as u64;
        frame.columns[column] = Cow::Owned(ids);
        if names.missing == Missing::Create && !rows.is_empty() {
            let unknown = Unknown { names, cells, rows };
            match unknown.depends_on_stored(frame.node()) {
                true => undecided.push(unknown),
                false => {
                    unknown.create(connection, frame, &unknown.rows, (&mut set.tally, &mut set.page)).await?
                }
            }
        }
    }
    Ok(undecided)
}

/// Gives a table's new rows the ids that were drawn for them. A row that turned out to be stored keeps its own.
pub fn give_drawn_ids(set: &mut ChangeSet<'_>, lookups: &Lookups, node: usize) {
    let table = &mut set.tables[node];
    for (&(_, column), drawn) in lookups.drawn.iter().filter(|(site, _)| site.0 == node) {
        let id = |(at, &row): (usize, &usize)| match table.frame.columns[column].get(at) {
            Cell::Absent if table.changes[at] == Change::Insert => drawn.get(row),
            own => own,
        };
        table.frame.columns[column] = Cow::Owned(table.frame.rows.iter().enumerate().map(id).collect());
    }
}

/// Whether a stored row is updated to name a row that this attempt may yet have to insert.
pub fn is_update_ahead(set: &ChangeSet<'_>, lookups: &Lookups, node: usize) -> bool {
    let table = &set.tables[node];
    lookups.of(node).filter(|(_, names)| !names.outlooks.is_empty()).any(|(column, names)| {
        let name = |row: usize| set.batch.nodes[node].columns[column].get(table.frame.rows[row]).value();
        table
            .rows(&[Change::Update])
            .into_iter()
            .filter_map(name)
            .any(|name| names.outlooks.contains_key(name))
    })
}

/// Checks that the names which the write itself could change lead to the ids that were stored for them. Foresight is
/// thus only a guess: no trigger, view or other writer can turn it into a wrong row.
pub async fn confirm(
    connection: &mut PgConnection,
    set: &ChangeSet<'_>,
    lookups: &Lookups,
) -> Result<(), Stop> {
    let has_written =
        !set.writes.is_empty() || set.tables.iter().any(|table| !table.deletes.parents.is_empty());
    if !has_written && lookups.needs.is_empty() {
        return Ok(());
    }
    let mut unconfirmed = Vec::new();
    for names in lookups.all.iter().filter(|names| names.needs_confirming) {
        let (site, (node, column)) = (names.site, names.site);
        let (table, cells) = (&set.tables[node], &set.batch.nodes[node].columns[column]);
        let landed = table.rows(&[Change::Insert, Change::Update, Change::Keep]);
        let mut rows: Vec<_> = landed.into_iter().map(|row| table.frame.rows[row]).collect();
        rows.retain(|&row| cells.get(row).value().is_some_and(|name| names.expects_a_row(name)));
        let now = meanings::of_column(connection, set.writer, set.batch, site, &rows).await?;
        for (at, name) in Use::all(set.writer.plan, set.batch, site, &rows) {
            match now.meaning(name) {
                Meaning::Id(id) if names.id(name) == Some(id) => {}
                Meaning::Ambiguous => unconfirmed.push((at, Trouble::Ambiguous)),
                _ => unconfirmed.push((at, Trouble::Unknown)),
            }
        }
    }
    if unconfirmed.is_empty() { Ok(()) } else { Err(Stop::Unconfirmed(unconfirmed)) }
}
