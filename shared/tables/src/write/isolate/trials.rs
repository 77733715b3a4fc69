//! When refusals are so many that a trial, which costs the same however many it finds, is cheaper than halving.

use model::plan::Plan;

use crate::lookup::Lookups;
use crate::refusal::Refusal;
use crate::write::statement::row_by_row::Caught;

/// Halving down to one record costs about as much as a trial of this many.
const RECORDS_PER_REFUSAL: usize = 200;
const FEWEST_REFUSALS: usize = 3;
const SMALLEST_BLOCK: usize = 8;
/// It doubles with each trial whose other records land.
pub const FIRST_BLOCK: usize = 64;
const MOST_KNOWN: usize = 32;

pub struct Trials {
    is_open: bool,
    refused: usize,
    landed: usize,
    /// One of each sort that the server has raised for a record's fault.
    known: Vec<Refusal>,
}

impl Trials {
    /// One by one, a record that refers to a later one would be refused.
    pub fn new(plan: &Plan, lookups: &Lookups) -> Self {
        let is_open = !plan.needs_single_transaction() && lookups.needs.is_empty();
        Self { is_open, refused: 0, landed: 0, known: Vec::new() }
    }

    pub fn count(&mut self, refused: usize, landed: usize) {
        self.refused += refused;
        self.landed += landed;
    }

    pub fn is_due(&self, block: usize) -> bool {
        self.is_open && block >= SMALLEST_BLOCK && are_many(self.refused, self.landed)
    }

    /// Makes one due for a block, if it has so many suspects.
    pub fn take_on(&mut self, suspects: usize, block: usize) -> bool {
        if are_many(suspects, block) {
            (self.refused, self.landed) = (suspects, block);
        }
        self.is_due(block)
    }

    pub fn close(&mut self) {
        self.is_open = false;
    }

    pub fn learn(&mut self, refusal: &Refusal) {
        if self.known.len() < MOST_KNOWN && !self.known.iter().any(|known| known.is_like(refusal)) {
            self.known.push(refusal.clone());
        }
    }

    /// None unless the row is known to be at fault. A plain attempt then finds out.
    pub fn refusal(&self, Caught { refusal, is_rows_fault, .. }: Caught) -> Option<Refusal> {
        if is_rows_fault {
            return Some(refusal);
        }
        let known = self.known.iter().find(|known| known.is_like(&refusal))?;
        Some(Refusal { is_raised: known.is_raised, ..refusal })
    }
}

fn are_many(refused: usize, landed: usize) -> bool {
    refused >= FEWEST_REFUSALS && landed < RECORDS_PER_REFUSAL * refused
}
