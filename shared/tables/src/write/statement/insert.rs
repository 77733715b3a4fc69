//! Inserting a frame's new rows.

use model::cells::{Cell, Cells};
use model::options::Mode;
use model::plan::Fill;
use sqlx::PgConnection;

use super::copy::Copy;
use super::matching::{predicate, table};
use crate::sql::{self, quote};
use crate::write::frame::{Frame, Input, Outputs};

#[derive(Default)]
pub struct Inserted {
    /// Fewer than were given if a trigger dropped some.
    pub count: usize,
    /// In the order given.
    pub outputs: Vec<Cells>,
    /// The places, in that order, of the rows that the key's partial index leaves out.
    pub outside: Vec<usize>,
}

pub async fn insert(
    connection: &mut PgConnection,
    frame: &Frame<'_>,
    picks: &[usize],
) -> sqlx::Result<Inserted> {
    let outputs = Outputs::of(frame);
    let predicate = predicate(frame.node()).filter(|_| frame.writer.options.mode() != Mode::Append);
    let only_counts = outputs.is_empty() && predicate.is_none();
    if only_counts && let Some(copy) = Copy::of(frame, picks) {
        return Ok(Inserted { count: copy.run(connection).await?, ..Inserted::default() });
    }
    let mut input = Input::new(frame, picks);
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
    let insert = format!(
        "INSERT INTO {} AS t {names} OVERRIDING SYSTEM VALUE SELECT {} FROM {}",
        table(node),
        values.join(", "),
        input.relation()
    );
    if only_counts {
        return Ok(Inserted {
            count: input.statement.execute(connection, insert).await?,
            ..Inserted::default()
        });
    }
    let sql = format!(
        "WITH s AS ({insert} RETURNING {} IS TRUE AS is_inside{}) SELECT array_agg(s.is_inside){} FROM s",
        predicate.as_deref().unwrap_or("true"),
        outputs.selected(),
        outputs.aggregated()
    );
    let result = input.statement.fetch(connection, sql).await?;
    let inside = sql::cells(&result, 0)?;
    let outside = (0..inside.len()).filter(|&n| inside.get(n) != Cell::Value(&[1])).collect();
    Ok(Inserted { count: inside.len(), outputs: outputs.read(&result, 1)?, outside })
}
