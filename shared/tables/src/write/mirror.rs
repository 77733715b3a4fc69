//! `mode=mirror`: deleting the stored rows that the file lacks.

use model::batch::{Batch, Record};
use model::plan::{Fill, Node};
use model::tally::Tally;
use model::target::Missing;
use model::{Code, Notice};
use sqlx::postgres::PgRow;
use sqlx::{PgConnection, Row};

use super::bulk_delete::{Doomed, bulk_delete, refused};
use super::frame::{Frame, Input, stored};
use super::statement::delete::constants;
use super::statement::matching::{predicate, table};
use super::writer::Writer;
use crate::lookup::{Meaning, Names};
use crate::sql::{Statement, all_of, compare};
use crate::{Error, actor, scans};

const KEPT: &str = "pg_temp.longshore_kept";

/// Holds the file's keys in a table that lasts as long as the transaction, and belongs to the target's role.
pub struct Mirror<'a> {
    writer: Writer<'a>,
    key: Vec<usize>,
    records: u64,
    /// The rows in scope, and those of them that the file lacks, when they were counted.
    stored: u64,
    lacking: u64,
}

impl<'a> Mirror<'a> {
    pub async fn begin(connection: &mut PgConnection, writer: Writer<'a>) -> Result<Self, Error> {
        let (root, key) = (writer.plan.root(), writer.plan.root().staged_key());
        let columns: Vec<_> =
            key.iter().map(|&column| format!("{} AS k{column}", stored(root, column))).collect();
        let sql = format!(
            "CREATE TEMP TABLE {KEPT} ON COMMIT DROP AS SELECT {} FROM {} t WITH NO DATA",
            columns.join(", "),
            table(root)
        );
        actor::enter(connection, &writer.plan.actor).await?;
        Statement::default().execute(connection, sql).await?;
        actor::leave(connection, &writer.plan.actor).await?;
        Ok(Self { writer, key, records: 0, stored: 0, lacking: 0 })
    }

    /// Notes the keys of a batch, those of its rejected records too.
    pub async fn keep(&mut self, connection: &mut PgConnection, batch: &Batch) -> Result<(), Error> {
        let (plan, cells) = (self.writer.plan, &batch.nodes[0].columns);
        let mut rows: Vec<_> = (0..batch.records.len()).collect();
        if let Some(&row) =
            rows.iter().find(|&&row| self.key.iter().any(|&c| cells[c].get(row).value().is_none()))
        {
            return Err(unreadable(batch.records[row], "has no readable key").into());
        }
        actor::enter(connection, &plan.actor).await?;
        let mut frame = Frame::empty(self.writer, 0);
        for &column in &self.key {
            frame.columns[column] = match plan.root().fills[column].lookup() {
                Some(_) => {
                    let names = Names::find(connection, plan, (0, column), &cells[column], &rows).await?;
                    let is_doubtful = |name| match names.meaning(name) {
                        Meaning::Id(_) => false,
                        Meaning::Unknown => names.lookup(plan).missing != Missing::Create,
                        Meaning::Ambiguous => true,
                    };
                    if let Some(row) = cells[column].iter().position(|c| c.value().is_some_and(is_doubtful)) {
                        let fault = "has an unknown or ambiguous name in its key";
                        return Err(unreadable(batch.records[row], fault).into());
                    }
                    names.ids(&cells[column])
                }
                None => cells[column].clone(),
            };
        }
        rows.retain(|&row| self.key.iter().all(|&column| frame.columns[column].get(row).value().is_some()));
        let mut input = Input::new(&frame, &rows);
        let values: Vec<_> = self.key.iter().map(|&column| input.value(column)).collect();
        let sql = format!("INSERT INTO {KEPT} SELECT {} FROM {}", values.join(", "), input.relation());
        input.statement.execute(connection, sql).await?;
        actor::leave(connection, &plan.actor).await?;
        self.records += batch.records.len() as u64;
        Ok(())
    }

