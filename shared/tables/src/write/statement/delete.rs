//! Deleting rows together with their children.

use model::plan::{Fill, Node, Plan};
use model::tally::Tally;
use model::{ImportId, Notice};
use sqlx::{PgConnection, Row};

use super::frame::stored;
use super::matching::table;
use crate::fault::{records_fault, said};
use crate::sql::{Statement, all_of, compare};
use crate::{Error, scans};

/// Says which rows `t` are meant, adding the parameters that it needs.
pub type Condition<'a> = &'a (dyn Fn(&mut Statement) -> String + Sync);

/// Deletes a node's rows, and gives their number.
///
/// Their children go in the same statement, parents first as in a cascade. So they are counted, no foreign key
/// has to cascade, and a child's trigger cannot move a parent out of the condition's sight.
pub async fn delete(
    connection: &mut PgConnection,
    plan: &Plan,
    node: usize,
    condition: Condition<'_>,
    tally: &mut Tally,
) -> sqlx::Result<usize> {
    let mut below = vec![node];
    for other in node + 1..plan.nodes.len() {
        if plan.nodes[other].parent.is_some_and(|parent| below.contains(&parent)) {
            below.push(other);
        }
    }
    let (mut statement, mut deletes, mut counts) = (Statement::default(), Vec::new(), Vec::new());
    for &doomed in &below {
        let rows = rows_below(plan, doomed, node, condition, &mut statement);
        deletes.push(format!("d{doomed} AS (DELETE {rows} RETURNING 1)"));
        counts.push(format!("(SELECT count(*) FROM d{doomed})"));
    }
    let sql = format!("WITH {} SELECT {}", deletes.join(", "), counts.join(", "));
    let counts = statement.fetch(connection, sql).await?;
    for (at, &doomed) in below.iter().enumerate() {
        tally.table(plan.nodes[doomed].table.name.to_string()).deleted +=
            counts.try_get::<i64, _>(at)? as u64;
    }
    Ok(counts.try_get::<i64, _>(0)? as usize)
}

/// FROM and WHERE for the rows of `node` that descend from the chosen rows of `top`.
fn rows_below(
    plan: &Plan,
    node: usize,
    top: usize,
    condition: Condition<'_>,
    statement: &mut Statement,
) -> String {
    let own = &plan.nodes[node];
    let mut conditions = constants(own, statement);
    match own.parent.filter(|_| node != top) {
        None => conditions.push(condition(statement)),
        Some(parent) => {
            let link = |(column, fill): (usize, &Fill)| match *fill {
                Fill::Parent(theirs) => Some((stored(own, column), stored(&plan.nodes[parent], theirs))),
                _ => None,
            };
            let (ours, theirs): (Vec<_>, Vec<_>) = own.fills.iter().enumerate().filter_map(link).unzip();
            let parents = rows_below(plan, parent, top, condition, statement);
            conditions.push(format!("({}) IN (SELECT {} {parents})", ours.join(", "), theirs.join(", ")));
        }
    }
    format!("FROM {} t WHERE {}", table(own), all_of(conditions))
}

/// That `t` is within the scope set by params and constants.
pub fn constants(node: &Node, statement: &mut Statement) -> Vec<String> {
    let constant = |(column, fill): (usize, &Fill)| {
        let Fill::Constant(text) = fill else { return None };
        let value_type = &node.table.columns[column].value_type;
        Some(compare(&stored(node, column), "=", &statement.constant(text, value_type), value_type))
    };
    node.fills.iter().enumerate().filter_map(constant).collect()
}

/// Deletes rows from all over a node's table. A refusal is the import's fault, as no record is involved.
pub async fn sweep(
    connection: &mut PgConnection,
    plan: &Plan,
    node: usize,
    condition: Condition<'_>,
    tally: &mut Tally,
) -> Result<(), Error> {
    let outcome = async {
        scans::begin_write(connection, &plan.actor).await?;
        delete(connection, plan, node, condition, tally).await?;
        scans::end_write(connection, &plan.actor).await
    };
    outcome.await.map_err(|error| match records_fault(&error) {
        Some(refusal) => {
            let message = format!(
                "Rows of {} cannot be deleted: {}. Nothing was changed. Remove what holds them, then try again.",
                plan.nodes[node].table.name,
                said(refusal)
            );
            Notice::new("delete_refused", message).into()
        }
        None => error.into(),
    })
}

/// Takes back the rows that an import inserted, in each table that marks them.
pub async fn remove(connection: &mut PgConnection, plan: &Plan, import: ImportId) -> Result<Tally, Error> {
    let mut tally = Tally::default();
    for (place, node) in plan.nodes.iter().enumerate() {
        let Some(mark) = node.fills.iter().position(|fill| *fill == Fill::ImportId) else { continue };
        let value_type = &node.table.columns[mark].value_type;
        let marked = |statement: &mut Statement| {
            compare(
                &stored(node, mark),
                "=",
                &statement.constant(&import.to_string(), value_type),
                value_type,
            )
        };
        sweep(connection, plan, place, &marked, &mut tally).await?;
    }
    Ok(tally)
}
