//! Deleting rows from all over a table, for a mirror or a removal.

use model::journal::Page;
use model::plan::{Fill, Node, Plan};
use model::tally::Tally;
use model::{Code, ImportId, Notice};
use postgres::fault::{records_fault, said};
use sqlx::{PgConnection, Row};

use super::batches::{Batches, Condition, Done};
use super::capture::Halt;
use super::reach::Reach;
use crate::journal::{Pages, blank_page};
use crate::scope::constants;
use crate::sql::{Statement, all_of, compare};
use crate::write::frame::stored;
use crate::write::statement::delete::{Chosen, is_link};
use crate::write::statement::marks::unmarked;
use crate::write::statement::matching::table;
use crate::write::writer::Writer;
use crate::{Error, scans};

/// For a delete that other writers keep getting in the way of.
const ATTEMPTS: u32 = 10;

/// Which rows `t` of the scope are meant.
pub struct Doomed<'a> {
    pub node: usize,
    pub condition: Condition<'a>,
    /// As for [`Chosen`].
    pub recheck: Option<String>,
}

pub struct Removed {
    /// The node's own.
    pub rows: u64,
    /// Those that the table's foreign keys to itself took along.
    pub cascaded: u64,
}

/// A refusal is the import's fault, as no record is involved.
pub async fn bulk_delete(
    connection: &mut PgConnection,
    writer: Writer<'_>,
    doomed: Doomed<'_>,
    (tally, pages): (&mut Tally, &mut Pages),
) -> Result<Removed, Error> {
    let (plan, mut cause, mut at_once) = (writer.plan, String::new(), false);
    for _ in 0..ATTEMPTS {
        let mut done = Done::default();
        let blank = blank_page(plan, &mut tally.journal);
        sqlx::raw_sql("SAVEPOINT bulk_delete").execute(&mut *connection).await?;
        match attempt(connection, writer, &doomed, blank.as_ref().map(|blank| (blank, at_once)), &mut done)
            .await
        {
            Ok(()) => {
                sqlx::raw_sql("RELEASE bulk_delete").execute(connection).await?;
                let cascades = done.tally.cascades.get(&plan.nodes[doomed.node].table.name.to_string());
                let removed =
                    Removed { rows: done.rows, cascaded: cascades.map_or(0, |counts| counts.deleted) };
                *tally += done.tally;
                pages.append(done.pages)?;
                return Ok(removed);
            }
            Err(Halt::Raced) => cause = "another writer keeps changing them".to_owned(),
            Err(Halt::Gap(gap)) => tally.journal.gap = Some(gap.reason()),
            Err(Halt::TemporaryFile(error)) => return Err(error.into()),
            Err(Halt::Database(error)) => {
                let Some(refusal) = records_fault(&error) else { return Err(error.into()) };
                cause = said(refusal);
                // A child that was added while the statement ran holds its parent. The next statement will see it.
                if !is_link(plan, refusal) && !done.was_split {
                    break;
                }
                // A row may be held by one of a later batch.
                at_once |= done.was_split;
            }
        }
        sqlx::raw_sql("ROLLBACK TO bulk_delete; RELEASE bulk_delete").execute(&mut *connection).await?;
    }
    Err(refused(plan, doomed.node, &cause).into())
}

/// `journal` has the page to start from, and whether all rows must go at once.
async fn attempt(
    connection: &mut PgConnection,
    writer: Writer<'_>,
    doomed: &Doomed<'_>,
    journal: Option<(&Page, bool)>,
    done: &mut Done,
) -> Result<(), Halt> {
    let (plan, node) = (writer.plan, &writer.plan.nodes[doomed.node]);
    let condition = &|statement: &mut Statement| {
        all_of(constants(node, statement).into_iter().chain([(doomed.condition)(statement)]))
    };
    scans::begin_write(connection, &plan.actor).await?;
    let reach = &Reach::of(connection, writer, doomed.node, journal.map(|(blank, _)| blank)).await?;
    let access = &reach.tables[0].access;
    let may_be_kept = node.soft_delete().is_none() && (access.has_delete_trigger || access.has_rules);
    let meant = if may_be_kept { count(connection, node, condition).await? } else { 0 };
    if let Some((blank, at_once)) = journal {
        // Its tables are listed even if no row is to go.
        for own in plan.deleted_with(doomed.node) {
            done.tally.table(plan.nodes[own].table.name.to_string());
        }
        Batches { reach, blank, condition, at_once, done }.run(connection).await?;
    } else {
        let mut statement = Statement::default();
        let chosen = Chosen {
            condition: condition(&mut statement),
            statement,
            beside: None,
            recheck: doomed.recheck.clone(),
        };
        let counted = reach.delete(connection, chosen).await?;
        if counted.deleted.wrongly > 0 {
            return Err(Halt::Raced);
        }
        (done.rows, done.tally) = (counted.deleted.rows as u64, counted.tally);
    }
    if meant > done.rows {
        // Of those that are left, some may be new.
        let kept = count(connection, node, condition).await?.min(meant - done.rows);
        done.tally.undeleted.extend((kept > 0).then(|| (node.table.name.to_string(), kept)));
    }
    Ok(scans::end_write(connection, &plan.actor).await?)
}

async fn count(connection: &mut PgConnection, node: &Node, condition: Condition<'_>) -> sqlx::Result<u64> {
    let mut statement = Statement::default();
    let chosen = all_of([condition(&mut statement)].into_iter().chain(unmarked(node)));
    let sql = format!("SELECT count(*) FROM {} t WHERE {chosen}", table(node));
    statement.fetch(connection, sql).await?.try_get(0).map(i64::unsigned_abs)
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
    (tally, pages): (&mut Tally, &mut Pages),
) -> Result<(), Error> {
    let plan = writer.plan;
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
            (tally, pages),
        )
        .await?;
    }
    Ok(())
}
