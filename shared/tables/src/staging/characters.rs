//! Rejecting the records that hold a character which the database's encoding lacks.

use model::batch::Batch;
use model::cells::{Cell, Cells};
use model::names::shown;
use model::plan::Plan;
use model::reject::{Code, Reject};
use postgres::encoding::{Lacking, is_narrow};
use sqlx::PgConnection;

use crate::sql::Wire;

/// It comes before any value is sent, and takes those values out: one of them would fail its whole statement.
pub async fn check_characters(
    connection: &mut PgConnection,
    plan: &Plan,
    batch: &mut Batch,
    rejects: &mut Vec<Reject>,
) -> sqlx::Result<()> {
    if !is_narrow(connection).await? {
        return Ok(());
    }
    for node in 0..plan.nodes.len() {
        for column in plan.nodes[node].columns_where(|fill| fill.is_staged()) {
            if Wire::of(plan.staged_type(node, column)).name != "text" {
                continue;
            }
            let (cells, mut kept) =
                (std::mem::take(&mut batch.nodes[node].columns[column]), Cells::default());
            let texts: Vec<_> = cells.iter().map(text).collect();
            let lacking = Lacking::among(connection, &texts).await?;
            for (row, text) in texts.into_iter().enumerate() {
                let Some(character) = lacking.first_in(text) else {
                    kept.push(cells.get(row));
                    continue;
                };
                kept.push(Cell::Absent);
                let (place, record) =
                    (batch.place(plan, node, row, column), batch.record_of(plan, node, row));
                if !std::mem::replace(&mut batch.records[record].rejected, true) {
                    let message = format!(
                        "{} holds {character}, which the database's encoding lacks. \
                         Replace that character, or use a UTF-8 database.",
                        shown(text)
                    );
                    rejects.push(Reject::new(
                        &batch.records[record],
                        Code::InvalidValue,
                        Some(place),
                        message,
                    ));
                }
            }
            batch.nodes[node].columns[column] = kept;
        }
    }
    Ok(())
}

fn text(cell: Cell<'_>) -> &str {
    cell.value().and_then(|bytes| str::from_utf8(bytes).ok()).unwrap_or_default()
}
