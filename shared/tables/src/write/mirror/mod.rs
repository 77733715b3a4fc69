//! `mode=mirror`: deleting the stored rows that the file lacks.

mod awaited;
mod kept;

use model::batch::Batch;
use model::plan::{Fill, Node, Plan};
use model::tally::Tally;
use model::{Code, Notice};
use sqlx::postgres::PgRow;
use sqlx::{PgConnection, Row};

use self::awaited::Awaited;
use super::deletion::bulk::{Doomed, bulk_delete, refused};
use super::frame::stored;
use super::statement::marks::unmarked;
use super::statement::matching::{predicate, table};
use super::writer::Writer;
use crate::journal::Pages;
use crate::scope::constants;
use crate::sql::{Statement, all_of};
use crate::{Error, actor, scans};

pub struct Mirror<'a> {
    writer: Writer<'a>,
    records: u64,
    awaited: Vec<Awaited>,
    /// The rows in scope, and those of them that the file lacks, when they were counted.
    stored: u64,
    lacking: u64,
}

impl<'a> Mirror<'a> {
    pub async fn begin(connection: &mut PgConnection, writer: Writer<'a>) -> Result<Self, Error> {
        actor::enter(connection, &writer.plan.actor).await?;
        kept::create(connection, writer.plan.root()).await?;
        actor::leave(connection, &writer.plan.actor).await?;
        Ok(Self { writer, records: 0, awaited: Vec::new(), stored: 0, lacking: 0 })
    }

    /// Notes the keys of a batch, those of its rejected records too.
    pub async fn keep(&mut self, connection: &mut PgConnection, batch: &Batch) -> Result<(), Error> {
        actor::enter(connection, &self.writer.plan.actor).await?;
        self.records += kept::add(connection, self.writer, batch, &mut self.awaited).await? as u64;
        Ok(actor::leave(connection, &self.writer.plan.actor).await?)
    }

    /// Fails if the file is empty, or lacks more rows than `max_deletes` allows.
    pub async fn guard(&mut self, connection: &mut PgConnection) -> Result<(), Error> {
        let root = self.writer.plan.root();
        if self.records == 0 {
            let passing = if self.writer.plan.filter.is_some() { " that passes the filter" } else { "" };
            let message = format!(
                "The file has no record{passing}, and a mirror of it would empty {}. Nothing was changed. \
                 Check the export.",
                root.table.name
            );
            return Err(Notice::new(Code::EmptyMirror, message).into());
        }
        actor::enter(connection, &self.writer.plan.actor).await?;
        kept::analyze(connection).await?;
        actor::leave(connection, &self.writer.plan.actor).await?;
        let lacking = self.lacking();
        let counts =
            |rows: &str| format!("SELECT (SELECT count(*) {rows}), (SELECT count(*) {rows} AND {lacking})");
        let row = self.read_scope(connection, counts).await?;
        (self.stored, self.lacking) = (row.try_get::<i64, _>(0)? as u64, row.try_get::<i64, _>(1)? as u64);
        Ok(self.limit(self.lacking)?)
    }

    /// Runs a query that is made from the FROM and WHERE of the rows in scope.
    async fn read_scope(
        &self,
        connection: &mut PgConnection,
        query: impl FnOnce(&str) -> String,
    ) -> sqlx::Result<PgRow> {
        let (plan, mut statement) = (self.writer.plan, Statement::default());
        let scope = all_of(constants(plan.root(), &mut statement).into_iter().chain(roots(plan)));
        let sql = query(&format!("FROM {} t WHERE {scope}", table(plan.root())));
        actor::enter(connection, &plan.actor).await?;
        scans::allow(connection, true).await?;
        let row = statement.fetch(connection, sql).await?;
        scans::allow(connection, false).await?;
        actor::leave(connection, &plan.actor).await?;
        Ok(row)
    }

