//! Skipping the records for which the target's `filter` is not true.

use std::collections::HashSet;

use model::AnyCode;
use model::batch::State;
use model::cells::Cell;
use model::plan::Plan;
use model::reject::{Code, Reject};
use records::Parsed;
use sqlx::PgConnection;

use super::evaluate::Evaluation;
use super::refuse::{readable_records, sentence};
use crate::expression::bracketed;

/// A record is skipped whatever else is wrong with it, unless the filter's own fields could not be read.
pub async fn filter(connection: &mut PgConnection, plan: &Plan, parsed: &mut Parsed) -> sqlx::Result<()> {
    let Some(expression) = &plan.filter else { return Ok(()) };
    let evaluation = Evaluation { plan, batch: &parsed.batch, node: 0, expression };
    let is_true = format!("{} IS TRUE", bracketed(&expression.sql));
    // A field that matches nothing may be one of the filter's, misspelt.
    let strays = parsed.rejects.iter().filter(|reject| reject.code == AnyCode::Known(Code::UnknownField));
    let strays: HashSet<_> = strays.map(|reject| reject.index).collect();
    let mut records = readable_records(parsed, expression);
    records.retain(|&record| {
        !strays.contains(&parsed.batch.records[record].index)
            || evaluation.inputs().all(|(_, cells)| cells.get(record) != Cell::Absent)
    });
    let evaluated = evaluation.run(connection, &is_true, records).await?;
    let Parsed { batch, rejects, .. } = parsed;
    for (record, error) in evaluated.failures {
        if batch.records[record].reject() {
            let message =
                format!("The filter failed: {}. Correct the record, or the filter.", sentence(&error));
            rejects.push(Reject::new(&batch.records[record], Code::InvalidValue, None, message));
        }
    }
    let mut skipped = Vec::new();
    for (record, result) in evaluated.rows.into_iter().zip(evaluated.results.iter()) {
        if result == Cell::Value(&[0]) {
            batch.records[record].state = State::Skipped;
            skipped.push(batch.records[record].index);
        }
    }
    if !skipped.is_empty() {
        rejects.retain(|reject| skipped.binary_search(&reject.index).is_err());
        for cells in &mut batch.nodes[0].columns {
            let kept = cells.iter().zip(&batch.records);
            *cells =
                kept.map(|(cell, r)| if r.state == State::Skipped { Cell::Absent } else { cell }).collect();
        }
    }
    Ok(())
}
