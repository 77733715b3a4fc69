//! An attempt's step for children that the file no longer has.

use std::collections::HashSet;

use model::cells::Cells;
use sqlx::PgConnection;

use super::level::Outcome;
use super::{Attempt, Stop};
use crate::sql::{self, all_of};
use crate::write::statement::delete::delete;
use crate::write::statement::frame::{Frame, Input};
use crate::write::statement::matching::{scope, table};
use crate::write::statement::places::Places;

/// The stored children of the parents that give this array.
#[derive(Default)]
pub struct Siblings {
    /// For each, its parent's row.
    owners: Vec<usize>,
    places: Places,
}

impl Attempt<'_> {
    /// Deletes the siblings that no row of the file has found.
    ///
    /// They were read before that search, and each is deleted only if it is still the same version. So it was there
    /// to be found, and the file does not have its key.
    pub async fn delete_absent(
        &mut self,
        connection: &mut PgConnection,
        node: usize,
        parent: usize,
        Siblings { owners, places }: Siblings,
    ) -> Result<(), Stop> {
        let level = &self.levels[node];
        let kept: HashSet<_> = (0..level.outcomes.len())
            .filter(|&row| level.outcomes[row] == Outcome::Unchanged)
            .map(|row| level.places.get(row))
            .collect();
        let absent: Vec<_> = (0..owners.len()).filter(|&at| !kept.contains(&places.get(at))).collect();
        if absent.is_empty() {
            return Ok(());
        }
        let bereft: Vec<_> = absent.iter().map(|&at| owners[at]).collect();
        self.hold(connection, parent, bereft.clone()).await?;
        let frame = self.links_to(node, parent, &owners);
        let mut input = Input::new(self.writer, &frame, &absent);
        let condition = places.in_scope(&mut input);
        let chosen = format!("USING {} WHERE {condition}", input.unnumbered_relation());
        let deleted =
            delete(connection, self.writer.plan, node, (input.statement, chosen), &mut self.tally).await?;
        if deleted < absent.len() && !self.careful {
            return Err(Stop::Raced);
        }
        self.touch(parent, &bereft);
        Ok(())
    }

    pub async fn siblings(
        &self,
        connection: &mut PgConnection,
        node: usize,
        parent: usize,
    ) -> sqlx::Result<Siblings> {
        let above = &self.levels[parent];
        let was_stored = |&p: &usize| matches!(above.outcomes[p], Outcome::Unchanged | Outcome::Updated);
        let is_given = |&p: &usize| self.batch.nodes[node].is_given(above.frame.rows[p]);
        let parents: Vec<_> = (0..above.outcomes.len()).filter(was_stored).filter(is_given).collect();
        if parents.is_empty() {
            return Ok(Siblings::default());
        }
        let (frame, everyone) = (self.links_to(node, parent, &parents), Vec::from_iter(0..parents.len()));
        let mut input = Input::new(self.writer, &frame, &everyone);
        let siblings = all_of(scope(&mut input));
        let sql = format!(
            "SELECT array_agg(i.n), {} FROM {} CROSS JOIN LATERAL (SELECT {} FROM {} t WHERE {siblings} OFFSET 0 {}) s",
            Places::AGGREGATED,
            input.relation(),
            Places::SELECTED,
            table(input.node),
            if self.careful { "FOR NO KEY UPDATE" } else { "" },
        );
        let result = input.statement.fetch(connection, sql).await?;
        let owners = sql::numbers(&result, 0)?.into_iter().map(|n| parents[n]).collect();
        Ok(Siblings { owners, places: Places::read(&result, 1)? })
    }

    /// A frame of children that hold nothing but their links to these rows.
    fn links_to(&self, node: usize, parent: usize, parents: &[usize]) -> Frame {
        let columns = vec![Cells::default(); self.writer.plan.nodes[node].fills.len()];
        let mut frame = Frame { node, columns, ..Frame::default() };
        for (column, cells) in self.link_cells(node, parent, parents) {
            frame.columns[column] = cells;
        }
        frame
    }
}
