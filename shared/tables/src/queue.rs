//! Which records to try together next.

use std::collections::{HashSet, VecDeque};

/// The records still to be tried, in order.
pub struct Queue {
    records: VecDeque<usize>,
    size: usize,
    /// Likely to be refused, or dependent on those before them, so each is tried alone.
    suspects: HashSet<usize>,
    /// Those that have left without landing, since `take_dropped`.
    dropped: Vec<usize>,
    /// The next block has already had its second chance after a unique violation.
    pub retried: bool,
}

impl Queue {
    pub fn new(records: Vec<usize>) -> Self {
        let (suspects, dropped) = Default::default();
        Self { size: records.len(), records: records.into(), suspects, dropped, retried: false }
    }

    pub fn records(&self) -> impl Iterator<Item = usize> {
        self.records.iter().copied()
    }

    pub fn take_dropped(&mut self) -> Vec<usize> {
        std::mem::take(&mut self.dropped)
    }

    pub fn next_block(&self) -> Option<Vec<usize>> {
        let first = *self.records.front()?;
        let trusted = |record: &usize| !self.suspects.contains(record);
        Some(if trusted(&first) {
            self.records.iter().copied().take(self.size).take_while(trusted).collect()
        } else {
            vec![first]
        })
    }

    pub fn widen(&mut self, size: usize) {
        self.size = self.size.max(size);
    }

    pub fn landed(&mut self, count: usize) {
        self.records.drain(..count);
        self.size = self.size.max(2 * count);
        self.retried = false;
    }

    pub fn remove(&mut self, records: &HashSet<usize>) {
        self.records.retain(|record| !records.contains(record));
        self.dropped.extend(records);
        self.retried = false;
    }

    /// Whether any of them is new.
    pub fn suspect(&mut self, records: impl Iterator<Item = usize>) -> bool {
        let known = self.suspects.len();
        self.suspects.extend(records);
        self.suspects.len() > known
    }

    /// After a refusal: the one record to blame, or else none yet, and a smaller block next.
    pub fn narrow(&mut self, block: &[usize]) -> Option<usize> {
        if block.len() > 1 {
            self.size = block.len() / 2;
            // A record is never rejected on its first unique violation alone.
            self.retried = self.size > 1;
            return None;
        }
        self.retried = false;
        self.records.pop_front().inspect(|&record| self.dropped.push(record))
    }
}
