//! Names in a mirror's key that no row has yet, and that the file's own records may bring.

use std::collections::HashSet;

use model::batch::{Batch, Record};
use model::cells::{Cell, Cells};
use model::plan::{Fill, Lookup, Plan};
use sqlx::PgConnection;

use crate::lookup::Names;

/// Those of one batch, in one of the root's columns.
pub struct Awaited {
    column: usize,
    names: Cells,
    /// The first that uses each name.
    records: Vec<Record>,
}

impl Awaited {
    pub fn among(batch: &Batch, known: &Names) -> Self {
        let (column, mut seen) = (known.site.1, HashSet::new());
        let mut awaited = Self { column, names: Cells::default(), records: Vec::new() };
        for (cell, &record) in batch.nodes[0].columns[column].iter().zip(&batch.records) {
            if let Some(name) = cell.value().filter(|&name| known.id(name).is_none() && seen.insert(name)) {
                awaited.names.push(Cell::Value(name));
                awaited.records.push(record);
            }
        }
        awaited
    }

    /// A record whose name still leads to no one row.
    pub async fn in_vain(&self, connection: &mut PgConnection, plan: &Plan) -> sqlx::Result<Option<Record>> {
        let rows = Vec::from_iter(0..self.records.len());
        let now = Names::find(connection, plan, (0, self.column), &self.names, &rows).await?;
        Ok(now.ids(&self.names).iter().position(|id| id == Cell::Null).map(|row| self.records[row]))
    }
}

/// Whether only a new root can bring the lookup a new name. If an update could, a stored row might have the key.
pub fn is_named_on_insert(plan: &Plan, lookup: &Lookup) -> bool {
    let root = plan.root();
    let is_fixed = |name: &str| {
        root.table.position(name).is_some_and(|column| {
            root.is_identified_by(column) || matches!(root.fills[column], Fill::Constant(_))
        })
    };
    lookup.source.table == root.table.name
        && lookup.synonyms.is_none()
        && plan.nodes[1..].iter().all(|child| child.table.name != root.table.name)
        && lookup.parts().into_iter().map(|(name, _)| name).chain(lookup.tested_columns()).all(is_fixed)
}
