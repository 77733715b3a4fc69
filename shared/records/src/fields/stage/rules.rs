//! What the plan says of a node, worked out once for a chunk.

use model::catalog::Kind;
use model::names::shown;
use model::options::Options;
use model::plan::{Fill, Plan};
use model::{Code, Notice};

use crate::fields::slots::{element_slots, single_kind};
use crate::value::{Rule, keeps_blank};

/// A `default`, for the rows that lack its field.
pub struct StandIn {
    pub column: usize,
    pub value: Vec<u8>,
    /// The slot that marks it as only for a new row. A value by which rows are matched or ranked has none.
    pub mark: Option<usize>,
}

pub struct Rules<'p> {
    pub kinds: Vec<&'p Kind>,
    pub single_kinds: Vec<&'p Kind>,
    pub truncate_bytes: Vec<Option<u32>>,
    pub by_slot: Vec<Option<Rule<'p>>>,
    pub stand_ins: Vec<StandIn>,
    pub ordinals: Vec<usize>,
    /// For each column of the key that is filled as the file is read: its slot, then its name's later parts.
    pub key: Vec<Vec<usize>>,
    /// The slots whose `from` is `.`.
    pub elements: Vec<usize>,
    /// With `split`: a blank field leaves the stored children as they are.
    pub keeps_children: bool,
    /// With `split`: two equal pieces would have one key, so they make one child.
    pub merges_pieces: bool,
}

impl<'p> Rules<'p> {
    pub fn new(plan: &'p Plan, place: usize, options: &Options) -> Result<Self, Notice> {
        let node = &plan.nodes[place];
        let slots = 0..node.input_slots().end;
        let is_read = |&column: &usize| matches!(node.fills[column], Fill::Field(_) | Fill::Ordinal);
        let with_parts = |column: usize| node.part_slots(column).collect();
        let rule = |slot: usize| {
            let Some(field) = node.field(slot) else { return Ok(None) };
            Rule::new(field, &plan.staged_type(place, slot).kind, options).map_err(|why| {
                let message =
                    format!("The target's default or values for {}: {why}", shown(node.slot_name(slot)));
                Notice::new(Code::InvalidTarget, message)
            })
        };
        let by_slot = slots.clone().map(rule).collect::<Result<Vec<_>, _>>()?;
        let (key, elements) = (node.matching.columns(), element_slots(node));
        let stand_in = |column: usize| {
            let value = by_slot[column].as_ref()?.default.clone()?;
            let mark = node.stand_in_slot(column).filter(|_| !node.matches_or_ranks_by(column));
            Some(StandIn { column, value, mark })
        };
        Ok(Self {
            single_kinds: slots.clone().map(|slot| single_kind(plan, place, slot)).collect(),
            stand_ins: (0..node.fills.len()).filter_map(stand_in).collect(),
            kinds: slots.clone().map(|slot| &plan.staged_type(place, slot).kind).collect(),
            truncate_bytes: slots
                .map(|slot| node.field(slot).and_then(|field| field.truncate_bytes))
                .collect(),
            ordinals: node.columns_where(|fill| *fill == Fill::Ordinal),
            key: (0..node.fills.len())
                .filter(|&c| node.key_needs(c))
                .filter(is_read)
                .map(with_parts)
                .collect(),
            keeps_children: elements
                .iter()
                .filter_map(|&slot| node.field(slot))
                .any(|field| keeps_blank(field, options)),
            merges_pieces: !key.is_empty() && key.iter().all(|&column| node.fills[column] != Fill::Ordinal),
            by_slot,
            elements,
        })
    }
}
