//! Which records need which others, because they use a name that those have.

use std::collections::{HashMap, HashSet};

use super::uses::Use;

#[derive(Default)]
pub struct Needs {
    /// For a record, the uses of its names.
    uses: HashMap<usize, Vec<Use>>,
    /// For a record, those whose names it uses.
    needed: HashMap<usize, Vec<usize>>,
}

impl Needs {
    pub fn add(&mut self, at: Use, bearer: usize) {
        self.uses.entry(bearer).or_default().push(at);
        self.needed.entry(at.record).or_default().push(bearer);
    }

    pub fn is_empty(&self) -> bool {
        self.needed.is_empty()
    }

    pub fn is_needy(&self, record: usize) -> bool {
        self.needed.contains_key(&record)
    }

    /// One use for each of the records `left` that needs one of those `gone`, directly or through others, by uses that
    /// pass a test.
    pub fn stranded(
        &self,
        gone: &[usize],
        left: impl Iterator<Item = usize>,
        test: impl Fn(Use) -> bool,
    ) -> Vec<Use> {
        let mut gone: Vec<_> = gone.iter().copied().filter(|record| self.uses.contains_key(record)).collect();
        let mut left: HashSet<_> = if gone.is_empty() { HashSet::new() } else { left.collect() };
        let mut stranded = Vec::new();
        while let Some(record) = gone.pop() {
            for &at in self.uses.get(&record).into_iter().flatten() {
                if test(at) && left.remove(&at.record) {
                    gone.push(at.record);
                    stranded.push(at);
                }
            }
        }
        stranded
    }

    /// Likewise, in the order of their records, which it takes out of `left`.
    pub fn take_stranded(
        &self,
        gone: &[usize],
        left: &mut Vec<usize>,
        test: impl Fn(Use) -> bool,
    ) -> Vec<Use> {
        let mut stranded = self.stranded(gone, left.iter().copied(), test);
        stranded.sort_unstable_by_key(|at| at.record);
        left.retain(|record| stranded.binary_search_by_key(record, |at| at.record).is_err());
        stranded
    }

    /// Each record after those that it needs, as far as cycles allow, so that any first part can be written alone.
    pub fn in_order(&self, records: &[usize]) -> Vec<usize> {
        let mut left: HashSet<_> = records.iter().copied().collect();
        let (mut ordered, mut path) = (Vec::with_capacity(records.len()), Vec::new());
        let visit = |record| (record, self.needed.get(&record).into_iter().flatten());
        for &first in records {
            path.extend(left.remove(&first).then(|| visit(first)));
            while let Some((record, needed)) = path.last_mut() {
                match needed.find(|next| left.remove(next)) {
                    Some(&next) => path.push(visit(next)),
                    None => {
                        ordered.push(*record);
                        path.pop();
                    }
                }
            }
        }
        ordered
    }
}
