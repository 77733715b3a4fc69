//! Writing a record in two steps, where some of its columns refer to a later table of its cycle.
//!
//! The first leaves those columns NULL in a new row, and as they are in a stored one. The second writes only them.

use model::batch::Batch;
use model::cells::{Cell, Cells};
use model::options::{Mode, Options};
use model::plan::{Computed, Field, Fill, Plan};
use model::target::Update;

use super::rules::Change;

pub fn columns(plan: &Plan) -> &[usize] {
    plan.run.as_ref().map_or(&[], |run| &run.withheld)
}

/// The NULL is a stand-in, so that no default takes its place and the journal knows of it.
pub fn first_plan(plan: &Plan) -> Plan {
    let mut first = plan.clone();
    for &column in columns(plan) {
        if let Fill::Field(field) = &mut first.nodes[0].fills[column] {
            field.default.get_or_insert_default();
        }
    }
    first
}

/// Makes a staged batch fit a [`first_plan`].
pub fn withhold(first: &Plan, batch: &mut Batch) {
    let (root, cells) = (first.root(), &mut batch.nodes[0].columns);
    cells.resize_with(root.slot_count(), Cells::default);
    for &column in columns(first) {
        cells[column] =
            cells[column].iter().map(|cell| if cell == Cell::Absent { cell } else { Cell::Null }).collect();
        if let Some(marks) = root.stand_in_slot(column) {
            cells[marks] = cells[column].clone();
        }
    }
}

/// The second step, for the records whose first step was, or was not, an insert.
pub struct Second {
    pub plan: Plan,
    pub options: Options,
    is_for_new_rows: bool,
}

impl Second {
    pub fn both(plan: &Plan, options: &Options) -> [Self; 2] {
        [true, false].map(|is_for_new_rows| {
            let mut second = plan.clone();
            second.nodes.truncate(1);
            second.nodes[0].newer = None;
            for &column in columns(plan).iter().filter(|_| is_for_new_rows) {
                if let Fill::Field(Field { update, .. }) | Fill::Computed(Computed { update, .. }) =
                    &mut second.nodes[0].fills[column]
                {
                    *update = Update::Always;
                }
            }
            Self {
                plan: second,
                options: Options { mode: Some(Mode::Update), ..options.clone() },
                is_for_new_rows,
            }
        })
    }

    /// Whether it has anything to write for a record, after this first step.
    pub fn takes(&self, staged: &Batch, record: usize, first: Change) -> bool {
        let is_given = |&column: &usize| staged.nodes[0].columns[column].get(record) != Cell::Absent;
        first != Change::Skip
            && (first == Change::Insert) == self.is_for_new_rows
            && columns(&self.plan).iter().any(is_given)
    }

    /// The keys and the withheld columns of a staged batch.
    pub fn batch(&self, staged: &Batch) -> Batch {
        let (root, mut batch) = (self.plan.root(), Batch::new(&self.plan));
        let withheld = columns(&self.plan).iter().copied();
        // A new row takes its stand-ins too.
        let marks = withheld.clone().filter(|_| !self.is_for_new_rows).chain(root.staged_key());
        for slot in
            withheld.chain(root.staged_key()).chain(marks.filter_map(|column| root.stand_in_slot(column)))
        {
            batch.nodes[0].columns[slot] = staged.nodes[0].columns[slot].clone();
        }
        Batch { records: staged.records.clone(), ..batch }
    }
}
