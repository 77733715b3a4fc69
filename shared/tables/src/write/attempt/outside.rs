//! New rows that the key's partial index leaves out. No import could find them again, so each would add another.

use model::reject::{Code, Reject};

use super::{Attempt, Stop};

impl Attempt<'_> {
    pub fn reject_outside(&self, node: usize, rows: impl Iterator<Item = usize>) -> Stop {
        let (plan, batch) = (self.writer.plan, self.batch);
        let index = plan.nodes[node].key_index();
        let name = index.map(|index| index.name.as_str()).unwrap_or_default();
        let predicate = index.and_then(|index| index.predicate.as_deref()).unwrap_or_default();
        let reject = |row: usize| {
            let row = self.levels[node].frame.rows[row];
            let (record, place) = (batch.record_of(plan, node, row), batch.path(plan, node, row));
            let message = format!(
                "The key's index \"{name}\" holds only rows where {predicate}. This new row is outside it, so every \
                 import would add it again. Import such records under another key, or once with mode=append."
            );
            let place = Some(place).filter(|place| !place.is_empty());
            let reject = Reject::new(&batch.records[record], Code::OutsideIndex, place, message);
            (record, Reject { constraint: Some(name.to_owned()), ..reject })
        };
        let mut rejects: Vec<_> = rows.map(reject).collect();
        rejects.dedup_by_key(|(record, _)| *record);
        Stop::Rejected(rejects)
    }
}
