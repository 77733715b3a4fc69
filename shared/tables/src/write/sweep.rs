//! Deleting rows from all over a table, for a mirror or a removal.

use model::plan::{Fill, Plan};
use model::tally::Tally;
use model::{ImportId, Notice};
use sqlx::PgConnection;

use super::statement::delete::{constants, delete, is_link};
use super::statement::frame::stored;
use crate::fault::{records_fault, said};
use crate::sql::{Statement, all_of, compare};
use crate::{Error, scans};

/// For a delete that others keep adding children to.
const ATTEMPTS: u32 = 10;

/// Says which rows `t` of the scope are meant, adding the parameters that it needs.
pub type Condition<'a> = &'a (dyn Fn(&mut Statement) -> String + Sync);

/// Gives the number of the node's own rows. A refusal is the import's fault, as no record is involved.
pub async fn sweep(
    connection: &mut PgConnection,
    plan: &Plan,
    node: usize,
    condition: Condition<'_>,
    tally: &mut Tally,
) -> Result<u64, Error> {
    let mut attempts = 1;
    loop {
        sqlx::raw_sql("SAVEPOINT sweep").execute(&mut *connection).await?;
        let error = match attempt(connection, plan, node, condition).await {
            Ok((deleted, counted)) => {
                sqlx::raw_sql("RELEASE sweep").execute(connection).await?;
                *tally += counted;
                return Ok(deleted);
            }
            Err(error) => error,
        };
        let Some(refusal) = records_fault(&error) else { return Err(error.into()) };
        // A child that was added while the statement ran holds its parent. The next statement will see it.
        if attempts == ATTEMPTS || !is_link(plan, refusal) {
            return Err(refused(plan, node, &said(refusal)).into());
        }
        attempts += 1;
        sqlx::raw_sql("ROLLBACK TO sweep; RELEASE sweep").execute(&mut *connection).await?;
    }
}

async fn attempt(
    connection: &mut PgConnection,
    plan: &Plan,
    node: usize,
    condition: Condition<'_>,
) -> sqlx::Result<(u64, Tally)> {
    let (mut statement, mut tally) = (Statement::default(), Tally::default());
    let mut conditions = constants(&plan.nodes[node], &mut statement);
    conditions.push(condition(&mut statement));
    scans::begin_write(connection, &plan.actor).await?;
    let chosen = format!("WHERE {}", all_of(conditions));
    let deleted = delete(connection, plan, node, (statement, chosen), &mut tally).await?;
    scans::end_write(connection, &plan.actor).await?;
    Ok((deleted as u64, tally))
}

pub fn refused(plan: &Plan, node: usize, cause: &str) -> Notice {
    let message = format!(
        "Rows of {} cannot be deleted: {cause}. Nothing was changed. Remove what holds them, then try again.",
        plan.nodes[node].table.name
    );
    Notice::new("delete_refused", message)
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
