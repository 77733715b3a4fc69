//! Filling the columns that have `sql`.

use model::cells::{Cell, Cells};
use model::names::shown;
use model::options::Options;
use model::plan::{Computed, Plan};
use model::reject::Code;
use records::{Parsed, ResultReader};
use sqlx::PgConnection;

use super::evaluate::{Evaluated, Evaluation};
use super::refuse::{readable_records, refuse, sentence};
use crate::{Error, expression};

pub async fn compute(
    connection: &mut PgConnection,
    plan: &Plan,
    options: &Options,
    parsed: &mut Parsed,
    (node, column): (usize, usize),
    Computed { expression, gives_text, .. }: &Computed,
) -> Result<(), Error> {
    let (own, batch, to) = (&plan.nodes[node], &parsed.batch, plan.staged_type(node, column));
    let identifies = own.matches_or_ranks_by(column);
    // A rejected record's key still says which row a mirror keeps, and which records it supersedes.
    let rows = if node == 0 && identifies {
        readable_records(parsed, expression)
    } else {
        let is_sound = |&row: &usize| batch.records[batch.record_of(plan, node, row)].is_sound();
        (0..batch.row_count(node)).filter(is_sound).collect()
    };
    let evaluation = Evaluation { plan, batch, node, expression };
    let result = expression::result(&expression.sql, *gives_text, to);
    let Evaluated { rows, results, failures } = evaluation.run(connection, &result, rows).await?;
    let failure = |(row, error): (usize, String)| {
        (
            row,
            Code::InvalidValue,
            format!("The sql failed: {}. Correct the record, or the sql.", sentence(&error)),
        )
    };
    let mut faults: Vec<_> = failures.into_iter().map(failure).collect();
    let mut reader =
        expression::is_read_as_field(*gives_text, to).then(|| ResultReader::new(options)).transpose()?;
    let (mut cells, mut stand_ins) = (Cells::default(), Cells::default());
    for (row, result) in rows.into_iter().zip(results.iter()) {
        match (&mut reader, result.value()) {
            (Some(reader), Some(text)) => {
                let read = reader.put(&String::from_utf8_lossy(text), &to.kind, &mut cells, row);
                faults.extend(read.err().map(|(code, message)| (row, code, message)));
            }
            _ => cells.put(row, result),
        }
        let is_null = cells.get(row) == Cell::Null;
        if is_null && own.key_needs(column) {
            let name = shown(own.slot_name(column));
            faults.push((
                row,
                Code::NullKey,
                format!("The sql of the key column {name} gave no value. Give its fields one."),
            ));
        } else if !identifies && lacks_all_fields(&evaluation, row) {
            // The file says nothing of this column, so a stored row keeps its value.
            if is_null { cells.put(row, Cell::Absent) } else { stand_ins.put(row, Cell::Null) }
        }
    }
    if node == 0 && identifies {
        parsed.unread.extend(
            (0..batch.records.len()).filter(|&row| cells.get(row) == Cell::Absent).map(|row| (row, column)),
        );
    }
    parsed.batch.nodes[node].columns[column] = cells;
    if let Some(slot) = own.stand_in_slot(column) {
        parsed.batch.nodes[node].columns[slot] = stand_ins;
    }
    for (row, code, message) in faults {
        refuse(plan, parsed, (node, row, column), code, |_| message);
    }
    Ok(())
}

fn lacks_all_fields(evaluation: &Evaluation<'_>, row: usize) -> bool {
    let mut inputs = evaluation.inputs();
    !evaluation.expression.inputs.is_empty() && inputs.all(|(_, cells)| cells.get(row) == Cell::Absent)
}
