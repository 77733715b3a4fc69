//! The ids that rows will have: the file's own, those of their stored rows, or new ones from the column's default.
//!
//! All cells here go by the batch's rows.

use std::borrow::Cow;
use std::collections::HashSet;

use model::batch::Batch;
use model::catalog::Column;
use model::cells::{Cell, Cells};
use model::plan::{Actor, Fill, Matching};
use model::target::Update;
use sqlx::PgConnection;

use crate::actor;
use crate::lookup::Lookups;
use crate::sql::{self, Statement, Wire};
use crate::write::frame::{Frame, Input, stored};
use crate::write::statement::probe;
use crate::write::writer::Writer;

/// A frame for each node, with the ids that are known so far. Only children of stored rows have their links.
pub async fn frames<'a>(
    connection: &mut PgConnection,
    writer: Writer<'a>,
    batch: &'a Batch,
    rows: &[Vec<usize>],
    lookups: &Lookups,
) -> sqlx::Result<Vec<Frame<'a>>> {
    let mut frames: Vec<Frame<'a>> = Vec::new();
    for (node, own) in writer.plan.nodes.iter().enumerate().take(rows.len()) {
        let (staged, mut frame) = (&batch.nodes[node], Frame::empty(writer, node));
        (frame.rows, frame.columns) =
            ((0..batch.row_count(node)).collect(), staged.columns.iter().map(Cow::Borrowed).collect());
        if own.matching == Matching::Position {
            frame.positions = frame.rows.iter().map(|&row| staged.position(row) as i32).collect();
        }
        for (column, names) in lookups.of(node) {
            frame.columns[column] = Cow::Owned(names.ids(&staged.columns[column]));
        }
        for (column, fill) in own.fills.iter().enumerate() {
            let (&Fill::Parent(theirs), Some(parent)) = (fill, own.parent) else { continue };
            let wire = Wire::of(&own.table.columns[column].value_type);
            let above = of_stored(connection, &frames[parent], &rows[parent], theirs, wire).await?;
            frame.columns[column] =
                Cow::Owned(staged.parents.iter().map(|&row| above.get(row as usize)).collect());
        }
        frames.push(frame);
    }
    Ok(frames)
}

/// A column of each pick's stored row. Absent for a new row.
async fn of_stored(
    connection: &mut PgConnection,
    frame: &Frame<'_>,
    picks: &[usize],
    column: usize,
    wire: Wire,
) -> sqlx::Result<Cells> {
    if picks.is_empty() || frame.node().matching == Matching::Append {
        return Ok(Cells::default());
    }
    let selected = format!("SELECT {}::{} AS id", stored(frame.node(), column), wire.name);
    let result =
        probe::search(connection, frame, Input::new(frame, picks), (&selected, "array_agg(s.id)"), "")
            .await?;
    Ok(placed(sql::numbers(&result, 0)?.into_iter().map(|n| picks[n]), &sql::cells(&result, 1)?))
}

/// What each pick's row will have in a column. Absent where its default decides.
pub async fn known(
    connection: &mut PgConnection,
    frame: &Frame<'_>,
    picks: &[usize],
    column: usize,
) -> sqlx::Result<Cells> {
    let node = frame.node();
    let described = &node.table.columns[column];
    let stored = of_stored(connection, frame, picks, column, Wire::of(&described.value_type)).await?;
    let is_kept = |row| {
        described.identity_always
            || node.fills[column].update() != Update::Always
            || frame.for_update(row, column) == Cell::Absent
    };
    let id = |&row: &usize| match (frame.columns[column].get(row), stored.get(row)) {
        (Cell::Absent, stored) => stored,
        (_, stored @ Cell::Value(_)) if is_kept(row) => stored,
        (given, _) => given,
    };
    Ok(frame.rows.iter().map(id).collect())
}

/// Who may evaluate a column's default.
#[derive(Clone, Copy, PartialEq)]
pub enum Drawer {
    Actor,
    /// An identity column asks no grant of whoever inserts, but `nextval` does.
    Login,
    Nobody,
}

impl Drawer {
    pub async fn of(connection: &mut PgConnection, column: &Column, fill: &Fill) -> sqlx::Result<Self> {
        if column.default.is_none() || !(fill.is_staged() || *fill == Fill::Closed) {
            return Ok(Self::Nobody);
        }
        let Some(sequence) = &column.sequence else { return Ok(Self::Actor) };
        let query = sqlx::query_as(
            "select has_sequence_privilege($1, 'USAGE, UPDATE'), has_sequence_privilege(session_user, $1, 'USAGE, UPDATE')",
        );
        Ok(match query.bind(sequence).fetch_one(connection).await? {
            (true, _) => Self::Actor,
            (false, true) if column.is_identity => Self::Login,
            _ => Self::Nobody,
        })
    }

    /// An id for each of these rows, in their order.
    pub async fn draw(
        self,
        connection: &mut PgConnection,
        actor: &Actor,
        column: &Column,
        rows: &[usize],
    ) -> sqlx::Result<Cells> {
        let (Some(default), false) = (&column.default, self == Self::Nobody || rows.is_empty()) else {
            return Ok(Cells::default());
        };
        let (own, wire) = (&column.value_type.sql, Wire::of(&column.value_type).name);
        let sql =
            format!("SELECT array_agg(({default})::{own}::{wire}) FROM generate_series(1, {})", rows.len());
        if self == Self::Login {
            actor::leave(connection, actor).await?;
        }
        let result = Statement::default().fetch(connection, sql).await?;
        if self == Self::Login {
            actor::enter(connection, actor).await?;
        }
        let ids = sql::cells(&result, 0)?;
        // A default such as `max(id) + 1` gives another value only once the last has been stored.
        let are_distinct = ids.iter().filter_map(Cell::value).collect::<HashSet<_>>().len() == rows.len();
        Ok(if are_distinct { placed(rows.iter().copied(), &ids) } else { Cells::default() })
    }
}

/// A column's ids in the form that another column takes.
pub async fn converted(
    connection: &mut PgConnection,
    ids: &Cells,
    column: &Column,
    to: Wire,
) -> sqlx::Result<Cells> {
    let from = Wire::of(&column.value_type);
    let rows: Vec<_> = (0..ids.len()).filter(|&row| ids.get(row).value().is_some()).collect();
    if from.name == to.name || rows.is_empty() {
        return Ok(ids.clone());
    }
    let mut statement = Statement::default();
    let sql = format!("SELECT {}::{}[]", statement.array(from, ids, &rows), to.name);
    let values = sql::cells(&statement.fetch(connection, sql).await?, 0)?;
    let mut values = values.iter();
    Ok(ids.iter().map(|id| id.value().and_then(|_| values.next()).unwrap_or(id)).collect())
}

/// Each value at its row.
fn placed(rows: impl Iterator<Item = usize>, values: &Cells) -> Cells {
    let (mut pairs, mut cells) = (rows.zip(values.iter()).collect::<Vec<_>>(), Cells::default());
    pairs.sort_unstable_by_key(|(row, _)| *row);
    pairs.into_iter().for_each(|(row, value)| cells.put(row, value));
    cells
}

/// The ids of `first`, and where it has none those of `second`.
pub fn either(first: &Cells, second: &Cells) -> Cells {
    let id = |row| if first.get(row) == Cell::Absent { second.get(row) } else { first.get(row) };
    (0..first.len().max(second.len())).map(id).collect()
}
