//! From the names in a file to ids.

use model::cells::Cell;
use model::reject::Code;
use model::target::Missing;
use sqlx::PgConnection;

use super::stop::Stop;
use crate::lookup::Lookups;
use crate::write::changes::ChangeSet;
use crate::write::frame::Frame;

/// Replaces the frame's names with ids, creating rows for those that should have one.
pub async fn look_up(
    connection: &mut PgConnection,
    set: &mut ChangeSet<'_>,
    lookups: &Lookups,
    frame: &mut Frame<'_>,
) -> Result<(), Stop> {
    let plan = set.writer.plan;
    for (column, names) in lookups.of(frame.node) {
        let (lookup, cells) = (names.lookup(plan), &frame.columns[column]);
        let mut ids = names.ids(cells);
        let unknown: Vec<_> = (0..cells.len())
            .filter(|&r| cells.get(r).value().is_some() && ids.get(r) == Cell::Null)
            .collect();
        let (mut created, mut missing) = (0, unknown.len());
        if lookup.missing == Missing::Create && missing > 0 {
            let fresh;
            (fresh, created) = names.create(connection, plan, cells, &unknown).await?;
            let fresh = fresh.ids(cells);
            if unknown.iter().any(|&row| fresh.get(row) == Cell::Null) {
                let message = format!(
                    "A name does not lead to exactly one row of {}, even after creating one",
                    lookup.source.table
                );
                return Err(Stop::Unfit(Code::UnknownName, message));
            }
            ids = ids
                .iter()
                .zip(fresh.iter())
                .map(|(known, fresh)| if known == Cell::Null { fresh } else { known })
                .collect();
            missing = 0;
        }
        let counts = set.tally.lookups.entry(lookup.name.clone()).or_default();
        counts.matched += (cells.iter().filter_map(Cell::value).count() - created - missing) as u64;
        counts.created += created as u64;
        counts.missing += missing as u64;
        frame.columns[column] = ids;
    }
    Ok(())
}
