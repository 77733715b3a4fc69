//! The fields by which a row shows that it has a child.

use std::collections::BTreeSet;

use model::layout::{Binding, Draw};
use model::plan::{Field, Node, Plan};

use crate::fields::slots::{is_for_expressions, is_inherited};

/// Why a node reads a field.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Use {
    Column,
    Expression,
    /// It is one of the `[fields]` of a node above.
    Inherited,
}

/// A child shows in its own fields and its descendants', though not in those that its ancestors also read. An
/// ancestor's `[fields]` take no field from a column, and show only a child that has no others.
pub fn find_evidence(plan: &Plan, nodes: &mut [Draw]) {
    let read: Vec<_> = nodes.iter().zip(&plan.nodes).map(|(draw, node)| uses(draw, node)).collect();
    let parent = |node: &usize| plan.nodes[*node].parent;
    let mut below = read.clone();
    for node in (1..nodes.len()).rev() {
        let all = std::mem::take(&mut below[node]);
        let above: BTreeSet<_> =
            std::iter::successors(parent(&node), parent).flat_map(|a| &read[a]).collect();
        let others = || all.iter().filter(|&&(_, why)| why != Use::Inherited);
        let is_own = |&&(field, why): &&(usize, Use)| {
            !above.contains(&(field, Use::Column)) && !above.contains(&(field, why))
        };
        let mut fields: BTreeSet<_> = others().filter(is_own).map(|&(field, _)| field).collect();
        // Without group_by, a name that a child shares with its parent is the parent's alone.
        let shares = !plan.root().group_by.is_empty() || plan.nodes[node].split.is_some();
        if fields.is_empty() && shares {
            fields.extend(others().map(|&(field, _)| field));
        }
        // Nor does such a file have to hold children, so one that lacks their own fields has none.
        if fields.is_empty() && (shares || !takes_own_fields(&plan.nodes[node])) {
            fields.extend(all.iter().filter(|&&(_, why)| why == Use::Inherited).map(|&(field, _)| field));
        }
        nodes[node].evidence = fields.into_iter().collect();
        below[parent(&node).unwrap_or_default()].extend(all);
    }
}

fn uses(draw: &Draw, node: &Node) -> Vec<(usize, Use)> {
    let of = |&Binding { field, column }: &Binding| match () {
        () if is_inherited(node, column) => (field, Use::Inherited),
        () if is_for_expressions(node, column) => (field, Use::Expression),
        () => (field, Use::Column),
    };
    draw.bindings.iter().map(of).collect()
}

/// Whether any header could give the child a field of its own. None fills a child's sequence by name.
fn takes_own_fields(node: &Node) -> bool {
    let has_sequence = |slot: usize| node.table.columns.get(slot).is_some_and(|c| c.sequence.is_some());
    let is_own = |(slot, field): (usize, &Field)| {
        !is_inherited(node, slot) && (field.from.is_some() || !has_sequence(slot))
    };
    node.field_slots().any(is_own)
}
