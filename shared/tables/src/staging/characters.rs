//! Rejecting the records that hold a character which the database's encoding lacks.

use model::cells::{Cell, Cells};
use model::names::shown;
use model::plan::Plan;
use model::reject::Code;
use postgres::encoding::{Lacking, is_narrow};
use records::Parsed;
use sqlx::PgConnection;

use super::refuse::refuse;
use crate::sql::Wire;

/// It comes before any value is sent, and takes those values out: one of them would fail its whole statement.
pub async fn check_characters(
    connection: &mut PgConnection,
    plan: &Plan,
    parsed: &mut Parsed,
) -> sqlx::Result<()> {
    if !is_narrow(connection).await? {
        return Ok(());
    }
    for node in 0..plan.nodes.len() {
        for column in 0..plan.nodes[node].input_slots().end {
            if parsed.batch.nodes[node].columns[column].is_empty()
                || Wire::of(plan.staged_type(node, column)).name != "text"
            {
                continue;
            }
            let (cells, mut kept) =
                (std::mem::take(&mut parsed.batch.nodes[node].columns[column]), Cells::default());
            let texts: Vec<_> = cells.iter().map(text).collect();
            let lacking = Lacking::among(connection, &texts).await?;
            for (row, text) in texts.into_iter().enumerate() {
                let Some(character) = lacking.first_in(text) else {
                    kept.push(cells.get(row));
                    continue;
                };
                kept.push(Cell::Absent);
                refuse(plan, parsed, (node, row, column), Code::InvalidValue, |_| {
                    format!(
                        "{} holds {character}, which the database's encoding lacks. \
                         Replace that character, or use a UTF-8 database.",
                        shown(text)
                    )
                });
            }
            parsed.batch.nodes[node].columns[column] = kept;
        }
    }
    Ok(())
}

fn text(cell: Cell<'_>) -> &str {
    cell.value().and_then(|bytes| str::from_utf8(bytes).ok()).unwrap_or_default()
}
