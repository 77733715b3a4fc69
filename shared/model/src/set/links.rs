//! How the records of one run name those of another: by a foreign key, or by a lookup.

use std::collections::HashMap;

use crate::catalog::{ForeignKey, Name};
use crate::names::shown;
use crate::plan::{DeferredKey, Fill, LinkEnd, Lookup, Matching, Node, Plan};

#[derive(Clone, Copy)]
pub struct Link<'a> {
    plan: &'a Plan,
    node: usize,
    by: By<'a>,
    /// A place among the plans, and the node there that writes the table.
    pub to: (usize, usize),
    /// The referring run writes that table too, so the link says nothing of their order.
    pub is_inward: bool,
}

#[derive(Clone, Copy)]
enum By<'a> {
    Key(&'a ForeignKey),
    Lookup(usize, &'a Lookup),
}

/// How a run can be written before one that it refers to.
pub enum Delay {
    Defer(DeferredKey),
    Withhold(Vec<usize>),
}

/// Those of each plan.
pub fn all(plans: &[Plan]) -> Vec<Vec<Link<'_>>> {
    let mut writers = HashMap::<&Name, Vec<_>>::new();
    for (place, plan) in plans.iter().enumerate() {
        for (node, own) in plan.nodes.iter().enumerate() {
            writers.entry(&own.table.name).or_default().push((place, node));
        }
    }
    plans.iter().map(|plan| of_plan(plan, &writers)).collect()
}

fn of_plan<'a>(plan: &'a Plan, writers: &HashMap<&Name, Vec<(usize, usize)>>) -> Vec<Link<'a>> {
    let mut links = Vec::new();
    for (node, own) in plan.nodes.iter().enumerate() {
        let stays_null = |&column: &usize| {
            own.fills[column] == Fill::Closed && own.table.columns[column].default.is_none()
        };
        let keys = own.table.foreign_keys.iter().filter(|key| !key.columns.iter().any(stays_null));
        let lookups = own
            .fills
            .iter()
            .enumerate()
            .filter_map(|(column, fill)| Some((column, &plan.lookups[fill.lookup()?])));
        let lookups = lookups.flat_map(|(column, lookup)| {
            lookup.reads.iter().map(move |table| (By::Lookup(column, lookup), table))
        });
        for (by, table) in keys.map(|key| (By::Key(key), &key.references)).chain(lookups) {
            let is_inward = plan.nodes.iter().any(|node| node.table.name == *table);
            links.extend(writers.get(table).into_iter().flatten().map(|&to| Link {
                plan,
                node,
                by,
                to,
                is_inward,
            }));
        }
    }
    links
}

impl Link<'_> {
    fn own(&self) -> &Node {
        &self.plan.nodes[self.node]
    }

    /// None if the other run must come first.
    pub fn delay(&self) -> Option<Delay> {
        match self.by {
            // An undo could not defer what such a key does.
            By::Key(key) if key.acts_on_delete || key.acts_on_update => {
                self.withhold().or_else(|| self.defer(key))
            }
            By::Key(key) => self.defer(key).or_else(|| self.withhold()),
            By::Lookup(..) => self.withhold(),
        }
    }

    fn defer(&self, key: &ForeignKey) -> Option<Delay> {
        let Node { table, fills, .. } = self.own();
        let is_plain =
            |&column: &usize| fills[column].is_as_staged() || matches!(fills[column], Fill::Constant(_));
        let (name, columns) = (key.name.clone(), table.names_of(&key.columns));
        (key.is_deferrable && !key.is_inexact && key.columns.iter().all(is_plain))
            .then(|| Delay::Defer(DeferredKey { table: table.name.clone(), name, columns }))
    }

    fn withhold(&self) -> Option<Delay> {
        let own = self.own();
        let mut columns = match self.by {
            By::Key(key) => key.columns.clone(),
            By::Lookup(column, _) => vec![column],
        };
        // The second write finds its row by the key.
        columns.retain(|&column| {
            matches!(own.fills[column], Fill::Field(_) | Fill::Computed(_))
                && !(own.table.columns[column].not_null || own.matches_or_ranks_by(column))
        });
        (self.node == 0 && own.matching != Matching::Append && !columns.is_empty())
            .then_some(Delay::Withhold(columns))
    }

    pub fn describe(&self, plans: &[Plan]) -> String {
        let how = match self.by {
            By::Key(key) => format!("foreign key {}", shown(&key.name)),
            By::Lookup(_, lookup) => format!("lookup {}", shown(&lookup.name)),
        };
        format!(
            "{} refers to {} by {how}",
            self.own().table.name,
            plans[self.to.0].nodes[self.to.1].table.name
        )
    }

    /// The referring end and the referred one, if staged values show which record names which. Neither has its number.
    pub fn ends(&self, plans: &[Plan]) -> Option<[LinkEnd; 2]> {
        let (ours, theirs) = (self.own(), &plans[self.to.0].nodes[self.to.1]);
        let (referring, referred, ignores_case, constraint): (Vec<_>, Vec<_>, _, _) = match self.by {
            By::Key(key) => {
                let referred = key.referenced_columns.iter().map(|name| theirs.table.position(name));
                let is_constant = |fill: &Fill| matches!(fill, Fill::Constant(_));
                let pairs = key.columns.iter().copied().zip(referred.collect::<Option<Vec<_>>>()?);
                let (referring, referred): (Vec<_>, _) = pairs
                    .filter(|&(our, their)| {
                        !is_constant(&ours.fills[our]) && !is_constant(&theirs.fills[their])
                    })
                    .unzip();
                let is_plain = referring.iter().all(|&column| ours.fills[column].is_as_staged());
                (is_plain.then_some(referring)?, referred, false, Some(key.name.clone()))
            }
            By::Lookup(column, lookup) => {
                let referred = lookup
                    .parts()
                    .into_iter()
                    .map(|(name, _)| theirs.table.position(name))
                    .collect::<Option<_>>()?;
                (vec![column], referred, lookup.ignore_case, None)
            }
        };
        let is_told =
            !referred.is_empty() && referred.iter().all(|&column| theirs.fills[column].is_as_staged());
        is_told.then_some([
            LinkEnd { link: 0, node: self.node, columns: referring, ignores_case, constraint },
            LinkEnd { link: 0, node: self.to.1, columns: referred, ignores_case, constraint: None },
        ])
    }
}
