//! The warnings that follow from an import's counts.

use crate::tally::{TableCounts, Tally};
use crate::{Code, Notice};

impl Tally {
    pub fn warnings(&self) -> impl Iterator<Item = Notice> {
        let truncated = self.truncated.iter().map(|(column, values)| {
            Notice::new(
                Code::Truncated,
                format!("{column}: {values} cut to fit the target's truncate_bytes."),
            )
        });
        let cascades = self.cascades.iter().map(|(table, &TableCounts { updated, deleted, .. })| {
            let fates = [(deleted, "deleted"), (updated, "set to NULL or a default")];
            let fates: Vec<_> = fates.iter().filter(|(rows, _)| *rows > 0).map(|(rows, fate)| format!("{rows} {fate}")).collect();
            let message = format!(
                "{table}: {} by foreign keys, along with the rows that the import deletes. Its changes list them.",
                fates.join(" and ")
            );
            Notice::new(Code::Cascade, message)
        });
        let undeleted = self.undeleted.iter().map(|(table, rows)| {
            let message = format!(
                "{table}: {rows} not deleted, as a trigger or a rule held the delete back or made an update of it. \
                 If that marks them, name its column as the target's soft_delete."
            );
            Notice::new(Code::NotDeleted, message)
        });
        truncated.chain(cascades).chain(undeleted)
    }
}