    fn limit(&self, deletes: u64) -> Result<(), Notice> {
        // Any that are more than were counted have been added since, or were taken by a cascade.
        let stored = self.stored + deletes.saturating_sub(self.lacking);
        let most = self.writer.options.max_deletes();
        if !most.is_exceeded(deletes, Some(stored)) {
            return Ok(());
        }
        let message = format!(
            "A mirror of this file would delete {deletes} of {stored} rows, more than max_deletes ({most}). \
             Nothing was changed. Check that the file is whole, or raise max_deletes."
        );
        Err(Notice::new(Code::TooManyDeletes, message).offer("max_deletes", [deletes]))
    }

    pub fn deletes_last(&self) -> bool {
        deletes_last(self.writer.plan)
    }

    /// Fails if that was more than `max_deletes` allows after all. The caller then rolls back.
    pub async fn delete(
        &self,
        connection: &mut PgConnection,
        written: (&mut Tally, &mut Pages),
    ) -> Result<(), Error> {
        let (plan, kept) = (self.writer.plan, self.kept_rows(connection).await?);
        let condition = all_of(roots(plan).into_iter().chain([self.lacking()]));
        let doomed = Doomed { node: 0, condition: &|_| condition.clone(), recheck: Some(self.lacking()) };
        let deleted = bulk_delete(connection, self.writer, doomed, written).await?;
        if kept > 0 {
            let taken = kept - self.kept_rows(connection).await?;
            if taken > 0 {
                let cause =
                    format!("the table's foreign key to itself would also delete {taken} that the file has");
                return Err(refused(plan, 0, &cause).into());
            }
        }
        Ok(self.limit(deleted.rows + deleted.cascaded)?)
    }

    /// Once the file is written, fails if a name in a key never came. It may be misspelt, and its stored row gone.
    pub async fn confirm(&self, connection: &mut PgConnection) -> Result<(), Error> {
        let plan = self.writer.plan;
        actor::enter(connection, &plan.actor).await?;
        for awaited in &self.awaited {
            if let Some(record) = awaited.in_vain(connection, plan).await? {
                return Err(kept::doubtful_name(record).into());
            }
        }
        Ok(actor::leave(connection, &plan.actor).await?)
    }

    /// The stored rows that the file has, where a cascade could take them.
    async fn kept_rows(&self, connection: &mut PgConnection) -> sqlx::Result<i64> {
        if !self.writer.plan.root().table.cascades_to_itself() {
            return Ok(0);
        }
        let count = |rows: &str| format!("SELECT count(*) {rows} AND NOT {}", self.lacking());
        self.read_scope(connection, count).await?.try_get(0)
    }

    fn lacking(&self) -> String {
        kept::lacks(self.writer.plan.root())
    }
}

/// Deleting first frees unique values for the file's records. But where the rows that stay, or their children, refer to
/// other roots, they may need their new ones before the old ones can go.
pub fn deletes_last(plan: &Plan) -> bool {
    let root = plan.root();
    let names_a_root = |child: &Node| {
        let to_root = child.table.foreign_keys.iter().filter(|key| key.references == root.table.name);
        to_root.flat_map(|key| &key.columns).any(|&column| child.fills[column].lookup().is_some())
    };
    (root.table.refers_to_itself()
        || root.soft_delete().is_none() && plan.nodes[1..].iter().any(names_a_root))
        && root.staged_key().iter().all(|&column| root.fills[column].lookup().is_none())
}

/// That the mirror under way deletes the stored row `t`.
pub fn is_doomed(plan: &Plan, statement: &mut Statement) -> String {
    all_of(constants(plan.root(), statement).into_iter().chain(roots(plan)).chain([kept::lacks(plan.root())]))
}

/// That `t` is an unmarked row which a record can stand for, and not a child kept in the same table.
fn roots(plan: &Plan) -> Vec<String> {
    let is_unlinked = |child: &Node| {
        let link = child.columns_where(|fill| matches!(fill, Fill::Parent(_)));
        let link: Vec<_> = link.into_iter().map(|column| stored(child, column)).collect();
        format!("num_nulls({}) > 0", link.join(", "))
    };
    let sharing = plan.nodes[1..].iter().filter(|node| node.table.name == plan.root().table.name);
    sharing.map(is_unlinked).chain(predicate(plan.root())).chain(unmarked(plan.root())).collect()
}
