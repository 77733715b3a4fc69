//! Reading and locking all the rows that a delete is about to take or change.

use std::collections::HashSet;

use model::cells::Cells;
use model::journal::Shape;
use sqlx::PgConnection;

use super::reach::{Key, Reach};
use crate::catalog::{OnDelete, Referrer};
use crate::journal::{Found, Gap, Given, ROOM};
use crate::scope::constants;
use crate::sql::{Statement, all_of, qualified};
use crate::write::statement::marks::unmarked;

/// Why a delete must be rolled back.
pub enum Halt {
    Database(sqlx::Error),
    /// Another writer came between the reading and the delete.
    Raced,
    Gap(Gap),
    TemporaryFile(std::io::Error),
}

impl From<sqlx::Error> for Halt {
    fn from(error: sqlx::Error) -> Self {
        Self::Database(error)
    }
}

/// What is expected of a row.
#[derive(Clone, Copy, PartialEq)]
pub enum Fate {
    Deleted,
    /// In this column.
    Marked(usize),
    /// By a foreign key.
    Updated,
}

/// The rows that one query found. Each row of a capture is in only one group.
pub struct Group<'a> {
    /// A place in the reach's tables.
    pub table: usize,
    pub shape: &'a Shape,
    /// Their node, if it is the statement itself that takes them.
    pub node: Option<usize>,
    pub fate: Fate,
    pub found: Found,
    /// Those of `found` that count, and each one's record.
    pub rows: Vec<usize>,
    pub records: Vec<u32>,
}

impl Group<'_> {
    pub fn values(&self) -> impl Iterator<Item = (usize, &Cells)> {
        self.found.values.iter().enumerate()
    }
}

pub struct Capture<'a> {
    pub reach: &'a Reach<'a>,
    /// Each after the one that it was found from.
    pub groups: Vec<Group<'a>>,
    seen: HashSet<[Option<i64>; 2]>,
    room: usize,
}

impl<'a> Capture<'a> {
    /// `query` makes a SELECT of the rows to delete, from a select list and a locking clause. `record_of` gives the
    /// record for a place in its picks.
    pub async fn begin(
        connection: &mut PgConnection,
        reach: &'a Reach<'a>,
        shapes: &'a [Shape],
        query: impl Fn(&str, &str) -> (Statement, String),
        record_of: impl Fn(usize) -> u32,
    ) -> Result<Self, Halt> {
        let (plan, node) = (reach.writer.plan, reach.node);
        let mut capture = Self { reach, groups: Vec::new(), seen: HashSet::new(), room: ROOM };
        let found = capture.read(connection, 0, &shapes[node], query).await?;
        let records = found.places.iter().map(|&place| record_of(place)).collect();
        capture.add(capture.group_of(node, &shapes[node], found), records);
        for child in plan.deleted_with(node).into_iter().skip(1) {
            capture.follow_link(connection, child, &shapes[child]).await?;
        }
        // Deletes first, as what they reach is followed in turn.
        for on_delete in [OnDelete::Delete, OnDelete::Update] {
            let mut next = 0;
            while next < capture.groups.len() {
                capture.follow_keys(connection, next, on_delete).await?;
                next += 1;
            }
        }
        Ok(capture)
    }

