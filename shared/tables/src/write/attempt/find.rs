//! An attempt's steps for finding stored rows, and for locking them.

use model::options::Mode;
use model::reject::Code;
use sqlx::PgConnection;

use super::{Attempt, Stop};
use crate::write::statement::probe::{self, Found, probe};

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

    /// Locks these rows and those above them, before their children are written. Otherwise a row that was only read
    /// could be deleted, or pass to another tenant, and a child be written under whatever has its id by then.
    ///
    /// False if all were held already.
    pub async fn hold(
        &mut self,
        connection: &mut PgConnection,
        node: usize,
        rows: Vec<usize>,
    ) -> Result<bool, Stop> {
        let (mut next, mut unheld) = (Some((node, rows)).filter(|_| !self.careful), Vec::new());
        while let Some((node, mut rows)) = next {
            let level = &mut self.levels[node];
            rows.retain(|&row| !std::mem::replace(&mut level.is_held[row], true));
            rows.sort_unstable();
            let above = |parent| (parent, rows.iter().map(|&row| level.parents[row]).collect());
            next = self.writer.plan.nodes[node].parent.map(above);
            unheld.push((node, rows));
        }
        unheld.retain(|(_, rows)| !rows.is_empty());
        // Parents first, as applications take them.
        for (node, rows) in unheld.iter().rev() {
            let level = &self.levels[*node];
            if !probe::lock(connection, self.writer, &level.frame, rows, &level.places).await? {
                return Err(Stop::Raced);
            }
        }
        Ok(!unheld.is_empty())
    }
}
