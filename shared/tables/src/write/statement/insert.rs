//! Inserting a frame's new rows.

use model::catalog::Column;
use model::cells::{Cell, Cells};
use model::options::Mode;
use model::plan::Fill;
use sqlx::PgConnection;

use super::copy::Copy;
use super::matching::{predicate, table};
use crate::journal::journaled;
use crate::sql::{self, Statement, Wire, quote};
use crate::write::frame::{Frame, Input, Outputs};

/// Its cells go by `rows`.
#[derive(Default)]
pub struct Inserted {
    /// The frame's rows that were written. Where a trigger dropped some and nothing was asked, only their number is right.
    pub rows: Vec<usize>,
    pub outputs: Vec<Cells>,
    /// The frame's rows that the key's partial index leaves out.
    pub outside: Vec<usize>,
    /// The columns that were asked for, as they were stored.
    pub stored: Vec<(usize, Cells)>,
}

pub async fn insert(
    connection: &mut PgConnection,
    frame: &Frame<'_>,
    picks: &[usize],
    asked: &[usize],
) -> sqlx::Result<Inserted> {
    let first = |count| picks.iter().copied().take(count).collect();
    let outputs = Outputs::of(frame);
    let predicate = predicate(frame.node()).filter(|_| frame.writer.options.mode() != Mode::Append);
    let only_counts = outputs.is_empty() && predicate.is_none();
    let can_draw = asked.iter().all(|&column| is_drawn(frame, picks, column));
    if only_counts
        && can_draw
        && let Some(copy) = Copy::of(frame, picks, asked)
    {
        let mut stored = Vec::new();
        for &column in asked {
            stored.push((column, draw(connection, &frame.node().table.columns[column], picks.len()).await?));
        }
        return Ok(Inserted {
            rows: first(copy.run(connection, &stored).await?),
            stored,
            ..Inserted::default()
        });
    }
    let mut input = Input::new(frame, picks);
    let (node, insert) = (input.node, format!("INSERT {} FROM {}", into(&mut input), input.relation()));
    if only_counts && asked.is_empty() {
        return Ok(Inserted {
            rows: first(input.statement.execute(connection, insert).await?),
            ..Inserted::default()
        });
    }
    // RETURNING cannot see `i`, but rows pass one at a time, so a setting tells which of them a trigger let through.
    let is_numbered = node.table.has_before_trigger && !asked.is_empty();
    let (noted, number) = match is_numbered {
        true => (
            "WHERE set_config('longshore.row', i.n::text, true) <> ''",
            "current_setting('longshore.row')::int4",
        ),
        false => ("", "NULL::int4"),
    };
    let stored =
        asked.iter().map(|&column| format!(", {} AS new{column}", journaled(&node.table.columns[column])));
    let sql = format!(
        "WITH s AS ({insert} {noted} RETURNING {} IS TRUE AS is_inside, {number} AS n{}{})
         SELECT array_agg(s.is_inside), array_agg(s.n) FILTER (WHERE s.n IS NOT NULL){}{} FROM s",
        predicate.as_deref().unwrap_or("true"),
        outputs.selected(),
        stored.collect::<String>(),
        outputs.aggregated(),
        asked.iter().map(|column| format!(", array_agg(s.new{column})")).collect::<String>(),
    );
    let result = input.statement.fetch(connection, sql).await?;
    let inside = sql::cells(&result, 0)?;
    let rows: Vec<_> = match is_numbered {
        true => sql::numbers(&result, 1)?.into_iter().map(|n| picks[n]).collect(),
        false => first(inside.len()),
    };
    let outside = rows.iter().zip(inside.iter()).filter(|(_, is_inside)| *is_inside != Cell::Value(&[1]));
    let stored = (2 + outputs.len()..).zip(asked).map(|(at, &column)| Ok((column, sql::cells(&result, at)?)));
    Ok(Inserted {
        outside: outside.map(|(&row, _)| row).collect(),
        outputs: outputs.read(&result, 2)?,
        stored: stored.collect::<sqlx::Result<_>>()?,
        rows,
    })
}

/// What stands between INSERT and FROM.
pub fn into(input: &mut Input<'_>) -> String {
    let node = input.node;
    let (mut names, mut values) = (Vec::new(), Vec::new());
    for column in node.columns_where(|fill| *fill != Fill::Generated) {
        let described = &node.table.columns[column];
        // A select list cannot say DEFAULT, so rows that lack the column get the default's own expression.
        let default = described.default.as_deref().unwrap_or("NULL");
        if let Some(value) = input.value_or(column, &format!("({default})::{}", described.value_type.sql)) {
            names.push(quote(&described.name));
            values.push(value);
        }
    }
    let names = if names.is_empty() { String::new() } else { format!("({})", names.join(", ")) };
    format!("INTO {} AS t {names} OVERRIDING SYSTEM VALUE SELECT {}", table(node), values.join(", "))
}

/// Whether every row takes a default that comes out the same if it is worked out before the insert.
fn is_drawn(frame: &Frame<'_>, picks: &[usize], column: usize) -> bool {
    const RANDOM: [&str; 4] = ["gen_random_uuid()", "uuid_generate_v4()", "uuidv4()", "uuidv7()"];
    let (node, journaling) = (frame.node(), frame.writer.plan.journal.as_ref());
    let own = &node.table.columns[column];
    let is_fresh = |default: &str| {
        own.sequence.is_some() && default.starts_with("nextval(") || RANDOM.contains(&default)
    };
    journaling.is_some_and(|journaling| journaling.can_draw_ids.get(frame.node) == Some(&true))
        && own.default.as_deref().is_some_and(is_fresh)
        && !own.value_type.kind.is_read_by_server()
        && matches!(node.fills[column], Fill::Field(_) | Fill::Closed)
        && picks.iter().all(|&row| frame.columns[column].get(row) == Cell::Absent)
}

/// COPY reports no ids, so it is given them.
async fn draw(connection: &mut PgConnection, column: &Column, count: usize) -> sqlx::Result<Cells> {
    let (default, wire) = (column.default.as_deref().unwrap_or("NULL"), Wire::of(&column.value_type).name);
    let sql = format!("SELECT array_agg(({default})::{wire}) FROM generate_series(1, {count})");
    sql::cells(&Statement::default().fetch(connection, sql).await?, 0)
}
