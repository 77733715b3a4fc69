//! Putting an attempt's inserts and updates on its page. Its deletes get there through `deletion`.
//!
//! A value comes from the frame wherever that is sure to be what the row holds. The statement reports the rest.

use std::borrow::Cow;

use model::catalog::Kind;
use model::cells::{Cell, Cells};
use model::journal::{Action, Page, Part, Record, Shape, Values};
use model::plan::{Fill, Lookup, Plan};
use sqlx::PgConnection;

use super::changes::Changes;
use super::frame::{Frame, Input};
use super::rules::{Rule, rule};
use super::statement::probe;
use super::statement::update::{Asked, Updated};
use crate::journal::{self, Gap, Side, changed, picked};
use crate::sql;

fn records_of(table: &Changes<'_>, rows: &[usize]) -> Vec<u32> {
    rows.iter().map(|&row| table.records[row] as u32).collect()
}

/// A column of new rows.
fn filled(column: usize, new: Cells, is_stamp: bool) -> Values {
    let incidental = if is_stamp { vec![true; new.len()] } else { Vec::new() };
    Values { column, new, incidental, ..Values::default() }
}

/// The columns whose values an insert of these rows must report.
pub fn asked_of_insert(shape: &Shape, frame: &Frame<'_>, picks: &[usize]) -> Vec<usize> {
    let (node, labels) = (frame.node(), shape.labels());
    let is_asked = |&column: &usize| {
        let mut cells = picks.iter().map(|&row| frame.columns[column].get(row) != Cell::Absent);
        match &node.fills[column] {
            Fill::Constant(_) | Fill::ImportId => {
                node.table.has_before_trigger || frame.constant(column).is_none()
            }
            // Only a row that is read back is tested against the policies for reading.
            _ if labels.contains(&column) && node.table.has_rules_or_policies => true,
            _ if labels.contains(&column) => node.table.has_before_trigger || !cells.all(|is_given| is_given),
            _ => node.table.has_before_trigger && cells.any(|is_given| is_given),
        }
    };
    shape.row().into_iter().filter(is_asked).collect()
}

/// `reported` has the columns that were asked for.
pub fn inserted(page: &mut Page, table: &Changes<'_>, rows: &[usize], mut reported: Vec<(usize, Cells)>) {
    let (frame, shape) = (&table.frame, &page.shapes[table.frame.node]);
    let labels = shape.labels();
    let values = |column: usize| {
        let (fill, given) = (&frame.node().fills[column], &frame.columns[column]);
        let reported =
            reported.iter_mut().find(|(own, _)| *own == column).map(|(_, cells)| std::mem::take(cells));
        let new = match (reported, frame.constant(column)) {
            (Some(cells), _) if labels.contains(&column) || *fill == Fill::ImportId => cells,
            (Some(cells), _) => {
                let own =
                    |(at, &row)| if given.get(row) == Cell::Absent { Cell::Absent } else { cells.get(at) };
                rows.iter().enumerate().map(own).collect()
            }
            (None, Some(constant)) => rows.iter().map(|_| Cell::Value(&constant)).collect(),
            (None, None) if given.is_empty() => return None,
            (None, None) => picked(given, rows),
        };
        Some(filled(column, new, matches!(fill, Fill::Now(_))))
    };
    let columns = shape.row().into_iter().filter_map(values).collect();
    page.push([Part {
        shape: frame.node,
        action: Action::Insert,
        records: records_of(table, rows),
        columns,
    }]);
}

/// The columns that an update of the frame's rows may change, and the labels.
pub fn updated_columns(shape: &Shape, frame: &Frame<'_>) -> Vec<usize> {
    let (node, labels) = (frame.node(), shape.labels());
    let is_assigned = |column| match rule(node, column) {
        Rule::Stamp => true,
        Rule::Leave => false,
        Rule::Overwrite | Rule::FillNull => !frame.columns[column].is_empty(),
    };
    let is_kept =
        |&column: &usize| node.table.has_before_trigger || labels.contains(&column) || is_assigned(column);
    shape.row().into_iter().filter(is_kept).collect()
}

/// What an update must report.
pub fn asked_of_update(shape: &Shape, table: &Changes<'_>) -> Asked {
    let (node, columns) = (table.frame.node(), updated_columns(shape, &table.frame));
    let is_unforeseen = |&column: &usize| {
        let own = &node.table.columns[column];
        let kind = &own.value_type.kind;
        let is_respelt = kind.is_read_by_server() || matches!(kind, Kind::Text { padded: true, .. });
        node.table.has_before_trigger
            || match rule(node, column) {
                Rule::Leave => own.generated,
                Rule::FillNull => true,
                Rule::Overwrite | Rule::Stamp => is_respelt,
            }
    };
    let is_unread = |column: &usize| table.stored.iter().all(|(own, _)| own != column);
    Asked {
        before: columns.iter().copied().filter(is_unread).collect(),
        after: columns.iter().copied().filter(is_unforeseen).collect(),
    }
}