    /// The rows that the statement is to be given.
    pub fn chosen(&self) -> &Group<'a> {
        &self.groups[0]
    }

    fn group_of(&self, node: usize, shape: &'a Shape, found: Found) -> Group<'a> {
        let fate = self.reach.writer.plan.nodes[node].soft_delete().map_or(Fate::Deleted, Fate::Marked);
        let (table, rows, records) = (self.reach.table_of(node), Vec::new(), Vec::new());
        Group { table, shape, node: Some(node), fate, found, rows, records }
    }

    async fn follow_link(
        &mut self,
        connection: &mut PgConnection,
        node: usize,
        shape: &'a Shape,
    ) -> Result<(), Halt> {
        let nodes = &self.reach.writer.plan.nodes;
        let own = &nodes[node];
        let above = self.groups.iter().position(|group| group.node == own.parent);
        let (Some(above), Some(link)) = (above, Referrer::of_link(nodes, own)) else { return Ok(()) };
        let also =
            |statement: &mut Statement| all_of(constants(own, statement).into_iter().chain(unmarked(own)));
        let (found, records) =
            self.referring(connection, above, &link, (self.reach.table_of(node), shape), also).await?;
        self.add(self.group_of(node, shape, found), records);
        Ok(())
    }

    async fn follow_keys(
        &mut self,
        connection: &mut PgConnection,
        group: usize,
        on_delete: OnDelete,
    ) -> Result<(), Halt> {
        let (reach, Group { table: from, fate, rows, .. }) = (self.reach, &self.groups[group]);
        let is_followed = |key: &&Key| key.from == *from && key.referrer.on_delete == on_delete;
        let keys = reach.keys.iter().filter(|_| *fate == Fate::Deleted && !rows.is_empty());
        for key in Vec::from_iter(keys.filter(is_followed)) {
            // What befalls a table that cannot be journaled shows in its counts.
            let Ok(shape) = &reach.tables[key.to].shape else { continue };
            let any = |_: &mut Statement| "true".to_owned();
            let (found, records) =
                self.referring(connection, group, &key.referrer, (key.to, shape), any).await?;
            let fate = if on_delete == OnDelete::Delete { Fate::Deleted } else { Fate::Updated };
            self.add(
                Group {
                    table: key.to,
                    shape,
                    node: None,
                    fate,
                    found,
                    rows: Vec::new(),
                    records: Vec::new(),
                },
                records,
            );
        }
        Ok(())
    }

    /// The rows that refer to those of a group and meet a further condition, and their records.
    async fn referring(
        &self,
        connection: &mut PgConnection,
        group: usize,
        referrer: &Referrer,
        (table, shape): (usize, &Shape),
        also: impl Fn(&mut Statement) -> String,
    ) -> Result<(Found, Vec<u32>), Halt> {
        let group = &self.groups[group];
        let query = |selected: &str, lock: &str| {
            let mut statement = Statement::default();
            let also = also(&mut statement);
            let mut given = Given::new(&mut statement, group.shape, &group.rows, group.values());
            let refers = given.is_referred_by(referrer).unwrap_or_else(|| "false".to_owned());
            let (rows, table) = (given.relation.numbered(), qualified(&referrer.table));
            (
                statement,
                format!("SELECT {selected} FROM {rows} JOIN {table} t ON {refers} WHERE {also} {lock}"),
            )
        };
        let found = self.read(connection, table, shape, query).await?;
        let records = found.places.iter().map(|&place| group.records[place]).collect();
        Ok((found, records))
    }

    async fn read(
        &self,
        connection: &mut PgConnection,
        table: usize,
        shape: &Shape,
        query: impl Fn(&str, &str) -> (Statement, String),
    ) -> Result<Found, Halt> {
        let (selected, mut found) = (Found::selecting_all(&shape.table), Found::default());
        for lock in self.reach.tables[table].access.readings("FOR UPDATE OF t") {
            let (statement, sql) = query(&selected, lock);
            found =
                Found::read(connection, statement, sql, self.room).await?.ok_or(Halt::Gap(Gap::TooLarge))?;
        }
        Ok(found)
    }

    /// `records` go by all the rows that were found.
    fn add(&mut self, mut group: Group<'a>, records: Vec<u32>) {
        let is_new = |&(row, _): &(usize, u32)| self.seen.insert(group.found.slot(row));
        (group.rows, group.records) = records.into_iter().enumerate().filter(is_new).unzip();
        if !group.rows.is_empty() || self.groups.is_empty() {
            self.room = self.room.saturating_sub(group.found.size());
            self.groups.push(group);
        }
    }
}
