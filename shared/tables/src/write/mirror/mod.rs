//! `mode=mirror`: deleting the stored rows that the file lacks.

mod awaited;
mod dependents;
mod kept;

use model::batch::Batch;
use model::plan::{Fill, Node, Plan};
use model::tally::Tally;
use model::{Code, Notice};
use sqlx::postgres::PgRow;
use sqlx::{PgConnection, Row};

use self::awaited::Awaited;
use self::dependents::Dependents;
use super::deletion::bulk::{Doomed, bulk_delete, refused};
use super::frame::stored;
use super::statement::marks::unmarked;
use super::statement::matching::{predicate, table};
use super::writer::Writer;
use crate::journal::Pages;
use crate::scope::{constants, through_lookups};
use crate::sql::{Statement, all_of};
use crate::{Error, actor, scans};

pub struct Mirror<'a> {
    writer: Writer<'a>,
    records: u64,
    awaited: Vec<Awaited>,
    /// The rows in scope, and those of them that the file lacks, when they were counted.
    stored: u64,
    lacking: u64,
    deleted: u64,
    dependents: Dependents<'a>,
    /// Some rows are yet to be deleted, for the sake of the dependents.
    has_held: bool,
}

impl<'a> Mirror<'a> {
    /// `set` has a writer for each run of the import.
    pub async fn begin(
        connection: &mut PgConnection,
        writer: Writer<'a>,
        set: &[Writer<'a>],
    ) -> Result<Self, Error> {
        actor::enter(connection, &writer.plan.actor).await?;
        kept::create(connection, writer.plan).await?;
        actor::leave(connection, &writer.plan.actor).await?;
        let dependents = Dependents::among(writer.plan, set);
        Ok(Self {
            writer,
            records: 0,
            awaited: Vec::new(),
            stored: 0,
            lacking: 0,
            deleted: 0,
            dependents,
            has_held: false,
        })
    }

    /// Notes the keys of a batch, those of its rejected records too.
    pub async fn keep(&mut self, connection: &mut PgConnection, batch: &Batch) -> Result<(), Error> {
        actor::enter(connection, &self.writer.plan.actor).await?;
        self.records += kept::add(connection, self.writer, batch, &mut self.awaited).await? as u64;
        Ok(actor::leave(connection, &self.writer.plan.actor).await?)
    }

    /// Fails if the file is empty, or lacks more rows than `max_deletes` allows.
    pub async fn guard(&mut self, connection: &mut PgConnection) -> Result<(), Error> {
        let plan = self.writer.plan;
        actor::enter(connection, &plan.actor).await?;
        kept::analyze(connection, plan).await?;
        actor::leave(connection, &plan.actor).await?;
        let lacking = self.lacking();
        let counts = |rows: &str, _: &mut Statement| {
            format!("SELECT (SELECT count(*) {rows}), (SELECT count(*) {rows} AND {lacking})")
        };
        let row = self.read_scope(connection, counts).await?;
        (self.stored, self.lacking) = (row.try_get::<i64, _>(0)? as u64, row.try_get::<i64, _>(1)? as u64);
        // An export has a file for each empty table too.
        if self.records == 0 && (plan.run.is_none() || self.stored > 0) {
            let passing = if self.writer.plan.filter.is_some() { " that passes the filter" } else { "" };
            let message = format!(
                "The file has no record{passing}, and a mirror of it would empty {}. Nothing was changed. \
                 Check the export.",
                plan.root().table.name
            );
            return Err(Notice::new(Code::EmptyMirror, message).into());
        }
        Ok(self.limit(self.lacking)?)
    }

    /// Runs a query that is made from the FROM and WHERE of the rows in scope.
    async fn read_scope(
        &self,
        connection: &mut PgConnection,
        query: impl FnOnce(&str, &mut Statement) -> String,
    ) -> sqlx::Result<PgRow> {
        let (statement, sql) = self.over_scope(query);
        self.begin_reading(connection).await?;
        let row = statement.fetch(connection, sql).await?;
        self.end_reading(connection).await.map(|()| row)
    }

    fn over_scope(&self, query: impl FnOnce(&str, &mut Statement) -> String) -> (Statement, String) {
        let (plan, mut statement) = (self.writer.plan, Statement::default());
        let scope = all_of([constants(plan.root(), &mut statement), roots(plan, &mut statement)].concat());
        let sql = query(&format!("FROM {} t WHERE {scope}", table(plan.root())), &mut statement);
        (statement, sql)
    }

    async fn begin_reading(&self, connection: &mut PgConnection) -> sqlx::Result<()> {
        actor::enter(connection, &self.writer.plan.actor).await?;
        scans::allow(connection, true).await
    }

    async fn end_reading(&self, connection: &mut PgConnection) -> sqlx::Result<()> {
        scans::allow(connection, false).await?;
        actor::leave(connection, &self.writer.plan.actor).await
    }

    fn limit(&self, deletes: u64) -> Result<(), Notice> {
        // Any that are more than were counted have been added since, or were taken by a cascade.
        let stored = self.stored + deletes.saturating_sub(self.lacking);
        let most = self.writer.options.max_deletes();
        if !most.is_exceeded(deletes, Some(stored)) {
            return Ok(());
        }
        let plan = self.writer.plan;
        let file = if plan.run.is_some() {
            format!("the file for {}", plan.root().table.name)
        } else {
            "this file".to_owned()
        };
        let message = format!(
            "A mirror of {file} would delete {deletes} of {stored} rows, more than max_deletes ({most}). \
             Nothing was changed. Check that the file is whole, or raise max_deletes."
        );
        Err(Notice::new(Code::TooManyDeletes, message).offer("max_deletes", [deletes]))
    }

    /// Deletes the rows that can go before the file is written.
    pub async fn delete_first(
        &mut self,
        connection: &mut PgConnection,
        written: (&mut Tally, &mut Pages),
    ) -> Result<(), Error> {
        if deletes_last(self.writer.plan) {
            return Ok(());
        }
        self.delete(connection, self.dependents.none_refers(), written).await?;
        self.has_held = !self.dependents.is_empty() && self.deleted < self.lacking;
        if self.has_held {
            let (statement, sql) =
                self.over_scope(|rows, _| self.dependents.hold(&format!("{rows} AND {}", self.lacking())));
            self.begin_reading(connection).await?;
            statement.execute(connection, sql).await?;
            Statement::default().execute(connection, format!("ANALYZE {}", self.dependents.held())).await?;
            self.end_reading(connection).await?;
        }
        Ok(())
    }

    /// Once all files have been written, deletes the waiting rows that nothing refers to now. False if there was none.
    pub async fn delete_freed(
        &mut self,
        connection: &mut PgConnection,
        written: (&mut Tally, &mut Pages),
    ) -> Result<bool, Error> {
        let before = self.deleted;
        if self.has_held {
            let freed = [vec![self.dependents.is_held()], self.dependents.none_refers()].concat();
            self.delete(connection, freed, written).await?;
        }
        Ok(self.deleted > before)
    }

    /// Deletes the others, once all of the import's files have been written.
    pub async fn delete_rest(
        &mut self,
        connection: &mut PgConnection,
        (tally, pages): (&mut Tally, &mut Pages),
    ) -> Result<(), Error> {
        if !self.has_held && !deletes_last(self.writer.plan) {
            return Ok(());
        }
        let held = Vec::from_iter(self.has_held.then(|| self.dependents.is_held()));
        let doomed = all_of(held.iter().cloned().chain([self.lacking()]));
        // A cascade would otherwise take rows that the set has.
        for (table, refers) in self.dependents.mirrored() {
            let count = |rows: &str, statement: &mut Statement| {
                format!("SELECT count(*) {rows} AND {doomed} AND {}", refers(statement))
            };
            let referred: i64 = self.read_scope(connection, count).await?.try_get(0)?;
            if referred > 0 {
                return Err(self.still_needed(&table).into());
            }
        }
        let taken =
            |tally: &Tally, table: &String| tally.cascades.get(table).map_or(0, |counts| counts.deleted);
        let tables = self.dependents.mirrored_indirectly();
        let before: Vec<_> = tables.iter().map(|table| taken(tally, table)).collect();
        self.delete(connection, held, (&mut *tally, pages)).await?;
        let harmed = tables.iter().zip(before).find(|(table, before)| taken(tally, table) > *before);
        harmed.map_or(Ok(()), |(table, _)| Err(self.still_needed(table).into()))
    }

    fn still_needed(&self, table: &str) -> Notice {
        let cause = format!(
            "its file lacks some that {table} still refers to, in a record of its own file or in the row that a \
             rejected record keeps"
        );
        refused(self.writer.plan, 0, &cause)
    }

    /// Fails if that was more than `max_deletes` allows after all. The caller then rolls back.
    async fn delete(
        &mut self,
        connection: &mut PgConnection,
        only: Vec<String>,
        written: (&mut Tally, &mut Pages),
    ) -> Result<(), Error> {
        let (plan, kept) = (self.writer.plan, self.kept_rows(connection).await?);
        let chosen = [vec![self.lacking()], only].concat();
        let condition =
            &|statement: &mut Statement| all_of([roots(plan, statement), chosen.clone()].concat());
        let doomed = Doomed { node: 0, condition, recheck: Some(self.lacking()) };
        let deleted = bulk_delete(connection, self.writer, doomed, written).await?;
        if kept > 0 {
            let taken = kept - self.kept_rows(connection).await?;
            if taken > 0 {
                let cause =
                    format!("the table's foreign key to itself would also delete {taken} that the file has");
                return Err(refused(plan, 0, &cause).into());
            }
        }
        self.deleted += deleted.rows + deleted.cascaded;
        Ok(self.limit(self.deleted)?)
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
        let count =
            |rows: &str, _: &mut Statement| format!("SELECT count(*) {rows} AND NOT {}", self.lacking());
        self.read_scope(connection, count).await?.try_get(0)
    }

    fn lacking(&self) -> String {
        kept::lacks(self.writer.plan)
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
        && !plan.has_names_in_key()
}

/// That the mirror under way deletes the stored row `t`.
pub fn is_doomed(plan: &Plan, statement: &mut Statement) -> String {
    all_of([constants(plan.root(), statement), roots(plan, statement), vec![kept::lacks(plan)]].concat())
}

/// That `t` is an unmarked row which a record can stand for, and not a child kept in the same table.
fn roots(plan: &Plan, statement: &mut Statement) -> Vec<String> {
    let is_unlinked = |child: &Node| {
        let link = child.columns_where(|fill| matches!(fill, Fill::Parent(_)));
        let link: Vec<_> = link.into_iter().map(|column| stored(child, column)).collect();
        format!("num_nulls({}) > 0", link.join(", "))
    };
    let sharing = plan.nodes[1..].iter().filter(|node| node.table.name == plan.root().table.name);
    let own = sharing.map(is_unlinked).chain(predicate(plan.root())).chain(unmarked(plan.root()));
    own.chain(through_lookups(plan, statement)).collect()
}
