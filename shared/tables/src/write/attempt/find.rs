//! An attempt's step for finding stored rows, and locking them if it must be careful.

use model::options::Mode;
use model::reject::Code;
use sqlx::PgConnection;

use super::{Attempt, Stop};
use crate::write::statement::probe::{Found, probe};

impl Attempt<'_> {
    pub async fn find(
        &self,
        connection: &mut PgConnection,
        node: usize,
        picks: &[usize],
    ) -> Result<Found, Stop> {
        let (writer, frame) = (self.writer, &self.levels[node].frame);
        // A lock takes the UPDATE privilege, which a role that only adds rows need not have.
        let lock = self.careful && !matches!(writer.options.mode(), Mode::Insert | Mode::Append);
        let (found, table) =
            (probe(connection, writer, frame, picks, lock).await?, &writer.plan.nodes[node].table);
        if !lock || !table.has_rules_or_policies || found.rows.len() == picks.len() {
            return Ok(found);
        }
        // Locking passes over the rows that a policy lets us read but not update. They must not be taken for new.
        let visible = probe(connection, writer, frame, picks, false).await?;
        if visible.rows != found.rows
            && probe(connection, writer, frame, &visible.changed, true).await?.rows != visible.changed
        {
            let message = format!("A policy of {} does not let the stored row be updated", table.name);
            return Err(Stop::Unfit(Code::Policy, message));
        }
        Ok(visible)
    }
}