    /// Fails if the file is empty, or lacks more rows than `max_deletes` allows.
    pub async fn guard(&mut self, connection: &mut PgConnection) -> Result<(), Error> {
        let root = self.writer.plan.root();
        if self.records == 0 {
            let message = format!(
                "The file has no record, and a mirror of it would empty {}. Nothing was changed. Check the export.",
                root.table.name
            );
            return Err(Notice::new(Code::EmptyMirror, message).into());
        }
        actor::enter(connection, &self.writer.plan.actor).await?;
        Statement::default().execute(connection, format!("ANALYZE {KEPT}")).await?;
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
        let scope = all_of(constants(plan.root(), &mut statement).into_iter().chain(self.roots()));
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

    /// Deleting first frees unique values for the file's records. But in a table that refers to itself, the
    /// rows that stay may need their new parents before the old ones can go.
    pub fn deletes_last(&self) -> bool {
        let root = self.writer.plan.root();
        root.table.refers_to_itself() && self.key.iter().all(|&column| root.fills[column].lookup().is_none())
    }

    /// Fails if that was more than `max_deletes` allows after all. The caller then rolls back.
    pub async fn delete(&self, connection: &mut PgConnection, tally: &mut Tally) -> Result<(), Error> {
        let (plan, kept) = (self.writer.plan, self.kept_rows(connection).await?);
        let condition = all_of(self.roots().into_iter().chain([self.lacking()]));
        let doomed = Doomed { node: 0, condition: &|_| condition.clone(), recheck: Some(self.lacking()) };
        let deleted = bulk_delete(connection, plan, doomed, tally).await?;
        if deleted.cascaded != Some(0) {
            let taken = kept - self.kept_rows(connection).await?;
            if taken > 0 {
                let cause =
                    format!("the table's foreign key to itself would also delete {taken} that the file has");
                return Err(refused(plan, 0, &cause).into());
            }
        }
        Ok(self.limit(deleted.rows + deleted.cascaded.unwrap_or_default())?)
    }

    /// The stored rows that the file has, where a cascade could take them.
    async fn kept_rows(&self, connection: &mut PgConnection) -> sqlx::Result<i64> {
        if !self.writer.plan.root().table.cascades_to_itself() {
            return Ok(0);
        }
        let count = |rows: &str| format!("SELECT count(*) {rows} AND NOT {}", self.lacking());
        self.read_scope(connection, count).await?.try_get(0)
    }

    /// That `t` is a row which a record can stand for, and not a child kept in the same table.
    fn roots(&self) -> Vec<String> {
        let plan = self.writer.plan;
        let is_unlinked = |child: &Node| {
            let link = child.columns_where(|fill| matches!(fill, Fill::Parent(_)));
            let link: Vec<_> = link.into_iter().map(|column| stored(child, column)).collect();
            format!("num_nulls({}) > 0", link.join(", "))
        };
        let sharing = plan.nodes[1..].iter().filter(|node| node.table.name == plan.root().table.name);
        sharing.map(is_unlinked).chain(predicate(plan.root())).collect()
    }

    fn lacking(&self) -> String {
        let root = self.writer.plan.root();
        let same = self.key.iter().map(|&column| {
            compare(
                &stored(root, column),
                "=",
                &format!("kept.k{column}"),
                &root.table.columns[column].value_type,
            )
        });
        format!("NOT EXISTS (SELECT FROM {KEPT} kept WHERE {})", all_of(same))
    }
}

fn unreadable(record: Record, fault: &str) -> Notice {
    let place =
        record.line.map_or(format!("Record {}", record.index), |line| format!("The record on line {line}"));
    let message = format!(
        "{place} {fault}, so a mirror cannot tell which row to keep for it. \
         Nothing was changed. Fix that record, or use mode=upsert."
    );
    Notice::new(Code::UnreadableKey, message).offer("mode", ["upsert"])
}
