//! Deleting rows from all over a table, for a mirror or a removal.

use model::catalog::Table;
use model::plan::{Fill, Plan};
use model::tally::Tally;
use model::{Code, ImportId, Notice};
use postgres::fault::{records_fault, said};
use sqlx::PgConnection;

use super::frame::stored;
use super::statement::delete::{Chosen, constants, delete, is_link};
use super::writer::Writer;
use crate::sql::{Statement, all_of, compare, qualified};
use crate::{Error, scans};

/// For a delete that other writers keep getting in the way of.
const ATTEMPTS: u32 = 10;

/// Which rows `t` of the scope are meant.
pub struct Doomed<'a> {
    pub node: usize,
    /// It adds the parameters that it needs.
    pub condition: &'a (dyn Fn(&mut Statement) -> String + Sync),
    /// As for [`Chosen`].
    pub recheck: Option<String>,
}

pub struct Removed {
    /// The node's own.
    pub rows: u64,
    /// Those that the table's foreign keys to itself took along. None if the server does not count them.
    pub cascaded: Option<u64>,
    tally: Tally,
}

/// A refusal is the import's fault, as no record is involved.
pub async fn bulk_delete(
    connection: &mut PgConnection,
    writer: Writer<'_>,
    doomed: Doomed<'_>,
    tally: &mut Tally,
) -> Result<Removed, Error> {
    let (plan, mut cause) = (writer.plan, String::new());
    for _ in 0..ATTEMPTS {
        sqlx::raw_sql("SAVEPOINT bulk_delete").execute(&mut *connection).await?;
        match attempt(connection, writer, &doomed).await {
            Ok(Some(mut removed)) => {
                sqlx::raw_sql("RELEASE bulk_delete").execute(connection).await?;
                *tally += std::mem::take(&mut removed.tally);
                return Ok(removed);
            }
            Ok(None) => cause = "another writer keeps changing their keys".to_owned(),
            Err(error) => {
                let Some(refusal) = records_fault(&error) else { return Err(error.into()) };
                cause = said(refusal);
                // A child that was added while the statement ran holds its parent. The next statement will see it.
                if !is_link(plan, refusal) {
                    break;
                }
            }
        }
        sqlx::raw_sql("ROLLBACK TO bulk_delete; RELEASE bulk_delete").execute(&mut *connection).await?;
    }
    Err(refused(plan, doomed.node, &cause).into())
}

/// None if it must be rolled back.
async fn attempt(
    connection: &mut PgConnection,
    writer: Writer<'_>,
    doomed: &Doomed<'_>,
) -> sqlx::Result<Option<Removed>> {
    let plan = writer.plan;
    let (node, mut statement, mut tally) = (&plan.nodes[doomed.node], Statement::default(), Tally::default());
    let mut conditions = constants(node, &mut statement);
    conditions.push((doomed.condition)(&mut statement));
    let chosen =
        Chosen { statement, beside: None, condition: all_of(conditions), recheck: doomed.recheck.clone() };
    let before = deleted_so_far(connection, &node.table).await?;
    scans::begin_write(connection, &plan.actor).await?;
    let deleted = delete(connection, writer, doomed.node, chosen, &mut tally).await?;
    if deleted.wrongly > 0 {
        return Ok(None);
    }
    scans::end_write(connection, &plan.actor).await?;
    let (after, counted) =
        (deleted_so_far(connection, &node.table).await?, tally.table(node.table.name.to_string()).deleted);
    let cascaded = before.zip(after).map(|(before, after)| after.abs_diff(before).saturating_sub(counted));
    Ok(Some(Removed { rows: deleted.rows as u64, cascaded, tally }))
}

/// By this session, in a table that cascades to itself. No statement reports the rows that a cascade takes.
async fn deleted_so_far(connection: &mut PgConnection, table: &Table) -> sqlx::Result<Option<i64>> {
    if !table.cascades_to_itself() {
        return Ok(Some(0));
    }
    let query = sqlx::query_scalar(
        "select sum(pg_stat_get_xact_tuples_deleted(id))::bigint
         from (select to_regclass($1) union select relid from pg_partition_tree(to_regclass($1))) tables (id)
         where current_setting('track_counts')::bool",
    );
    query.bind(qualified(&table.name)).fetch_one(connection).await
}

pub fn refused(plan: &Plan, node: usize, cause: &str) -> Notice {
    let remedy = match plan.nodes[node].soft_delete() {
        Some(_) => "The table's checks, triggers and policies must allow a marked row",
        None => "Remove what holds them, then try again",
    };
    let message = format!(
        "Rows of {} cannot be deleted: {cause}. Nothing was changed. {remedy}.",
        plan.nodes[node].table.name
    );
    Notice::new(Code::DeleteRefused, message)
}

/// Takes back the rows that an import inserted, in each table that marks them.
pub async fn remove(
    connection: &mut PgConnection,
    writer: Writer<'_>,
    import: ImportId,
) -> Result<Tally, Error> {
    let (plan, mut tally) = (writer.plan, Tally::default());
    for (place, node) in plan.nodes.iter().enumerate() {
        let Some(mark) = node.fills.iter().position(|fill| *fill == Fill::ImportId) else { continue };
        if let Some(child) = plan.stranded_by(place) {
            let message = format!(
                "A removal would delete rows of {0}, but their children in {1} have soft_delete, and must stay. \
                 Nothing was changed. Give {0} a soft_delete too, or remove that of {1}.",
                node.table.name, plan.nodes[child].table.name
            );
            return Err(Notice::new(Code::DeleteRefused, message).into());
        }
        let value_type = &node.table.columns[mark].value_type;
        let marked = |statement: &mut Statement| {
            compare(
                &stored(node, mark),
                "=",
                &statement.constant(&import.to_string(), value_type),
                value_type,
            )
        };
        bulk_delete(
            connection,
            writer,
            Doomed { node: place, condition: &marked, recheck: None },
            &mut tally,
        )
        .await?;
    }
    Ok(tally)
}
