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
            let fates: Vec<_> = fates
                .iter()
                .filter(|(rows, _)| *rows > 0)
                .map(|(rows, fate)| format!("{rows} {fate}"))
                .collect();
            let message = format!(
                "{table}: {} by foreign keys, along with the rows that the import deletes.",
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
        // New rows can be found and deleted by hand. Old values are gone for good.
        let loses_values = self.tables.values().any(|rows| rows.updated + rows.deleted > 0);
        let gap = self.journal.gap.iter().filter(move |_| loses_values).map(|gap| {
            let message = format!("The values that it replaces or deletes cannot be brought back: it keeps no journal, as {gap}.");
            Notice::new(Code::NoJournal, message)
        });
        truncated.chain(cascades).chain(undeleted).chain(gap)
    }
}
