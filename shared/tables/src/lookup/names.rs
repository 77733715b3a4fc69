//! What the names in one column mean.

use std::collections::HashMap;

use model::cells::{Cell, Cells};
use model::plan::{Lookup, Plan};
use model::target::Missing;
use sqlx::PgConnection;

use super::parts::{folded, is_blank};
use super::query::{Asked, in_scope};
use super::uses::{Site, Trouble, is_in_key, lookup_at};
use crate::scans;
use crate::sql::{self, Statement, Wire, quote};

/// So many names cost little even if they are gone through once for each row.
const FEW: usize = 500;

#[derive(Debug, PartialEq)]
pub enum Meaning {
    Unknown,
    Id(Box<[u8]>),
    Ambiguous,
}

/// What records that are yet to be written will make of a name.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Outlook {
    /// One of them has it, and the id of its row can be had beforehand.
    Foreseen,
    /// One of them may have it.
    Awaited,
    /// Several rows have it or will.
    Contested,
}

pub struct Names {
    pub site: Site,
    pub missing: Missing,
    /// The write itself can change what these names mean.
    pub needs_confirming: bool,
    pub meanings: HashMap<Box<[u8]>, Meaning>,
    pub outlooks: HashMap<Box<[u8]>, Outlook>,
}

impl Names {
    pub async fn find(
        connection: &mut PgConnection,
        plan: &Plan,
        site: Site,
        cells: &Cells,
        rows: &[usize],
    ) -> sqlx::Result<Self> {
        Self::find_where(connection, plan, site, cells, rows, |_| "true".to_owned()).await
    }

    /// Among the rows `t` that also pass a condition.
    pub async fn find_where(
        connection: &mut PgConnection,
        plan: &Plan,
        site: Site,
        cells: &Cells,
        rows: &[usize],
        condition: impl FnOnce(&mut Statement) -> String,
    ) -> sqlx::Result<Self> {
        let (lookup, (meanings, outlooks)) = (lookup_at(plan, site), Default::default());
        let mut names = Self { site, missing: lookup.missing, needs_confirming: false, meanings, outlooks };
        let mut distinct = Vec::new();
        for &row in rows {
            if let Some(name) = cells.get(row).value().filter(|name| !names.meanings.contains_key(*name)) {
                names.meanings.insert(name.into(), Meaning::Unknown);
                distinct.push(name);
            }
        }
        if distinct.is_empty() {
            return Ok(names);
        }
        let mut statement = Statement::default();
        let scope = in_scope(lookup, &mut statement, |column| Some(format!("t.{}", quote(column))));
        let condition = format!("{scope} AND {}", condition(&mut statement));
        let pairs = Asked::new(lookup, &distinct, &mut statement).stored_pairs(names.wire(plan), &condition);
        let sql = format!("SELECT array_agg(n), array_agg(id) FROM ({pairs}) pairs");
        let result = match distinct.len() > FEW && is_misjudged(plan, lookup) {
            true => scans::fetch_without_loops(connection, statement, sql).await?,
            false => statement.fetch(connection, sql).await?,
        };
        for (n, id) in sql::numbers(&result, 0)?.into_iter().zip(sql::cells(&result, 1)?.iter()) {
            if let (Some(meaning), Some(id)) = (names.meanings.get_mut(distinct[n]), id.value()) {
                *meaning =
                    if *meaning == Meaning::Unknown { Meaning::Id(id.into()) } else { Meaning::Ambiguous };
            }
        }
        Ok(names)
    }

    pub fn lookup<'p>(&self, plan: &'p Plan) -> &'p Lookup {
        lookup_at(plan, self.site)
    }

    /// The form of the ids.
    pub fn wire(&self, plan: &Plan) -> Wire {
        Wire::of(&plan.nodes[self.site.0].table.columns[self.site.1].value_type)
    }

    pub fn meaning(&self, name: &[u8]) -> &Meaning {
        self.meanings.get(name).unwrap_or(&Meaning::Unknown)
    }

    pub fn id(&self, name: &[u8]) -> Option<&[u8]> {
        if let Meaning::Id(id) = self.meaning(name) { Some(id) } else { None }
    }

    /// What keeps a record with this name from being written, if anything.
    pub fn trouble(&self, plan: &Plan, name: &[u8]) -> Option<Trouble> {
        match (self.outlooks.get(name), self.meaning(name), self.missing) {
            (Some(Outlook::Foreseen), ..) | (None, Meaning::Id(_), _) => None,
            (Some(Outlook::Contested), ..) | (_, Meaning::Ambiguous, _) => Some(Trouble::Ambiguous),
            (None, _, Missing::Create) => is_blank(self.lookup(plan), name).then_some(Trouble::Blank),
            (None, _, Missing::Null) if !is_in_key(plan, self.site) => None,
            _ => Some(Trouble::Unknown),
        }
    }

    pub fn expects_a_row(&self, name: &[u8]) -> bool {
        self.id(name).is_some() || self.outlooks.get(name) == Some(&Outlook::Foreseen)
    }

    pub fn is_awaited(&self, name: &[u8]) -> bool {
        matches!(self.outlooks.get(name), Some(Outlook::Awaited | Outlook::Contested))
    }

    /// The id for each name, or NULL.
    pub fn ids(&self, names: &Cells) -> Cells {
        names
            .iter()
            .map(|cell| cell.value().map_or(cell, |name| self.id(name).map_or(Cell::Null, Cell::Value)))
            .collect()
    }

    /// Bytes that are equal for names that do or will lead to the same id.
    pub fn identity(&self, plan: &Plan, name: &[u8]) -> Vec<u8> {
        match self.id(name) {
            Some(id) => [b"i", id].concat(),
            None => [b"n", &folded(self.lookup(plan), name)[..]].concat(),
        }
    }

    pub fn identities(&self, plan: &Plan, names: &Cells) -> Cells {
        let mut identities = Cells::default();
        for cell in names.iter() {
            let identity = cell.value().map(|name| self.identity(plan, name));
            identities.push(identity.as_deref().map_or(cell, Cell::Value));
        }
        identities
    }
}

/// Whether the planner may take the rows in a lookup's scope for a handful while the import adds thousands, as it
/// would those of a new tenant.
fn is_misjudged(plan: &Plan, lookup: &Lookup) -> bool {
    let mut written =
        plan.nodes.iter().map(|node| &node.table).filter(|table| lookup.reads.contains(&table.name));
    written.any(|table| {
        !lookup.tested_columns().is_empty()
            || table.has_rules_or_policies
            || table.name != lookup.source.table
    })
}
