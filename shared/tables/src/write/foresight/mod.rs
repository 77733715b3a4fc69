//! Names that are those of the file's own records.
//!
//! The record that has such a name is its **bearer**. Where the id of the bearer's row can be had before it is written,
//! both records go into one attempt, so a chain of any depth, or a cycle, takes one round. Otherwise the record waits.

mod bearers;
mod ids;
mod outlooks;

use std::collections::{BTreeMap, HashMap, HashSet};

use model::batch::Batch;
use model::catalog::Column;
use model::cells::{Cell, Cells};
use model::plan::Lookup;
use model::target::Missing;
use sqlx::PgConnection;

use self::bearers::Bearers;
use self::ids::Drawer;
use super::meanings::rows_of;
use super::writer::Writer;
use crate::lookup::{Lookups, Meaning, Site, Use};

/// What a round does with a name that leads to no one row, and has no bearer.
#[derive(Clone, Copy)]
pub enum Patience<'a> {
    /// Its record waits.
    Waiting,
    /// It becomes NULL, in a round that is rolled back.
    Rehearsing,
    /// It is missing, unless this rehearsal found it.
    Settling(&'a Lookups),
}

/// One row of a batch, and its column of ids.
#[derive(Clone, Copy)]
struct Bearer {
    ids: Site,
    row: usize,
    /// Its id is known, or can be drawn.
    has_id: bool,
}

/// What one round expects, until it is known which records it will try.
#[derive(Default)]
pub struct Foreseen<'a> {
    /// For each column of names, those that have one bearer.
    names: BTreeMap<Site, HashMap<&'a [u8], Bearer>>,
    /// For each column of ids, those that need no drawing, and who can draw the rest.
    ids: BTreeMap<Site, (Cells, Drawer)>,
}

pub struct Foresight<'a> {
    writer: Writer<'a>,
    batch: &'a Batch,
    /// Those from a sequence are kept from round to round, to spare it.
    drawn: BTreeMap<Site, Cells>,
    /// Names that did not lead to their bearers once those were written.
    disproved: HashSet<(Site, &'a [u8])>,
}

impl<'a> Foresight<'a> {
    pub fn new(writer: Writer<'a>, batch: &'a Batch) -> Self {
        Self { writer, batch, drawn: BTreeMap::new(), disproved: HashSet::new() }
    }

    /// Whether a name could become NULL, or get a row, although a record would give it one in a way that does not show.
    pub fn can_overlook_names(&self) -> bool {
        let plan = self.writer.plan;
        let is_opaque = |lookup: &Lookup| {
            let searched: Vec<_> =
                plan.nodes.iter().filter(|n| lookup.reads.contains(&n.table.name)).collect();
            searched.len() > Bearers::of(plan, lookup).len()
                || searched
                    .iter()
                    .any(|node| node.table.has_before_trigger || node.table.name != lookup.source.table)
        };
        plan.lookups.iter().any(|lookup| lookup.missing != Missing::Reject && is_opaque(lookup))
    }

    /// Whether any of these names is new among the disproved.
    pub fn disprove(&mut self, uses: &[Use]) -> bool {
        let before = self.disproved.len();
        self.disproved.extend(uses.iter().map(|at| (at.site, at.name(self.batch))));
        self.disproved.len() > before
    }

    /// Gives the foreseen names their ids, for the records that will be tried. Every new row of a bearer's table gets
    /// one, so that they rise in the file's order.
    pub async fn give_ids(
        &mut self,
        connection: &mut PgConnection,
        foreseen: Foreseen<'a>,
        records: &[usize],
        lookups: &mut Lookups,
    ) -> sqlx::Result<()> {
        let (plan, rows) = (self.writer.plan, rows_of(self.writer.plan, self.batch, records));
        for (site, (known, drawer)) in foreseen.ids {
            let (column, drawn) = (self.column(site), self.drawn.entry(site).or_default());
            if column.sequence.is_none() {
                *drawn = Cells::default();
            }
            let mut new = rows[site.0].clone();
            new.retain(|&row| known.get(row) == Cell::Absent && drawn.get(row) == Cell::Absent);
            *drawn = ids::either(drawn, &drawer.draw(connection, &plan.actor, column, &new).await?);
            let all = ids::either(&known, drawn);
            lookups.drawn.insert(site, drawn.clone());
            for names in &mut lookups.all {
                let Some(single) = foreseen.names.get(&names.site) else { continue };
                if single.values().all(|bearer| bearer.ids != site) {
                    continue;
                }
                let ids = ids::converted(connection, &all, column, names.wire(plan)).await?;
                for (&name, bearer) in single.iter().filter(|(_, bearer)| bearer.ids == site) {
                    // Without an id, the name is stored as NULL and then fails to be confirmed.
                    let id = ids.get(bearer.row).value().map(|id| (name.into(), Meaning::Id(id.into())));
                    names.meanings.extend(id);
                }
            }
        }
        Ok(())
    }

    fn column(&self, (node, column): Site) -> &'a Column {
        &self.writer.plan.nodes[node].table.columns[column]
    }
}
