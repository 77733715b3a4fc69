//! What an attempt that landed has to report for `returning`.

use model::result::RecordResult;

use super::Attempt;
use super::level::Outcome;
use crate::write::statement::frame::links;

impl Attempt<'_> {
    pub fn results(&self) -> Vec<RecordResult> {
        if self.writer.plan.returning.is_empty() {
            return Vec::new();
        }
        let (root, output) = (&self.levels[0], links(self.writer.plan, 0).len());
        let result = |(row, outcome): (usize, &Outcome)| {
            let outcome = match outcome {
                Outcome::Inserted => "inserted",
                Outcome::Updated => "updated",
                Outcome::Unchanged => "unchanged",
                Outcome::Skipped => return None,
            };
            let values = String::from_utf8_lossy(root.output(row, output).value()?);
            Some(RecordResult {
                index: self.batch.records[root.frame.rows[row]].index,
                outcome: outcome.to_owned(),
                // A json column keeps the line breaks between its tokens.
                values: values.replace(['\n', '\r'], " "),
            })
        };
        root.outcomes.iter().enumerate().filter_map(result).collect()
    }
}
