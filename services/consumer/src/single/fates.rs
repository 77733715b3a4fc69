//! What has become of each record of a cycle.

use std::collections::HashMap;

use model::batch::Record;
use model::reject::Reject;
use tables::write::Change;

use crate::load::Loaded;

#[derive(Default)]
pub struct Fates {
    /// In the present round, by file and index.
    written: HashMap<Option<u32>, Vec<Option<Change>>>,
    /// Those that an earlier round wrote, and then found fault with.
    refused: HashMap<(Option<u32>, u64), Reject>,
}

impl Fates {
    pub fn note(&mut self, record: &Record, change: Change) {
        let (changes, at) = (self.written.entry(record.file).or_default(), record.index as usize);
        changes.resize(changes.len().max(at + 1), None);
        changes[at] = Some(change);
    }

    /// None if it was rejected.
    pub fn of(&self, record: &Record) -> Option<Change> {
        *self.written.get(&record.file)?.get(record.index as usize)?
    }

    pub fn begin_round(&mut self, refused: Vec<Reject>) {
        self.written.clear();
        self.refused.extend(refused.into_iter().map(|reject| ((reject.file_number, reject.index), reject)));
    }

    pub fn take_out_refused(&self, Loaded { batch, records, rejects, .. }: &mut Loaded) {
        records.retain(|&record| {
            let refused = self.refused.get(&(batch.records[record].file, batch.records[record].index));
            rejects.extend(refused.cloned());
            refused.is_none()
        });
    }
}
