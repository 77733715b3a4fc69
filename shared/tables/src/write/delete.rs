//! Deleting rows together with their children.

use model::plan::{Fill, Node, Plan};
use model::tally::Tally;
use model::{ImportId, Notice};
use sqlx::PgConnection;

use super::allow_scans;
use super::frame::stored;
use super::probe::table;
use crate::Error;
use crate::fault::records_fault;
use crate::sql::{Statement, all_of, compare};

/// Says which rows `t` are meant, adding the parameters that it needs.
pub type Condition<'a> = &'a (dyn Fn(&mut Statement) -> String + Sync);

/// Deletes a node's rows, and gives their number.
///
/// Children go first, so that they are counted, and so that no foreign key has to cascade.
pub async fn delete(
    connection: &mut PgConnection,
    plan: &Plan,
    node: usize,
    condition: Condition<'_>,
    tally: &mut Tally,
) -> sqlx::Result<usize> {
    let (mut below, mut deleted) = (vec![node], 0);
    for other in node + 1..plan.nodes.len() {
        if plan.nodes[other].parent.is_some_and(|parent| below.contains(&parent)) {
            below.push(other);
        }
    }
    for &doomed in below.iter().rev() {
        let mut statement = Statement::default();
        let rows = rows_below(plan, doomed, node, condition, &mut statement);
        deleted = statement.execute(connection, format!("DELETE {rows}")).await?;
        tally.table(plan.nodes[doomed].table.name.to_string()).deleted += deleted as u64;
    }
    Ok(deleted)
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

/// Deletes root rows from all over the table. A refusal is the import's fault, as no record is involved.
pub async fn sweep(
    connection: &mut PgConnection,
    plan: &Plan,
    condition: Condition<'_>,
    tally: &mut Tally,
) -> Result<(), Error> {
    let outcome = async {
        allow_scans(connection, true).await?;
        delete(connection, plan, 0, condition, tally).await?;
        allow_scans(connection, false).await
    };
    outcome.await.map_err(|error| match records_fault(&error) {
        Some(refusal) => {
            let message = format!(
                "Rows of {} cannot be deleted: {}. Nothing was changed. Remove what holds them, then try again.",
                plan.root().table.name,
                refusal.message()
            );
            Notice::new("delete_refused", message).into()
        }
        None => error.into(),
    })
}

/// Takes back the rows that an import inserted.
pub async fn remove(connection: &mut PgConnection, plan: &Plan, import: ImportId) -> Result<Tally, Error> {
    let root = plan.root();
    let marked = |statement: &mut Statement| {
        let marks = root.columns_where(|fill| *fill == Fill::ImportId).into_iter().map(|column| {
            let value_type = &root.table.columns[column].value_type;
            compare(
                &stored(root, column),
                "=",
                &statement.constant(&import.to_string(), value_type),
                value_type,
            )
        });
        crate::sql::join(marks, " AND ", "false")
    };
    let mut tally = Tally::default();
    sweep(connection, plan, &marked, &mut tally).await?;
    Ok(tally)
}