pub fn updated(page: &mut Page, table: &Changes<'_>, updated: &Updated) -> Result<(), Gap> {
    fn find(columns: &[(usize, Cells)], column: usize) -> Option<&Cells> {
        columns.iter().find(|(own, _)| *own == column).map(|(_, cells)| cells)
    }
    let (frame, rows) = (&table.frame, &updated.rows);
    let (node, shape) = (frame.node(), &page.shapes[frame.node]);
    let (labels, in_turn, mut columns) = (shape.labels(), Vec::from_iter(0..rows.len()), Vec::new());
    for column in updated_columns(shape, frame) {
        let own = &node.table.columns[column];
        let given =
            if rule(node, column) == Rule::Leave { Cow::default() } else { frame.all_for_update(column) };
        let reported = |columns| find(columns, column).map(|cells| Side(cells, &in_turn));
        let Some(before) =
            reported(&updated.before).or(find(&table.stored, column).map(|cells| Side(cells, rows)))
        else {
            continue;
        };
        let after = reported(&updated.after).unwrap_or(Side(&given, rows));
        let mut values = changed(column, &own.value_type.kind, labels.contains(&column), before, after);
        if let Some(journaling) = &frame.writer.plan.journal {
            journal::ensure_none_cleared(&journaling.followed[frame.node], &node.table, &values)?;
        }
        let is_stamp = matches!(node.fills[column], Fill::Now(_));
        if is_stamp || node.table.has_before_trigger || own.generated {
            let was_left = |at: usize| [Cell::Absent, before.get(at)].contains(&given.get(rows[at]));
            values = values.incidental_where(|at| is_stamp || was_left(at));
        }
        columns.extend((!values.new.is_empty()).then_some(values));
    }
    page.push([Part {
        shape: frame.node,
        action: Action::Update,
        records: records_of(table, rows),
        columns,
    }]);
    Ok(())
}

/// For roots that were left as they are, and locked, while their children were written.
pub async fn kept(
    connection: &mut PgConnection,
    page: &mut Page,
    root: &Changes<'_>,
    picks: &[usize],
) -> sqlx::Result<()> {
    if picks.is_empty() {
        return Ok(());
    }
    let (shape, frame) = (&page.shapes[0], &root.frame);
    let labels = shape.labels();
    let selected =
        labels.iter().map(|&c| format!("{} AS label{c}", journal::journaled(&shape.table.columns[c])));
    let aggregated = labels.iter().map(|c| format!("array_agg(s.label{c})"));
    let lists = (format!("SELECT {}", sql::join(selected, ", ", "")), sql::join(aggregated, ", ", ""));
    let result = probe::search(connection, frame, Input::new(frame, picks), (&lists.0, &lists.1), "").await?;
    let rows: Vec<_> = sql::numbers(&result, 0)?.into_iter().map(|n| picks[n]).collect();
    let values = |(at, column)| Ok(Values { column, new: sql::cells(&result, at)?, ..Values::default() });
    let columns = (1..).zip(labels).map(values).collect::<sqlx::Result<_>>()?;
    page.push([Part { shape: 0, action: Action::Keep, records: records_of(root, &rows), columns }]);
    Ok(())
}

/// The shape of the table in which a lookup creates rows.
pub fn created_shape(plan: &Plan, lookup: &Lookup) -> Result<Shape, Gap> {
    let (name, mut created) = (&lookup.source.table, plan.journal.iter().flat_map(|own| &own.created));
    match created.find(|(_, table)| table.name == *name) {
        Some((Some(obstacle), _)) => Err(Gap::Because(obstacle.clone())),
        found => found
            .and_then(|(_, table)| Shape::of_table(table))
            .ok_or_else(|| Gap::Because(journal::keyless(name))),
    }
}

/// The columns of a created row that are journaled: its identity, and those that the lookup fills.
pub fn created_columns(shape: &Shape, lookup: &Lookup) -> Vec<usize> {
    let given = lookup.create.iter().map(|constant| constant.column.as_str());
    let given = given.chain(lookup.stamps.iter().map(|stamp| stamp.column.as_str()));
    let names = lookup.parts().into_iter().map(|(name, _)| name).chain(lookup.tested_columns()).chain(given);
    let mut columns: Vec<_> =
        names.filter_map(|name| shape.table.position(name)).chain(shape.labels()).collect();
    columns.sort_unstable();
    columns.dedup();
    columns
}

pub fn created(
    page: &mut Page,
    shape: &Shape,
    lookup: &Lookup,
    columns: impl Iterator<Item = (usize, Cells)>,
) {
    let is_stamp =
        |column| lookup.stamps.iter().any(|stamp| shape.table.position(&stamp.column) == Some(column));
    let values = |(column, new)| filled(column, new, is_stamp(column));
    let columns: Vec<_> = columns.map(values).collect();
    let first = page.records.len();
    page.records.resize(first + columns.first().map_or(0, |values| values.new.len()), Record::Name);
    let (shape, records) = (page.place_of(shape), (first as u32..page.records.len() as u32).collect());
    page.push([Part { shape, action: Action::Insert, records, columns }]);
}
