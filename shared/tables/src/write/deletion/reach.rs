//! The tables in which deleting a node's rows can delete or change others.

use model::catalog::Name;
use model::journal::{Page, Shape};
use model::tally::{TableCounts, Tally};
use sqlx::PgConnection;

use crate::catalog::{self, Access, OnDelete, Referrer};
use crate::journal::keyless;
use crate::sql::qualified;
use crate::write::statement::delete::{self, Chosen, Deleted};
use crate::write::writer::Writer;

pub struct Reach<'a> {
    pub writer: Writer<'a>,
    pub node: usize,
    /// The node's table first.
    pub tables: Vec<Reached>,
    pub keys: Vec<Key>,
}

pub struct Reached {
    pub name: Name,
    pub access: Access,
    /// Or why its rows cannot be journaled.
    pub shape: Result<Shape, String>,
}

/// A foreign key that acts on a delete. `from` and `to` are places in the reach's tables.
pub struct Key {
    pub from: usize,
    pub to: usize,
    pub referrer: Referrer,
}

/// What one statement did.
pub struct Counted {
    pub deleted: Deleted,
    pub tally: Tally,
    /// False if the server keeps no counts, so that those of foreign keys are missing.
    pub is_complete: bool,
}

impl<'a> Reach<'a> {
    /// As the current role sees it. With no `page`, it serves only to count.
    pub async fn of(
        connection: &mut PgConnection,
        writer: Writer<'a>,
        node: usize,
        page: Option<&Page>,
    ) -> sqlx::Result<Self> {
        let (mut names, mut keys, mut losing) = (Vec::new(), Vec::new(), Vec::new());
        for own in writer.plan.deleted_with(node).into_iter().map(|node| &writer.plan.nodes[node]) {
            let place = place_in(&mut names, own.table.name.clone());
            if own.soft_delete().is_none() {
                place_in(&mut losing, place);
            }
        }
        let mut done = 0;
        while let Some(&from) = losing.get(done) {
            done += 1;
            for referrer in catalog::referrers(connection, &names[from]).await? {
                if referrer.on_delete != OnDelete::Refuse {
                    let to = place_in(&mut names, referrer.table.clone());
                    if referrer.on_delete == OnDelete::Delete {
                        place_in(&mut losing, to);
                    }
                    keys.push(Key { from, to, referrer });
                }
            }
        }
        let accesses = Access::of(connection, None, &Vec::from_iter(&names)).await?;
        let mut tables = Vec::new();
        for (name, access) in names.into_iter().zip(accesses) {
            let shape = match (page, access.obstacle(&name)) {
                (Some(page), None) => shape(connection, page, &name).await?.ok_or_else(|| keyless(&name)),
                (_, obstacle) => Err(obstacle.unwrap_or_default()),
            };
            tables.push(Reached { name, access, shape });
        }
        Ok(Self { writer, node, tables, keys })
    }

    /// The table of one of the nodes that it deletes in.
    pub fn table_of(&self, node: usize) -> usize {
        let name = &self.writer.plan.nodes[node].table.name;
        self.tables.iter().position(|table| table.name == *name).unwrap_or_default()
    }

    pub fn acts_on(&self, table: usize, on_delete: OnDelete) -> bool {
        self.keys.iter().any(|key| key.to == table && key.referrer.on_delete == on_delete)
    }

    pub async fn delete(&self, connection: &mut PgConnection, chosen: Chosen) -> sqlx::Result<Counted> {
        let watched: Vec<_> =
            self.tables.iter().filter(|_| !self.keys.is_empty()).map(|table| &table.access).collect();
        let (before, mut tally) = (Access::writes_so_far(connection, &watched).await?, Tally::default());
        let deleted = delete::delete(connection, self.writer, self.node, chosen, &mut tally).await?;
        let Some((before, after)) = before.zip(Access::writes_so_far(connection, &watched).await?) else {
            return Ok(Counted { deleted, tally, is_complete: false });
        };
        for (place, (before, after)) in before.into_iter().zip(after).enumerate() {
            let own = self.own_writes(&deleted, place);
            let beyond = |on_delete, written: u64, earlier| {
                if self.acts_on(place, on_delete) { written.saturating_sub(earlier) } else { 0 }
            };
            let counts = TableCounts {
                inserted: 0,
                updated: beyond(OnDelete::Update, after.updated, before.updated + own.updated),
                deleted: beyond(OnDelete::Delete, after.deleted, before.deleted + own.deleted),
            };
            if counts != TableCounts::default() {
                let name = self.tables[place].name.to_string();
                *tally.table(name.clone()) += counts;
                tally.cascades.insert(name, counts);
            }
        }
        Ok(Counted { deleted, tally, is_complete: true })
    }

    /// What the statement itself did to a table. A mark is an update.
    fn own_writes(&self, deleted: &Deleted, table: usize) -> TableCounts {
        let mut own = TableCounts::default();
        for &(node, rows) in deleted.by_node.iter().filter(|(node, _)| self.table_of(*node) == table) {
            match self.writer.plan.nodes[node].soft_delete() {
                Some(_) => own.updated += rows,
                None => own.deleted += rows,
            }
        }
        own
    }
}

/// Adds it if it is new.
fn place_in<T: PartialEq>(list: &mut Vec<T>, item: T) -> usize {
    list.iter().position(|own| *own == item).unwrap_or_else(|| {
        list.push(item);
        list.len() - 1
    })
}

async fn shape(connection: &mut PgConnection, page: &Page, name: &Name) -> sqlx::Result<Option<Shape>> {
    match page.shapes.iter().find(|shape| shape.table.name == *name) {
        Some(shape) => Ok(Some(shape.clone())),
        None => {
            Ok(catalog::table(connection, &qualified(name)).await?.ok().as_ref().and_then(Shape::of_table))
        }
    }
}
