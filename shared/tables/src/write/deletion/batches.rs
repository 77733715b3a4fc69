//! Deleting rows from all over a table a batch at a time, so that each batch fits on a page of the journal.

use model::cells::{Cell, Cells};
use model::journal::{Page, Record};
use model::tally::Tally;
use sqlx::PgConnection;

use super::capture::{Capture, Halt};
use super::reach::Reach;
use crate::journal::{self, Gap, Given, Pages, ROOM, journaled};
use crate::scope::constants;
use crate::sql::{Statement, Wire, all_of, join};
use crate::write::statement::delete::Chosen;
use crate::write::statement::marks::unmarked;
use crate::write::statement::matching::table;

const BATCH: usize = 20_000;
const LISTINGS: u32 = 10;

/// Gives the condition on the rows `t`, and adds the parameters that it needs.
pub type Condition<'a> = &'a (dyn Fn(&mut Statement) -> String + Sync);

pub struct Batches<'a> {
    pub reach: &'a Reach<'a>,
    pub blank: &'a Page,
    pub condition: Condition<'a>,
    /// All in one batch, for rows that cannot go apart.
    pub at_once: bool,
    pub done: &'a mut Done,
}

#[derive(Default)]
pub struct Done {
    /// The node's own.
    pub rows: u64,
    pub tally: Tally,
    pub pages: Pages,
    /// Whether rows were left for a later batch.
    pub was_split: bool,
}

impl Batches<'_> {
    /// A listed row that is not found as it was may have gone, or have got another identity. Only a new list tells which.
    pub async fn run(&mut self, connection: &mut PgConnection) -> Result<(), Halt> {
        for _ in 0..LISTINGS {
            if self.delete_listed(connection).await? {
                return Ok(());
            }
        }
        Err(Halt::Raced)
    }

    /// Whether it found every row as it had listed it.
    async fn delete_listed(&mut self, connection: &mut PgConnection) -> Result<bool, Halt> {
        self.declare(connection).await?;
        let mut found_all = true;
        let mut size = if self.at_once { usize::MAX } else { BATCH };
        while let Some(listed) = self.fetch(connection).await? {
            let all = Vec::from_iter(0..listed[0].len());
            let mut rest = &all[..];
            while !rest.is_empty() {
                let picks = &rest[..size.min(rest.len())];
                self.done.was_split |= !self.at_once && (all.len() == BATCH || picks.len() < all.len());
                match self.delete(connection, &listed, picks).await {
                    Ok((page, found)) => {
                        found_all &= found == picks.len();
                        // Rows grow and shrink along a table, so a batch that fitted easily may be larger again.
                        if page.size() < ROOM / 4 {
                            size = size.saturating_mul(2);
                        }
                        self.done.pages.add(page).map_err(Halt::TemporaryFile)?;
                        rest = &rest[picks.len()..];
                    }
                    Err(Halt::Gap(Gap::TooLarge)) if picks.len() > 1 && !self.at_once => {
                        size = picks.len() / 2
                    }
                    Err(halt) => return Err(halt),
                }
            }
        }
        Ok(found_all)
    }

    /// The cursor lists each row's version and identity. It locks nothing: it would pass over a row that an earlier
    /// batch has changed.
    async fn declare(&self, connection: &mut PgConnection) -> sqlx::Result<()> {
        let (node, shape) =
            (&self.reach.writer.plan.nodes[self.reach.node], &self.blank.shapes[self.reach.node]);
        let mut statement = Statement::default();
        let identity = shape.identity().into_iter().map(|column| journaled(&node.table.columns[column]));
        let sql = format!(
            "DECLARE longshore_doomed NO SCROLL CURSOR FOR SELECT t.xmin, {} FROM {} t WHERE {}",
            join(identity, ", ", ""),
            table(node),
            all_of([(self.condition)(&mut statement)].into_iter().chain(unmarked(node))),
        );
        sqlx::raw_sql("SET LOCAL cursor_tuple_fraction = 1").execute(&mut *connection).await?;
        statement.execute(connection, sql).await.map(drop)
    }

    /// None, and the cursor is closed, once it has no more.
    async fn fetch(&self, connection: &mut PgConnection) -> Result<Option<Vec<Cells>>, Halt> {
        let count = if self.at_once { "ALL".to_owned() } else { BATCH.to_string() };
        let listed = Statement::default()
            .columns(connection, format!("FETCH {count} FROM longshore_doomed"), ROOM)
            .await?;
        let listed = listed.ok_or(Halt::Gap(Gap::TooLarge))?;
        if listed.is_empty() {
            sqlx::raw_sql("CLOSE longshore_doomed; SET LOCAL cursor_tuple_fraction TO DEFAULT")
                .execute(connection)
                .await?;
            return Ok(None);
        }
        match listed.iter().any(|cells| cells.iter().any(|cell| cell == Cell::Null)) {
            true => Err(Halt::Gap(journal::unidentified(&self.blank.shapes[self.reach.node]))),
            false => Ok(Some(listed)),
        }
    }

    /// Also gives the number of the picks that it found as they were listed. Nothing has been written if the batch is too large.
    async fn delete(
        &mut self,
        connection: &mut PgConnection,
        listed: &[Cells],
        picks: &[usize],
    ) -> Result<(Page, usize), Halt> {
        let (reach, shapes) = (self.reach, &self.blank.shapes);
        let (node, shape) = (&reach.writer.plan.nodes[reach.node], &shapes[reach.node]);
        let query = |selected: &str, lock: &str| {
            let mut statement = Statement::default();
            let mut given =
                Given::new(&mut statement, shape, picks, shape.identity().into_iter().zip(&listed[1..]));
            let (source, rows) = (given.stored_row(), given.relation.numbered());
            (
                statement,
                format!("SELECT s.* FROM {rows} CROSS JOIN LATERAL (SELECT {selected} {source} {lock}) s"),
            )
        };
        let capture = Capture::begin(connection, reach, shapes, query, |place| place as u32).await?;
        let (group, mut statement) = (capture.chosen(), Statement::default());
        let [partitions, tids, versions] = &group.found.address;
        let is_as_listed =
            |&(row, &place): &(usize, &usize)| versions.get(row) == listed[0].get(picks[place]);
        let found = group.found.places.iter().enumerate().filter(is_as_listed).count();
        let mut conditions = constants(node, &mut statement);
        // The condition can cost a scan of all the file's keys, and still holds for a row that has not changed.
        if found < group.found.len() {
            conditions.push((self.condition)(&mut statement));
        }
        let mut given = Given::new(&mut statement, shape, &group.rows, group.values());
        let address = [
            ("in partition", Wire::OID, partitions),
            ("at tid", Wire::TID, tids),
            ("at version", Wire::XID, versions),
        ];
        let address = address.map(|(name, wire, cells)| given.cells(name, wire, cells));
        conditions.push(given.is_at(address.each_ref().map(String::as_str)));
        let beside = Some(given.relation.unnumbered());
        let counted = reach
            .delete(connection, Chosen { statement, beside, condition: all_of(conditions), recheck: None })
            .await?;
        // An undo takes each page back by itself.
        sqlx::raw_sql("SET CONSTRAINTS ALL IMMEDIATE; SET CONSTRAINTS ALL DEFERRED")
            .execute(&mut *connection)
            .await?;
        let mut page = Page { records: vec![Record::Root { line: None }; picks.len()], ..self.blank.clone() };
        capture.finish(connection, &counted, &mut page).await?;
        journal::ensure_identified(&page).map_err(Halt::Gap)?;
        self.done.rows += counted.deleted.rows as u64;
        self.done.tally += counted.tally;
        Ok((page, found))
    }
}
