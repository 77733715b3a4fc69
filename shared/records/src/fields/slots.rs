//! The slots of a node that a file fills: its columns that take a field, and its inputs.

use model::catalog::Kind;
use model::plan::{Node, Plan, Purpose};

/// The `from` of a slot that takes an array's element, or a piece of a split field.
pub const ELEMENT: &str = ".";

pub const NEEDS_SPLIT: &str =
    "one field makes children only if the target gives them a split, such as split = \";\"";

pub fn element_slots(node: &Node) -> Vec<usize> {
    let elements = node.field_slots().filter(|(_, field)| field.from.as_deref() == Some(ELEMENT));
    elements.map(|(slot, _)| slot).collect()
}

/// The kind of a slot's values, or of each piece if it is split.
pub fn single_kind(plan: &Plan, node: usize, slot: usize) -> &Kind {
    match &plan.staged_type(node, slot).kind {
        Kind::Array(element) if plan.nodes[node].field(slot).is_some_and(|field| field.split.is_some()) => {
            element
        }
        kind => kind,
    }
}

/// Whether the slot is one of `[fields]`.
pub fn is_for_expressions(node: &Node, slot: usize) -> bool {
    node.input(slot).is_some_and(|input| input.purpose == Purpose::Expression)
}

/// Whether the slot is a child's copy of one of the `[fields]` above it.
pub fn is_inherited(node: &Node, slot: usize) -> bool {
    node.input(slot).is_some_and(|input| input.inherited.is_some())
}

/// The slots of a node that the filter uses.
pub fn filtered_slots(plan: &Plan, place: usize) -> Vec<usize> {
    plan.filter.iter().filter(|_| place == 0).flat_map(|filter| filter.inputs.clone()).collect()
}
