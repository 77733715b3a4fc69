//! From conflicts to rejects that a person can act on.
//!
//! They name a row by its key, and the columns that differ. They quote no other value, as reading those needs `allow`.

use std::collections::BTreeMap;

use model::batch::{self, State};
use model::journal::{Action, Page, Part, Shape};
use model::reject::Reject;
use sqlx::PgConnection;

use super::conflict::{Cause, Conflict, Spot};
use crate::journal::show;

const LONGEST_VALUE: usize = 80;

/// For the conflicts of roots. `first_index` is that of the page's first.
pub async fn rejects(
    connection: &mut PgConnection,
    page: &Page,
    first_index: u64,
    conflicts: &[Conflict],
) -> sqlx::Result<Vec<Reject>> {
    let conflicts: Vec<_> =
        conflicts.iter().filter(|conflict| page.records[conflict.record].is_root()).collect();
    if conflicts.is_empty() {
        return Ok(Vec::new());
    }
    let (roots, indexes) = (roots(page), page.indexes(first_index));
    let spots =
        conflicts.iter().flat_map(|conflict| [roots[conflict.record], conflict.row]).flatten().collect();
    let names = names(connection, page, spots).await?;
    let reject = |conflict: &&Conflict| {
        let (root, row) = (roots[conflict.record]?, conflict.row.or(roots[conflict.record])?);
        let subject = match row == root {
            true => format!("The row of {}", names[&root]),
            false => format!(
                "The row of {} was left alone with all that goes with it. The row of {}",
                names[&root], names[&row]
            ),
        };
        let (shape, line) = (&page.shapes[part(page, row).shape], page.records[conflict.record].line());
        let record = batch::Record::new(indexes[conflict.record], line, State::Rejected);
        let message = format!("{subject} {}", sentence(&conflict.cause, shape));
        let (column, constraint) = match &conflict.cause {
            Cause::Changed(columns) | Cause::Replaced(columns) | Cause::Rewritten(columns) => {
                (shape.table.names_of(columns).into_iter().next(), None)
            }
            Cause::Clashes(index) => (None, Some(shape.table.indexes[*index].name.clone())),
            Cause::Swept { column, .. } => (Some(column.clone()), None),
            Cause::Refused { constraint, .. } => (None, constraint.clone()),
            _ => (None, None),
        };
        Some(Reject { constraint, ..Reject::new(&record, conflict.cause.code(), column, message) })
    };
    Ok(conflicts.iter().filter_map(reject).collect())
}

/// What follows the row's name.
fn sentence(cause: &Cause, shape: &Shape) -> String {
    let list = |columns: &[usize]| shape.table.names_of(columns).join(", ");
    match cause {
        Cause::Changed(columns) => format!(
            "has changed since the import, in {}. To take it back all the same, put back what the import wrote, and undo again.",
            list(columns)
        ),
        Cause::Gone => {
            "has been deleted since the import, or has another key now. Bring it back, and undo again."
                .to_owned()
        }
        Cause::Replaced(columns) => format!(
            "cannot come back, as another has its {} now, and differs in {}. Delete that one, and undo again.",
            list(&shape.identity()),
            list(columns)
        ),
        Cause::Clashes(index) => format!(
            "cannot come back, as another has its {} now. Change or delete that one, and undo again.",
            list(&shape.table.indexes[*index].used_columns())
        ),
        Cause::Referenced(table) => {
            format!(
                "cannot be taken back, as a row of {table} refers to it. Change or delete that one, and undo again."
            )
        }
        Cause::HeldBack => {
            "was held back by a trigger, a policy or another writer. Let it pass, and undo again.".to_owned()
        }
        Cause::Rewritten(columns) => format!(
            "cannot be taken back, as a trigger would rewrite its {}. Let the old values pass, and undo again.",
            list(columns)
        ),
        Cause::Swept { table, column } => format!(
            "cannot be taken back, as the attachment that {column} of {table} had has been deleted from its store. \
             Import the record again, with that attachment."
        ),
        Cause::Refused { message, .. } => {
            format!("cannot be taken back: {message}. Clear the cause, and undo again.")
        }
    }
}

fn part(page: &Page, spot: Spot) -> &Part {
    &page.steps[spot.step].parts[spot.part]
}

/// Each record's root row. Parents' shapes come first, and a row that a foreign key updated is no root.
fn roots(page: &Page) -> Vec<Option<Spot>> {
    let mut roots = vec![None::<Spot>; page.records.len()];
    let rank = |spot| (part(page, spot).shape, part(page, spot).action == Action::Update);
    for (step, own) in page.steps.iter().enumerate() {
        for (part, own) in own.parts.iter().enumerate() {
            for (row, &record) in own.records.iter().enumerate() {
                let (spot, root) = (Spot { step, part, row }, &mut roots[record as usize]);
                if root.is_none_or(|root| rank(spot) < rank(root)) {
                    *root = Some(spot);
                }
            }
        }
    }
    roots
}

/// Such as `public.items with sku = "B"`.
async fn names(
    connection: &mut PgConnection,
    page: &Page,
    mut spots: Vec<Spot>,
) -> sqlx::Result<BTreeMap<Spot, String>> {
    spots.sort_unstable();
    spots.dedup();
    let mut names = BTreeMap::new();
    for spots in Vec::from_iter(spots.chunk_by(|a, b| (a.step, a.part) == (b.step, b.part))) {
        let (part, rows) = (part(page, spots[0]), Vec::from_iter(spots.iter().map(|spot| spot.row)));
        let (shape, mut keys) = (&page.shapes[part.shape], vec![Vec::new(); rows.len()]);
        for &column in &shape.key {
            let Some(values) = part.values(column) else { continue };
            let (column, cells) =
                (&shape.table.columns[values.column], rows.iter().map(|&row| values.last(row)).collect());
            let shown = show::as_json(connection, column, &cells, &Vec::from_iter(0..rows.len())).await?;
            for (key, value) in keys.iter_mut().zip(shown) {
                let cut = if value.chars().count() > LONGEST_VALUE { "…" } else { "" };
                key.push(format!(
                    "{} = {}{cut}",
                    column.name,
                    value.chars().take(LONGEST_VALUE).collect::<String>()
                ));
            }
        }
        names.extend(
            spots
                .iter()
                .zip(keys)
                .map(|(&spot, key)| (spot, format!("{} with {}", shape.table.name, key.join(", ")))),
        );
    }
    Ok(names)
}
