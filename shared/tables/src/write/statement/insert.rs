//! Inserting a frame's new rows.

use model::cells::Cells;
use model::plan::Fill;
use sqlx::{PgConnection, Row};

use super::copy::Copy;
use super::frame::{Frame, Input, Outputs};
use super::matching::table;
use crate::sql::quote;
use crate::write::Writer;

pub struct Inserted {
    /// Fewer than were given if a trigger dropped some.
    pub count: usize,
    /// In the order given.
    pub outputs: Vec<Cells>,
}

pub async fn insert(
    connection: &mut PgConnection,
    writer: Writer<'_>,
    frame: &Frame,
    picks: &[usize],
) -> sqlx::Result<Inserted> {
    let outputs = Outputs::of(writer.plan, frame.node);
    if outputs.is_empty()
        && let Some(copy) = Copy::of(writer, frame, picks)
    {
        return Ok(Inserted { count: copy.run(connection).await?, outputs: Vec::new() });
    }
    let mut input = Input::new(writer, frame, picks);
    let node = input.node;
    let (mut names, mut values) = (Vec::new(), Vec::new());
    for column in node.columns_where(|fill| !matches!(fill, Fill::Generated | Fill::Closed)) {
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
    if outputs.is_empty() {
        return Ok(Inserted {
            count: input.statement.execute(connection, insert).await?,
            outputs: Vec::new(),
        });
    }
    let sql = format!(
        "WITH s AS ({insert} RETURNING 1{}) SELECT count(*){} FROM s",
        outputs.selected(),
        outputs.aggregated()
    );
    let result = input.statement.fetch(connection, sql).await?;
    Ok(Inserted { count: result.try_get::<i64, _>(0)? as usize, outputs: outputs.read(&result, 1)? })
}
