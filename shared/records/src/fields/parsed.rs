//! What reading a chunk comes to.

use std::collections::{BTreeMap, BTreeSet};

use model::batch::Batch;
use model::cells::Cell;
use model::key::Supplied;
use model::occurrence::Place;
use model::plan::{Field, Node, Plan};
use model::reject::Reject;
use model::tally::Decimals;

#[derive(Debug, Default)]
pub struct Parsed {
    pub batch: Batch,
    /// At most one for each record, in file order.
    pub rejects: Vec<Reject>,
    /// How many values `truncate_bytes` cut, by the column's name.
    pub truncated: BTreeMap<String, u64>,
    pub decimals: Decimals,
    /// The root's values that could not be read or found, each as a record's place in the batch and a slot.
    pub unread: BTreeSet<(usize, usize)>,
    /// Under `occurrence`, in a file of rejects: where each record first stood. Otherwise empty.
    pub places: Vec<Option<Place>>,
    /// For each node's slots that have a rule, whether a record had the field. A kept blank leaves no cell to show
    /// it, and a default leaves one without it.
    pub(super) has_ruled_field: Vec<Vec<bool>>,
}

impl Parsed {
    pub(super) fn new(plan: &Plan) -> Self {
        let has_ruled_field = plan.nodes.iter().map(|node| vec![false; node.input_slots().end]).collect();
        Self { batch: Batch::new(plan), has_ruled_field, ..Self::default() }
    }

    /// The slots for which some record had a field.
    pub fn supplied(&self, plan: &Plan) -> Supplied {
        let given = |(place, node): (usize, &Node)| {
            let has_cell =
                |slot: usize| self.batch.nodes[place].columns[slot].iter().any(|cell| cell != Cell::Absent);
            let is_given = |&(slot, field): &(usize, &Field)| {
                self.has_ruled_field[place][slot] || field.default.is_none() && has_cell(slot)
            };
            node.field_slots().filter(is_given).map(|(slot, _)| slot).collect()
        };
        plan.nodes.iter().enumerate().map(given).collect()
    }
}
