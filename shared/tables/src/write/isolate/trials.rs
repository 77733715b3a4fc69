//! When refusals are so many that a trial, which costs the same however many it finds, is cheaper than halving.

use model::plan::Plan;

use crate::lookup::Lookups;

/// Halving down to one record costs about as much as a trial of this many.
const RECORDS_PER_REFUSAL: usize = 200;
const FEWEST_REFUSALS: usize = 3;

/// What has been seen since the last trial.
pub struct Trials {
    is_open: bool,
    refused: usize,
    landed: usize,
}

impl Trials {
    /// One by one, a record that refers to a later one would be refused.
    pub fn new(plan: &Plan, lookups: &Lookups) -> Self {
        Self { is_open: !plan.needs_single_transaction() && lookups.needs.is_empty(), refused: 0, landed: 0 }
    }

    pub fn note(&mut self, refused: usize, landed: usize) {
        self.refused += refused;
        self.landed += landed;
    }

    pub fn is_due(&self) -> bool {
        self.is_open && self.refused >= FEWEST_REFUSALS && self.landed < RECORDS_PER_REFUSAL * self.refused
    }

    /// Makes one due if this many suspects in a block are worth it.
    pub fn take_on(&mut self, suspects: usize, block: usize) -> bool {
        let foreseen = Self { is_open: self.is_open, refused: suspects, landed: block };
        if foreseen.is_due() {
            *self = foreseen;
        }
        self.is_due()
    }

    pub fn start_over(&mut self) {
        (self.refused, self.landed) = (0, 0);
    }

    /// After one that did not find all that is wrong.
    pub fn close(&mut self) {
        self.is_open = false;
    }
}
